import asyncio
import itertools
from contextlib import AsyncExitStack

import pytest

from thera_client import Client, Runner

_numbers = itertools.count(1)


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--web", "off")


@pytest.fixture
async def connect():
    """`await connect(address)` gives a client that is signed in as a new player, `client.name`."""
    async with AsyncExitStack() as clients:

        async def connect(address, **settings):
            client = Client(address, name=f"p{next(_numbers)}", remember=False, **settings)
            await clients.enter_async_context(client)
            client.name = (await client.sign_in()).name
            return client

        yield connect


@pytest.fixture
async def start_bot(connect):
    """`await start_bot(client, bot)` gives a runner that is online, with `.task` and `.ended`."""
    tasks = []

    async def start_bot(client, bot, **settings):
        ended = asyncio.Queue()
        runner = Runner(client, bot, on_end=ended.put_nowait, **settings)
        runner.ended, runner.task = ended, asyncio.create_task(runner.run())
        tasks.extend([runner.task, online := asyncio.create_task(runner.online.wait())])
        await asyncio.wait([runner.task, online], return_when=asyncio.FIRST_COMPLETED)
        if runner.task.done():
            runner.task.result()
        return runner

    yield start_bot
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
