"""A referee's commands: what they say before they annul, and what everyone sees afterwards."""

import io
import json

import pytest

from tests.rig import thera
from thera_cli.main import main


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--web", "off", "--house-bots")


@pytest.fixture
def run(server, capfd, monkeypatch):
    """Returns all that is printed."""
    monkeypatch.setenv("THERA_SERVER", server.address)
    monkeypatch.setenv("THERA_NAME", "boss")

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ending:
            main(list(map(str, arguments)))
        printed = capfd.readouterr()
        assert ending.value.code == status, printed.err
        return printed.out + printed.err

    return run


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.slow
def test_a_dispute_is_settled_only_after_asking(run, server, monkeypatch):
    flags = ("--entrant", "random,greedy", "--matches-per-pair", 1, "--start", "now")
    made = run("tournament", "create", "santorini", *flags).split()[0]

    def shown():
        return json.loads(run("tournament", "show", made, "--watch", "--json").splitlines()[-1])

    shown()
    match = json.loads(run("tournament", "pairings", made, "--json"))["match"]
    assert "no such forfeit" in run("tournament", "redo", made)
    overrule = ("tournament", "set-result", made, match, "--winner", "Random", "--reason", "Why")
    refused = run(*overrule, status=1)
    assert match in refused
    assert "add --yes" in refused
    assert "not nobody" in run(*overrule, "--winner", "nobody", status=1)
    monkeypatch.setattr("sys.stdin", Terminal("n\ny\n"))
    assert "Nothing was changed" in run(*overrule, status=1)
    assert shown()["rulings"] == []
    run(*overrule)
    assert shown()["winners"] == ["random"]
    assert "a win for random: Why" in " ".join(run("tournament", "show", made).split())

    monkeypatch.setattr("sys.stdin", io.StringIO())
    run("tournament", "redo", made, "--match", 1, "--yes")
    shown()
    by_host = ("admin", "tournament", "redo", made, "--match", 1, "--data", server.data)
    assert "annuls the result of 1 match" in thera(*by_host, "--yes").stderr
    shown()
    run("tournament", "edit", made, "--title", "Final", "--grace", "5m")
    run("tournament", "disqualify", made, "greedy", "--yes")
    assert [(each["referee"], each["kind"]) for each in shown()["rulings"]] == [
        ("boss", "set_result"),
        ("boss", "redo"),
        ("the host", "redo"),
        ("boss", "edit"),
        ("boss", "disqualify"),
    ]
