"""Which handed-in bots can play now, which are to be tried, and what the others wait for."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from thera.v1.match_pb2 import ABORT_REASON_CANCELLED
from thera_contests.causes import Cause
from thera_contests.director import Turnout
from thera_contests.league.league import LADDER
from thera_games.text import counted, listed
from thera_server.errors import Refused
from thera_server.matches import decisions
from thera_server.matches.referee import Referee
from thera_server.store.submissions.work import Census, Work, WorkQueue, trial_id
from thera_server.tournaments import terms
from thera_server.tournaments.cache import StoredTournament

_CALLS_A_SLOT, _SPARE_CALLS = 2, 2
"""So that a runner that comes free finds a match waiting, and yet none waits long."""
_MOST_NAMED = 5


def with_handed_in(
    house_bots: Turnout, tournament: StoredTournament, census: Census, now_ms: int
) -> Turnout:
    """Each entrant has room for an even share of the matches, so a slow one holds up no others."""
    entrants, hand_ins = tournament.entrants, tournament.hand_ins
    most = min(house_bots.most, _CALLS_A_SLOT * census.slots + _SPARE_CALLS)
    sharing = len(entrants) if hand_ins.is_league else sum(e.due > 0 for e in entrants.values())
    share = math.ceil(most * tournament.shape.seats / max(1, sharing))
    room, overdue = dict(house_bots.room), dict(house_bots.overdue)
    # In a final, one who could still hand in would try version after version and keep the luckiest.
    awaited, is_practice = hand_ins.awaited(now_ms), _is_on_ladder(tournament)
    for name in entrants.keys() - room.keys():
        has_version, is_awaited = entrants[name].version > 0, name in awaited
        room[name] = share if has_version and (is_practice or not is_awaited) else 0
        if not (has_version or is_awaited):
            overdue[name] = Cause.NO_VERSION
    closed = hand_ins.is_settled(now_ms)
    return house_bots._replace(room=room, most=most, overdue=overdue, closed=closed)


def _is_on_ladder(tournament: StoredTournament) -> bool:
    return tournament.league is not None and tournament.league.round == LADDER


@dataclass(frozen=True)
class Trials:
    _queue: WorkQueue
    _referee: Referee

    async def queue_newest(self, tournament: StoredTournament, players: Iterable[str]) -> None:
        """Only an entrant's newest version has work. The others wait until that one is refused.

        So no author takes more than one slot, and a stuck build gives way to its successor.
        """
        memory_bytes = tournament.setup.message.hand_in.memory_bytes
        for player in list(players):
            numbers = sorted(tournament.hand_ins.pending.get(player, ()))
            work = [Work(tournament.id, memory_bytes, player=player, number=n) for n in numbers]
            for older in work[:-1]:
                await self._drop(older)
            if work:
                await self._queue.add(work[-1])

    async def _drop(self, work: Work) -> None:
        if lease_id := await self._queue.drop(work.id):
            cancel = partial(decisions.abort, reason=ABORT_REASON_CANCELLED)
            with suppress(Refused):  # A build has no match, and a trial may have just ended.
                await self._referee.change(trial_id(lease_id), cancel, any_time=True)


def what_waits(tournament: StoredTournament, has_runner: bool, now_ms: int) -> list[str]:
    """Sentences for the tournament's `trouble`."""
    hand_ins, sentences = tournament.hand_ins, []
    if not has_runner and (hand_ins.pending or tournament.called):
        sentences.append(
            "No runner is online, so its builds and matches wait: the host can start one with"
            " `thera runner`."
        )
    if count := len(tournament.shelved.keys() & hand_ins.lost_by_runners):
        sentences.append(
            f"Runners have failed again and again in {counted(count, 'match', 'matches')}, which "
            f"{'has' if count == 1 else 'have'} no result: the server's log says how. The"
            " organiser's redo tries again."
        )
    if not (tournament.rounds or tournament.is_due_to_start(now_ms)):
        return sentences
    if hand_ins.is_open_for("", now_ms):
        if hand_ins.is_league:
            return sentences
        until = terms.as_text(hand_ins.deadline_ms or now_ms)
        wait = f"Its matches wait for the deadline, {until}, which the organiser can edit."
        return [*sentences, wait]
    if count := len(hand_ins.pending):
        sentences.append(f"It waits for {counted(count, 'verdict', 'verdicts')}.")
    if late := sorted(
        each for each in hand_ins.awaited(now_ms) if hand_ins.is_open_for(each, now_ms)
    ):
        names = listed(late) if len(late) <= _MOST_NAMED else f"{len(late)} entrants"
        until = terms.as_text(max(hand_ins.extensions[name] for name in late))
        waits = f"The matches of {names} wait"
        if _is_on_ladder(tournament):
            waits = f"The final waits for {names}"
        sentences.append(f"{waits}: they may hand in until {until}.")
    return sentences
