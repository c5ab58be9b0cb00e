"""How far a client has read the updates of all its matches. The client keeps it, and no node."""

import re
from dataclasses import dataclass, field

from thera_server.errors import BadRequest

_FORM = re.compile(r"[0-9]{1,15}-[0-9]{1,9}(\.[0-9a-z]{14}-[0-9]{1,9})*")


@dataclass(slots=True)
class Cursor:
    mark: str = ""
    """The last of the player's ends that has been taken up: see `Directory.own_matches`."""
    versions: dict[str, int] = field(default_factory=dict)
    """For each match that is being told, the last version sent."""

    def __str__(self) -> str:
        return ".".join([self.mark, *(f"{match}-{sent}" for match, sent in self.versions.items())])

    @classmethod
    def read(cls, text: str) -> "Cursor":
        if text and not _FORM.fullmatch(text):
            raise BadRequest("That cursor is not from WatchLobby: start again without one.")
        mark, *matches = text.split(".")
        pairs = (each.split("-") for each in matches)
        return cls(mark, {match: int(sent) for match, sent in pairs})
