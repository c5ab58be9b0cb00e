"""The way from a tournament's state to a client: standings, pairings and records."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from random import Random

from google.protobuf.json_format import MessageToDict

from thera.v1 import tournament_pb2 as pb
from thera_contests.causes import describe
from thera_contests.events import RulingKind
from thera_contests.league.league import FINAL
from thera_contests.pairings import Pairing, Ruling, Stage
from thera_contests.places import Place
from thera_contests.ranking import TIE_BREAKS, rank, winners
from thera_contests.statistics import Estimate
from thera_games.game import Deal, GameError
from thera_games.records import Record
from thera_games.registry import find_game
from thera_games.text import counted, listed
from thera_server.games.catalogue import random_deal
from thera_server.games.rule_sets import RuleSet
from thera_server.store.tournaments import Position
from thera_server.tournaments.attendance import Readiness
from thera_server.tournaments.cache import StoredTournament


def tournament_message(
    tournament: StoredTournament,
    readiness: Mapping[str, Readiness],
    lack: str,
    waits: Sequence[str],
    begun: Collection[str],
) -> pb.Tournament:
    """`lack` says why the server cannot play the game, and `waits` why handed-in bots do not."""
    message = tournament.summary()
    message.trouble = "" if tournament.over else _trouble(tournament, readiness, lack, waits)
    message.tie_breaks.extend(TIE_BREAKS[tournament.shape.format])
    places = _places(tournament, tournament.position)
    message.winners.extend(winners(tournament, places))
    message.rulings.extend(map(_ruling_message, tournament.rulings))
    for place in places:
        entrant, score, ready = place.entrant, place.score, readiness.get(place.entrant.name)
        if not (ready or tournament.over):
            ready = Readiness(
                pb.READINESS_HANDED_IN if entrant.version else pb.READINESS_NO_VERSION
            )
        standing = message.standings.add(
            rank=place.rank,
            player=entrant.name,
            points=place.points,
            played=score.played,
            wins=score.wins,
            draws=score.draws,
            losses=score.played - score.wins - score.draws,
            forfeits=score.forfeits,
            causes=+score.causes,
            byes=entrant.byes,
            tie_breaks=place.tie_breaks,
            seed=entrant.seed,
            withdrawn=entrant.withdrawn,
            disqualified=entrant.disqualified,
            readiness=ready and ready.kind,
            misfit=ready and ready.misfit,
            version=entrant.version,
            baseline=place.baseline or bool(tournament.league and ready and ready.conduct.house),
            placing=place.placing,
            close_to_next=place.close_to_next,
            above_baselines=place.above_baselines,
        )
        set_rating(standing, place.rating)
        if deadline_ms := tournament.hand_ins.extensions.get(entrant.name):
            standing.deadline.FromMilliseconds(deadline_ms)
    called = tournament.called.values()
    message.under_way.extend(pairing_message(tournament, each, begun) for each in called)
    return message


def set_rating(message: pb.Standing | pb.RatedVersion, rating: Estimate | None) -> None:
    if rating:
        message.rating, message.rating_low, message.rating_high = (
            rating.elo,
            rating.low,
            rating.high,
        )


def _ruling_message(ruling: Ruling) -> pb.Ruling:
    ruled = ruling.ruled
    message = pb.Ruling(
        number=ruling.number,
        referee=ruled.referee,
        reason=ruled.reason,
        kind=ruled.kind,
        description=ruled.description,
    )
    message.create_time.FromMilliseconds(ruling.time_ms)
    return message


def _trouble(
    tournament: StoredTournament,
    readiness: Mapping[str, Readiness],
    lack: str,
    waits: Sequence[str],
) -> str:
    if lack:
        return f"{lack} The tournament goes on when the host has mended that."
    sentences = list(waits)
    if count := len(tournament.shelved.keys() - tournament.hand_ins.lost_by_runners):
        sentences.append(
            f"The game's own code has failed in {counted(count, 'match', 'matches')}, which "
            f"{'has' if count == 1 else 'have'} no result: the server's log says how. Once the host"
            " has mended the game and restarted the server, play goes on. The organiser's redo"
            " tries again at once."
        )
    if stuck := sum(each.kind == pb.READINESS_NODE_LACKS_GAME for each in readiness.values()):
        sentences.append(
            f"The matches of {counted(stuck, 'bot', 'bots')} wait, on a node that lacks the game:"
            " the host can install it there."
        )
    if missed := _missed_baselines(tournament, readiness):
        sentences.append(
            f"The final needs {listed(missed)}, which cannot play now: the host can bring a house"
            " bot back, or the organiser withdraw it."
        )
    return " ".join(sentences)


def _missed_baselines(
    tournament: StoredTournament, readiness: Mapping[str, Readiness]
) -> list[str]:
    if (league := tournament.league) is None or league.round != FINAL:
        return []
    ready = {name for name, each in readiness.items() if each.kind == pb.READINESS_BOT}
    absent = (each.name for each in tournament.staying() if each.name not in ready)
    return [name for name in absent if league.is_baseline(name) and league.is_owed_matches(name)]


@lru_cache(maxsize=4)
def _places(tournament: StoredTournament, _position: Position) -> list[Place]:
    return rank(tournament)


def has_match(pairing: Pairing) -> bool:
    return pairing.stage in (Stage.CALLED, Stage.GAME_FAILED) or pairing.was_played


def is_for_runners(pairing: Pairing) -> bool:
    """Whether it is called, and has a match only once a runner has taken it."""
    return pairing.stage is Stage.CALLED and any(pairing.versions)


def pairing_message(
    tournament: StoredTournament, pairing: Pairing, begun: Collection[str] = ()
) -> pb.Pairing:
    """`begun` has the ids of the matches that runners have taken."""
    match_id = tournament.match_id(pairing) if has_match(pairing) else ""
    message = pb.Pairing(
        number=pairing.number,
        round=pairing.round,
        table=pairing.table,
        players=pairing.players,
        status=pb.PairingStatus.Value(f"PAIRING_STATUS_{pairing.stage.name}"),
        match_id="" if is_for_runners(pairing) and match_id not in begun else match_id,
        points=pairing.points,
        rulings=pairing.rulings,
        only_for=pairing.only_for,
        versions=pairing.versions if has_match(pairing) and any(pairing.versions) else (),
    )
    message.change_time.FromMilliseconds(pairing.changed_ms)
    if pairing.stage is Stage.BYE and tournament.entrants[pairing.players[0]].never_came:
        message.points[:] = [0]
    if pairing.stage is Stage.GAME_FAILED and pairing.number in tournament.hand_ins.lost_by_runners:
        message.reason = "runner_lost"
    if pairing.result:
        message.reason = pairing.result.reason
        for seat, cause in pairing.result.forfeits:
            message.forfeits.add(seat=seat, cause=cause, description=describe(cause))
    return message


def record(tournament: StoredTournament, pairing: Pairing, played: Record | None) -> Record:
    """`played` is None for a walkover, and for a match that has been deleted."""
    assert pairing.result is not None
    result = pairing.result
    found = played or _unplayed(tournament, pairing)
    extra = {
        **found.extra,
        "tournament": tournament.id,
        "round": pairing.round,
        "table": pairing.table,
        "pairing": pairing.number,
        "points": pairing.points,
        "forfeits": {str(seat): cause for seat, cause in result.forfeits},
    }
    if tournament.setup.has_hand_ins:
        versions = tournament.versions(pairing) if pairing.was_played else ()
        extra["versions"] = [
            each and each._asdict() for each in versions or [None] * len(pairing.players)
        ]
    if pairing.only_for:
        extra["only_for"] = pairing.only_for
    if rulings := [each for each in tournament.rulings if _bears_on(each, pairing)]:
        extra["rulings"] = [
            MessageToDict(
                _ruling_message(each),
                always_print_fields_with_no_presence=True,
                preserving_proto_field_name=True,
            )
            for each in rulings
        ]
    return replace(found, extra=extra)


def _bears_on(ruling: Ruling, pairing: Pairing) -> bool:
    """A disqualification or an edit bears on every result, and an admission on the entrant's."""
    return (
        ruling.ruled.kind in (RulingKind.DISQUALIFY, RulingKind.EDIT)
        or ruling.number in pairing.rulings
        or any(name in ruling.admitted for name in pairing.players)
    )


def _unplayed(tournament: StoredTournament, pairing: Pairing) -> Record:
    """A record that replays, from a deal that nobody played. In a walkover the absent resign."""
    assert pairing.result is not None
    rule_set, result = tournament.setup.rule_set, pairing.result
    rules, deal = rule_set.rules, random_deal(rule_set, Random(f"{tournament.id} {pairing.number}"))
    actions, outcome = [], None
    if result.ranks:
        outcome = {"ranks": result.ranks, "reason": result.reason}
    elif any(pairing.points):
        outcome = {"ranks": [2 - int(points) for points in pairing.points], "reason": "forfeit"}
        actions = _resignations(rule_set, deal, [seat for seat, _ in result.forfeits])
    kind = "deleted" if pairing.was_played else "walkover"
    return Record(
        rules, deal, tuple(actions), {"players": pairing.players, "outcome": outcome, kind: True}
    )


def _resignations(rule_set: RuleSet, deal: Deal, absent: list[int]) -> list[str]:
    if rule_set.added:  # Only the game could tell whether the match goes on after the first.
        return [f"resign:{absent[0]}"]
    state, actions = find_game(rule_set.rules.game).start(rule_set.rules, deal), []
    for seat in absent:
        with suppress(GameError):  # Its partner's resignation has taken it out already.
            state = state.withdraw(seat, "resign")
            actions.append(f"resign:{seat}")
    return actions
