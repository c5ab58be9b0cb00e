"""Players and probes for the hosting tests."""

import asyncio
import contextlib
import random
import urllib.request

from prometheus_client.parser import text_string_to_metric_families

from tests.rig.machine import PATIENCE_SECONDS
from thera_client import Bot, Client, Runner, is_over

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Hasty(Bot):
    def choose(self, turn):
        return random.choice(turn.legal_ids)


def player(address, name=None, **options):
    return Client(address, name=name, remember=False, patience=PATIENCE_SECONDS, **options)


@contextlib.asynccontextmanager
async def online(client, bot=Hasty, **options):
    """Keeps a bot playing as the client's player. Yields its task."""
    async with client:
        runner = Runner(client, bot, **options)
        task = asyncio.create_task(runner.run())
        try:
            await eventually(lambda: runner.online.is_set() or (task.done() and task.result()))
            yield task
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)


async def eventually(condition):
    """The value of a plain or async `condition`, once it is true."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            value = condition()
            if value := await value if asyncio.iscoroutine(value) else value:
                return value
            await asyncio.sleep(0.05)


async def start_match(first, second, game="santorini", **options):
    names = [(await client.sign_in()).name for client in (first, second)]
    created = await first.create_match(game, names, **options)
    await second.join_match(created.match.id, code=created.invitation_code)
    return created.match.id


async def play_on(seats, match_id, actions=10_000):
    """Plays seeded random actions for the clients, by seat. Returns the newest update."""
    chance = random.Random(0)
    update = await seats[0].get_match(match_id)
    for _ in range(actions):
        if is_over(update.match):
            break
        mover = seats[update.to_move]
        own = update if mover is seats[0] else await mover.get_match(match_id)
        await mover.act(match_id, own.version, chance.choice(own.legal.ids))
        update = await seats[0].get_match(match_id)
    return update


async def updates_of(client, match_id):
    """Every update of a match, to its end."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        return [update async for update in client.watch(match_id)]


def metric(server, name, **labels):
    """The sum of a metric's samples that have these labels."""
    with _direct.open(server.metrics_url, timeout=PATIENCE_SECONDS) as response:
        families = text_string_to_metric_families(response.read().decode())
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())
