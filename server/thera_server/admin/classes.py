"""Invitations, and the rows of class lists that they carry. No call of the protocol shows a row."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from thera.v1.tournament_pb2 import Tournament
from thera_games.text import quote
from thera_server.errors import BadRequest
from thera_server.node import Node
from thera_server.players.accounts import code_digest
from thera_server.store.backup import StoreContents
from thera_server.store.players import InvitationNote

_ID_LENGTH = 10


@dataclass(frozen=True)
class Invitation:
    digest: str
    note: InvitationNote
    uses_left: int
    players: list[str]

    @property
    def id(self) -> str:
        """Names it, and is no use for registering."""
        return self.digest[:_ID_LENGTH]


@dataclass(frozen=True)
class Grades:
    tournament: Tournament
    rows: list[dict[str, str]]
    """For each of the standings, the row of the entrant or their owner. It may be empty."""
    missing: list[dict[str, str]]
    """The rows of those who have no entrant."""


async def list_invitations(node: Node) -> list[Invitation]:
    """Oldest first. One that an older Thera made has an empty note."""
    contents = StoreContents(node.store)
    left, notes = await contents.invitations(), await contents.invitation_notes()
    players = defaultdict(list)
    for account in await contents.accounts():
        players[account.invitation].append(account.name)
    found = [
        Invitation(each, notes.get(each, InvitationNote()), left.get(each, 0), players[each])
        for each in left.keys() | notes.keys()
    ]
    return sorted(found, key=lambda each: (each.note.created_ms, each.digest))


async def revoke_invitations(node: Node, codes_or_ids: Sequence[str]) -> int:
    """All of them or, if one is unknown, none. Returns how many."""
    known = {key: each for each in await list_invitations(node) for key in (each.digest, each.id)}
    chosen = {}
    for text in codes_or_ids:
        if (found := known.get(code_digest(text)) or known.get(text.strip().lower())) is None:
            raise BadRequest(f"No invitation has the code or id {quote(text)}: none was revoked.")
        chosen[found.digest] = replace(found.note, revoked=True)
    for digest, note in chosen.items():
        await node.store.players.revoke(digest, note)
    return len(chosen)


async def read_grades(node: Node, tournament_id: str) -> Grades:
    tournament = await node.tournaments.get(tournament_id)
    personal = [each for each in await list_invitations(node) if each.note.row]
    row_of = {player: each.note.row for each in personal for player in each.players}
    accounts = await node.store.players.by_name([each.player for each in tournament.standings])
    rows = [
        row_of.get(account.owner or account.name, {}) if account else {} for account in accounts
    ]
    # A class list that was given twice has two codes for each row.
    entered = {tuple(row.items()) for row in rows}
    others = {tuple(e.note.row.items()): None for e in personal if e.players or not e.note.revoked}
    return Grades(tournament, rows, [dict(row) for row in others if row not in entered])
