"""`thera mcp`."""

import asyncio
from importlib.util import find_spec

from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_cli.login import Login


@flags.as_new_player
def mcp(login: Login) -> None:
    """Let an assistant play: an MCP server on standard input and output."""
    if find_spec("mcp") is None:
        raise CommandError('This needs the MCP SDK: run `pip install ".[llm]"` in Thera\'s folder.')
    from thera_cli.commands.bots.mcp_tools import mcp_server

    async def serve() -> None:
        async with login.client("assistant") as client:
            await mcp_server(client).run_stdio_async()

    asyncio.run(serve())
