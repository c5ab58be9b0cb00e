"""Restores a backup into an empty store, and rebuilds lists, ratings and deadlines from it."""

import logging
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import IO, NamedTuple

from google.protobuf.message import DecodeError

from thera.v1.game_pb2 import Rules
from thera.v1.match_pb2 import Match
from thera.v1.submission_pb2 import GetOutputResponse
from thera_server.admin import archive
from thera_server.admin.backup import Counts
from thera_server.errors import StartupError, UnsupportedMatch
from thera_server.matches import updates
from thera_server.matches.listings import listing, read_summary
from thera_server.matches.log_format import PLAYING_TIME_WRAPS, STAMP_SIZE, Stamp
from thera_server.matches.state import MatchState
from thera_server.migration import backups
from thera_server.migration.converter import Converter, added_rules, stored_form
from thera_server.migration.store import warn_of_unread
from thera_server.node import Node
from thera_server.store import keys
from thera_server.store.backup import StoreContents, batches
from thera_server.store.players import Account, InvitationNote
from thera_server.store.rewriting import Rewriter
from thera_server.store.tournaments import Entry
from thera_server.submissions.versions import Version

log = logging.getLogger(__name__)

_LOGS_AT_ONCE = 1000


class _Ended(NamedTuple):
    """Sorts in the order of finishing, in which ratings count."""

    end_ms: int
    match_id: str
    summary: bytes


@dataclass
class Backup:
    """A file that has been read to its end and found whole. What is large stays in it."""

    source: IO[bytes]
    title: str
    id: str = ""
    format: int = archive.FORMAT
    counts: Counts = field(default_factory=Counts)
    accounts: list[Account] = field(default_factory=list)
    invitations: dict[str, int] = field(default_factory=dict)
    notes: dict[str, InvitationNote] = field(default_factory=dict)
    runner_tokens: list[str] = field(default_factory=list)
    tournaments: dict[str, list[Entry]] = field(default_factory=dict)
    versions: dict[str, list[Version]] = field(default_factory=dict)
    """By tournament."""
    playing_ms: list[int] = field(default_factory=list)
    ended: list[_Ended] = field(default_factory=list)
    retired: list[Match] = field(default_factory=list)
    overruled: dict[str, list[int]] = field(default_factory=dict)
    under_way: list[MatchState] = field(default_factory=list)
    games: set[str] = field(default_factory=set)
    """The added games that it has matches of."""
    unread: set[str] = field(default_factory=set)
    """See `keys.UNREAD`."""
    old_logs: dict[str, bytes] = field(default_factory=dict)
    """Those of added games in format 1, until `convert` replaces them."""
    order: list[tuple[str, bool]] = field(default_factory=list)
    """In format 1, each match with whether it is known to be over."""

    @classmethod
    def check(cls, source: IO[bytes], title: str) -> "Backup":
        """Raises StartupError."""
        # Format 1 is all replayed, which is slow and warns, so first see that such a file is whole.
        for line in archive.read(source, title):
            if isinstance(line, archive.Head) and line.format > 1:
                break
        backup = cls(source, title)
        try:
            for line in archive.read(source, title):
                backup._take(line)
        except DecodeError:
            raise StartupError(f"{title} is damaged: a result cannot be read.") from None
        open_ids = [*(match.id for match in backup.under_way), *backup.old_logs]
        if any(keys.bucket_of(match_id) >= len(backup.playing_ms) for match_id in open_ids):
            raise StartupError(f"{title} is damaged: a match under way has no clock.")
        return backup

    async def convert(self, converter: Converter) -> None:
        """Bring what format 1 has of added games up to date."""
        await backups.convert_tournaments(converter, self.tournaments)
        results = backups.tournament_results(self.tournaments)

        def is_overdue(match: MatchState) -> bool:
            return self.deadline(match) < self.playing_ms[keys.bucket_of(match.id)]

        converted = await backups.convert_matches(
            converter, self.old_logs, results, self.order, is_overdue
        )
        for match in converted.values():
            self.old_logs[match.id] = stored_form(match)
            self._place(match)
        self.retired = [
            await converter.retired(each) if each.rules.HasField("generic") else each
            for each in self.retired
        ]
        warn_of_unread(converter.unread)

    def _take(self, line: archive.Line) -> None:
        self.counts.count(line)
        match line:
            case archive.Head():
                self.id, self.format = line.id, line.format
            case archive.Player():
                self.accounts.append(line.account)
            case archive.Invitation():
                self.invitations[line.hash] = line.uses
            case archive.Note():
                self.notes[line.hash] = line.note
            case archive.RunnerToken():
                self.runner_tokens.append(line.hash)
            case archive.TournamentEntry():
                self.tournaments.setdefault(line.tournament_id, []).append(Entry.unpack(line.entry))
            case archive.HandedIn():
                self.versions.setdefault(line.version.tournament_id, []).append(line.version)
            case archive.Clocks():
                self.playing_ms = line.playing_ms
            case archive.Result():
                self.retired.append(Match.FromString(line.summary))
            case archive.Overruled():
                self.overruled[line.match_id] = line.ranks
            case archive.Log():
                if summary := _final_summary(line):
                    self.end(summary)
                else:
                    self._replay(line)

    def _replay(self, line: archive.Log) -> None:
        try:
            if self.format == 1 and added_rules(line.log):
                self.old_logs[line.match_id] = line.log
                self.order.append((line.match_id, False))
                return
            match = MatchState.load(line.match_id, line.log)
        except Exception:  # One bad log must not cost the host all the others.
            message = "A log cannot be replayed: it is kept, but not listed"
            log.warning(message, extra={"match_id": line.match_id})
            return
        if self.format == 1:
            self.order.append((match.id, match.over))
        self._place(match)

    def _place(self, match: MatchState) -> None:
        if match.over:
            self.end(updates.summary(match))
        else:
            self.note_game(match.setup.rule_set.message)
            self.under_way.append(match)

    def end(self, match: Match) -> None:
        self.note_game(match.rules)
        end_ms = match.end_time.ToMilliseconds()
        self.ended.append(_Ended(end_ms, match.id, match.SerializeToString()))

    def note_game(self, rules: Rules) -> None:
        if rules.HasField("generic"):
            self.games.add(rules.game)
            if not rules.game_digest:
                self.unread.add(f"{rules.game}@{rules.game_version}")

    def deadline(self, match: MatchState) -> int:
        now = self.playing_ms[keys.bucket_of(match.id)]
        return now - (now - match.stamp.playing_ms) % PLAYING_TIME_WRAPS + match.due_ms


def _final_summary(line: archive.Log) -> Match | None:
    """The line's summary, if it ends at the log's last event. A failover can part the two."""
    match = read_summary(line.match_id, line.summary)
    if match and match.HasField("end_time") and len(line.log) > STAMP_SIZE:
        last = Stamp.unpack(line.log[-STAMP_SIZE:])
        if match.end_time.ToMilliseconds() == last.wall_ms:
            return match
    return None


async def restore(node: Node, backup: Backup) -> None:
    """Every step can be repeated, so a restore that was interrupted is finished by another."""
    contents = StoreContents(node.store)
    if await contents.unfinished_restore() != backup.id:
        await _require_empty(contents)
    if backup.format == 1:
        await backup.convert(Converter(node.catalogue))
    for result in backup.retired:
        backup.end(result)
    backup.ended.sort()
    await contents.mark_restore(backup.id)
    await node.store.refresh(len(backup.playing_ms))
    await contents.add_clocks(backup.playing_ms)
    await contents.add_overruled(backup.overruled)

    logs = (line for line in archive.read(backup.source, backup.title) if type(line) is archive.Log)
    while lines := list(islice(logs, _LOGS_AT_ONCE)):
        await contents.add_logs({e.match_id: backup.old_logs.get(e.match_id, e.log) for e in lines})

    counted = await contents.retired()
    ended = [each.summary for each in backup.ended if each.match_id not in counted]
    await node.listings.apply_history(map(Match.FromString, batch) for batch in batches(ended))
    for matches in batches(backup.retired):
        await node.store.directory.retire([listing(match) for match in matches])
    for states in batches(backup.under_way):
        await node.listings.apply([(updates.summary(match), ()) for match in states])

    if backup.versions:
        await _restore_files(node, backup)

    # On a running server, play resumes here: players can sign in, and clocks run.
    await contents.add_deadlines({match.id: backup.deadline(match) for match in backup.under_way})
    await contents.add_invitations(backup.invitations)
    await contents.add_invitation_notes(backup.notes)
    await contents.add_accounts(backup.accounts)
    for digest in backup.runner_tokens:
        await node.store.runner_tokens.add(digest)
    for tournament_id, entries in backup.tournaments.items():
        for version in backup.versions.get(tournament_id, ()):
            await node.versions.restore(version)
        await node.store.tournaments.restore(tournament_id, entries)
        try:
            async with node.tournament_cache.opened(tournament_id) as tournament:
                backup.note_game(tournament.setup.rule_set.message)
                await node.tournament_cache.index(tournament)
        except UnsupportedMatch as error:
            log.warning("Tournament %s is kept, but not listed. %s", tournament_id, error.message)
            await node.store.tournaments.put_on_agenda(tournament_id)
    await node.store.games.add_hosted(backup.games)
    await Rewriter(node.store).add_unread(backup.unread)
    await contents.mark_restore(None)


async def _restore_files(node: Node, backup: Backup) -> None:
    lines = partial(archive.read, backup.source, backup.title)
    await node.files.put_each((e.author, e.data) for e in lines() if type(e) is archive.Piece)
    for line in lines():
        if type(line) is archive.Output:
            outputs = GetOutputResponse.FromString(line.outputs).outputs
            await node.outputs.put(line.tournament_id, line.match_id, outputs)


async def _require_empty(contents: StoreContents) -> None:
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
