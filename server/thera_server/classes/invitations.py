"""Listing and revoking invitations."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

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


async def list_invitations(node: Node) -> list[Invitation]:
    """Oldest first. A stored code may lack a note, and gets an empty one."""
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
