"""Compares what every client sent and saw with the logs that Redis ends up with."""

from collections import Counter
from itertools import pairwise

from thera.v1 import match_pb2 as pb
from thera_games.game import GameError
from thera_games.registry import find_game
from thera_server.games import rule_sets
from thera_server.matches.log_format import NO_SEAT, read_events, split
from thera_server.matches.state import MatchState


def check(testimony, logs, deserted, ladders):
    """Every fault found, as a sentence.

    `logs` has the stored log of each match that was created, `deserted` the matches that may end on
    time, and `ladders` the count of matches for each (ladder, player).
    """
    truth = {match_id: _events(log) for match_id, log in logs.items()}
    return [
        *(
            f"lost: match {match_id} is not in the store"
            for match_id, log in logs.items()
            if not log
        ),
        *_check_actions(testimony, truth),
        *_check_streams(testimony, truth),
        *_check_ends({key: log for key, log in logs.items() if log}, deserted, ladders),
    ]


def count_actions(logs):
    return sum(event[1] == pb.EVENT_KIND_ACTED for log in logs.values() for event in _events(log))


def ladder_name(rules):
    return rule_sets.ladder_name(rules, find_game(rules.game).options)


def _events(log):
    """As `witnesses.event_of` gives them."""
    if not log:
        return []
    layout, _, start = split(log)
    return [
        (
            version,
            event.kind,
            0 if event.seat == NO_SEAT else event.seat,
            event.value if event.kind == pb.EVENT_KIND_ACTED else 0,
            stamp.wall_ms,
        )
        for version, (event, stamp, _) in enumerate(read_events(layout, log, start), 1)
    ]


def _check_actions(testimony, truth):
    stored = {
        (match_id, version - 1, seat, action)
        for match_id, events in truth.items()
        for version, kind, seat, action, _ in events
        if kind == pb.EVENT_KIND_ACTED
    }
    for action in testimony.acknowledged - stored:
        yield f"lost: {action} was acknowledged, and is not in the log"
    for action in stored - testimony.sent:
        yield f"doubled: {action} is in the log, and nobody sent it for that version"


def _check_streams(testimony, truth):
    if testimony.sent and not testimony.streams:
        yield "unchecked: no bot wrote down what its stream told it"
    told = {(match_id, event) for match_id, events in testimony.watches for event in events}
    for (_, match_id), streams in testimony.streams.items():
        told.update((match_id, event) for events in streams.values() for event in events)
    stored = {(match_id, event) for match_id, events in truth.items() for event in events}
    for match_id, event in told - stored:
        if match_id in truth:
            yield f"lost: a stream told of {event}, which is not in the log of {match_id}"
    for match_id, events in testimony.watches:
        if events != truth.get(match_id):
            yield f"gap or reordering: a watcher of {match_id} did not see exactly its log"
    for (bot, match_id), streams in testimony.streams.items():
        for events in streams.values():
            first = events[0][0]
            if events != truth.get(match_id, [])[first - 1 : first - 1 + len(events)]:
                yield f"gap or reordering: a stream of {bot} saw no run of the log of {match_id}"
        if any(old[-1][0] > new[0][0] for old, new in pairwise(streams.values())):
            yield f"reordering: a new stream took {bot} back in {match_id}"


def _check_ends(logs, deserted, ladders):
    rated = Counter()
    for match_id, log in logs.items():
        try:
            table = MatchState.load(match_id, log)
        except (GameError, LookupError, AssertionError) as error:
            yield f"doubled: the log of {match_id} breaks the rules: {error}"
            continue
        on_time = table.event.kind in (pb.EVENT_KIND_TIMED_OUT, pb.EVENT_KIND_ABORTED)
        if not table.over or (on_time and match_id not in deserted):
            yield f"stuck: {match_id} was not played to its end, but to version {table.version}"
        if table.setup.rated and table.status == pb.MATCH_STATUS_FINISHED:
            rated.update((ladder_name(table.setup.rules), player) for player in table.players)
    if rated != Counter(ladders):
        yield f"ratings: the ladders count {dict(ladders)}, and the logs {dict(rated)}"
