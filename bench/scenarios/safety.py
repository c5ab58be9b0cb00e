"""What it costs to wait for a replica, and to stand a flood of challenges."""

import asyncio
import secrets

from bench.programs import BenchError
from bench.report import Result, Trial, ratios
from bench.scenarios.speed import paced, racing
from bench.servers import Server
from bench.trials import EFFICIENCY, MEDIAN, Contender, Run
from thera_client import Bot, Client, Runner, Terms, Turn

_RATE = "actions a second"
_ORDINALS = ("first", "second", "third", "fourth")
_AT_ONCE = 10


def replicas(run: Run) -> Result:
    """A master with one replica, with and without --replicas 1.

    Both get the throughput load and the latency load.
    """
    site, contenders = run.site, {}
    for count in (0, 1):
        server = site.thera(site.redis_with_replica(), flags=("--replicas", count))
        contenders[f"--replicas {count}, racing"] = racing(run, server, "bots")
        contenders[f"--replicas {count}, paced"] = paced(run, server, "seats")
    result = run.compare(contenders)
    for load, figure in (("racing", EFFICIENCY), ("racing", _RATE), ("paced", MEDIAN)):
        samples = result.ratios(figure, f"--replicas 1, {load}", f"--replicas 0, {load}")
        result.figures.setdefault("--replicas 1 / --replicas 0", {})[figure] = samples
    return result


def challenges(run: Run) -> Result:
    """Thousands of challenges to one bot that has no room."""
    server, size = run.site.thera(), run.sizes.challenges
    contender = Contender(lambda: asyncio.run(_flood(server, size)), server)
    result = run.compare({"Thera": contender})
    first, *_, last = result.figures["Thera"].values()
    result.mark(f"CPU for the fourth {size:,} / the first", ratios(last, first), "at most", 1.25)
    return result


class _Stuck(Bot):
    async def choose(self, turn: Turn) -> int:
        return await asyncio.Future[int]()


async def _flood(server: Server, size: int) -> Trial:
    names = (f"{role}-{secrets.token_hex(4)}" for role in ("bot", "rival"))
    bot, rival = (Client(server.addresses, name=name, remember=False) for name in names)
    async with bot, rival:
        seats = [(await each.sign_in()).name for each in (bot, rival)]
        runner = Runner(bot, _Stuck, terms=Terms(max_matches=1))
        playing = asyncio.create_task(runner.run())
        await runner.online.wait()
        trial = {}
        for ordinal in _ORDINALS:
            before = sum(server.cpu_seconds().values())
            for _ in range(size // _AT_ONCE):
                calls = (rival.create_match("santorini", seats) for _ in range(_AT_ONCE))
                await asyncio.gather(*calls)
            spent = max(0.01, sum(server.cpu_seconds().values()) - before)
            trial[f"CPU for a challenge of the {ordinal} lot, µs"] = 1e6 * spent / size
        if len(runner.match_ids) != 1:
            raise BenchError(f"The bot is in {len(runner.match_ids)} matches, not one.")
        playing.cancel()
        await asyncio.wait([playing])
    return trial
