"""A bot as a program of its own."""

import logging
import sys

from thera.v1.match_service_pb2 import Terms
from thera_client.bot import Bot
from thera_client.client import Client
from thera_client.errors import TheraError
from thera_client.loop import run_until_stopped
from thera_client.runner.runner import Runner


def run_bot(
    bot: type[Bot],
    server: str | None = None,
    *,
    name: str | None = None,
    terms: Terms | None = None,
    think: float = 1.0,
) -> None:
    """Be a bot's whole program: keep it online until Ctrl-C, and log to standard error.

    If it cannot go on, the program exits with one sentence. `Runner` raises instead.
    """

    async def play() -> None:
        async with Client(server, name=name, role=bot.__name__.lower()) as client:
            await Runner(client, bot, terms=terms, think=think).run()

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    try:
        run_until_stopped(play())
    except TheraError as error:
        sys.exit(str(error))
