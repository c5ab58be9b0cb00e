"""Whether a store full of finished matches slows the lobby, a node's start or a restore."""

import asyncio
import itertools
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from bench.programs import BenchError
from bench.report import Result, Trial, ratios
from bench.servers import Redis, Server, Site
from bench.trials import Contender, Run
from thera.v1.match_pb2 import Match
from thera_server.matches.listings import listing
from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.directory import Directory

_PAGE = 50
_COPIED_AT_ONCE = 500


def history(run: Run) -> Result:
    """Ten times the finished matches in the store.

    The matches are copies of 50 played ones. It times five kinds of list, a seek with an opponent
    waiting, and the start of a node on the running Redis.
    """
    most = run.sizes.finished_matches
    contenders = {f"{count:,} finished": _stocked(run, count) for count in (most // 10, most)}
    result = run.compare(contenders)
    small, large = contenders
    for figure in result.figures[large]:
        samples = result.ratios(figure, large, small)
        result.mark(f"{figure}, {large} / {small}", samples, "at most", 1.25)
    return result


def restore(run: Run) -> Result:
    """`thera admin restore` into an empty Redis, beside the `backup` that made its file.

    The store has the finished matches of `history`, as they were played and as rated ones.
    """
    contenders = {
        name: Contender(
            partial(_round_trip, run, _stock(run, run.sizes.finished_matches, rated)[0])
        )
        for name, rated in (("unrated", False), ("rated", True))
    }
    result = run.compare(contenders, warm_up=False)
    for name, figures in result.figures.items():
        samples = ratios(figures["restore, s"], figures["backup, s"])
        result.mark(f"restore / backup, {name}", samples, "at most", 4)
    return result


def _round_trip(run: Run, source: Redis) -> Trial:
    with tempfile.TemporaryDirectory(dir=run.site.folder) as folder, Site(Path(folder)) as site:
        target, trial = site.redis(), {}
        for verb, store in (("backup", source), ("restore", target)):
            command = [
                sys.executable,
                "-m",
                "thera_cli",
                "admin",
                verb,
                "b.gz",
                "--redis",
                store.url,
            ]
            began = time.perf_counter()
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            trial[f"{verb}, s"] = time.perf_counter() - began
            if done.returncode:
                raise BenchError(f"The {verb} failed: {done.stderr}")
        if target.client.zcard(keys.ENDED) != source.client.zcard(keys.ENDED):
            raise BenchError("The restored store lacks matches.")
        return trial


def _stock(run: Run, count: int, rated: bool = False) -> tuple[Redis, Server, str]:
    """A store with so many finished matches, its server, and the name of their player."""
    site = run.site
    store = site.redis()
    server = site.thera([store])
    played = site.generator("bots", server).ask("race", matches=_PAGE, seconds=0)["matches"]
    player = asyncio.run(_copy_matches(store.url, played, count, rated))
    if (stored := store.client.zcard(keys.ENDED)) != count:
        raise BenchError(f"The store has {stored} finished matches, not {count}.")
    while store.client.info("persistence")["aof_rewrite_in_progress"]:
        time.sleep(0.1)
    return store, server, player


def _stocked(run: Run, count: int) -> Contender:
    (store, server, player), times = _stock(run, count), run.sizes.lookups
    visitors = run.site.generator("visitors", server)

    def list_ms(expected: int, **request: str) -> float:
        reply = visitors.ask("list", times=times, request=request, expected=expected)
        return 1000 * float(reply["median"])

    def trial() -> Trial:
        return {
            "listing the newest, ms": list_ms(_PAGE),
            "listing a player's, ms": list_ms(_PAGE, player=player),
            "listing those waiting, ms": list_ms(0, status="MATCH_STATUS_WAITING"),
            "listing a rare game, ms": list_ms(0, game="akrotiri"),
            "listing a rare status, ms": list_ms(0, status="MATCH_STATUS_ABORTED"),
            "seeking, ms": 1000 * visitors.ask("seek", times=times)["median"],
            "start of a node, ms": 1000 * _start_seconds(run, store),
        }

    return Contender(trial, server)


def _start_seconds(run: Run, store: Redis) -> float:
    with Site(run.site.folder) as site:
        began = time.perf_counter()
        site.thera([store])
        return time.perf_counter() - began


async def _copy_matches(url: str, played: int, count: int, rated: bool) -> str:
    """Stores the played matches under new ids until there are `count`, and names their player.

    Copies are listed by the server's own code. Playing them all would take many minutes.
    """
    link = await RedisClient.connect(url)
    try:
        directory = Directory(link)
        while await link.call("ZCARD", keys.ENDED) < played:  # noqa: ASYNC110 (lists lag)
            await asyncio.sleep(0.05)
        page = await directory.page(None, None, game="", status=0, before="", size=played)
        ids = [match_id for _, match_id in page]
        logs = await link.pipeline([("GET", keys.log(match_id)) for match_id in ids])
        matches = [Match.FromString(summary or b"") for summary in await directory.summaries(ids)]
        originals = itertools.cycle(zip(matches, logs, strict=True))
        for start in range(played, count, _COPIED_AT_ONCE):
            writes, listings = [], []
            for number in range(start, min(start + _COPIED_AT_ONCE, count)):
                match, log = next(originals)
                match.id = keys.match_id(b"copy %d" % number)
                match.rated = rated
                writes.append(("SET", keys.log(match.id), log))
                listings.append(listing(match, rated=False))
            await link.pipeline(writes)
            await directory.update(listings)
        return matches[0].creator
    finally:
        await link.close()
