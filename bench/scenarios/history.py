"""Whether a store full of finished matches slows the lobby, or the start of a node."""

import asyncio
import itertools
import time

from bench.programs import BenchError
from bench.report import Result, Trial
from bench.servers import Redis, Site
from bench.trials import Contender, Run
from thera.v1.match_pb2 import Match
from thera_server.matches.listings import listing
from thera_server.store import keys
from thera_server.store.directory import Directory
from thera_server.store.redis_client import RedisClient

_PAGE = 50
_COPIED_AT_ONCE = 500


def history(run: Run) -> Result:
    """Ten times the finished matches in the store.

    The matches are copies of 50 played ones. It times three kinds of list, a seek with an opponent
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


def _stocked(run: Run, count: int) -> Contender:
    site, times = run.site, run.sizes.lookups
    store = site.redis()
    server = site.thera([store])
    played = site.generator("bots", server).ask("race", matches=_PAGE, seconds=0)["matches"]
    player = asyncio.run(_copy_matches(store.url, played, count))
    if (stored := store.client.zcard(keys.ENDED)) != count:
        raise BenchError(f"The store has {stored} finished matches, not {count}.")
    while store.client.info("persistence")["aof_rewrite_in_progress"]:
        time.sleep(0.1)
    visitors = site.generator("visitors", server)

    def list_ms(expected: int, **request: str) -> float:
        reply = visitors.ask("list", times=times, request=request, expected=expected)
        return 1000 * float(reply["median"])

    def trial() -> Trial:
        return {
            "listing the newest, ms": list_ms(_PAGE),
            "listing a player's, ms": list_ms(_PAGE, player=player),
            "listing those waiting, ms": list_ms(0, status="MATCH_STATUS_WAITING"),
            "seeking, ms": 1000 * visitors.ask("seek", times=times)["median"],
            "start of a node, ms": 1000 * _start_seconds(run, store),
        }

    return Contender(trial, server)


def _start_seconds(run: Run, store: Redis) -> float:
    with Site(run.site.folder) as site:
        began = time.perf_counter()
        site.thera([store])
        return time.perf_counter() - began


async def _copy_matches(url: str, played: int, count: int) -> str:
    """Stores the played matches under new ids until there are `count`, and names their player.

    Copies are listed by the server's own code. Playing them all would take many minutes.
    """
    link = await RedisClient.connect(url)
    try:
        directory = Directory(link)
        while await link.call("ZCARD", keys.ENDED) < played:  # noqa: ASYNC110 (lists lag)
            await asyncio.sleep(0.05)
        page = await directory.page(None, open_only=False, before="", skip=0, size=played)
        ids = [match_id for _, match_id in page]
        logs = await link.pipeline([("GET", keys.log(match_id)) for match_id in ids])
        matches = [Match.FromString(summary or b"") for summary in await directory.summaries(ids)]
        originals = itertools.cycle(zip(matches, logs, strict=True))
        for start in range(played, count, _COPIED_AT_ONCE):
            writes, listings = [], []
            for number in range(start, min(start + _COPIED_AT_ONCE, count)):
                match, log = next(originals)
                match.id = keys.match_id(b"copy %d" % number)
                writes.append(("SET", keys.log(match.id), log))
                listings.append(listing(match))
            await link.pipeline(writes)
            await directory.update(listings)
        return matches[0].creator
    finally:
        await link.close()
