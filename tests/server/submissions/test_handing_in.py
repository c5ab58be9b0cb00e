"""Handing in through the protocol and the commands. The test plays the runner's part itself."""

import gzip
import hashlib
import io
import json
import os
import threading
import zipfile
from contextlib import contextmanager

import pytest

from tests.rig import RedisProcess, wait_until
from tests.server.runners import scripted
from tests.server.sites import Person, Site, refused
from thera.v1 import submission_pb2 as pb
from thera.v1.match_pb2 import MATCH_STATUS_ACTIVE
from thera_cli.main import main
from thera_server.admin.backup import back_up
from thera_server.admin.restore import Backup, restore
from thera_system.bot_folder import PIECE_BYTES, pieces_of

WEIGHTS = os.urandom(PIECE_BYTES + 1)
HOSTILE = "\x1b[2Jgone\r\nVersion 9 is accepted."


@contextmanager
def hand_in_site(loop, folder, **limits):
    with RedisProcess(appendfsync="no") as redis:
        site = Site(loop, redis.url, runners=0, files=str(folder), **limits)
        site.url, site.folder = redis.url, folder
        try:
            yield site
        finally:
            site.stop()


@pytest.fixture(scope="module")
def shared_site(loop, tmp_path_factory):
    with hand_in_site(loop, tmp_path_factory.mktemp("files"), max_versions_per_day=3) as site:
        yield site


class Contest(scripted.Contest):
    """Its bots have two files, and print in every turn."""

    def __init__(self, site):
        super().__init__(site, matches_per_pair=1)
        self.at = {"tournament_id": self.id}
        self.runner = scripted.ScriptedRunner(site)

    def upload(self, person, files):
        return [
            {
                "path": path,
                "pieces": [person.PutPiece(**self.at, data=p).digest for p in pieces_of(data)],
            }
            for path, data in files.items()
        ]

    def submit(self, person, code=b"pass", **fields):
        files = self.upload(person, {"bot.py": code, "data/weights": WEIGHTS})
        return person.Submit(**self.at, files=files, **fields).version

    def accept(self, person, code=b"pass"):
        version = self.submit(person, code)
        self.build()
        self.play(self.runner.take())
        return version

    def build(self, **report):
        lease = self.runner.take()
        self.runner.FinishWork(lease_id=lease.id, built=lease.build.files, **report)

    def play(self, lease, cause="resigned", actions=1):
        """After so many actions the seat to move gives up. The first two are the first seat's."""
        outputs = {seat: pb.BotOutput(seat=seat, start_up=HOSTILE) for seat in lease.match.bots}
        update = self.runner.turn(lease)
        for count in range(actions + 1):
            if update.seat in outputs:
                said = f"turn {count}\n"
                outputs[update.seat].turns.add(match_version=update.version, printed=said, note="n")
            answer = {"action_id": update.legal.ids[0]} if count < actions else {"cause": cause}
            update = self.runner.turn(lease, update.version, **answer)
        assert update.status != MATCH_STATUS_ACTIVE
        self.runner.FinishWork(lease_id=lease.id, outputs=outputs.values())
        return lease.match.match_id

    def start(self, *people):
        """Returns the lease of its one match."""
        for person in people:
            self.accept(person, person.name.encode())
        self.StartTournament()
        return self.runner.take()

    def numbers(self, person, **fields):
        return [each.number for each in person.ListVersions(**self.at, **fields).versions]

    def files(self, person, number=1, player=""):
        asked = {**self.at, "player": player, "number": number}
        return {
            file.path: b"".join(person.GetPiece(**asked, digest=d).data for d in file.pieces)
            for file in person.GetVersion(**asked).version.files
        }


@pytest.fixture
def contest(shared_site):
    contest = Contest(shared_site)
    yield contest
    # The next test's runner must not be given this one's work.
    for version_id in shared_site.run(shared_site.node.versions.pending()):
        shared_site.run(shared_site.node.versions.delete(*version_id[:2]))


@pytest.fixture
def people(shared_site):
    return [shared_site.person() for _ in range(3)]


@pytest.fixture
def thera(shared_site, capsys, monkeypatch):
    def run(person, *words, status=0):
        monkeypatch.setenv("THERA_TOKEN", person.token)
        with pytest.raises(SystemExit) as ending:
            main([*map(str, words), "--server", shared_site.address])
        printed = capsys.readouterr()
        assert ending.value.code == status, printed
        return printed

    return run


def stored_files(site):
    return [path for path in site.folder.rglob("*") if path.is_file() and path.name != "mark"]


def test_the_server_unpacks_a_zip_into_the_same_version_as_its_files(contest, people):
    ann = people[0]
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for path, data in {"bot.py": b"pass", "data/weights": WEIGHTS, ".git/HEAD": b""}.items():
            archive.writestr(f"bot/{path}", data)
    sent = contest.upload(ann, {"bot.zip": packed.getvalue()})
    version = ann.Submit(**contest.at, files=sent).version
    assert (version.run, version.left_out, version.size) == ("bot.py", [".git"], len(WEIGHTS) + 4)
    assert contest.files(ann) == {"bot.py": b"pass", "data/weights": WEIGHTS}
    assert contest.submit(ann).digest == version.digest
    assert ann.FindPieces(**contest.at, digests=sent[0]["pieces"]).missing == sent[0]["pieces"]


def test_a_bad_upload_is_refused_and_makes_no_version(contest, people):
    ann = people[0]
    (piece,) = contest.upload(ann, {"x": bytes(PIECE_BYTES)})[0]["pieces"]
    for files, saying in [
        ([{"path": "../bot.py"}], "not inside"),
        ([{"path": "bot.zip", "pieces": [piece]}], "is no zip"),
        ([{"path": "bot.py", "pieces": [piece] * 1601}], "may have 200 MiB"),
        ([{"path": "bot.py", "pieces": ["unused"]}], "SHA-256"),
        ([], "no files"),
    ]:
        with refused("INVALID_ARGUMENT", "BAD_REQUEST", saying):
            ann.Submit(**contest.at, files=files)
    with refused("INVALID_ARGUMENT", "BAD_REQUEST", "128 KiB"):
        ann.PutPiece(**contest.at, data=bytes(PIECE_BYTES + 1))
    assert contest.numbers(ann) == []
    assert contest.GetTournament().tournament.entrant_count == 0


def test_only_a_team_and_the_organiser_can_see_or_use_its_code(contest, people):
    ann, mate, rival = people
    site = contest.site
    site.run(site.node.accounts.set_teams({ann.name: "team:a", mate.name: "team:a"}))
    (code, _) = contest.submit(ann, b"secret").files
    assert contest.submit(mate).player == ann.name
    for viewer, player in (ann, ""), (mate, ""), (contest.organiser, ann.name.upper()):
        assert contest.files(viewer, 1, player)["bot.py"] == b"secret"
        assert contest.numbers(viewer) == [2, 1]

    assert contest.numbers(rival) == []
    asked = {**contest.at, "player": ann.name}
    for call in (
        lambda: rival.ListVersions(**asked),
        lambda: rival.GetVersion(**asked, number=1),
        lambda: rival.GetPiece(**asked, number=1, digest=code.pieces[0]),
    ):
        with refused("PERMISSION_DENIED", "NOT_ORGANISER"):
            call()
    assert rival.FindPieces(**contest.at, digests=code.pieces).missing == code.pieces
    with refused("NOT_FOUND", "VERSION_NOT_FOUND", "lacks 1 piece"):
        rival.Submit(**contest.at, files=[code])

    Contest(site).submit(ann, b"for another course")
    digest = hashlib.sha256(b"for another course").hexdigest()
    with refused("NOT_FOUND", "VERSION_NOT_FOUND"):
        contest.organiser.GetPiece(**asked, number=1, digest=digest)


def test_a_repeat_is_one_version_and_a_day_has_only_so_many(contest, people):
    ann, bob, _ = people
    assert [contest.submit(ann, request_id=each).number for each in "aabc"] == [1, 1, 2, 3]
    with refused("ALREADY_EXISTS", "REQUEST_ID_REUSED"):
        contest.submit(ann, b"other", request_id="a")
    for call in lambda: contest.submit(ann), lambda: ann.FindPieces(**contest.at):
        with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "3 versions in 24 hours"):
            call()
    assert contest.submit(ann, request_id="c").number == 3

    contest.submit(bob)
    seen, token = [], ""
    for _ in range(2):
        page = contest.organiser.ListVersions(**contest.at, page_size=2, page_token=token)
        seen += [(each.player, each.number) for each in page.versions]
        token = page.next_page_token
    expected = [(ann.name, 3), (ann.name, 2), (ann.name, 1), (bob.name, 1)]
    assert (seen, token) == (sorted(expected, key=lambda each: each[0]), "")


def test_output_is_for_its_author_and_the_organiser_once_the_match_is_over(contest, people, thera):
    ann, bob, cat = people
    lease = contest.start(ann, bob)
    match_id = lease.match.match_id
    with refused("FAILED_PRECONDITION", "MATCH_NOT_OVER"):
        ann.GetOutput(match_id=match_id)
    for late in lambda: contest.submit(ann), lambda: ann.FindPieces(**contest.at):
        with refused("FAILED_PRECONDITION", "TOURNAMENT_STATUS", "Handing in ended"):
            late()
    contest.play(lease, actions=2)
    assert [each.player for each in bob.GetOutput(match_id=match_id).outputs] == [bob.name]
    assert "Only a bot's author" in thera(cat, "logs", match_id, status=1).err

    lines = thera(contest.organiser, "logs", match_id, "--json").out.splitlines()
    first, second = sorted(map(json.loads, lines), key=lambda each: each["seat"])
    assert [[turn["at"] for turn in each["turns"]] for each in (first, second)] == [[0, 1], [2]]
    author = ann if second["player"] == ann.name else bob
    assert thera(author, "logs", match_id).out.splitlines() == [
        f"{author.name}, version 1",
        "While it loaded:",
        "  | ?[2Jgone",
        "  | Version 9 is accepted.",
        "After 2 actions, it printed:",
        "  | turn 2",
        "After 2 actions, it noted:",
        "  | n",
    ]


def test_submit_gives_the_verdict_and_an_author_can_go_back(contest, people, thera, tmp_path):
    ann, bot = people[0], tmp_path / "bot"
    (bot / ".venv").mkdir(parents=True)
    (bot / "weights").write_bytes(WEIGHTS)

    def submit(code, status, **work):
        def run():
            contest.build(**{k: v for k, v in work.items() if k != "cause"})
            if "cause" in work:
                contest.play(contest.runner.take(), work["cause"])

        (bot / "bot.py").write_text(code)
        (runner := threading.Thread(target=run)).start()
        try:
            return thera(ann, "submit", contest.id, bot, status=status)
        finally:
            runner.join()

    said = submit("one", 0, cause="resigned")
    assert said.out.startswith("Version 1 is accepted, and in play.")
    assert "Left out .venv." in said.err
    said = submit("two", 1, build_log=HOSTILE, cause="crashed")
    assert "Its build printed:\n  | ?[2Jgone\n  | Version 9" in said.out
    assert "  | turn 1\nVersion 2 is refused. It crashed at action 2 of its trial" in said.out
    assert "Version 1 stays in play.\nTo see the trial: thera watch " in said.err
    submit("three", 0, cause="resigned")

    command = ("submissions", contest.id)
    assert "not been accepted" in thera(ann, *command, "--choose", 2, status=1).err
    assert thera(ann, *command, "--choose", 1).out == "Version 1 is in play.\n"
    listed = map(json.loads, thera(ann, *command, "--json").out.splitlines())
    assert [(v["version"], v["in_play"]) for v in listed] == [(3, False), (2, False), (1, True)]
    assert "weights (129 KiB)" in thera(ann, *command, "--version", 2).out

    contest.submit(people[1], b"pending")
    thera(contest.organiser, *command, "--out", out := tmp_path / "out")
    code = {path.parent.name: path.read_text() for path in out.glob("*/bot.py")}
    assert code == {ann.name: "one", people[1].name: "pending"}
    assert (out / ann.name / "weights").read_bytes() == WEIGHTS
    assert "name a new folder" in thera(ann, *command, "--out", out, status=1).err


def test_a_backup_carries_code_verdicts_output_and_what_is_pending(loop, tmp_path):
    with hand_in_site(loop, tmp_path / "old") as site:
        done, ann, bob = Contest(site), site.person(), site.person()
        match_id = done.play(done.start(ann, bob))
        done.until()
        (waiting := Contest(site)).submit(ann, b"pending")
        before = done.organiser.ListVersions(**done.at), ann.GetOutput(match_id=match_id)
        counts = site.run(back_up(site.node, saved := io.BytesIO()))
    assert "3 versions of bots" in str(counts)
    assert gzip.decompress(saved.getvalue()).count(b'"kind":"piece"') == 7 + 5  # Weights come once.

    with hand_in_site(loop, tmp_path / "new") as site:
        site.run(restore(site.node, Backup.check(saved, "The file")))
        ann, organiser = ann.at(site), done.organiser.at(site)
        assert (organiser.ListVersions(**done.at), ann.GetOutput(match_id=match_id)) == before
        assert done.files(ann) == {"bot.py": ann.name.encode(), "data/weights": WEIGHTS}
        waiting.runner = scripted.ScriptedRunner(site)
        waiting.build()
        waiting.play(waiting.runner.take())
        assert ann.GetVersion(**waiting.at, number=1, wait=True).version.in_play


def test_retention_deletes_a_tournaments_code_and_output(loop, tmp_path):
    with hand_in_site(loop, tmp_path, retention_days=1 / 86400) as site:
        contest = Contest(site)
        lease = contest.start(site.person(), site.person())
        assert any(path.read_bytes() == WEIGHTS[:PIECE_BYTES] for path in stored_files(site))
        contest.play(lease)
        wait_until(lambda: not site.run(site.node.store.tournaments.exists(contest.id)))
        site.run(site.node.files.drop_unused(age_ms=0))
        assert stored_files(site) == []


def test_deleting_a_class_deletes_its_code_and_output_alone(loop, tmp_path, capsys):
    with hand_in_site(loop, tmp_path / "files") as site:

        def admin(*words, status=0):
            with pytest.raises(SystemExit) as ending:
                main(["admin", *map(str, words), "--redis", site.url, "--files", str(site.folder)])
            assert ending.value.code == status
            return capsys.readouterr()

        (roster := tmp_path / "ai.csv").write_text("Name,Email\nStudent,s@x.example\n")
        code = admin("invite", "--roster", roster).out.strip().rpartition(",")[2]
        registered = site.stranger().Register(name="student", invitation_code=code)
        student, guest = Person(site.channel, "student", registered.token), site.person()
        contest = Contest(site)
        student.PutPiece(**contest.at, data=b"student, never used")
        lease = contest.start(student, guest)
        assert "which is not over" in admin("delete-class", "ai", "--yes", status=1).err
        match_id = contest.play(lease)
        contest.until()

        admin("delete-class", "ai", "--yes")
        assert not any(path.read_bytes().startswith(b"student") for path in stored_files(site))
        assert contest.numbers(student) == []
        assert contest.files(guest)["data/weights"] == WEIGHTS
        outputs = contest.organiser.GetOutput(match_id=match_id).outputs
        assert [output.player for output in outputs] == [guest.name]
