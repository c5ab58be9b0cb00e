"""Several house bots in one process.

A server runs `python -m thera_bot_host.house SERVER MATCHES`.

A line `NAME TOKEN` on standard input puts a bot online. If the bot stops, the others play on, and
a line `NAME WHY` on standard output says so.
"""

import asyncio
import logging
import os
import sys
from contextlib import aclosing, suppress
from typing import TextIO

from thera_bot_host.house.mcts import HouseMctsBot
from thera_bot_host.loading.registry import load_bot
from thera_bot_host.processes import reserve_standard_output
from thera_bots import search
from thera_client import Client, Runner, Terms, TheraError
from thera_client.loop import in_daemon_thread, run_until_stopped

# People abandon untimed matches, so no one challenger may take up all of a bot's matches.
_MATCHES_PER_CHALLENGER = 16


class _House:
    def __init__(self, server: str, matches: int, reports: TextIO) -> None:
        self._server = server
        self._terms = Terms(max_matches=matches, max_matches_per_challenger=_MATCHES_PER_CHALLENGER)
        self._reports = reports
        self._loading = asyncio.Lock()
        self._loaded = False

    async def run(self) -> None:
        # Unbuffered, since Python cannot exit while a thread holds the lock of a buffer.
        orders = open(sys.stdin.fileno(), "rb", buffering=0)  # noqa: ASYNC230, PTH123, SIM115
        async with asyncio.TaskGroup() as bots:
            while line := await in_daemon_thread(orders.readline):
                bots.create_task(self._keep(*line.decode().split()))
            raise asyncio.CancelledError  # The server has gone.

    async def _keep(self, name: str, token: str) -> None:
        try:
            await self._play(name, token)
        except Exception as error:
            why = str(error) if isinstance(error, TheraError) else repr(error)
            print(name, *why.split(), file=self._reports, flush=True)

    async def _play(self, name: str, token: str) -> None:
        bot = HouseMctsBot if name == "mcts" else load_bot(name)
        async with Client(self._server, token=token, remember=False) as client:
            runner = Runner(client, bot, terms=self._terms)
            if not issubclass(bot, search.SearchBot):
                return await runner.run()
            waiting = asyncio.create_task(_wait_in_lobby(client, runner.online))
            try:
                await self._load_engines()
                await runner.run()
            finally:
                waiting.cancel()

    async def _load_engines(self) -> None:
        async with self._loading:
            if not self._loaded:
                await in_daemon_thread(search.compile_engines)
                await in_daemon_thread(search.SearchBot.prepare)
                self._loaded = True


async def _wait_in_lobby(client: Client, playing: asyncio.Event) -> None:
    """A house bot that is online without a Play stream is one that is getting ready."""
    with suppress(TheraError):  # The runner meets the same trouble, and reports it.
        async with aclosing(client.watch_lobby()) as lobby:
            await anext(lobby)
            await playing.wait()


def main(server: str, matches: str) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    logging.getLogger("grpc").setLevel(logging.ERROR)
    # What a game's code prints must not pass for a report.
    with os.fdopen(reserve_standard_output(), "w", encoding="utf-8", errors="replace") as reports:
        run_until_stopped(_House(server, int(matches), reports).run())


if __name__ == "__main__":
    main(*sys.argv[1:])
