"""Lists and times as people save and type them, and CSV that is safe to open."""

import csv
import io
from datetime import datetime, timedelta

import pytest

from thera.v1 import tournament_pb2 as pb
from thera_cli.commands.contests.inputs import read_entrants, read_time
from thera_cli.errors import CommandError
from thera_cli.terminal import tournaments
from thera_system.spreadsheets import as_csv


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "list.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    ["owl\n\n@fox \n", "# bots\nowl, fox", "Bots of 4b\nName;Player\nA One;owl\nB Two;fox\nC;\n"],
)
def test_entrants_come_from_lines_or_from_their_column(saved, content):
    assert read_entrants(saved(content)) == ["owl", "fox"]


@pytest.mark.parametrize("gap", ["\n", ","])
def test_an_entrant_may_be_called_like_a_heading(saved, gap):
    names = ["ann", "bob", "bot", "cat"]
    assert read_entrants(saved(gap.join(names))) == names


def test_times():
    now = datetime.now().astimezone()
    assert read_time("2027-03-01T14:30Z", ahead=True).timestamp() == 1803911400
    assert round((read_time("10m", ahead=True) - now) / timedelta(minutes=10)) == 1
    assert round((read_time("10m ago", ahead=False) - now) / timedelta(minutes=10)) == -1
    soon = f"{now + timedelta(hours=3):%H:%M}"
    assert read_time(soon, ahead=False) < now < read_time(soon, ahead=True)
    for text in ("01/02/2027", "14", "25:00", ""):
        with pytest.raises(CommandError, match="A time is written"):
            read_time(text, ahead=True)


def test_no_text_in_csv_is_a_formula():
    text = as_csv([["=1+1", " @x", "-2+a", "a;=b", "\x1b[2J\n+c", -2]])
    assert next(csv.reader(io.StringIO(text))) == [
        "'=1+1",
        "' @x",
        "'-2+a",
        "a;'=b",
        " [2J +c",
        "-2",
    ]


def test_no_grade_and_a_negative_one_stay_as_they_are():
    assert as_csv([["-", "-2.5"]]) == "-,-2.5\n"


def test_the_widest_standings_fit_80_columns():
    tournament = pb.Tournament(
        status=pb.TOURNAMENT_STATUS_RUNNING, tie_breaks=["Buchholz", "Sonneborn-Berger"]
    )
    tournament.setup.title = "long " * 20
    tournament.standings.add(
        rank=1000,
        player="w" * 32,
        points=1234.25,
        wins=1000,
        tie_breaks=[123456.75] * 2,
        readiness=pb.READINESS_MISFIT,
    )
    lines = tournaments.as_lines(tournament, [])
    assert max(map(len, lines)) <= 80
    assert lines[-1].split()[:3] == ["1000", "w" * 32, "1234.25"]
