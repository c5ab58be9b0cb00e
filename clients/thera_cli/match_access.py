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
    match_id, query = read_pasted_id(text, "match", listed_by="thera matches")
    return MatchAccess(match_id, code.strip() or parse_qs(query).get("code", [""])[0])


def read_pasted_id(text: str, kind: str, *, listed_by: str) -> tuple[str, str]:
    """The id of a match or a tournament, and the query if the text is a link from the page."""
    pasted = text.strip().strip("\ufeff'\"`.,:<>")
    route, _, query = pasted.rpartition(f"#/{kind}/")[2].partition("?")
    if not re.fullmatch(r"[a-z0-9]{1,64}", found := route.removesuffix("/").lower()):
        raise CommandError(f"The text {text[:64]!r} is no {kind}'s id: `{listed_by}` lists them.")
    return found, query
