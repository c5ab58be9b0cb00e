"""Appends events to matches' logs in batches. Nobody hears of an event before the store has it."""

import logging
import time
from dataclasses import dataclass

from thera_server import metrics
from thera_server.errors import Refused, StoreUnavailable
from thera_server.matches import updates
from thera_server.matches.cache import Cache, CachedMatch
from thera_server.matches.listings import Listings
from thera_server.matches.log_format import Event, Stamp
from thera_server.matches.state import ABORTED, ACTED, ACTIVE, FINISHED, WAITING, MatchState, Step
from thera_server.store.match_logs import Append, MatchLogs, Verdict

log = logging.getLogger(__name__)

APPENDED = Verdict.APPENDED.value


@dataclass(slots=True)
class Proposal:
    """An event that the store has yet to accept, and what will follow from it."""

    match: CachedMatch
    step: Step
    append: Append
    refusal: Refused | None = None
    """What to answer, if the event is an abort in place of what was asked for."""


async def commit(
    logs: MatchLogs, cache: Cache, listings: Listings, proposals: list[Proposal]
) -> list[int]:
    """Append a batch in one round trip, then tell the followers. Returns the verdicts."""
    began = time.perf_counter()
    try:
        results = await logs.commit([each.append for each in proposals])
    except StoreUnavailable:
        cache.mark_stale(each.match.id for each in proposals)
        raise
    metrics.COMMIT_SECONDS.observe(time.perf_counter() - began)
    actions, last_raw, stamp = 0, b"", Stamp(0, 0)
    for proposal, (verdict, raw) in zip(proposals, results, strict=True):
        if verdict != APPENDED:
            continue
        match, step, append = proposal.match, proposal.step, proposal.append
        if raw is not last_raw:
            last_raw, stamp = raw, Stamp.unpack(raw)
        actions += step.event.kind == ACTED
        if not append.log:
            match.advance(step, stamp, append.event + raw)
            cache.add(match)
        elif match.log is append.log:  # Otherwise a read has brought the event already.
            cache.advance(match, step, stamp, append.event + raw)
            if cache.matches.get(match.id) is not match:
                cache.mark_stale([match.id])
        if append.flags & Append.LISTED:
            listings.publish(updates.summary(match), match.departed, len(append.log))
            _log_change(match)
    metrics.ACTIONS.inc(actions)
    return [verdict for verdict, _ in results]


def propose(match: CachedMatch, event: Event, flags: int) -> Proposal:
    step = match.step(event)
    if step.fresh:
        flags |= Append.FRESH
    if step.status != ACTIVE or match.status == WAITING:
        flags |= Append.LISTED
    if step.status in (FINISHED, ABORTED):
        flags |= Append.LAST | Append.PACKED * match.added
    packed = event.pack(match.layout)
    return Proposal(match, step, Append(match.id, match.log, packed, step.ms, flags))


def _log_change(match: MatchState) -> None:
    if match.over:
        outcome = match.state.outcome if match.state else None
        how = outcome.reason if outcome else f"aborted, {updates.abort_reason(match)}"
        log.info(
            "A match of %s ended: %s", match.setup.rules.game, how, extra={"match_id": match.id}
        )
