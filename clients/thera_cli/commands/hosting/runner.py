"""`thera runner`: builds and plays handed-in bots for a server."""

import logging
import math
import os
from pathlib import Path
from typing import Annotated

import typer

from thera_bot_host.sandbox.sandbox import Sandbox
from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_client.connection.addresses import DEFAULT_SERVER, parse_addresses
from thera_client.connection.channels import Connection
from thera_client.connection.identity import setting
from thera_client.connection.tokens import TOKEN
from thera_client.loop import run, until_signalled
from thera_runner.machine import usable_slots
from thera_runner.slots import run_slots

_TOKEN_VARIABLE = "THERA_RUNNER_TOKEN"


def runner(
    server: flags.Server = None,
    ca: flags.Ca = None,
    slots: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="Matches or builds at once. [default: one for each core]"
        ),
    ] = None,
    cache_mb: Annotated[
        int,
        typer.Option(
            metavar="N", min=0, help="MiB of bots' files to keep in the temporary folder."
        ),
    ] = 1024,
    download: Annotated[
        bool, typer.Option(help="Install bubblewrap in the user's cache if there is none.")
    ] = True,
    quiet: Annotated[bool, typer.Option("--quiet", help="Log only what goes wrong.")] = False,
) -> None:
    """Build and play handed-in bots for a server, until Ctrl-C.

    Set THERA_RUNNER_TOKEN to what `thera admin runner-token` prints.
    """
    # It is taken out, so that no child inherits it.
    token = os.environ.pop(_TOKEN_VARIABLE, "").strip()
    if not TOKEN.fullmatch(token):
        raise CommandError(f"Set {_TOKEN_VARIABLE} to what `thera admin runner-token` prints.")
    addresses = parse_addresses(server or setting("THERA_SERVER") or DEFAULT_SERVER)
    trusted = ca or setting("THERA_CA")
    logging.basicConfig(level=logging.WARNING if quiet else logging.INFO, format="%(message)s")
    logging.getLogger("grpc").setLevel(logging.ERROR)

    async def work() -> None:
        sandbox = await Sandbox.find(download=download)
        count = usable_slots(slots)
        connection = Connection(addresses, Path(trusted) if trusted else None, patience=math.inf)

        def announce() -> None:
            where = ", ".join(map(str, addresses))
            logging.info("Taking work from %s, %d at a time.", where, count)

        try:
            await run_slots(connection, token, sandbox, count, cache_mb << 20, announce)
        finally:
            await connection.close()

    run(until_signalled(work))
