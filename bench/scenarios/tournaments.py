"""What a tournament adds to the cost of its matches, and how long pairing takes."""

import asyncio
import time
from collections.abc import Callable
from random import Random
from typing import TypeVar

from bench.report import Result, Trial
from bench.trials import CPU, Contender, Run, loaded, metered
from thera_contests import events, schedule
from thera_contests.shape import Format, Shape
from thera_contests.tournament import Tournament

T = TypeVar("T")

_RATE, _MATCH_CPU = "actions a second", "CPU for a match, ms"
_PAIRING, _HELD = "slowest round to pair, s", "most CPU while the event loop waited, ms"
_PAIRING_CPU = "most CPU to pair a round, s"
_SWISS_ENTRANTS = 512


def round_robin(run: Run) -> Result:
    """A round robin of instant bots, beside plain Play, and with ten times the entrants.

    Each bot has its own stream. In the comparison of sizes, each takes one match at a time. A
    tournament is cancelled when the time is up. In the trial that is thrown away, the bots prove
    quick enough for many matches at once.
    """
    sizes, server = run.sizes, run.site.thera()
    few, many = sizes.entrants // 10, sizes.entrants
    plain = run.site.generator("bots", server)
    # The same number of matches at once, and of actions in a message, at both sizes.
    narrow = ["--max-tournament-matches-at-once", few // 2]
    whole, small, large = f"{few} bots", f"{few} bots, a match each", f"{many} bots, a match each"
    result = run.compare(
        {
            "plain Play": loaded(
                server, plain, "race", matches=sizes.matches, seconds=sizes.seconds
            ),
            whole: _entrants(run, few, 0, []),
            small: _entrants(run, few, 1, narrow),
            large: _entrants(run, many, 1, narrow),
        }
    )
    rates = result.ratios(_RATE, whole, "plain Play")
    result.mark(f"{_RATE}, {whole} / plain Play", rates, "at least", 0.7)
    costs = result.ratios(_MATCH_CPU, large, small)
    result.mark(f"{_MATCH_CPU}, {many} / {few} entrants", costs, "at most", 1.25)
    return result


def _entrants(run: Run, count: int, max_matches: int, flags: list[object]) -> Contender:
    server = run.site.thera(flags=flags)
    generator = run.site.generator("entrants", server)
    generator.ask("connect", count=count, maxMatches=max_matches)

    def trial() -> Trial:
        figures = metered(server, generator, "race", seconds=run.sizes.seconds)
        milliseconds = figures[CPU] * figures["actions"] / 1000
        return figures | {_MATCH_CPU: milliseconds / figures["matches finished"]}

    return Contender(trial, server)


def swiss(run: Run) -> Result:
    """Pairing each round of a Swiss of 512, in a thread beside an event loop, as a node does.

    The results of the matches are random.
    """
    name = f"{_SWISS_ENTRANTS} entrants"
    result = run.compare({name: Contender(lambda: asyncio.run(_pair_swiss()))})
    result.mark(_PAIRING, result.figures[name][_PAIRING], "under", 2)
    # A bot's updates may wait this long for a commit anyway.
    result.mark(_HELD, result.figures[name][_HELD], "under", 25)
    return result


async def beside_event_loop(work: Callable[[], T]) -> tuple[T, float, float]:
    """Does it in a thread. Also returns its CPU seconds, and the most while the loop waited."""
    began = woken = time.process_time()
    task, held = asyncio.create_task(asyncio.to_thread(work)), 0.0
    while not task.done():
        await asyncio.sleep(0.001)
        held, woken = max(held, time.process_time() - woken), time.process_time()
    return task.result(), time.process_time() - began, held


async def _pair_swiss() -> Trial:
    tournament, rng = Tournament(Shape(Format.SWISS, ((0,), (1,)), 1)), Random()
    tournament.apply(events.Started([f"p{n}" for n in range(_SWISS_ENTRANTS)], fide=True))
    slowest = dearest = held = 0.0
    for _ in range(tournament.rounds):
        began = time.perf_counter()
        tables, spent, waited = await beside_event_loop(lambda: schedule.next_tables(tournament))
        slowest = max(slowest, time.perf_counter() - began)
        dearest, held = max(dearest, spent), max(held, waited)
        tournament.apply(events.Paired(tables))
        for number in list(tournament.waiting):
            tournament.apply(events.Decided(number, [rng.randint(1, 2), rng.randint(1, 2)]))
    return {_PAIRING: slowest, _PAIRING_CPU: dearest, _HELD: 1000 * held}
