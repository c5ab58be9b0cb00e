"""A term's work with `thera admin`: lists given again, teams, losses, grades and deleting."""

import asyncio
import csv
import hashlib
import io
import json
from pathlib import Path

import pytest

from tests.rig import RedisProcess, wait_until
from tests.server.admin.sample_school import played_out
from tests.server.classes.exports import EXPORTS
from tests.server.hosting.playing import online, player
from thera_cli.main import main
from thera_client import Bot, Client, TheraError
from thera_server.store import keys

pytestmark = pytest.mark.slow

TEAMS = "Name,Email,Team\n" + "".join(
    f"Student {n},s{n}@x.example,{team}\n" for n, team in enumerate(["Red", "red", "", "", ""])
)


@pytest.fixture(scope="module")
def store():
    with RedisProcess(appendonly="no") as store:
        yield store


@pytest.fixture(scope="module")
def server(store, start_module_server):
    return start_module_server("--redis", store.url, "--web", "off")


class Host:
    """Runs `thera admin`, and keeps what it last told on standard error."""

    def __init__(self, url, capture):
        self.url, self._capture, self.told = url, capture, ""

    def __call__(self, *words, status=0):
        with pytest.raises(SystemExit) as ending:
            main(["admin", *map(str, words), "--redis", self.url])
        printed = self._capture.readouterr()
        self.told = printed.err.decode()
        assert ending.value.code == status, self.told
        return printed.out

    def rows(self, *words):
        return list(csv.DictReader(io.StringIO(self(*words).decode("utf-8-sig"))))

    def invite(self, content, *flags, name="list.csv"):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [row["code"] for row in self.rows("invite", "--roster", name, *flags)]

    def classes(self):
        found = map(json.loads, self("classes", "--json").splitlines())
        return {each["name"]: (each["students"], each["teams"]) for each in found}


@pytest.fixture
def host(server, store, capfdbinary, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    store.client.delete(keys.INVITATIONS, keys.INVITATION_NOTES)
    return Host(store.url, capfdbinary)


def works(store, code):
    return store.client.hexists(keys.INVITATIONS, hashlib.sha256(code.encode()).hexdigest())


def register(server, name, code=None):
    async def work():
        async with player(server.address, name, invitation=code) as client:
            await client.sign_in()
            return client.token

    return asyncio.run(work())


def contest(server, present, absent, *, disqualify=None):
    """Those present win by forfeit. Each is a name and a token. Returns the tournament's id."""

    async def work():
        async with player(server.address, f"teacher-{present[0]}") as teacher:
            async with online(player(server.address, token=present[1])):
                made = await teacher.create_tournament(
                    "santorini", [present[0], *absent], grace=1, entries_per_author=2
                )
                await teacher.start_tournament(made.id)
                ended = await played_out(teacher, made.id)
            if disqualify:
                await teacher.disqualify(made.id, disqualify, reason="Copied")
            assert "x.example" not in str(ended)
            return made.id

    return asyncio.run(work())


def test_a_list_given_again_adds_only_the_newcomers(host, store):
    week = EXPORTS["moodle"].saved().decode()
    first = host.invite(week, name="week-1.csv")
    later = week.replace("3.00", "4.00").replace("one@", "ONE@") + "Student,Three,9,three@x.example"
    *known, new = host.invite(later, name="week-2.csv")
    assert "as utf-8, with Email address as the key" in host.told
    assert known == ["", ""]
    assert all(works(store, code) for code in (*first, new))
    assert host.classes() == {"week-1": (3, 0)}


def test_rows_that_are_no_student_are_named_and_get_no_code(host):
    assert len(host.invite(EXPORTS["canvas"].saved())) == 2
    assert "Row 3 is no student: Points Possible" in host.told
    assert "Row 6 is no student: Student, Test" in host.told


def test_a_misread_list_shows_it_and_is_mended_by_giving_the_encoding(host):
    data = "Name,Email\nÉlève Un,one@x.example\n".encode("mac-roman")
    host.invite(data)
    assert "run it again with --encoding" in host.told
    host.invite(data, "--encoding", "mac-roman", "--class", "list")
    assert "Élève Un" in host("invitations").decode()
    assert host.classes() == {"list": (1, 0)}


def test_a_new_code_ends_the_lost_one(host, server, store):
    lost, *_ = host.invite(TEAMS)
    (second,) = host.invite("Name,Email\nStudent 0,s0@x.example\n")
    third = host("replace-code", "S0@x.example").decode().strip()
    assert [works(store, code) for code in (lost, second, third)] == [False, False, True]
    assert host.classes() == {"list": (5, 0)}
    register(server, "finder", third)
    host("replace-code", "s0@x.example", status=1)
    assert "thera admin replace-token finder" in host.told


def test_a_lost_file_of_codes_is_made_anew_for_those_yet_to_register(host, server, store):
    used, revoked, *lost = host.invite(TEAMS)
    register(server, "early", used)
    host("revoke", revoked)
    host.invite(TEAMS)
    assert "add --new-codes" in host.told
    new = host.invite(TEAMS, "--new-codes")
    assert new[:2] == ["", ""]
    assert [works(store, code) for code in (*lost, *new[2:])] == [False] * 3 + [True] * 3


def test_a_list_that_was_numbered_anew_is_refused_but_a_new_surname_is_not(host):
    head = "ID,Name,Email\n1,Student A,a@x.example\n"
    host.invite(head + "2,Student C,c@x.example\n")
    assert host.invite(head + "2,Student C-D,c@x.example\n", "--class", "list") == ["", ""]
    renumbered = head + "2,Student B,b@x.example\n3,Student C,c@x.example\n"
    Path("list.csv").write_text(renumbered)
    host("invite", "--roster", "list.csv", "--class", "list", status=1)
    assert "Row 3 of list.csv has the ID of 'Student C'" in host.told
    assert list(map(bool, host.invite(renumbered, "--key", "Email"))) == [0, 1, 0]


def test_a_placeholder_is_no_team(host):
    teams = ["-", "-", "N/A", "n/a", "Red", "Red"]
    rows = "".join(f"s{n}@x.example,{team}\n" for n, team in enumerate(teams))
    host.invite("Email,Team\n" + rows, "--team", "Team")
    assert "1 team, the largest of 2" in host.told
    assert host.classes() == {"list": (6, 1)}


def test_a_second_entry_does_not_undo_a_disqualification(host, server):
    codes = host.invite(TEAMS, "--team", "Team")
    honest = ("honest", register(server, "honest", codes[0]))
    register(server, "copier", codes[1])
    rows = host.rows("grades", contest(server, honest, ["copier"], disqualify="copier"))
    assert [(row["score"], row["status"]) for row in rows[:2]] == [("0", "disqualified")] * 2


def test_a_new_token_shuts_out_the_old_laptop_and_brings_the_bots_back(
    host, server, monkeypatch, tmp_path
):
    def sign_in(laptop, name, **options):
        async def work():
            async with Client(server.address, name=name, **options) as client:
                return await client.sign_in(), client.token

        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / laptop))
        return asyncio.run(work())

    tokens = [sign_in("old", "loser", invitation=host.invite(TEAMS)[0])[1]]
    tokens += [sign_in("old", name, role="bot")[1] for name in ("loser-a", "loser-b")]
    sign_in("other", "rival")
    new = host("replace-token", "loser").decode().strip()

    def is_refused(token):
        try:
            sign_in("thief", None, token=token)
        except TheraError as error:
            return error.reason == "BAD_TOKEN"
        return False

    wait_until(lambda: all(map(is_refused, tokens)))
    for laptop, refusal in [("old", "has been replaced"), ("other", "is taken")]:
        with pytest.raises(TheraError, match=refusal):
            sign_in(laptop, "loser-a", role="bot")
    monkeypatch.setenv("THERA_TOKEN", new)
    for laptop, bot in [("new", "loser-a"), ("old", "loser-b")]:
        assert sign_in(laptop, bot, role="bot")[0].owner == "loser"


def test_each_student_of_the_class_has_one_row_and_a_team_shares_its_result(host, server):
    codes = host.invite(TEAMS, "--team", "team", "--class", "AI")
    host.invite(EXPORTS["canvas"].saved(), name="other.csv")
    winner = ("red", register(server, "red", codes[0]))
    register(server, "cheat", codes[2])
    token = register(server, "twice", codes[3])
    register(server, "stranger")

    async def second_bot():
        owner = player(server.address, token=token)
        async with owner, player(server.address, "twice-b", throwaway_of=owner) as bot:
            await bot.sign_in()

    asyncio.run(second_bot())
    made = contest(server, winner, ["cheat", "twice", "twice-b", "stranger"], disqualify="cheat")
    rows = host.rows("grades", made)
    assert "no student here has them: stranger" in host.told
    assert [(r["Name"], r["player"][:5], r["score"], r["status"]) for r in rows] == [
        ("Student 0", "red", "1.0", ""),
        ("Student 1", "red", "1.0", ""),
        ("Student 3", "twice", "0.0", ""),
        ("Student 2", "cheat", "0", "disqualified"),
        ("Student 4", "", "", ""),
    ]
    # Three wins of three tables: 3 * -log(low) is the limit, 1.92 * (1 + 2 / 3).
    assert [float(rows[0][name]) for name in ("score_low", "score_high")] == [0.344, 1]
    assert "Section" not in rows[0]
    assert [row["player"] for row in host.rows("grades", made, "--class", "other")] == ["", ""]

    book = "Email address,Quiz,Bot\ns4@x.example,-,-\ns1@x.example,-,{}\ns2@x.example,-,{}\n"
    Path("book.csv").write_text(book.format("-", "-"))
    into = ["grades", made, "--into", "book.csv", "--column", "bot"]
    assert host(*into, "--out-of", 15).decode() == book.format(15, 0)
    assert "left as they were: s4@x.example" in host.told
    host("grades", made, "--into", "other.csv", "--column", "contest", status=1)
    assert "does not list the students" in host.told


def test_teams_can_be_formed_later_and_go_with_the_class(host, server, store):
    def teams():
        return [json.loads(store.client.hget(keys.PLAYERS, name)).get("team") for name in names]

    names, codes = ["mate-a", "mate-b"], host.invite(TEAMS)
    for name, code in zip(names, codes, strict=False):
        register(server, name, code)
    assert host.invite(TEAMS, "--team", "Team") == [""] * 5
    first, second = teams()
    assert first
    assert first == second
    host.invite(EXPORTS["google"].saved(), name="kept.csv")
    host("delete-class", "list", status=1)
    assert host.classes() == {"list": (5, 1), "kept": (2, 0)}
    host("delete-class", "list", "--yes")
    assert host.classes() == {"kept": (2, 0)}
    assert teams() == ["", ""]
    assert not works(store, codes[2])
    assert "s0@" not in str(store.client.hgetall(keys.INVITATION_NOTES))


def test_courses_that_number_their_students_alike_stay_apart(host):
    host.invite("ID,Name\n1,Student A\n2,Student B\n")
    assert all(host.invite("ID,Name\n1,Student C\n2,Student D\n"))
    assert host.classes() == {"list": (2, 0), "list-2": (2, 0)}


def test_stored_rows_with_no_class_or_key_give_each_student_once(host, store):
    rows = [("Points Possible", "", "9"), ("One", "31", ""), ("Two", "32", ""), ("One", "31", "4")]
    for n, row in enumerate(rows):
        cells = dict(zip(("Student", "ID", "Quiz"), row, strict=True))
        note = {"created_ms": n, "uses": 1, "row": cells, "revoked": False}
        store.client.hset(keys.INVITATION_NOTES, f"code{n}", json.dumps(note))
    assert host.classes() == {"unnamed": (2, 0)}
    assert list(map(bool, host.invite("Student,ID\nOne,31\nTwo,32\nThree,33\n"))) == [0, 0, 1]
    assert host.classes() == {"unnamed": (3, 0)}


def test_a_bots_crashes_are_counted(host, server):
    class Raising(Bot):
        def choose(self, turn):
            raise RuntimeError("A student's mistake")

    async def work(codes):
        async with (
            online(player(server.address, "raising", invitation=codes[0]), Raising),
            online(player(server.address, "sound", invitation=codes[1])),
            player(server.address, "marker") as teacher,
        ):
            made = await teacher.create_tournament("santorini", ["raising", "sound"])
            await teacher.start_tournament(made.id)
            return await played_out(teacher, made.id)

    rows = host.rows("grades", asyncio.run(work(host.invite(TEAMS))).id)
    assert [(row["player"], row["crashes"], row["timeouts"]) for row in rows[:2]] == [
        ("sound", "0", "0"),
        ("raising", "2", "0"),
    ]
    assert rows[1]["causes"] == "crashed 2"


def test_a_time_out_counts_on_the_first_action_too(host, server):
    class Sleeping(Bot):
        async def choose(self, turn):
            await asyncio.sleep(60)

    async def work(codes):
        async with (
            online(player(server.address, "sleeping", invitation=codes[0]), Sleeping),
            online(player(server.address, "awake", invitation=codes[1])),
            player(server.address, "timer") as teacher,
        ):
            made = await teacher.create_tournament(
                "santorini", ["sleeping", "awake"], clock="2s/turn"
            )
            await teacher.start_tournament(made.id)
            return await played_out(teacher, made.id)

    rows = host.rows("grades", asyncio.run(work(host.invite(TEAMS))).id)
    assert (rows[1]["player"], rows[1]["timeouts"]) == ("sleeping", "2")
