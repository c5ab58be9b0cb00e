"""What `thera` suggests to a shell. tests/e2e/test_real_terminal.py tries the shells themselves."""

import socket
import subprocess
import sys

import pytest

from tests.arena.running import command
from tests.cli.commands.test_commands import as_player, at_server, challenge, server  # noqa: F401
from tests.rig import free_port, wait_until


def suggested(line):
    run = command("--complete", line)
    assert (run.status, run.errors) == (0, "")
    return [row.split("\t")[0] for row in run.output.splitlines()]


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("thera pl", ["play"]),
        ("thera help wat", ["watch"]),
        ("thera nothing ", []),
        ("thera tournament pa", ["pairings", "pause"]),
        ("thera play --ag", ["--against"]),
        ("thera play ", ["akrotiri", "santorini"]),
        ("thera matches --status=fi", ["--status=finished"]),
        ("thera arena santorini random gr", ["greedy", ":files"]),
        ("thera export --out ", [":files"]),
        ("thera view 'half a na", [":files"]),
        ("thera join ", []),
        ("thera join --server ftp://x ", []),
        ("thera join --server grpcs://localhost:1 --ca missing.pem ", []),
    ],
)
def test_with_no_server_it_is_silent_and_suggests_what_it_can(monkeypatch, line, values):
    monkeypatch.setenv("THERA_SERVER", f"127.0.0.1:{free_port()}")
    assert sorted(suggested(line)) == sorted(values)


def test_a_server_that_never_answers_is_given_up():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert suggested(f"thera join --server 127.0.0.1:{mute.getsockname()[1]} ") == []


def test_the_commands_are_suggested_without_grpc():
    script = (
        "import atexit, sys; from thera_cli.main import main;"
        "atexit.register(lambda: print(*sys.modules)); main(['--complete', 'thera '])"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert {"play", "grpc"} & set(run.stdout.split()) == {"play"}


@pytest.mark.usefixtures("at_server")
def test_ones_own_matches_are_suggested_to_the_commands_that_can_take_them():
    challenge("third", "fourth")
    asked, over = challenge("tab", "key"), challenge("tab", "key")
    as_player("key", lambda client: client.join_match(over))
    as_player("key", lambda client: client.resign(over))
    wait_until(lambda: suggested("thera rematch --name key ") == [over])
    assert suggested("thera join --name key ") == [asked]
    assert {*suggested("thera view --name=key ")} == {asked, over, ":files"}
    assert suggested("thera join --name unknown ") == []
    assert command("matches", "--player", "unknown").output == ""

    cup = as_player("tab", lambda client: client.create_tournament("santorini")).id
    assert cup in suggested("thera tournament show ")
