"""Matches of faulty added games that run through a storm, and what must be true of them after."""

import asyncio
import itertools
import json
import os
import signal
from collections import Counter
from contextlib import suppress
from random import Random

from tests.faults import faulty_games
from tests.faults.faulty_games import CARDS, FAILING, GAMES, LENGTH, TRAP, GlobalRandom
from tests.faults.witnesses import LOST_A_RACE
from tests.rig import descendants
from tests.rig.games import installed
from thera.v1 import match_pb2 as pb
from thera_client import TheraError
from thera_client.messages import is_over

FLAGS = ("--game-seconds", 1, "--game-memory-mb", 128)
PUPILS = ("pupil-1", "pupil-2")

_GAMES_AT_ONCE = 3


def install(folder):
    """The environment of a node that has the games."""
    entries = {game.name: f"{faulty_games.__name__}:{game.__name__}" for game in GAMES}
    return installed(folder / "games", **entries)


def kill_game_processes(nodes):
    """Returns how many there were."""
    commands = {pid: command for node in nodes for pid, command in descendants(node.pid).items()}
    found = [pid for pid, command in commands.items() if "thera_server.games.child" in command]
    for pid in found:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    return len(found)


class AddedGames:
    def __init__(self):
        self.findings = []
        self.records = {}
        """Each match's record, as it was exported when the match had just ended."""
        self.ends = Counter()
        """How many matches of each game finished, or were aborted for each reason."""

    async def set_up(self, connect):
        """`connect` takes a name, the number of the node to try first, and perhaps a token."""
        first = await connect(PUPILS[0], 0)
        second = await connect(PUPILS[1], 0)
        self._tables = [(first, second), (first, await connect(PUPILS[1], 1, second.token))]

    async def run(self, until, rng, patience):
        """Plays every game at least once, and goes on until the task `until` is done."""
        shares = (GAMES[first::_GAMES_AT_ONCE] for first in range(_GAMES_AT_ONCE))
        await asyncio.gather(
            *(self._go_through(each, until, Random(rng.random()), patience) for each in shares)
        )

    async def _go_through(self, games, until, rng, patience):
        """A game that fails has two matches at once, of which only one takes the trap."""
        for number, game in enumerate(itertools.cycle(games), 1):
            harmless = [card for card in CARDS if card != TRAP or game not in FAILING]
            scripts = [rng.sample(harmless, LENGTH) for _ in self._tables]
            if game in FAILING:
                rng.choice(scripts)[rng.randrange(LENGTH)] = TRAP
            matches = zip(self._tables, scripts, strict=True)
            await asyncio.gather(*(self._match(game, *each, patience) for each in matches))
            if number >= len(games) and until.done():
                return

    async def _match(self, game, seats, script, patience):
        match_id = "its creation"
        try:
            async with asyncio.timeout(patience):
                match_id = (await seats[0].create_match(game.name, PUPILS, rated=True)).match.id
                await seats[1].join_match(match_id)
                await asyncio.gather(*(self._play(each, match_id, script) for each in seats))
                match = (await seats[0].get_match(match_id)).match
                self.records[match_id] = json.loads(await seats[0].export_match(match_id))
        except (TimeoutError, TheraError) as error:
            self.findings.append(f"stuck: in {match_id} of {game.name}, {error!r}")
            return
        self.ends[game.name, end_of(match)] += 1
        found = check(game, script, match, self.records[match_id])
        self.findings += [f"wrong: {match_id} of {game.name} {each}" for each in found]

    async def _play(self, client, match_id, script):
        # The creation and the join are versions 1 and 2.
        async for update in client.watch(match_id):
            if update.HasField("legal") and not is_over(update):
                try:
                    await client.act(match_id, update.version, script[update.version - 2])
                except TheraError as error:
                    if error.reason not in LOST_A_RACE:
                        raise

    async def judge(self, client, results):
        """Every fault found, as a sentence. `results` are from `read_results`."""
        for game in GAMES:
            ladder = results.get(("ladder", f"{game.name},2"), {})
            counts = [ladder[name][0] if name in ladder else 0 for name in PUPILS]
            if counts != [finished := self.ends[game.name, "finished"]] * 2:
                self.findings.append(f"ratings: {game.name} has {counts} of {finished} matches")
        listed = [match.id async for match in client.list_matches(player=PUPILS[0])]
        if sorted(listed) != sorted(self.records):
            self.findings.append(f"lists: {PUPILS[0]} has {len(listed)} of {len(self.records)}")
        return self.findings


def end_of(match):
    if match.status == pb.MATCH_STATUS_FINISHED:
        return "finished"
    return pb.AbortReason.Name(match.abort_reason).removeprefix("ABORT_REASON_").lower()


def check(game, script, match, record):
    """Works the end out again from the cards that were sent, with none of the game's code."""
    if game in FAILING and TRAP in script:
        allowed, script = {"game_failed"}, script[: script.index(TRAP)]
    else:
        # A second replay of a game that uses `random` differs from the first.
        allowed = {"finished", "rules_changed"} if game is GlobalRandom else {"finished"}
    if (end := end_of(match)) not in allowed:
        yield f"ended as {end}"
    elif record["actions"] != script[: len(record["actions"]) if end == "rules_changed" else None]:
        yield f"has the actions {record['actions']}, not {script}"
    elif end == "finished":
        totals = [sum(int(card[1]) for card in script[seat::2]) for seat in (0, 1)]
        scores = list(match.outcome.scores)
        if record["outcome"]["scores"] != scores or (scores != totals and game is not GlobalRandom):
            yield f"has the scores {scores} and {record['outcome']} after {script}"
