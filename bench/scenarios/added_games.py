"""What added games cost: CPU for an action, delay to other matches, and room in Redis."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Mapping
from functools import partial
from pathlib import Path

from bench.programs import PATIENCE_SECONDS, BenchError
from bench.release import source_of
from bench.report import Result, Trial
from bench.scenarios.speed import paced, racing
from bench.servers import Redis, Site, wait_until
from bench.tally import Tally
from bench.trials import CPU, GAMES_CPU, MEDIAN, Contender, Run
from thera.v1.match_pb2 import EVENT_KIND_TIMED_OUT, TimeControl
from thera_client import Client
from thera_server.store import keys

_ROOT = Path(__file__).parents[2]
_SLOW_GAMES = {"sleeping": "bench.tally:Sleeping", "computing": "bench.tally:Computing"}
_TURN_MS = 2000
_FLAG = "time until a flag falls / the turn's time"
_SLOW_ACTIONS = "actions of the slow game meanwhile"
_SIZE = "Redis's memory for a match, kB"


def generic(run: Run) -> Result:
    """The throughput load, in a generic game with trivial rules and in Santorini.

    The generic game, bench/tally.py, has as many actions as Santorini, and its own process is
    counted. Santorini is also played on the release, with 5% allowed for noise.
    """
    site, games = run.site, ["tally = bench.tally:Tally"]
    server = site.thera(games=games)
    contenders = {game: racing(run, server, "bots", game) for game in ("tally", "santorini")}
    contenders["santorini, release"] = racing(run, site.thera(env=site.release), "bots")
    result = run.compare(contenders)
    if not all(result.figures["tally"].get(GAMES_CPU, [0])):
        raise BenchError("The CPU time of the game's own process was not counted.")
    result.mark(f"{CPU}, tally / santorini", result.ratios(CPU, "tally", "santorini"), "at most", 2)
    growth = result.ratios(CPU, "santorini", "santorini, release")
    result.mark(f"{CPU} of Santorini, today / release", growth, "at most", 1.05)
    return result


def slow_game(run: Run) -> Result:
    """The latency load, alone and beside a match of a game that takes 0.6 s for each position.

    One such game sleeps and another computes, and the match is played without a break. In each
    trial, a Santorini match at 2s/turn is left to run out of time.
    """
    server = run.site.thera(games=[f"{name} = {kind}" for name, kind in _SLOW_GAMES.items()])
    santorini = paced(run, server, "seats")

    def trial(game: str | None) -> Trial:
        measuring = _beside(server.addresses[0], game, santorini)
        return asyncio.run(asyncio.wait_for(measuring, PATIENCE_SECONDS))

    contenders = {f"beside {game}": Contender(partial(trial, game), server) for game in _SLOW_GAMES}
    result = run.compare({"alone": Contender(partial(trial, None), server), **contenders})
    for name in contenders:
        latencies = result.ratios(MEDIAN, name, "alone")
        result.mark(f"Santorini's median latency, {name} / alone", latencies, "at most", 1.5)
        result.mark(f"{_FLAG}, {name}", result.figures[name][_FLAG], "at most", 1.25)
    return result


async def _beside(address: str, game: str | None, santorini: Contender) -> Trial:
    async with _two_players(address) as seats, asyncio.TaskGroup() as tasks:
        actions: asyncio.Queue[None] = asyncio.Queue()
        slow = tasks.create_task(_keep_playing(seats, game, actions)) if game else None
        if slow:
            await actions.get()
        flag = tasks.create_task(_let_a_flag_fall(seats))
        trial = await asyncio.to_thread(santorini.trial)
        trial |= {_FLAG: await flag, _SLOW_ACTIONS: actions.qsize()}
        if slow:
            slow.cancel()
    if game and not trial[_SLOW_ACTIONS]:
        raise BenchError(f"The game {game} took no action while Santorini was measured.")
    return trial


@contextlib.asynccontextmanager
async def _two_players(address: str) -> AsyncIterator[list[Client]]:
    names = [f"seat{seat}-{os.urandom(4).hex()}" for seat in range(2)]
    async with contextlib.AsyncExitStack() as stack:
        seats = [Client(address, name=name, remember=False) for name in names]
        yield [await stack.enter_async_context(client) for client in seats]


async def _start(seats: list[Client], game: str, clock: TimeControl | None = None) -> str:
    """Returns the id of a match that is at version 2, with seat 0 to move."""
    match = (await seats[0].create_match(game, clock=clock)).match
    await seats[1].join_match(match.id)
    return match.id


async def _keep_playing(seats: list[Client], game: str, actions: asyncio.Queue[None]) -> None:
    while True:
        match_id = await _start(seats, game)
        for played in range(Tally.longest_match):
            acting = asyncio.create_task(seats[played % 2].act(match_id, 2 + played, 0))
            try:
                await asyncio.shield(acting)
            finally:
                await acting  # The game must be at rest before the next trial begins.
            actions.put_nowait(None)


async def _let_a_flag_fall(seats: list[Client]) -> float:
    match_id = await _start(seats, "santorini", TimeControl(per_turn_ms=_TURN_MS))
    # A clock runs out only for a player who has acted. Each places two workers.
    for version, square in enumerate(("a1", "a2", "e1", "e2"), 2):
        update = await seats[0].get_match(match_id)
        await seats[update.to_move].act(match_id, version, square)
    acted, last = [update async for update in seats[0].watch(match_id, after_version=version)]
    if last.event.kind != EVENT_KIND_TIMED_OUT:
        raise BenchError("A match of Santorini that was left alone did not end on time.")
    return (last.event.time.ToMilliseconds() - acted.event.time.ToMilliseconds()) / _TURN_MS


def sealed(run: Run) -> Result:
    """The room that a finished random match of OpenSpiel's chess takes, beside the release's.

    The size is the growth of MEMORY USAGE over all keys of a new store, so it includes summaries
    and lists.
    """
    release = run.site.release
    paths: dict[str, list[object]] = {
        "today": [_ROOT / "games" / "openspiel"],
        "release": [release["PYTHONPATH"], source_of(release) / "games" / "openspiel"],
    }
    contenders = {
        name: Contender(partial(_chess, run, {"PYTHONPATH": os.pathsep.join(map(str, path))}))
        for name, path in paths.items()
    }
    result = run.compare(contenders, warm_up=False)
    sizes = result.ratios(_SIZE, "today", "release")
    result.mark(f"{_SIZE}, today / release", sizes, "at most", 1.5)
    return result


def _chess(run: Run, env: Mapping[str, str]) -> Trial:
    count = run.sizes.paced_matches
    with Site(run.site.folder) as site:
        store = site.redis()
        server = site.thera([store], games=["openspiel_chess = thera_openspiel:chess"], env=env)
        generator = site.generator("bots", server, "openspiel_chess")
        before = _bytes_in(store)
        played = generator.ask("race", matches=count, seconds=0)
        matches = played["matches"]
        wait_until(lambda: store.client.zcard(keys.ENDED) == matches, "the matches to be listed")
        size = _bytes_in(store) - before
    return {_SIZE: size / matches / 1000, "actions in a match": played["actions"] / matches}


def _bytes_in(store: Redis) -> int:
    """Of all keys, as allocated. Unlike `used_memory`, this leaves out the clients' buffers."""
    return sum(store.client.memory_usage(key, samples=0) or 0 for key in store.client.scan_iter())
