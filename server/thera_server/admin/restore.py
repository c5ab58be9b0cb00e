"""Restores a backup into an empty store, and rebuilds lists, ratings and deadlines from it."""

import logging
from dataclasses import dataclass, field
from itertools import islice
from typing import IO, NamedTuple

from google.protobuf.message import DecodeError

from thera.v1.match_pb2 import Match
from thera_server.admin import archive
from thera_server.admin.backup import Counts
from thera_server.errors import StartupError, UnsupportedMatch
from thera_server.matches import updates
from thera_server.matches.listings import listing
from thera_server.matches.log_format import PLAYING_TIME_WRAPS
from thera_server.matches.state import MatchState
from thera_server.node import Node
from thera_server.store import keys
from thera_server.store.backup import Contents, batches
from thera_server.store.players import Account, InvitationNote
from thera_server.store.tournaments import Entry

log = logging.getLogger(__name__)

_LOGS_AT_ONCE = 1000


class _Ended(NamedTuple):
    """Sorts in the order of finishing, in which ratings count."""

    end_ms: int
    match_id: str
    summary: bytes


@dataclass
class Backup:
    """A file that has been read to its end and found whole. Logs of ended matches stay in it."""

    source: IO[bytes]
    title: str
    id: str = ""
    counts: Counts = field(default_factory=Counts)
    accounts: list[Account] = field(default_factory=list)
    invitations: dict[str, int] = field(default_factory=dict)
    notes: dict[str, InvitationNote] = field(default_factory=dict)
    tournaments: dict[str, list[Entry]] = field(default_factory=dict)
    playing_ms: list[int] = field(default_factory=list)
    ended: list[_Ended] = field(default_factory=list)
    retired: list[Match] = field(default_factory=list)
    under_way: list[MatchState] = field(default_factory=list)

    @classmethod
    def check(cls, source: IO[bytes], title: str) -> "Backup":
        """Raises StartupError."""
        # Replaying is slow and warns, so first see that the file is whole.
        for _ in archive.read(source, title):
            pass
        backup = cls(source, title)
        try:
            for line in archive.read(source, title):
                backup._take(line)
        except DecodeError:
            raise StartupError(f"{title} is damaged: a result cannot be read.") from None
        if any(keys.bucket_of(match.id) >= len(backup.playing_ms) for match in backup.under_way):
            raise StartupError(f"{title} is damaged: a match under way has no clock.")
        backup.ended.sort()
        return backup

    def _take(self, line: archive.Line) -> None:
        self.counts.count(line)
        match line:
            case archive.Head():
                self.id = line.id
            case archive.Player():
                self.accounts.append(line.account)
            case archive.Invitation():
                self.invitations[line.hash] = line.uses
            case archive.Note():
                self.notes[line.hash] = line.note
            case archive.TournamentEntry():
                self.tournaments.setdefault(line.tournament_id, []).append(Entry.unpack(line.entry))
            case archive.Clocks():
                self.playing_ms = line.playing_ms
            case archive.Result():
                self.retired.append(Match.FromString(line.summary))
                self._end(self.retired[-1])
            case archive.Log():
                self._replay(line)

    def _replay(self, line: archive.Log) -> None:
        try:
            match = MatchState.load(line.match_id, line.log)
        except UnsupportedMatch as error:
            message = "%s Its log is kept, but it is neither listed nor rated."
            log.warning(message, error, extra={"match_id": line.match_id})
            return
        except Exception:  # One bad log must not cost the host all the others.
            message = "A log cannot be replayed: it is kept, but not listed"
            log.warning(message, extra={"match_id": line.match_id})
            return
        if match.over:
            self._end(updates.summary(match))
        else:
            self.under_way.append(match)

    def _end(self, match: Match) -> None:
        end_ms = match.end_time.ToMilliseconds()
        self.ended.append(_Ended(end_ms, match.id, match.SerializeToString()))

    def deadline(self, match: MatchState) -> int:
        now = self.playing_ms[keys.bucket_of(match.id)]
        return now - (now - match.stamp.playing_ms) % PLAYING_TIME_WRAPS + match.due_ms


async def restore(node: Node, backup: Backup) -> None:
    """Every step can be repeated, so a restore that was interrupted is finished by another."""
    contents = Contents(node.store)
    if await contents.unfinished_restore() != backup.id:
        await _require_empty(contents)
    await contents.mark_restore(backup.id)
    await node.store.refresh(len(backup.playing_ms))
    await contents.add_clocks(backup.playing_ms)

    logs = (line for line in archive.read(backup.source, backup.title) if type(line) is archive.Log)
    while lines := list(islice(logs, _LOGS_AT_ONCE)):
        await contents.add_logs({line.match_id: line.log for line in lines})

    counted = await contents.retired()
    for batch in batches([each for each in backup.ended if each.match_id not in counted]):
        await node.listings.apply([(Match.FromString(each.summary), ()) for each in batch])
    for matches in batches(backup.retired):
        await node.store.directory.retire([listing(match) for match in matches])
    for states in batches(backup.under_way):
        await node.listings.apply([(updates.summary(match), ()) for match in states])

    # On a running server, play resumes here: players can sign in, and clocks run.
    await contents.add_deadlines({match.id: backup.deadline(match) for match in backup.under_way})
    await contents.add_invitations(backup.invitations)
    await contents.add_invitation_notes(backup.notes)
    await contents.add_accounts(backup.accounts)
    for tournament_id, entries in backup.tournaments.items():
        await node.store.tournaments.restore(tournament_id, entries)
        try:
            async with node.tournament_logs.opened(tournament_id) as tournament:
                await node.tournament_logs.index(tournament)
        except UnsupportedMatch as error:
            log.warning("Tournament %s is kept, but not listed. %s", tournament_id, error.message)
            await node.store.tournaments.put_on_agenda(tournament_id)
    await contents.mark_restore(None)


async def _require_empty(contents: Contents) -> None:
    """A new server's own house bots do not count. They keep their tokens."""
    if (
        await contents.unfinished_restore()
        or not all(account.house for account in await contents.accounts())
        or await contents.match_ids()
    ):
        raise StartupError(
            "The store is not empty, and a restore replaces nothing: give a new folder with "
            "--data, or an empty Redis with --redis."
        )
