"""Whether a league's size slows its matches, the event loop or a node's start."""

import asyncio
import itertools
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from bench.hand_in_site import HandInSite
from bench.programs import PATIENCE_SECONDS, BenchError
from bench.report import Result, Trial, ratios
from bench.scenarios.tournaments import beside_event_loop
from bench.servers import Redis, Site
from bench.trials import Contender, Run
from thera_client import Client
from thera_contests import events
from thera_contests.entrants import Table
from thera_contests.events import Event, Status
from thera_contests.league import checkpoint
from thera_contests.league.league import LADDER, LADDER_MATCHES, League
from thera_contests.league.results import Duel
from thera_contests.statistics import score_of
from thera_server.limits import Limits
from thera_server.node import Node
from thera_server.tournaments.cache import StoredTournament
from thera_server.tournaments.league.folding import Folding

_BOT = Path(__file__).parents[1] / "first_action.sh"
_VERSIONS, _RESULTS = 10, 1000
"""For each entrant."""
_RUNNERS = 8
_MATCH_CPU, _HELD = "the server's CPU for a match, ms", "most CPU while a fit held the loop, ms"
_RESTART, _BARE = "from a node's start to the standings, s", "the same on an empty store, s"


def league(run: Run) -> Result:
    """A league of 1,000 entrants, 10,000 versions and a million results, and one of a tenth.

    The old results are made up, and the oldest are written as tallies. Eight simulated runners then
    play matches of ten actions, as many as lie between two of the larger league's checkpoints. A
    node starts when most of those have been played, and so has the most to read.
    """
    most = run.sizes.league_entrants
    large, small = _Stocked(run, most), _Stocked(run, most // 10)
    matches = min(large.interval, most // 10 * LADDER_MATCHES // 4)
    names = f"{most} entrants", f"{most // 10} entrants"

    def contender(stocked: _Stocked) -> Contender:
        return Contender(lambda: asyncio.run(stocked.trial(matches)), stocked.site.server)

    result = run.compare({names[0]: contender(large), names[1]: contender(small)}, warm_up=False)
    result.add(names[0], large.fitting)
    figures = result.figures[names[0]]
    costs = result.ratios(_MATCH_CPU, *names)
    result.mark(f"{_MATCH_CPU}, {' / '.join(names)}", costs, "at most", 1.5)
    result.mark(_HELD, figures[_HELD], "under", 25)
    starts = ratios(figures[_RESTART], figures[_BARE])
    result.mark("time to the standings / a bare start", starts, "at most", 3)
    return result


class _Stocked:
    """A server with one paused league."""

    def __init__(self, run: Run, entrants: int) -> None:
        self._folder, self._store, self._empty = run.site.folder, run.site.redis(), run.site.redis()
        self._files = str(self._folder / f"files-{entrants}")
        self.site = HandInSite(run.site, stores=[self._store], flags=["--files", self._files])
        self._organiser = self.site.player()
        self._rng = Random(entrants)
        self._names = [f"entrant{number}" for number in range(entrants)]
        self._numbers = itertools.count(_VERSIONS + 1)
        asyncio.run(self._stock())

    async def trial(self, matches: int) -> Trial:
        trial = {
            _RESTART: await self._seconds_to_answer(self._store),
            _BARE: await self._seconds_to_answer(self._empty),
        }
        await self._give_everyone_a_new_version()
        (address,) = self.site.server.addresses
        organiser = Client(address, token=self._token, remember=False)
        async with organiser, self.site.simulated_runners(_RUNNERS):
            first = (await organiser.resume_tournament(self._id)).decided_count
            before = sum(self.site.server.cpu_seconds().values())
            last = await _until_decided(organiser, first + matches)
            spent = sum(self.site.server.cpu_seconds().values()) - before
            await organiser.pause_tournament(self._id)
            while (await organiser.get_tournament(self._id)).under_way:  # noqa: ASYNC110
                await asyncio.sleep(0.2)
        return trial | {
            _MATCH_CPU: 1000 * spent / (last - first),
            "matches": last - first,
            "the node's memory, MB": self.site.server.resident_kb("node") / 1000,
            "Redis's data, MB": self._store.client.info("memory")["used_memory"] / 1e6,
        }

    def _node(self) -> Node:
        return Node(Limits.model_validate({"files": self._files}), self._store.url, serving=False)

    async def _seconds_to_answer(self, store: Redis) -> float:
        with Site(self._folder) as site:
            began = time.perf_counter()
            (address,) = site.thera([store], flags=["--files", self._files]).addresses
            async with Client(address, remember=False) as client:
                if store is self._empty:
                    assert not [each async for each in client.list_tournaments()]
                else:
                    assert (await client.get_tournament(self._id)).standings[0].HasField("rating")
            return time.perf_counter() - began

    async def _stock(self) -> None:
        async with self._organiser as organiser:
            deadline = datetime.now() + timedelta(days=1)
            made = await organiser.create_tournament(
                "santorini", format="league", deadline=deadline, open=True
            )
            self._id, self._token = made.id, organiser.token
            async with self.site.simulated_runners(1):
                await organiser.submit(self._id, _BOT, run=f"stdio:sh {_BOT.name}")
                async for _ in organiser.watch_version(self._id, 1):
                    pass
            await organiser.leave_tournament(self._id)
        async with self._node() as node:
            (self._version,) = await node.versions.of_entrant(self._id, made.organiser)
            cache = node.tournament_cache
            async with cache.opened(self._id) as tournament:
                assert tournament.league
                self._make_up_history(tournament, tournament.league)
                ratings = tournament.league.board.ratings
                fit, seconds, held = await beside_event_loop(ratings.fitted)
                self.fitting = {_HELD: 1000 * held, "CPU for a fit from nothing, s": seconds}
                ratings.adopt(fit)
                folding = Folding(node.store.tournaments, node.listings, node.outputs.drop)
                await folding.fold(tournament, tournament.league)
            async with cache.opened(self._id) as tournament:
                assert tournament.league
                self.interval = checkpoint.interval(tournament, tournament.league)
                await cache.commit(tournament, [events.Changed(Status.PAUSED)])
                for _ in range(9 * self.interval // 10):
                    await cache.commit(tournament, self._match(tournament))

    def _make_up_history(self, tournament: StoredTournament, league: League) -> None:
        """In memory alone. Entrants who are near each other in the list are of like strength."""
        names, board = self._names, league.board
        tournament.apply(events.Entered(names))
        tournament.apply(events.Started(names))
        for number in range(1, _VERSIONS + 1):
            for event in self._acceptances(number):
                tournament.apply(event)
        self._make_up_tallies(tournament, league)
        for _ in range(len(names) * _RESULTS - board.decided):
            for event in self._match(tournament):
                tournament.apply(event)

    def _acceptances(self, number: int) -> Iterator[Event]:
        for name in self._names:
            yield events.HandedIn(name, number)
            yield events.Fielded(name, number, f"{number:064}")
            yield events.Judged(name, number)

    async def _give_everyone_a_new_version(self) -> None:
        """Otherwise the league would soon rest."""
        number = next(self._numbers)
        async with self._node() as node:
            for name in self._names:
                await node.versions.restore(replace(self._version, player=name, number=number))
            async with node.tournament_cache.opened(self._id) as tournament:
                await node.tournament_cache.commit(tournament, list(self._acceptances(number)))

    def _make_up_tallies(self, tournament: StoredTournament, league: League) -> None:
        board, count = league.board, len(self._names) * (_RESULTS - checkpoint.KEPT_MATCHES // 2)
        board.ratings.fit.make_room_for(max(league.in_play.values()))
        for _ in range(count // 2):
            (players, odds), number = self._table(), self._rng.randrange(1, _VERSIONS)
            one, other = (league.versions[name][number + n] for n, name in enumerate(players))
            for _ in range(2):
                points = float(self._rng.random() < odds)
                board.ratings.results.add(Duel((one,), (other,), points), 1)
                board.scores[one].count(points, None, 1)
                board.scores[other].count(1 - points, None, 1)
        tournament.decided = tournament.pairings.last_number = board.decided = count

    def _table(self) -> tuple[tuple[str, str], float]:
        """Two entrants, and the first one's chance. The field spans 1,400 Elo."""
        count = len(self._names)
        one = other = self._rng.randrange(count)
        while other == one or not 0 <= other < count:
            other = round(self._rng.gauss(one, 1 + count / 14))
        return (self._names[one], self._names[other]), score_of(1400 * (one - other) / count)

    def _match(self, tournament: StoredTournament) -> list[Event]:
        (players, odds), number = self._table(), tournament.pairings.last_number + 1
        ranks = (1, 2) if self._rng.random() < odds else (2, 1)
        paired = events.Paired([Table(LADDER, number, players, 1)])
        return [paired, events.Called(number), events.Decided(number, ranks, "climb")]


async def _until_decided(organiser: Client, count: int) -> int:
    """It asks the list, which costs the same at any size."""
    decided, since = 0, time.monotonic()
    while decided < count:
        await asyncio.sleep(0.25)
        (now,) = [each async for each in organiser.list_tournaments()]
        if now.decided_count > decided:
            decided, since = now.decided_count, time.monotonic()
        elif time.monotonic() > since + PATIENCE_SECONDS:
            raise BenchError("The league is stuck.")
    return decided
