"""Reading tournaments: once, in pages, or as they change."""

import asyncio
import re
from collections.abc import AsyncGenerator, Iterable
from copy import copy
from dataclasses import dataclass, field
from itertools import compress, islice

from thera.v1 import tournament_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_MATCH_NOT_FOUND
from thera_contests.pairings import Pairing
from thera_games.game import GameError, GameFault
from thera_games.records import Record
from thera_server.errors import BadRequest, Refused, StoreUnavailable
from thera_server.games.catalogue import Catalogue
from thera_server.matches import records
from thera_server.matches.cache import Cache
from thera_server.players.streams import Stream
from thera_server.store import Store
from thera_server.tournaments import attendance, handed_in, views
from thera_server.tournaments.cache import StoredTournament, TournamentCache, search
from thera_server.tournaments.league.fits import fit_if_due
from thera_server.tournaments.league.progress import progress_message

INTERVAL = 0.5
_PAGE_TOKEN = re.compile(r"[0-9a-f]{11}:[0-9a-z]{14}")
_PAIRINGS_AT_ONCE = 500
_REPLAYED_AT_ONCE = 8
_LARGEST_PAGE_BYTES = 1 << 20


@dataclass(slots=True)
class _Feed:
    """What all the watchers of one tournament share."""

    tournament: StoredTournament
    response: bytes
    begun: set[str]
    watchers: set[Stream] = field(default_factory=set)


def _across_checkpoint(
    news: list[Pairing], before: StoredTournament, now: StoredTournament
) -> list[Pairing]:
    """What a watcher of a league's earlier copy lacks, given that copy's unsent changes."""
    unseen = now.pairings.after(before.pairings.last_number)
    numbers = {each.number for each in (*news, *before.open_pairings(), *unseen, *now.changes)}
    return [now.pairings.numbered(each) for each in sorted(numbers) if now.pairings.has(each)]


class TournamentReader:
    def __init__(
        self,
        store: Store,
        tournaments: TournamentCache,
        cache: Cache,
        catalogue: Catalogue,
    ) -> None:
        self._catalogue = catalogue
        self._store = store
        self._tournaments = tournaments
        self._cache = cache
        self._feeds: dict[str, _Feed] = {}

    async def get(self, tournament_id: str) -> pb.Tournament:
        return (await self._look(tournament_id))[1]

    async def page(self, player: str, token: str, size: int) -> tuple[list[pb.Tournament], str]:
        if token and not _PAGE_TOKEN.fullmatch(token):
            raise BadRequest("That page_token is not from this list: start again without one.")
        found = await self._store.tournaments.page(player or None, token, size + 1)
        tournaments = [pb.Tournament.FromString(summary) for _, summary in found[:size] if summary]
        return tournaments, found[size - 1][0] if len(found) > size else ""

    async def pairings(
        self,
        tournament_id: str,
        player: str,
        forfeited: bool,
        after: int,
        size: int,
        match_id: str = "",
    ) -> tuple[list[pb.Pairing], str]:
        """Those with numbers above `after`, and the token of the next page."""
        if match_id and not player:
            raise BadRequest("To find a match's pairing, name one of its players too.")
        async with self._tournaments.opened(tournament_id) as tournament:
            every, entrant = tournament.pairings, tournament.entrants.get(player)
            own = (number for number in entrant.pairings if number > after) if entrant else ()
            wanted = map(every.numbered, own) if player else every.after(after)
            if match_id:
                wanted = (p for p in wanted if tournament.match_id(p) == match_id)
            matching = await search(
                wanted, lambda p: not forfeited or (p.result and p.result.forfeits), size + 1
            )
            begun = await self._begun(tournament, matching)
            found = [views.pairing_message(tournament, each, begun) for each in matching]
        return found[:size], str(found[size - 1].number) if len(found) > size else ""

    async def progress(
        self, tournament_id: str, player: str, version: int
    ) -> pb.GetProgressResponse:
        async with self._tournaments.opened(tournament_id) as tournament:
            if (league := tournament.league) is None:
                raise BadRequest("That tournament is no league, so it rates no versions.")
            await fit_if_due(tournament, league)
            return progress_message(tournament, league, player, version)

    async def export(self, tournament_id: str, after: int, size: int) -> tuple[list[str], str]:
        async with self._tournaments.opened(tournament_id) as tournament:
            decided = (each for each in tournament.pairings.after(after) if each.result)
            found = list(map(copy, islice(decided, size + 1)))
        lines: list[str] = []
        while len(lines) < len(found[:size]) and sum(map(len, lines)) < _LARGEST_PAGE_BYTES:
            some = found[:size][len(lines) :][:_REPLAYED_AT_ONCE]
            played = await asyncio.gather(*(self._played(tournament, each) for each in some))
            lines += [
                views.record(tournament, *e).to_json() for e in zip(some, played, strict=True)
            ]
        return lines, str(found[len(lines) - 1].number) if found[len(lines) :] else ""

    async def watch(
        self, stream: Stream, tournament_id: str, with_pairings: bool
    ) -> AsyncGenerator[bytes]:
        feed = await self._refresh(tournament_id)
        self._feeds[tournament_id] = feed
        feed.watchers.add(stream)
        try:
            tournament, seen, sent = feed.tournament, len(feed.tournament.changes), b""
            news = tournament.open_pairings() if tournament.league else list(tournament.pairings)
            while True:
                response, begun = feed.response, feed.begun
                for start in range(0, len(news) * with_pairings, _PAIRINGS_AT_ONCE):
                    some = news[start : start + _PAIRINGS_AT_ONCE]
                    messages = [views.pairing_message(tournament, each, begun) for each in some]
                    part = pb.WatchTournamentResponse(pairings=messages).SerializeToString()
                    if start + _PAIRINGS_AT_ONCE >= len(news):
                        response += part
                    else:
                        yield part
                        await asyncio.sleep(0)
                if response != sent:
                    yield (sent := response)
                while not await stream.wait():
                    yield b""
                news = list(dict.fromkeys(tournament.changes[seen:])) if with_pairings else []
                if feed.tournament is not tournament:
                    news = _across_checkpoint(news, tournament, feed.tournament) * with_pairings
                    tournament = feed.tournament
                if with_pairings and (taken := feed.begun - begun):
                    called = tournament.called.values()
                    news += (p for p in called if tournament.match_id(p) in taken and p not in news)
                seen = len(tournament.changes)
        finally:
            feed.watchers.discard(stream)
            if not feed.watchers and self._feeds.get(tournament_id) is feed:
                del self._feeds[tournament_id]

    async def refresh(self) -> None:
        """Look at each tournament that is being watched."""
        for tournament_id, feed in list(self._feeds.items()):
            try:
                await self._refresh(tournament_id)
            except StoreUnavailable:
                raise
            except Refused as refusal:
                for stream in feed.watchers:
                    stream.end(refusal)

    async def _refresh(self, tournament_id: str) -> _Feed:
        tournament, message = await self._look(tournament_id)
        begun = {each.match_id for each in message.under_way if each.match_id and each.versions}
        response = pb.WatchTournamentResponse(tournament=message).SerializeToString()
        if (feed := self._feeds.get(tournament_id)) is None:
            return _Feed(tournament, response, begun)
        before, now = feed.tournament.league, tournament.league
        if before and now and now.folds > before.folds:
            feed.tournament = tournament
        if feed.tournament is not tournament:
            for stream in self._feeds.pop(tournament_id).watchers:
                stream.end(
                    StoreUnavailable("The store has lost events of this tournament: reconnect.")
                )
            return _Feed(tournament, response, begun)
        if response != feed.response:
            feed.response, feed.begun = response, begun
            for stream in feed.watchers:
                stream.wake()
        return feed

    async def _look(self, tournament_id: str) -> tuple[StoredTournament, pb.Tournament]:
        async with self._tournaments.opened(tournament_id) as tournament:
            if tournament.league:
                await fit_if_due(tournament, tournament.league)
            readiness = {} if tournament.over else await attendance.look(self._store, tournament)
            lack = "" if tournament.over else await self._lack(tournament)
            waits = []
            if tournament.setup.has_hand_ins:
                now_ms = await self._store.tournaments.now_ms()
                waits = handed_in.what_waits(
                    tournament, await self._store.work.has_runner(), now_ms
                )
            begun = await self._begun(tournament, tournament.called.values())
            return tournament, views.tournament_message(tournament, readiness, lack, waits, begun)

    async def _begun(self, tournament: StoredTournament, pairings: Iterable[Pairing]) -> set[str]:
        """The ids of their matches that runners have taken."""
        ids = [tournament.match_id(each) for each in pairings if views.is_for_runners(each)]
        return set(compress(ids, await self._store.directory.summaries(ids)))

    async def _lack(self, tournament: StoredTournament) -> str:
        """Why no node can start the tournament's matches, if none can."""
        catalogue, game = self._catalogue, tournament.setup.rules.game
        try:
            await tournament.setup.rules_today(catalogue)
        except GameError as error:
            if await catalogue.can_play(game):
                return "The game's own code fails." if isinstance(error, GameFault) else str(error)
            if not await catalogue.is_elsewhere(game):
                return f"The server lacks the game {game}, or cannot load it."
        return ""

    async def _played(self, tournament: StoredTournament, pairing: Pairing) -> Record | None:
        if not views.has_match(pairing):
            return None
        try:
            match = await self._cache.fresh(tournament.match_id(pairing))
        except Refused as error:
            if error.reason != ERROR_REASON_MATCH_NOT_FOUND:
                raise
            return None
        # A failover may have lost its end, and a match under way keeps its secrets.
        return records.record(match) if match.over else None
