"""How a command names a match: its id and, if it is by invitation, its code."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qs

from thera_cli.errors import CommandError


@dataclass(frozen=True, slots=True)
class MatchAccess:
    """What it takes to follow a match."""

    match_id: str
    code: str = ""


def read_match_access(text: str, code: str = "") -> MatchAccess:
    """A match's id, or its link from the page, as people paste them. `code` beats the link's."""
    pasted = text.strip().strip("\ufeff'\"`.,:<>")
    route, _, query = pasted.rpartition("#/match/")[2].partition("?")
    match_id = route.removesuffix("/").lower()
    if not re.fullmatch(r"[a-z0-9]{1,64}", match_id):
        raise CommandError(f"The text {text[:64]!r} is no match's id: `thera matches` lists them.")
    return MatchAccess(match_id, code.strip() or parse_qs(query).get("code", [""])[0])
