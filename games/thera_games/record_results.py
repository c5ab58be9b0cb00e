"""The result that a record states, and whether an added game's installed rules still give it."""

from typing import TypeGuard

from thera_games.game import GameError, Outcome, State
from thera_games.generic.digests import first_check, packed_views, position_check
from thera_games.generic.state import GenericState
from thera_games.records import BadRecord, Record
from thera_games.text import squeeze

_CAUSE = "so the game's rules or the record have changed"


def recorded_outcome(record: Record) -> Outcome | None:
    """None also if the field holds anything but an outcome."""
    match record.extra.get("outcome"):
        case {"ranks": list(ranks), **rest} if _is_by_seat(ranks, record) and 1 in ranks:
            reason, scores = rest.get("reason"), rest.get("scores")
            return Outcome(
                tuple(ranks),
                reason if isinstance(reason, str) else "unknown",
                tuple(scores) if _is_by_seat(scores, record) else None,
            )
    return None


def check_replay(record: Record) -> None:
    """Raise `GameError` unless the record replays to the match that it says was played.

    People cut the actions short by hand, and then `times_ms` has another length. Such a record
    need not reach its outcome, but it may not reach another.
    """
    times, stated_check = record.extra.get("times_ms"), record.extra.get("position_check")
    is_whole = isinstance(times, list) and len(times) == len(record.actions)
    states = list(record.states())
    replayed, stated = states[-1].outcome, recorded_outcome(record)
    if stated and is_whole and not replayed:
        raise BadRecord(f"Its replay does not reach the end of the match, {_CAUSE}.")
    # A walkover has no times, and no scores.
    if (is_whole and "outcome" in record.extra and _result(replayed) != _result(stated)) or (
        replayed and stated and replayed.ranks != stated.ranks
    ):
        raise BadRecord(f"Its replay has another result, {_CAUSE}.")
    is_checked = isinstance(stated_check, str) and (is_whole or (times is None and replayed))
    if is_checked and f"{_position_check(record, states):08x}" != squeeze(str(stated_check)):
        raise BadRecord(f"Its replay goes through other positions than were played, {_CAUSE}.")


def _result(outcome: Outcome | None) -> object:
    """The reason does not count, since a game may find better words for the same ending."""
    return outcome and (outcome.ranks, outcome.scores)


def _position_check(record: Record, states: list[State]) -> int:
    check, entry = first_check(record.deal), ""
    for state, following in zip(states, (*record.actions, None), strict=True):
        assert isinstance(state, GenericState)
        legal = state.legal_notations()
        check = position_check(check, entry, state, packed_views(state), legal)
        if following is not None:
            entry = following if following in legal else _as_a_server_writes(state, following)
    return check


def _as_a_server_writes(state: State, entry: str) -> str:
    """A record may have its actions in any letter case."""
    try:
        return str(state.view(state.to_move).parse(entry))
    except GameError:  # A seat went out.
        return squeeze(entry)


def _is_by_seat(values: object, record: Record) -> TypeGuard[list[int]]:
    if not isinstance(values, list) or len(values) != record.rules.seats:
        return False
    return all(type(value) is int for value in values)
