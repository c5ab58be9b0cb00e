"""Real runners, on a real server."""

import asyncio
import contextlib
import os
import secrets

import psutil
import pytest

from tests.rig import RunnerProcess, descendants, require_tool, runner_token, thera, wait_until
from tests.rig.games import installed
from thera.v1.match_pb2 import MATCH_STATUS_ABORTED
from thera.v1.submission_pb2 import VERSION_STATUS_ACCEPTED
from thera_client import Client, TheraError
from thera_runner.machine import usable_slots
from thera_server.errors import StartupError
from thera_server.hosting.sources import load_settings

FIRST_ACTION = """\
#!/bin/sh
while read -r turn; do
  case $turn in *'"seat":1'*) [ -z "$1" ] || sleep "$1";; esac
  budget=${turn#*\\"budget\\":}
  echo "${budget%%,*}" >&2
  legal=${turn#*\\"legal\\":[\\"}
  echo "${legal%%\\"*}"
done
"""
NOTING = """\
from thera_client import Bot

print("loading")

class Noting(Bot):
    def choose(self, turn):
        turn.note(f"version {turn.version}")
        return turn.legal_ids[0]

    def match_ended(self, outcome, seat):
        print("over")
"""


@pytest.fixture(scope="module", autouse=True)
def _sandbox():
    require_tool("bwrap")


@pytest.fixture(scope="module")
def server(start_module_server, tmp_path_factory):
    """No lease runs out on it, so work moves on only if a runner gives it back."""
    with_game = installed(tmp_path_factory.mktemp("games"), tally="bench.tally:Tally")
    server = start_module_server("--runners", "0", "--lease-seconds", "3600", env=with_game)
    server.token = runner_token(server)
    return server


class Contest:
    """Between two handed-in bots."""

    def __init__(self, server, folder):
        self._server, self._folder = server, folder

    def player(self):
        return Client(self._server.address, name=secrets.token_hex(6), remember=False)

    @contextlib.asynccontextmanager
    async def opened(self, game="santorini", **terms):
        async with self.player() as self.teacher:
            made = await self.teacher.create_tournament(game, hand_in=True, open=True, **terms)
            self.id = made.id
            yield self

    async def hand_in(self, name="bot.sh", source=FIRST_ACTION, run="stdio:./bot.sh", build=""):
        (file := self._folder / name).write_text(source)
        async with self.player() as author:
            return (await author.submit(self.id, file, run=run, build=build)).player

    async def verdict(self, player):
        return [each async for each in self.teacher.watch_version(self.id, 1, player=player)][-1]

    async def start(self, *players):
        for player in players:
            version = await self.verdict(player)
            assert version.status == VERSION_STATUS_ACCEPTED, version
        await self.teacher.start_tournament(self.id)

    async def results(self):
        async for _ in self.teacher.watch_tournament(self.id):
            pass
        return [each async for each in self.teacher.list_pairings(self.id)]

    async def outputs(self, pairing):
        """They follow the result by a moment."""
        while not (outputs := await self.teacher.get_output(pairing.match_id)):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return {each.player: each for each in outputs}

    async def aborted(self):
        matches = self.teacher.list_matches(status=MATCH_STATUS_ABORTED)
        return [each async for each in matches if each.tournament_id == self.id]


async def test_the_servers_own_runner_builds_bots_plays_them_and_keeps_their_clocks(
    start_server, tmp_path
):
    server = start_server("--runners", "1")
    async with Contest(server, tmp_path).opened(clock="2s") as contest:
        assert not any(" runner " in command for command in descendants(server.pid).values())
        noting = await contest.hand_in("bot.py", NOTING, run="")
        build = "mkdir out && cat source >out/bot && chmod +x out/bot && echo built"
        sleepy = await contest.hand_in("source", run="stdio:out/bot 0.8", build=build)
        await contest.start(noting, sleepy)
        assert (await contest.verdict(sleepy)).build_log == "built\n"
        whole, late = sorted(await contest.results(), key=lambda each: each.players[1] == sleepy)

        assert list(whole.forfeits) == []
        output = (await contest.outputs(whole))[noting]
        *turns, last = output.turns
        assert (output.start_up, last.printed) == ("loading\n", "over\n")
        assert len(turns) > 2
        assert [turn.note for turn in turns] == [f"version {turn.match_version}" for turn in turns]

        assert [(each.seat, each.cause) for each in late.forfeits] == [(1, "slow")]
        output = (await contest.outputs(late))[sleepy]
        budgets = [float(turn.printed) for turn in output.turns]
        assert budgets[0] == pytest.approx(1.95 / 20, abs=0.005)
        assert budgets[1] <= 1.2 / 20
        assert "no answer" in output.fault

    assert any(" runner " in command for command in descendants(server.pid).values())
    family = psutil.Process(server.pid).children(recursive=True)
    assert server.stop() == 0
    assert psutil.wait_procs(family, timeout=30)[1] == []
    assert "WARNING" not in server.log


@pytest.mark.slow
async def test_a_runner_plays_on_through_a_restart_and_gives_its_work_back_when_stopped(
    server, tmp_path
):
    with RunnerProcess(tmp_path / "runner", server, server.token) as runner:
        async with Contest(server, tmp_path).opened(matches_per_pair=2) as contest:
            run = "stdio:./bot.sh 0.1"
            await contest.start(await contest.hand_in(run=run), await contest.hand_in(run=run))
            wait_until(lambda: runner.has_process("sleep"))
            assert runner.stop() == 0
            assert len(await contest.aborted()) == 1
            assert list(runner.temporary.iterdir()) == []

            runner.start()
            wait_until(lambda: runner.has_process("sleep"))
            server.kill()
            server.start()
            assert [list(each.forfeits) for each in await contest.results()] == [[], []]
            assert len(await contest.aborted()) == 1


@pytest.mark.slow
async def test_a_runner_that_lacks_the_game_costs_no_bot_anything(server, tmp_path):
    async with Contest(server, tmp_path).opened("tally") as contest:
        player = await contest.hand_in("bot.py", NOTING, run="")
        with RunnerProcess(tmp_path / "lacking", server, server.token) as lacking:
            wait_until(lambda: "lacks version 1 of the game tally" in lacking.log)
        with RunnerProcess(tmp_path / "whole", server, server.token, server.env):
            assert (await contest.verdict(player)).status == VERSION_STATUS_ACCEPTED


@pytest.mark.slow
def test_without_a_sandbox_nothing_runs_and_the_host_is_told_the_fix(start_server, tmp_path):
    (refusing := tmp_path / "bwrap").write_text(
        '#!/bin/sh\n[ "$1" != --version ] || exec echo bubblewrap 0.11.0\n'
        "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1\n"
    )
    refusing.chmod(0o755)
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    server = start_server("--runners", "auto", env=env)
    assert "Hand-ins are off. " in server.output
    refused = thera("tournament", "create", "santorini", "--hand-in", "--server", server.address)
    assert "takes no handed-in bots" in refused.stderr

    runner = thera("runner", "--server", server.address, env=env | {"THERA_RUNNER_TOKEN": "any"})
    flags = ["--runners", "1", "--listen", "127.0.0.1:0", "--data", tmp_path / "data"]
    serve = thera("serve", *flags, env=env)
    assert (runner.returncode, serve.returncode) == (1, 1)
    for said in (server.output, runner.stderr, serve.stderr):
        assert "No permissions to create a new namespace" in said
        assert "seccomp=unconfined" in said


@pytest.mark.parametrize(
    ("given", "meant"), [("2", 2), (0, 0), ("Auto", "auto"), ("off", None), (False, None)]
)
def test_hand_ins_are_on_only_for_a_number_or_auto(given, meant):
    assert load_settings({"runners": given}).runners == meant


def test_more_slots_than_cores_are_refused():
    cores = len(os.sched_getaffinity(0))
    assert usable_slots(None) == cores
    with pytest.raises(TheraError, match=f"can play {cores} at once"):
        usable_slots(cores + 1)


@pytest.mark.parametrize("given", ["-1", "1.5", "yes", True])
def test_any_other_count_of_runners_is_refused(given):
    with pytest.raises(StartupError, match="a number of matches, auto or off"):
        load_settings({"runners": given})


@pytest.mark.slow
def test_a_runner_that_is_set_up_wrongly_stops_with_one_sentence(server):
    for token, words in [
        ("", "Set THERA_RUNNER_TOKEN"),
        ("wrong", "needs a runner's token"),
    ]:
        env = {"THERA_RUNNER_TOKEN": token}
        stopped = thera("runner", "--server", server.address, env=env)
        (sentence,) = stopped.stderr.splitlines()
        assert (stopped.returncode, words in sentence) == (1, True), sentence
