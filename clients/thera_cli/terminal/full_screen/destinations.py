"""Where a screen can send the person next."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from thera_cli.match_access import MatchAccess
from thera_cli.terminal.own_matches import OwnMatch


@dataclass(frozen=True, slots=True)
class ToTournament:
    tournament_id: str


Destination: TypeAlias = MatchAccess | OwnMatch | ToTournament | None
"""None is the lobby. An own match that is a challenge is first put to the person as a question."""

Go: TypeAlias = Callable[[Destination], asyncio.Event]
"""Sets off, unless the person is on their way already. The event is set when that is over."""
