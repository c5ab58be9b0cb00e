"""What those who only watch cost: memory when idle, and the players' time when they are many."""

import pstats

from bench.programs import BenchError, Generator
from bench.report import Result, Trial
from bench.servers import Server, Site
from bench.trials import MEDIAN, Contender, Run
from thera_server.matches import updates

_MEMORY = "node memory for a stream, kB"
_SHARE = "players' time / last spectator's"
_WATCHED_MATCHES = 100


def streams(run: Run) -> Result:
    """Idle WatchMatch streams, each time on a new node."""
    count = run.sizes.idle_streams
    shared = f"{count:,} streams on {count // 100:,} connections"
    apart = f"{count // 10:,} streams on a connection each"
    contenders = {
        shared: Contender(lambda: _idle(run, count, count // 100)),
        apart: Contender(lambda: _idle(run, count // 10, count // 10)),
    }
    result = run.compare(contenders, warm_up=False)
    result.mark(f"{_MEMORY}, {shared}", result.figures[shared][_MEMORY], "at most", 50)
    return result


def _idle(run: Run, count: int, connections: int) -> Trial:
    with Site(run.site.folder) as site:
        server = site.thera()
        matches = min(_WATCHED_MATCHES, connections)
        ids = site.generator("bots", server).ask("open", matches=matches, lead=1)["ids"]
        visitors = site.generator("visitors", server)
        visitors.ask("watch", ids=ids, streams=matches, connections=1)
        before = server.resident_kb("node")
        visitors.ask("watch", ids=ids, streams=count, connections=connections)
        return {_MEMORY: (server.resident_kb("node") - before) / count}


def spectators(run: Run) -> Result:
    """One match between players who answer at once, with a crowd and without.

    Each spectator has a connection. A further match under cProfile counts the updates built.
    """
    count, site = run.sizes.spectators, run.site
    server = site.thera()
    players, crowd = site.generator("seats", server), site.generator("visitors", server)
    watched = f"{count:,} spectators"
    result = run.compare(
        {
            "no spectators": Contender(lambda: _watched_match(server, players, crowd, 0)),
            watched: Contender(lambda: _watched_match(server, players, crowd, count), server),
        }
    )
    # Players who waited for each update to reach the crowd would finish when it does.
    result.mark(f"to the match's end, {_SHARE}", result.figures[watched][_SHARE], "at most", 0.5)
    name = "updates built for an action: two seats' and the spectators'"
    result.mark(name, [_builds(run, count)], "at most", 3)
    return result


def _watched_match(server: Server, players: Generator, crowd: Generator, count: int) -> Trial:
    ids = players.ask("open", matches=1, lead=1)["ids"]
    crowd.ask("watch", ids=ids, streams=count, connections=count)
    before = server.cpu_seconds()["node"]
    counts, seen = players.ask("finish"), crowd.ask("drain")
    spent = server.cpu_seconds()["node"] - before
    if seen["updates"] != count * counts["actions"]:
        raise BenchError(f"{count} spectators got {seen['updates']} updates: {counts}")
    trial = {MEDIAN: 1000 * counts["median"], "actions": counts["actions"]}
    if not count:
        return trial
    return trial | {
        _SHARE: counts["seconds"] / (seen["ended"] - counts["began"]),
        "node CPU for a spectator's update, µs": 1e6 * spent / seen["updates"],
    }


def _builds(run: Run, count: int) -> float:
    """No client can see this, so cProfile counts it, in a node of its own."""
    calls = run.site.folder / "calls"
    with Site(run.site.folder) as site:
        server = site.thera(under=("-m", "cProfile", "-o", calls))
        players, crowd = site.generator("seats", server), site.generator("visitors", server)
        actions = 1 + _watched_match(server, players, crowd, count)["actions"]
    profile = pstats.Stats(str(calls)).get_stats_profile().func_profiles
    builds = int(profile[updates.own_part.__name__].ncalls)
    # Each receiver's first update, and one GetMatch, are its own.
    return (builds - (count + 2) - 1) / actions
