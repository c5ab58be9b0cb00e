"""Converts a store in place. If that is interrupted, the next node or admin command finishes it."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from google.protobuf.message import DecodeError

from thera.v1 import match_pb2 as pb
from thera_games import wire
from thera_games.game import Rules
from thera_games.parts import BUILT_IN
from thera_games.text import listed
from thera_server.errors import StoreUnavailable
from thera_server.games.catalogue import Catalogue
from thera_server.matches import updates
from thera_server.matches.listings import listing, read_summary
from thera_server.matches.log_format import BARE
from thera_server.matches.ratings import Rating, Tally
from thera_server.matches.state import MatchState
from thera_server.migration.converter import Converter, Known, added_rules, stored_form
from thera_server.store import Store
from thera_server.store.backup import StoreContents, batches
from thera_server.store.directory import Listing
from thera_server.store.rewriting import Rewriter

log = logging.getLogger(__name__)


async def migrate(store: Store, catalogue: Catalogue, *, retry_unread: bool) -> None:
    """With `retry_unread`, also read the matches whose game was missing, if it is now installed."""
    rewriter = Rewriter(store)

    async def now_readable() -> set[str]:
        probe, unread = Converter(catalogue), await rewriter.unread() if retry_unread else ()
        versions = ((each, *each.split("@")) for each in unread)
        return {each for each, game, version in versions if await probe.has(game, int(version))}

    await _index_matches(store, rewriter)
    if not (await rewriter.is_migrating() or await now_readable()):
        return
    async with rewriter.alone():
        readable = await now_readable()
        if readable or await rewriter.is_migrating():
            log.warning("Converting the store to format 2. It is safe to stop, and to start again.")
            converter = Converter(catalogue, await rewriter.ladder_names())
            await _Migration(store, rewriter, converter).run()
            warn_of_unread(converter.unread)
            await rewriter.finish(readable)


async def _index_matches(store: Store, rewriter: Rewriter) -> None:
    if await rewriter.is_indexed():
        return
    async with rewriter.alone():
        if await rewriter.is_indexed():
            return
        for some in batches(list(await StoreContents(store).match_ids())):
            summaries = map(read_summary, some, await store.directory.summaries(some))
            await store.directory.index([listing(each, rated=False) for each in summaries if each])
        await rewriter.finish_indexing()


def warn_of_unread(versions: Collection[str]) -> None:
    if versions:
        names = listed(each.replace("@", " in version ") for each in sorted(versions))
        log.warning(
            "Old matches need what is not installed: %s. Results that were stored stand, and other"
            " matches are listed as aborted. Their actions, positions and any missing results are"
            " filled in when a server next starts with that installed.",
            names,
        )


class _Migration:
    def __init__(self, store: Store, rewriter: Rewriter, converter: Converter) -> None:
        self._store = store
        self._contents = StoreContents(store)
        self._rewriter = rewriter
        self._converter = converter

    async def run(self) -> None:
        under_way = {each for ids in await self._contents.under_way() for each in ids}
        rated: dict[str, pb.Match] = {}
        for some in batches(await self._rewriter.logged_matches()):
            summaries = await self._convert_matches(list(some), under_way)
            rated |= {each.id: each for each in summaries if _counts(each)}
        for match_id, stored in (await self._contents.retired()).items():
            if (match := read_summary(match_id, stored)) is None:
                continue
            if match.rules.HasField("generic") and not match.rules.game_digest:
                match = await self._converter.retired(match)
                await self._note_games()
                await self._rewriter.replace_retired(match_id, match.SerializeToString())
            rated[match_id] = match
        await self._convert_tournaments()
        await self._mend_ladders(rated.values())

    async def _convert_matches(self, match_ids: list[str], under_way: set[str]) -> list[pb.Match]:
        """Returns their summaries."""
        stored = await self._store.directory.summaries(match_ids)
        summaries = dict(zip(match_ids, map(read_summary, match_ids, stored), strict=True))
        self._converter.learn(filter(None, summaries.values()))
        logs = zip(match_ids, await self._contents.logs(match_ids), strict=True)

        async def convert(match_id: str, data: bytes) -> tuple[Listing, bytes | None] | None:
            listed, new_log = summaries[match_id], None
            try:
                if (rules := added_rules(data)) is None:
                    return None
                is_installed = await self._converter.has(rules.game, rules.version)
                if data[0] == BARE or (is_installed and not rules.digest):
                    known = Known.of(listed, under_way=match_id in under_way)
                    match = await self._converter.match(match_id, data, known)
                    new_log = stored_form(match)
                elif listed and _edition(wire.sent_rules(listed.rules)) == _edition(rules):
                    return None
                else:  # An interrupted migration has converted the log, and not the summary.
                    match = MatchState.load(match_id, data)
            except StoreUnavailable:
                raise
            except Exception:
                log.exception(
                    "A log is damaged, and is left as it is", extra={"match_id": match_id}
                )
                return None
            summaries[match_id] = summary = updates.summary(match)
            # `_mend_ladders` counts it, in its turn.
            return listing(summary, match.departed, rated=False), new_log

        found = await asyncio.gather(*(convert(match_id, data) for match_id, data in logs if data))
        if converted := list(filter(None, found)):
            await self._note_games()
            await self._rewriter.replace_matches(converted)
        self._converter.learn(filter(None, summaries.values()))
        return list(filter(None, summaries.values()))

    async def _convert_tournaments(self) -> None:
        for tournament_id in await self._store.tournaments.all_ids():
            if (entry := await self._rewriter.first_entry(tournament_id)) is None:
                continue
            try:
                text = await self._converter.tournament(tournament_id, entry.text)
            except (ValueError, LookupError, DecodeError):
                log.exception("Tournament %s is damaged, and is left as it is", tournament_id)
                continue
            if text != entry.text:
                await self._note_games()
                await self._rewriter.replace_first_entry(tournament_id, entry._replace(text=text))

    async def _note_games(self) -> None:
        await self._store.games.add_hosted(self._converter.games)
        await self._rewriter.add_unread(self._converter.unread)

    async def _mend_ladders(self, rated: Iterable[pb.Match]) -> None:
        """List every ladder. Those of added games are rated anew if their matches have changed."""
        ladders: defaultdict[str, list[pb.Match]] = defaultdict(list)
        for match in sorted(rated, key=lambda each: (each.end_time.ToMilliseconds(), each.id)):
            if match.ladder_name or not match.rules.HasField("generic"):
                ladders[listing(match).ladder or ""].append(match)
        for name in sorted({*ladders, *await self._rewriter.ladder_names()}):
            matches = ladders.get(name, [])
            if matches:
                await self._rewriter.name_ladder(name, matches[0].rules.SerializeToString())
            if name.partition(",")[0] in BUILT_IN:
                continue
            counted = map(Rating.unpack, await self._rewriter.all_ratings(name))
            overruled = await self._contents.overruled()
            matches = [match for match in matches if overruled.get(match.id, match.outcome.ranks)]
            played = Counter(seat.player for match in matches for seat in match.seats)
            if played != {rating.player: rating.matches for rating in counted}:
                (tally := Tally()).count(matches, overruled)
                await self._rewriter.replace_ladder(name, tally.stored())


def _edition(rules: Rules) -> tuple[int, str]:
    return rules.version, rules.digest


def _counts(match: pb.Match) -> bool:
    return match.rated and match.status == pb.MATCH_STATUS_FINISHED
