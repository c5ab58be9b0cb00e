"""Tournaments that run through a storm, one after another, and what must be true of them after."""

import asyncio
import itertools
import json
import random
from collections import Counter
from contextlib import aclosing
from functools import partial

from tests.faults.witnesses import when_there_is_room
from thera.v1 import match_pb2, tournament_pb2
from thera_client import Bot, Runner, Terms, TheraError
from thera_games.records import Record
from thera_games.registry import find_game

ENTRANTS = [f"entrant-{n}" for n in range(5)]
KINDS = [("round-robin", 2, 1), ("swiss", 2, 2), ("knockout", 2, 2), ("swiss", 3, 1)]
"""Each a format, its seats and its matches per pair."""


class Dice(Bot):
    async def choose(self, turn):
        return random.choice(turn.legal_ids)


class Tournaments:
    def __init__(self):
        self.held = []
        self.findings = []
        self.matches = 0

    async def set_up(self, stack, connect):
        """`connect` takes a name, and the number of the node to try first."""
        self.organiser = await connect("director", 1)
        for number, name in enumerate(ENTRANTS):
            runner = Runner(await connect(name, number), Dice, terms=Terms(max_matches=2))
            stack.callback(asyncio.create_task(runner.run()).cancel)
            await runner.online.wait()

    async def run(self, until, patience):
        """Holds at least one, and more until the task `until` is done."""
        for form, seats, matches in itertools.cycle(KINDS):
            rules = find_game("santorini").rules(seats)
            terms = {"format": form, "matches_per_pair": matches, "clock": "30m+1s"}
            create = partial(self.organiser.create_tournament, rules, ENTRANTS, **terms)
            made = await when_there_is_room(create)
            if await self._see_through(made.id, patience):
                self.held.append(made.id)
            if until.done():
                return

    async def _see_through(self, tournament_id, patience):
        """Whether it ended. A failover may lose its start, or all of it."""
        client = self.organiser
        try:
            async with (
                asyncio.timeout(patience),
                aclosing(client.watch_tournament(tournament_id)) as changes,
            ):
                async for tournament in changes:
                    if tournament.status == tournament_pb2.TOURNAMENT_STATUS_OPEN:
                        await client.join_tournament(tournament_id, *ENTRANTS)
                        await client.start_tournament(tournament_id)
        except TimeoutError:
            self.findings.append(f"stuck: tournament {tournament_id} never ended")
        except TheraError as error:
            if error.reason != "TOURNAMENT_NOT_FOUND":
                raise
            self.findings.append(f"lost: tournament {tournament_id} is not in the store")
        else:
            return True
        return False

    async def judge(self, lossy, patience):
        """Every fault found, as a sentence. If the store is `lossy`, a miscount is a loss."""
        kind = "lost" if lossy else "miscounted"
        client, counted = self.organiser, Counter()
        for tournament_id in self.held:
            if not await self._see_through(tournament_id, patience):
                continue
            tournament = await client.get_tournament(tournament_id)
            pairings = [each async for each in client.list_pairings(tournament_id)]
            records = [each async for each in client.export_tournament(tournament_id)]
            counted.update(each.match_id for each in pairings if each.match_id)
            found = check(tournament, pairings, records)
            self.findings += [f"{kind}: in tournament {tournament_id}, {each}" for each in found]
        played = Counter(
            [
                match.id
                async for match in client.list_matches(player="director")
                if match.status != match_pb2.MATCH_STATUS_ABORTED
            ]
        )
        if played != counted:
            odd = sorted((played - counted) + (counted - played))
            self.findings.append(f"{kind}: these were not played and counted once: {odd}")
        self.matches = played.total()
        return self.findings


def check(tournament, pairings, records):
    """Works the standings out again, from the records' own actions and with none of our scoring."""
    if tournament.status != tournament_pb2.TOURNAMENT_STATUS_FINISHED:
        yield "it has not finished"
    byes = [each for each in pairings if each.status == tournament_pb2.PAIRING_STATUS_BYE]
    if len(records) != len(pairings) - len(byes) or len(records) != tournament.match_count:
        yield f"{len(records)} of {len(pairings) - len(byes)} matches have a record"
    points, played = Counter(), Counter()
    for bye in byes:
        points[bye.players[0]] += bye.points[0]
    for line in records:
        fields, outcome = json.loads(line), Record.from_json(line).replay().outcome
        if fields["forfeits"] or outcome is None:
            yield f"pairing {fields['pairing']} was not played out: {fields['forfeits']}"
            continue
        played.update(fields["players"])
        for (name, own), (_, other) in itertools.permutations(
            zip(fields["players"], outcome.ranks, strict=True), 2
        ):
            points[name] += ((own < other) + (own <= other)) / 2 / (len(outcome.ranks) - 1)
    for each in tournament.standings:
        if (each.points, each.played) != (points[each.player], played[each.player]):
            yield f"{each.player} has {each.points} of {each.played}, unlike the records"
