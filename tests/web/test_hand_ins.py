"""Handing in bots on the page, and following them through a tournament and a league."""

import csv
import os
import re
import shutil
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.rig import require_tool
from tests.web.authors import RUN, Contest, bot, in_days
from tests.web.remote import Remote
from tests.web.test_tournaments import download, region
from tests.web.visitor import PHONE
from thera_system import bot_folder

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(start_module_server):
    require_tool("bwrap")
    return start_module_server("--runners", "1")


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def drop(visitor, path):
    """As the desktop does it, so that the page gets real entries."""
    tools = visitor.context.new_cdp_session(visitor.page)
    visitor.sees("Drop a file")
    box = visitor.page.get_by_role("heading", level=1).bounding_box()
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": box["x"] + 5, "y": box["y"] + 5, "data": data}
        tools.send("Input.dispatchDragEvent", event)


def pick(visitor, path):
    label = "Choose a folder" if path.is_dir() else "Choose a file or a zip"
    visitor.page.get_by_label(label).set_input_files(path)


def send(visitor, file, source, build=None):
    file.write_text(source)
    pick(visitor, file)
    run = visitor.page.get_by_label("Run (--run)")
    if not run.input_value():
        visitor.page.get_by_text("Commands, if it is not bot.py").click()
        run.fill(RUN)
    if build is not None:
        visitor.page.get_by_label("Build (--build)").fill(build)
    visitor.click("Hand it in")


def create(organiser, form, **fields):
    page = organiser.page
    page.get_by_label("Format").select_option(form)
    if form != "League":
        page.get_by_label("Entrants hand in bots").check()
    for label, text in fields.items():
        page.get_by_label(label).fill(text)


def tomorrow():
    return f"{datetime.now().astimezone() + timedelta(days=1, minutes=30):%Y-%m-%dT%H:%M}"


def fits_a_phone(visitor):
    return visitor.page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_dropped_or_picked_folder_and_its_zip_are_the_bot_that_the_terminal_reads(
    server, visit, ann, bob, tmp_path
):
    own = {"bot.toml": f'run = "{RUN}"', "bot.sh": bot(), "data/é #1.txt": "", "pyvenv.cfg": "."}
    own |= {f"of-{name}/{n}": "" for name in bot_folder._BOT_MARKS for n in (name, "pyvenv.cfg")}
    strays = {f"{name}/a": "stray" for name in (*bot_folder._STRAYS, "node_modules/.bin")}
    strays |= {f"{name}-folder/{name}": "stray" for name in bot_folder._STRAY_MARKS}
    strays |= dict.fromkeys((".DS_Store", "data/._x", "data/Thumbs.db"), "stray")
    folder = write(tmp_path / "mine", own | strays)
    (folder / "weights").write_bytes(os.urandom(2 * bot_folder.PIECE_BYTES + 1))
    expected = bot_folder.read_path(folder)
    contest = Contest(ann)
    me = visit(server, player=bob, at=contest.route)
    zipped = folder.with_suffix(".zip")
    shutil.make_archive(folder, "zip", tmp_path, "mine")
    for number, (choose, path) in enumerate([(drop, folder), (pick, folder), (drop, zipped)], 1):
        choose(me, path)
        me.sees("mine.zip · 1 file" if path == zipped else "mine · 11 files · 257 KiB")
        me.click("Hand it in")
        me.sees(f"Version {number} is accepted, and in play.")
        me.sees("Left out: .cache, .git,")
        version = contest.verdict(bob, number)
        assert (version["digest"], version["leftOut"]) == (expected.digest, expected.left_out)


def test_what_is_over_a_limit_or_has_changed_is_not_sent(server, visit, ann, bob, tmp_path):
    me = visit(server, player=bob, at=Contest(ann).route)
    sent = []
    me.page.on(
        "request", lambda request: re.search("PutPiece|Submit", request.url) and sent.append(1)
    )
    many = write(tmp_path / "many", {f"data/{n}": "x" for n in range(bot_folder.MAX_FILES + 1)})
    for name, size in (("a.zip", bot_folder.MAX_ZIP_BYTES), ("a.bin", bot_folder.MAX_BYTES)):
        with (tmp_path / name).open("wb") as file:
            file.truncate(size + 1)
    for path, words in (
        (many, "The bot has 1001 files, and may have 1000: data has 1001."),
        (tmp_path / "a.zip", "The zip has 101 MiB, and may have 100 MiB."),
        (tmp_path / "a.bin", "may have 200 MiB: the largest is a.bin, with 201 MiB."),
        (write(tmp_path / "bare", {".git/HEAD": "x"}), "That has no files to hand in."),
    ):
        drop(me, path)
        me.sees(words)
    drop(me, file := write(tmp_path, {"bot.py": "first"}) / "bot.py")
    me.sees("bot.py · 1 file")
    file.unlink()
    me.click("Hand it in")
    me.sees("Cannot read bot.py, which may have changed since you chose it")
    assert not sent


def test_an_author_hands_in_goes_back_and_reads_their_bots_output(
    server, visit, ann, bob, tmp_path
):
    earlier, rival = Contest(ann, title="Heat"), Remote(server)
    earlier.hand_in(rival, bot("the rival's secret"))
    organiser = visit(server, player=ann, at="#/tournaments/new")
    create(organiser, "Round robin", Seconds="7")
    organiser.page.get_by_label("Memory").select_option("256 MiB")
    organiser.page.get_by_label("Begin with the versions of").select_option("Heat")
    organiser.click("Create the tournament")
    expect(region(organiser, "Entrants")).to_contain_text(f"{rival.name} v1")
    organiser.sees(re.compile("7 s a turn"))
    organiser.sees("with 256 MiB of memory")
    contest = Contest(ann, organiser.page.url.rpartition("/")[2])

    me, file = visit(server, player=bob, at=contest.route, **PHONE), tmp_path / "bot.sh"
    me.sees("Hand in until the organiser starts the tournament.")
    send(me, file, bot(), build="echo '<b>no compiler</b>'; false")
    me.sees("Version 1 is refused.")
    me.sees("<b>no compiler</b>")
    expect(region(organiser, "Entrants")).to_contain_text(f"{bob.name} no version")
    send(me, file, bot("<b>second</b>"), build="")
    me.sees("Version 2 is accepted, and in play.")
    send(me, file, "#!/bin/sh\nread -r turn\necho gave up >&2\nexit 1\n")
    me.sees("It crashed at action 1 of its trial.")
    me.sees("Version 2 is in play.")
    me.sees("gave up")
    send(me, file, bot("fourth"))
    me.sees("Version 4 is accepted, and in play.")
    me.click("Put in play: version 2")
    expect(region(organiser, "Entrants")).to_contain_text(f"{bob.name} v2")
    assert fits_a_phone(me)

    organiser.click("Start")
    organiser.click("Start it")
    me.sees("Finished")
    me.sees("Handing in has ended.")
    expect(me.page.locator(".drop-zone, .alert")).to_have_count(0)
    me.page.get_by_role("link", name=f"{bob.name} v2 vs {rival.name} v1").click()
    expect(me.page.get_by_role("list", name="Players")).to_contain_text(f"{bob.name} v2")
    output = region(me, "Your bot, version 2")
    me.click("To the start")
    expect(output.locator("pre")).to_have_text(["<i>first</i> will do", "<b>second</b>"])
    expect(me.page.locator(".bot-output")).to_have_count(1)
    expect(me.button("Resign")).to_have_count(0)
    me.click("To the end")
    expect(output).to_contain_text("Nothing in this position.")
    assert fits_a_phone(me)

    organiser.click("Change the deadline")
    organiser.page.get_by_role("dialog").get_by_role("combobox").select_option(bob.name)
    organiser.page.get_by_label("New deadline").fill(tomorrow())
    organiser.click("Change it")
    me.go(contest.route)
    me.sees("in 24 hours.")
    me.sees("Choose a folder")
    organiser.page.get_by_role("link", name="Versions and code").click()
    command = organiser.page.get_by_label("The command that downloads the code")
    expect(command).to_have_value(f"thera submissions {contest.id} --out code")
    expect(organiser.page.locator(".versions li")).to_have_count(5)
    organiser.click(f"Details of {bob.name}, version 1")
    organiser.sees("<b>no compiler</b>")


def test_a_device_whose_clock_is_ahead_can_still_hand_in(server, visit, ann, bob, tmp_path):
    me = visit(server, player=bob)
    me.page.clock.set_system_time(in_days(2))
    me.go(Contest(ann, hand_in={"deadline": in_days(1)}).route)
    me.click("Try all the same")
    send(me, tmp_path / "bot.sh", bot())
    me.sees("Version 1 is accepted")


def test_a_student_sees_their_rank_hands_in_again_and_opens_a_loss(
    server, visit, ann, bob, tmp_path
):
    organiser = visit(server, player=ann, at="#/tournaments/new")
    create(organiser, "League", Deadline=tomorrow(), final="2")
    organiser.click("Create the tournament")
    organiser.sees("Starts once it has enough entrants")
    league = Contest(ann, organiser.page.url.rpartition("/")[2])
    league.hand_in(rival := Remote(server), bot("rival"))

    me, file = visit(server, player=bob, **PHONE), tmp_path / "bot.sh"
    asked = []
    me.page.on("request", lambda request: asked.append(f"{request.url} {request.post_data_buffer}"))
    me.go(league.route)
    send(me, file, bot())
    me.sees(re.compile(r"Place \d of 2 on the ladder\. Version 1 is rated \d+ ±\d+"))
    league.tell("Pause")
    expect(me.page.get_by_role("img", name="cannot be told from the next one")).to_have_count(1)
    send(me, file, bot("second"))
    me.sees("Version 2 has not played on the ladder yet.")
    assert not [each for each in asked if re.search('ListPairings|"pairings":true', each)]
    league.tell("Resume")
    league.play_until_crashed(bob)
    assert fits_a_phone(me)

    me.page.get_by_role("link", name="Your progress and losses").click()
    me.sees("Version 2 cannot be told from version 1")
    expect(me.page.get_by_role("img", name=re.compile("version 1, .*version 2, "))).to_be_visible()
    me.page.locator("summary", has_text="crashed").click()
    assert fits_a_phone(me)
    (replay := me.page.get_by_role("link", name="Replay").first).click()
    expect(me.page.locator(".prompt")).to_contain_text("· ladder")
    expect(region(me, "Your bot, version 2")).to_contain_text("status 3")
    me.click("All output")
    expect(me.page.get_by_role("dialog").locator("pre")).to_have_text("second")
    me.page.go_back()
    expect(replay).to_be_in_viewport()

    league.tell("Edit", deadline=in_days(0))
    league.tell("Resume")
    organiser.sees("Finished")
    rows = list(csv.DictReader(download(organiser, "standings")))
    assert {row["player"]: row["version"] for row in rows} == {bob.name: "2", rival.name: "1"}
    assert all(float(row["rating_low"]) < float(row["rating"]) for row in rows)
    me.sees(re.compile(r"Place \d of 2 in the final"))


def test_a_projector_shows_200_entrants_page_by_page_with_no_controls(server, visit, ann):
    names = [Remote(server, f"{'w' * 28}-{n}").name for n in range(200)]
    league = Contest(ann, format="TOURNAMENT_FORMAT_LEAGUE", hand_in={"deadline": in_days(1)})
    league.tell("Join", players=names)
    league.tell("Start")
    screen = visit(server, viewport={"width": 1280, "height": 720})
    screen.page.clock.install()
    screen.go(f"#/projector/{league.id}")
    screen.sees("1–30 of 200")
    expect(screen.page.locator(":is(a, button, select):visible")).to_have_count(0)
    rows = screen.page.locator("tbody th")
    last, footer = rows.last.bounding_box(), screen.page.locator("footer").bounding_box()
    assert last["y"] + last["height"] <= footer["y"] <= 720 - footer["height"]
    screen.tolerate("net::ERR_")
    seen = set()
    for first in range(1, 200, 30):
        screen.sees(f"{first}–")
        seen |= {text.split()[0] for text in rows.all_text_contents()}
        screen.page.clock.fast_forward(10_000)
    assert seen == set(names)
