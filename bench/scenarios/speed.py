"""What an action costs and how long it takes, on Thera, its peers and bare gRPC."""

import os
import statistics
import time
from pathlib import Path

from bench.report import Result, Trial, ratios
from bench.servers import Server
from bench.trials import CPU, EFFICIENCY, LEAD, MEDIAN, P99, Contender, Run, loaded

_SYNC = "append and fdatasync, median, ms"
_SYNCS = 500
_EVENT = bytes(200)


def throughput(run: Run) -> Result:
    """Many Santorini matches at once, between two bots that answer at once.

    Each bot holds one Play stream, and the matches are unrated challenges. Finished matches are
    replaced until the time is up, and then all are played out.

    The peers run in memory with NODE_ENV=production, and referee by bench/js/santorini.js, which a
    test compares with Thera's rules on every action id. boardgame.io's lobby makes matches and
    credentials, and undo is off. Its clients use WebSockets from the start, keep them from match to
    match, and run no reducer. Colyseus has a room for each match, with schema state and the ws
    transport. It sends a patch with each action, not on its 50 ms tick, and its protocol opens a
    WebSocket for each seat of each match.
    """
    site = run.site
    result = run.compare(
        {
            "Thera": racing(run, site.thera(), "bots"),
            "boardgame.io": racing(run, site.peer("boardgame.io"), "boardgame.io"),
            "Colyseus": racing(run, site.peer("colyseus"), "colyseus"),
        }
    )
    for peer, limit in (("boardgame.io", 2), ("Colyseus", 1)):
        samples = result.ratios(EFFICIENCY, "Thera", peer)
        result.mark(f"{EFFICIENCY}, Thera / {peer}", samples, "at least", limit)
    return result


def akrotiri(run: Run) -> Result:
    """The throughput load, in Akrotiri."""
    return run.compare({"Thera": racing(run, run.site.thera(), "bots", "akrotiri")})


def unary(run: Run) -> Result:
    """The throughput load through Act and WatchMatch, with a connection for each seat."""
    return run.compare({"Thera": racing(run, run.site.thera(), "unary")})


def echo(run: Run) -> Result:
    """The floor: bare gRPC in Python, where an action is one round trip.

    A grpc.aio server returns 256 bytes on each of as many connections as `throughput` has matches.
    """
    server = run.site.echo()
    return run.compare({way: racing(run, server, f"echo-{way}") for way in ("stream", "unary")})


def latency(run: Run) -> Result:
    """A steady rate of actions, with a connection for each seat.

    Actions come at random moments (a Poisson process, on a 1 ms timer), in matches at all stages.
    Each seat has its own player and Play stream. One disk sync is timed by an append and fdatasync
    beside the store's files.
    """
    site = run.site
    thera = site.thera()
    result = run.compare(
        {
            "Thera": paced(run, thera, "seats"),
            "disk": Contender(lambda: _disk_sync(thera.nodes[0].folder, run.sizes.rate)),
            "boardgame.io": paced(run, site.peer("boardgame.io"), "boardgame.io"),
            "Colyseus": paced(run, site.peer("colyseus"), "colyseus"),
            "Thera unary": paced(run, site.thera(), "unary"),
            "gRPC echo": paced(run, site.echo(), "echo-stream"),
        }
    )
    ours, syncs = result.figures["Thera"], result.figures["disk"][_SYNC]
    less_sync = [median - sync for median, sync in zip(ours[MEDIAN], syncs, strict=True)]
    against = ratios(less_sync, result.figures["boardgame.io"][MEDIAN])
    result.mark("median less one disk sync, Thera / boardgame.io", against, "at most", 2)
    result.mark("Thera's 99th percentile / its median", ratios(ours[P99], ours[MEDIAN]), "under", 5)
    costs = result.ratios(CPU, "Thera", "boardgame.io")
    result.mark(f"{CPU}, Thera / boardgame.io", costs, "at most", 1.25)
    return result


def racing(run: Run, server: Server, role: str, game: str = "santorini") -> Contender:
    generator = run.site.generator(role, server, game)
    return loaded(server, generator, "race", matches=run.sizes.matches, seconds=run.sizes.seconds)


def paced(run: Run, server: Server, role: str) -> Contender:
    generator, sizes = run.site.generator(role, server), run.sizes
    # A paced trial alone has too few actions to warm up JavaScript's compiler.
    generator.ask("race", matches=sizes.paced_matches, seconds=sizes.seconds)
    generator.ask("open", matches=sizes.paced_matches, lead=LEAD)
    return loaded(server, generator, "pace", rate=sizes.rate, seconds=sizes.seconds)


def _disk_sync(folder: Path, rate: int) -> Trial:
    """What Redis does for each commit, on the same disk and about as often."""
    seconds = []
    with (folder / "sync-probe").open("ab", buffering=0) as file:
        for _ in range(_SYNCS):
            began = time.perf_counter()
            file.write(_EVENT)
            os.fdatasync(file)
            seconds.append(time.perf_counter() - began)
            time.sleep(1 / rate)
    return {
        _SYNC: 1000 * statistics.median(seconds),
        "append and fdatasync, 99th pct., ms": 1000 * sorted(seconds)[99 * _SYNCS // 100],
    }
