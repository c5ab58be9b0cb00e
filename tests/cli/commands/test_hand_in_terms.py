"""An organiser's and a host's commands for a tournament of handed-in bots."""

import json
from datetime import UTC, datetime, timedelta

import grpc
import pytest

from tests.cli.commands.test_referee import run  # noqa: F401
from tests.rig import thera
from tests.server.sites import Person


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--web", "off", "--runners", "0")


@pytest.mark.slow
def test_the_terms_of_handing_in_are_set_shown_and_changed(run, server):  # noqa: F811
    create = "tournament", "create", "santorini", "--entrant", "boss"
    assert "Give --hand-in" in run(*create, "--deadline", "1h", status=1)
    assert "The deadline, 2020" in run(*create, "--hand-in", "--deadline", "2020-06-01", status=1)
    made = run(*create, "--hand-in", "--memory", "512M", "--deadline", "1h").split()[0]
    run("tournament", "edit", made, "--deadline", "3h", "--player", "BOSS")
    text = " ".join(run("tournament", "show", made).split())
    assert all(each in text for each in ("5s/turn", "512 MiB", "no version", "deadline of boss"))

    later = run(*create[:3], "--hand-in", "--versions-from", made).split()[0]
    shown, second = (json.loads(run("tournament", "show", n, "--json")) for n in (made, later))
    deadlines = [datetime.fromisoformat(e["deadline"]) for e in (shown, *shown["standings"])]
    hours = [round((each - datetime.now(UTC)) / timedelta(hours=1)) for each in deadlines]
    assert hours == [1, 3]
    assert (second["hand_in"], second["deadline"], second["entrants"]) == (True, None, 1)


@pytest.mark.slow
def test_the_hosts_token_admits_a_runner(server):
    token = thera("admin", "runner-token", "--data", server.data).stdout.strip()
    with grpc.insecure_channel(server.address) as channel:
        renewal = Person(channel, token=token).RenewLeases(runner="r", slots=1, lease_ids=["old"])
    assert renewal.lost == ["old"]
