import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import thera_client
from tests.rig import free_port
from thera_client import Client, TheraError, TimeControl, format_clock, parse_clock
from thera_client.connection.addresses import Address, parse_addresses
from thera_client.connection.identity import own_name
from thera_client.connection.tokens import SavedTokens
from thera_system.text import printable


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("example.org:7", Address("example.org", 7, False)),
        (" Example.ORG ", Address("example.org", 50051, False)),
        (":7", Address("127.0.0.1", 7, False)),
        ("[::1]:7", Address("::1", 7, False)),
        ("grpcs://example.org:7/", Address("example.org", 7, True)),
        ("https://example.org", Address("example.org", 443, True)),
        ("http://example.org:7", Address("example.org", 7, False)),
    ],
)
def test_addresses_are_read_as_people_write_them(text, expected):
    assert parse_addresses(text) == (expected,)
    assert parse_addresses(f"{expected}, other:1,") == (expected, Address("other", 1, False))


@pytest.mark.parametrize("text", [",", "7", "a:b", "a:0", "a:70000", "ftp://a", "a/b", "u@a", "[a"])
def test_a_bad_address_is_refused(text):
    with pytest.raises(TheraError, match="HOST:PORT"):
        parse_addresses(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5m+3s", TimeControl(base_ms=300_000, increment_ms=3000)),
        (" 5 + 3 ", TimeControl(base_ms=300_000, increment_ms=3000)),
        ("1M30S", TimeControl(base_ms=90_000)),
        ("0.5s+100ms", TimeControl(base_ms=500, increment_ms=100)),
        ("30s/turn", TimeControl(per_turn_ms=30_000)),
        ("7d/move", TimeControl(per_turn_ms=604_800_000)),
        ("None", None),
    ],
)
def test_clocks_are_read_and_written(text, expected):
    assert parse_clock(text) == expected
    assert parse_clock(format_clock(expected)) == expected


@pytest.mark.parametrize("text", ["", "fast", "0", "0+3", "5m+", "-5m", "8d", "5x", "1s/day", "٣"])
def test_a_bad_clock_is_refused(text):
    with pytest.raises(ValueError, match="A clock"):
        parse_clock(text)


def test_printable_text_has_nothing_that_a_terminal_obeys():
    assert printable("a\x1b[2Jb\r\nc\x9b\u202eé") == "a?[2Jb  c??é"


@pytest.mark.parametrize(("login", "name"), [("Ada L", "AdaL-bot"), ("Ω", "player-bot")])
def test_any_login_gives_a_valid_name(monkeypatch, login, name):
    monkeypatch.setenv("LOGNAME", login)
    assert own_name("bot") == name


def saved_tokens(server="127.0.0.1:7"):
    return SavedTokens(parse_addresses(server))


def token_files():
    return [path for path in Path(os.environ["XDG_CONFIG_HOME"]).rglob("*") if path.is_file()]


def test_a_token_is_kept_privately_for_its_server_and_name():
    token = saved_tokens().first("Ada")
    (path,) = token_files()
    assert path.parts[-4:] == ("thera", "tokens", "localhost_7", "ada.json")
    assert json.loads(path.read_text()) == {"format": 1, "token": token}
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert saved_tokens("grpcs://localhost:7").find("ADA") == [token]
    assert saved_tokens("localhost:8").find("ada") == saved_tokens().find("bob") == []


def test_all_who_make_a_token_at_once_get_the_same():
    with ThreadPoolExecutor(16) as pool:
        tokens = set(pool.map(lambda _: saved_tokens().first("ada"), range(16)))
    assert len(tokens) == len(token_files()) == 1


def test_a_slow_sign_in_does_not_undo_a_replacement():
    old = saved_tokens().first("ada")
    saved_tokens().supersede(old, "new")
    saved_tokens().confirm("ada", old, refused=())
    assert saved_tokens().find("ada") == ["new"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [("{", "damaged"), ('{"format": 1, "token": 7}', "damaged"), ('{"format": 2}', "newer")],
)
def test_a_token_file_that_cannot_be_read_is_left_alone(content, complaint):
    saved_tokens().first("ada")
    (path,) = token_files()
    path.write_text(content)
    with pytest.raises(TheraError, match=complaint):
        saved_tokens().first("ada")
    assert path.read_text() == content


async def test_with_no_server_the_error_says_how_to_start_one():
    async with Client(f"127.0.0.1:{free_port()},127.0.0.1:{free_port()}") as client:
        with pytest.raises(TheraError, match="thera serve") as raised:
            await client.get_match("abc")
    assert raised.value.reason == "UNREACHABLE"


def test_every_public_name_exists():
    assert all(getattr(thera_client, name) for name in thera_client.__all__)


def test_writing_a_bot_does_not_load_grpc():
    script = "import sys; from thera_client import Bot, LocalTurn; sys.exit('grpc' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
