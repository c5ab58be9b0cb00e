"""Thera's Python SDK. `Bot` and `run_bot` make a bot; `Client` does everything else."""

import importlib
from typing import TYPE_CHECKING

from thera_client.errors import TheraError

if TYPE_CHECKING:
    from thera.v1.match_pb2 import Match, TimeControl, Update
    from thera.v1.match_service_pb2 import Terms
    from thera_client.bot import Bot, LocalTurn, Turn
    from thera_client.client import Client
    from thera_client.clocks import format_clock, parse_clock
    from thera_client.messages import is_over, make_seek, read_rules, read_view
    from thera_client.runner.program import run_bot
    from thera_client.runner.runner import Runner

__all__ = [
    "Bot",
    "Client",
    "LocalTurn",
    "Match",
    "Runner",
    "Terms",
    "TheraError",
    "TimeControl",
    "Turn",
    "Update",
    "format_clock",
    "is_over",
    "make_seek",
    "parse_clock",
    "read_rules",
    "read_view",
    "run_bot",
]

_HOMES = {
    "thera.v1.match_pb2": ("Match", "TimeControl", "Update"),
    "thera.v1.match_service_pb2": ("Terms",),
    "thera_client.bot": ("Bot", "LocalTurn", "Turn"),
    "thera_client.client": ("Client",),
    "thera_client.clocks": ("format_clock", "parse_clock"),
    "thera_client.messages": ("is_over", "make_seek", "read_rules", "read_view"),
    "thera_client.runner.program": ("run_bot",),
    "thera_client.runner.runner": ("Runner",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import on first use, so that a bot that is only run offline never loads gRPC."""
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(module), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
