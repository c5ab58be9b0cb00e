"""A class on a server that is by invitation: codes, bots that belong to players, and grades."""

import csv
import io
import json

import pytest

from tests.rig import thera
from thera_cli.main import main
from thera_client import Client, TheraError


@pytest.fixture(scope="module")
def server(start_module_server):
    flags = ["--registration", "invitation", "--max-bots", 2, "--max-throwaways", 1]
    return start_module_server(*flags, "--web", "off")


@pytest.fixture
def run(server, capfd, monkeypatch):
    monkeypatch.setenv("THERA_SERVER", server.address)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ending:
            main(list(map(str, arguments)))
        printed = capfd.readouterr()
        assert ending.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


def admin(server, *arguments, data=None):
    done = thera("admin", *arguments, "--data", data or server.data)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


async def test_a_players_bots_use_no_invitation_up_to_a_limit(server):
    code = admin(server, "invite", "--uses", 2).strip()

    async def register(name, **options):
        async with Client(server.address, name=name, **options) as client:
            return (await client.sign_in()).owner

    async with Client(server.address, name="ann", invitation=code) as ann:
        await ann.sign_in()
        assert await register("ann-one", role="one", invitation=code) == "ann"
        assert await register("ann-two", role="two") == "ann"
        assert await register("brief", throwaway_of=ann, remember=False) == "ann"
        assert await ann.list_bots("ann") == ["ann-one", "ann-two"]
        with pytest.raises(TheraError, match="max_bots"):
            await register("ann-three", role="three")
        with pytest.raises(TheraError, match="max_throwaways"):
            await register("briefer", throwaway_of=ann, remember=False)
    with pytest.raises(TheraError, match="needs an invitation"):
        await register("person")
    assert await register("bob", invitation=code) == ""
    admin(server, "ban", "ann")
    with pytest.raises(TheraError, match="banned ann-two"):
        await register("ann-two")


@pytest.mark.slow
def test_from_a_class_list_to_grades_and_through_a_backup(server, run, tmp_path):
    roster = tmp_path / "class.csv"
    roster.write_text("Name;Points\nNúñez;1\n=evil();2\nAbsent;3\nLeft;4\n", "cp1252")
    codes = [row["code"] for row in rows(admin(server, "invite", "--roster", roster))]
    run("token", "--name", "owl", "--invitation", codes[0])
    run("token", "--name", "fox", "--invitation", codes[1])
    admin(server, "revoke", codes[3])
    for spent in (codes[0], codes[3]):
        assert "unknown or used up" in run("token", "--name", "x", "--invitation", spent, status=1)
    listed = [json.loads(line) for line in admin(server, "invitations", "--json").splitlines()]
    assert [(each["players"], each["uses_left"], each["revoked"]) for each in listed[-4:]] == [
        (["owl"], 0, False),
        (["fox"], 0, False),
        ([], 1, False),
        ([], 0, True),
    ]

    made = run(
        "tournament", "create", "santorini", "--name", "owl", "--entrant", "fox", "--grace", "1s"
    ).strip()
    run("tournament", "join", f"http://host/#/tournament/{made}", "--name", "owl")
    assert "organiser, owl" in run("tournament", "start", made, "--name", "fox", status=1)
    admin(server, "tournament", "start", made)
    shown = json.loads(run("tournament", "show", made, "--watch", "--json").splitlines()[-1])
    assert shown["status"] == "finished"
    assert [(s["rank"], s["points"], s["played"], s["forfeits"]) for s in shown["standings"]] == [
        (1, 0, 2, 2)
    ] * 2
    public = [run("tournament", word, made) for word in ("show", "export")]
    assert "fox was offline: 2 matches" in public[0]
    assert [row["player"] for row in rows(run("tournament", "show", made, "--csv"))] == [
        "fox",
        "owl",
    ]
    assert made in run("tournament", "list", "--player", "fox")
    assert "evil" not in "".join(public) + json.dumps(shown)

    grades = admin(server, "grades", made)
    assert [
        (row["Name"], row["Points (class list)"], row["player"], row["points"])
        for row in rows(grades)
    ] == [
        ("'=evil()", "2", "fox", "0"),
        ("Núñez", "1", "owl", "0"),
        ("Absent", "3", "", ""),
    ]
    admin(server, "backup", tmp_path / "backup")
    admin(server, "restore", tmp_path / "backup", data=tmp_path / "new")
    assert admin(server, "grades", made, data=tmp_path / "new") == grades
