"""Takes a backup while play goes on."""

import contextlib
import logging
import secrets
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import IO

from thera.v1.submission_pb2 import GetOutputResponse
from thera_games.text import counted, listed
from thera_server.admin import archive
from thera_server.matches.listings import listing
from thera_server.node import Node
from thera_server.store.backup import StoreContents, batches
from thera_server.submissions.files import MissingPiece

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 60


@dataclass
class Counts:
    players: int = 0
    matches: int = 0
    versions: int = 0
    tournaments: set[str] = field(default_factory=set)

    def count(self, line: archive.Line) -> None:
        self.players += isinstance(line, archive.Player)
        self.matches += isinstance(line, archive.Log)
        self.versions += isinstance(line, archive.HandedIn)
        if isinstance(line, archive.TournamentEntry):
            self.tournaments.add(line.tournament_id)

    def __str__(self) -> str:
        parts = [
            counted(self.players, "player", "players"),
            counted(self.matches, "match", "matches"),
        ]
        if self.tournaments:
            parts.append(counted(len(self.tournaments), "tournament", "tournaments"))
        if self.versions:
            parts.append(counted(self.versions, "version of a bot", "versions of bots"))
        return listed(parts)


async def back_up(node: Node, output: IO[bytes]) -> Counts:
    """Writes all that was acknowledged before the call, and each match as it once stood."""
    node.store.redis.wait_through_restarts(_PATIENCE_SECONDS)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    head, counts = archive.Head(id=secrets.token_hex(16), time=now), Counts()
    with contextlib.closing(archive.Writer(output, head)) as writer:
        async for line in _lines(node):
            writer.write(line)
            counts.count(line)
        writer.finish()
    return counts


async def _lines(node: Node) -> AsyncIterator[archive.Line]:
    contents = StoreContents(node.store)
    saved: set[str] = set()
    deleted: list[str] = []

    async def read(match_ids: Sequence[str]) -> list[archive.Log]:
        logs = dict(zip(match_ids, await contents.logs(match_ids), strict=True))
        saved.update(match_id for match_id, data in logs.items() if data)
        deleted.extend(match_id for match_id, data in logs.items() if not data)
        summaries = await node.store.directory.summaries(match_ids)
        return [
            archive.Log(match_id=match_id, log=data, summary=summary or b"")
            for (match_id, data), summary in zip(logs.items(), summaries, strict=True)
            if data
        ]

    # Tournaments come first, so that every match whose result they have is saved with that result.
    tournaments = node.store.tournaments
    tournament_ids = await tournaments.all_ids()
    for tournament_id in tournament_ids:
        for entry in await tournaments.whole_log(tournament_id):
            yield archive.TournamentEntry(tournament_id=tournament_id, entry=entry.pack())

    for match_id, ranks in sorted((await contents.overruled()).items()):
        yield archive.Overruled(match_id=match_id, ranks=list(ranks))

    everything = await contents.match_ids()
    under_way = await contents.under_way()
    for batch in batches(sorted(everything.difference(*under_way))):
        for line in await read(batch):
            yield line

    # Each clock is read just after its matches, so nobody is charged for the time a backup takes.
    playing_ms = []
    for bucket, match_ids in enumerate(under_way):
        lines = await read(match_ids)
        for match_id in set(match_ids) - saved:
            log.warning("A match has no log, and is left out", extra={"match_id": match_id})
        playing_ms.append(await contents.playing_time(bucket))
        for line in lines:
            yield line
    yield archive.Clocks(playing_ms=playing_ms)

    # Retention deletes a log, and only then moves its summary among the retired.
    halfway = filter(None, await node.listings.summaries(deleted))
    results = {match.id: match.SerializeToString() for match in halfway if listing(match).ladder}
    for match_id, summary in sorted((results | await contents.retired()).items()):
        if match_id not in saved:
            yield archive.Result(match_id=match_id, summary=summary)

    # Versions come after the tournaments, so that every version that a log names is saved.
    async for hand_in in _hand_ins(node, tournament_ids):
        yield hand_in

    # Players come last, so that everyone whom a log names is among them.
    for account in await contents.accounts():
        yield archive.Player(account=account)
    for code, uses in sorted((await contents.invitations()).items()):
        yield archive.Invitation(hash=code, uses=uses)
    for code, note in sorted((await contents.invitation_notes()).items()):
        yield archive.Note(hash=code, note=note)
    for digest in await node.store.runner_tokens.all():
        yield archive.RunnerToken(hash=digest)


async def _hand_ins(node: Node, tournament_ids: Sequence[str]) -> AsyncIterator[archive.Line]:
    saved: set[tuple[str, str]] = set()
    for tournament_id in tournament_ids:
        entrants = await node.versions.entrants(tournament_id)
        for entrant in entrants:
            for version in await node.versions.of_entrant(tournament_id, entrant):
                author = version.author
                try:
                    for digest in sorted(await node.versions.pieces(version)):
                        if (author, digest) not in saved:
                            data = await node.files.get(author, digest)
                            yield archive.Piece(author=author, data=data)
                            saved.add((author, digest))
                except MissingPiece:  # Retention may have deleted it meanwhile.
                    if await node.versions.get(version.id):
                        log.warning("The version %s has lost a file, and is left out", version.id)
                else:
                    yield archive.HandedIn(version=replace(version, stored=b""))
        for match_id in await node.outputs.matches(tournament_id) if entrants else ():
            outputs = GetOutputResponse(outputs=await node.outputs.get(tournament_id, match_id))
            yield archive.Output(
                tournament_id=tournament_id, match_id=match_id, outputs=outputs.SerializeToString()
            )
