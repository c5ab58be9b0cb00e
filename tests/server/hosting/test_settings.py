import json
import logging
import os
import re
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from docs.make_settings import fill_tables
from tests.rig import thera
from thera_server.errors import StartupError
from thera_server.hosting.logging_setup import JsonFormatter, TextFormatter
from thera_server.hosting.sources import flag_of, load_settings
from thera_server.settings import Address, Settings

ROOT = Path(__file__).parents[3]
FILE = '# Réglages\nlisten = "127.0.0.1:7000"\nhouse_bots = true\ntrusted_proxies = ["10.0.0.1"]\n'


@pytest.fixture
def load(tmp_path):
    def load(file=None, environment=None, **flags):
        path = tmp_path / "thera.toml"
        if file is not None:
            path.write_bytes(file.encode() if isinstance(file, str) else file)
        with patch.dict(os.environ, {"HOME": str(Path.home()), **(environment or {})}, clear=True):
            return load_settings(flags, None if file is None else path)

    return load


def test_flags_beat_variables_which_beat_the_file(load):
    settings = load(
        "workers = 2\nmax_batch = 2\nmax_streams = 2",
        {"THERA_MAX_BATCH": "3", "THERA_MAX_STREAMS": "3"},
        max_streams="4",
    )
    assert (settings.workers, settings.max_batch, settings.max_streams) == (2, 3, 4)


def test_defaults_are_private_and_keep_everything(load):
    settings = load()
    assert settings.listen == Address("127.0.0.1", 50051)
    assert settings.web_address == Address("127.0.0.1", 50052)
    assert (settings.metrics, settings.retention_days) == ("off", 0)


def test_a_variable_can_name_the_file(load, tmp_path):
    (tmp_path / "a.toml").write_text("workers = 3")
    assert load(environment={"THERA_CONFIG": str(tmp_path / "a.toml")}).workers == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_works(load, encoding):
    assert load(FILE.replace("\n", "\r\n").encode(encoding)) == load(FILE) != load()


def test_keys_may_be_spelled_as_flags_are(load):
    assert load("house-bots = true\nweb = false") == load(house_bots=True, web="off")


def test_words_may_be_in_any_case(load):
    settings = load(registration="Invitation", log_level="DEBUG", web="OFF")
    assert (settings.registration, settings.log_level, settings.web) == (
        "invitation",
        "debug",
        "off",
    )


def test_paths_in_the_file_start_from_its_folder(load, tmp_path):
    assert load('data = "club"').data == tmp_path / "club"
    assert load('data = "~/club"').data == Path.home() / "club"
    assert load("", data="club").data == Path("club")


def test_lists_take_commas_and_are_normalised(load):
    settings = load(
        environment={"THERA_TRUSTED_PROXIES": "10.1.2.3/8, ::1\r"},
        allowed_origins=["HTTPS://Club.example:443/", "http://a:8000,*"],
    )
    assert settings.trusted_proxies == ("10.0.0.0/8", "::1/128")
    assert settings.allowed_origins == ("https://club.example", "http://a:8000", "*")


def test_empty_variables_and_those_of_clients_are_passed_over(load):
    names = ("SERVER", "TOKEN", "CA", "INVITATION", "NAME", "THINK", "TEST_REDIS")
    assert (
        load(
            environment={"THERA_REDIS": "", "THERA_WEB": "\r", **{f"THERA_{n}": "x" for n in names}}
        )
        == load()
    )


def test_every_variable_that_a_client_reads_is_passed_over(load):
    sources = (path.read_text("utf-8") for path in ROOT.glob("clients/thera_*/**/*.py"))
    variables = {name for source in sources for name in re.findall(r'"(THERA_\w+)"', source)}
    assert "THERA_MAX_FILE_SIZE" in variables
    variables.remove("THERA_DOWNLOAD")  # the arena hands it to its own server
    assert load(environment=dict.fromkeys(variables, "1")) == load()


def test_settings_reach_a_worker_unchanged(load):
    settings = load(
        FILE, web="[::1]:1", metrics="a:2", tls_cert="c", tls_key="k", redis="unix:///s"
    )
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"file": "wrokers = 2"}, r"'wrokers' in .*thera.toml .* did you mean workers\?"),
        ({"file": "workers = 'many'"}, r"'workers' in .*thera.toml cannot be 'many'"),
        ({"file": "workers = true"}, "'workers' .* needs a number"),
        ({"file": "max-batch = 1\nmax_batch = 2"}, "set twice"),
        ({"file": "[server]\nworkers = 2"}, "'server' .* is a table"),
        ({"file": "listen = 127.0.0.1:1"}, "not valid TOML.*line 1"),
        ({"file": "a = " + "[" * 5000}, "not valid TOML"),
        ({"file": b"\x81\x00\x8d"}, "not valid TOML"),
        ({"file": "trusted_proxies = 3"}, "'trusted_proxies' .* a list"),
        ({"file": 'data = "a\\u0000b"'}, "'data' .* cannot be"),
        ({"environment": {"THERA_REGISTRATON": "open"}}, r"did you mean THERA_REGISTRATION\?"),
        ({"environment": {"THERA_INSECURE": "perhaps"}}, "THERA_INSECURE cannot be 'perhaps'"),
        ({"listen": "50051"}, "--listen .* HOST:PORT"),
        ({"listen": "::1:50051"}, "--listen .* HOST:PORT"),
        ({"web": "a:70000"}, "--web .* HOST:PORT"),
        ({"listen": "a:65535"}, "set --web"),
        ({"retention_days": "nan"}, "--retention-days cannot be 'nan'"),
        ({"trusted_proxies": ["nginx"]}, "--trusted-proxies cannot be 'nginx'"),
        ({"allowed_origins": ["club.example"]}, "--allowed-origins .* https://"),
        ({"tls_cert": "a.pem"}, "both --tls-cert and --tls-key"),
        ({"workers": "0", "max_batch": "x"}, "--max-batch .* --workers"),
    ],
)
def test_a_wrong_setting_is_named_with_its_source(load, given, said):
    with pytest.raises(StartupError, match=said):
        load(**given)


def test_a_wrong_redis_url_is_not_quoted(load):
    with pytest.raises(StartupError, match="--redis") as raised:
        load(redis="rdis://:secret@host")
    assert "secret" not in str(raised.value)


def test_the_command_names_a_missing_file_in_one_sentence(tmp_path):
    result = thera("serve", "--config", tmp_path / "none.toml")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "none.toml" in result.stderr


def test_every_setting_is_a_flag():
    shown = thera("serve", "--help").stdout
    assert [name for name in Settings.model_fields if f"  {flag_of(name)} " not in shown] == []


def test_the_settings_page_is_current():
    page = (ROOT / "docs/settings.md").read_text()
    assert page == fill_tables(page), "run: python docs/make_settings.py"


def entry(message, **extra):
    return logging.makeLogRecord({"msg": message, "levelname": "INFO", **extra})


def test_a_text_log_entry_cannot_forge_another():
    line = TextFormatter().format(entry("a\nb\x1b[2J", match_id="m\r1"))
    assert line.endswith(r"INFO    a\nb\x1b[2J match_id=m\r1")


def test_a_json_log_entry_has_its_match_and_its_traceback():
    try:
        raise ValueError("boom")
    except ValueError:
        line = JsonFormatter().format(entry("a\nb", match_id="m1", exc_info=sys.exc_info()))
    logged = json.loads(line)
    assert "\n" not in line
    assert (logged["message"], logged["match_id"], logged["level"]) == ("a\nb", "m1", "info")
    assert logged["exception"].endswith("ValueError: boom")
