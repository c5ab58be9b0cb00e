"""What a league adds to a tournament's text, JSON and rows, and an entrant's progress in it."""

import textwrap
from collections.abc import Iterable
from typing import Any, TypeAlias

from thera.v1 import tournament_pb2 as pb
from thera_cli.terminal import wording
from thera_cli.terminal.losses import losses_as_lines, losses_to_json
from thera_contests.causes import describe
from thera_contests.losses import LossCount, Losses
from thera_games.text import counted
from thera_system.text import table_lines

_Rated: TypeAlias = pb.Standing | pb.RatedVersion

_RATINGS = ("rating", "rating_low", "rating_high")
_COUNTS = ("played", "wins", "draws", "losses")
_CLOSE = "~"
_PLOT_WIDTH, _WIDTH = 24, 80


def phase(tournament: pb.Tournament) -> str:
    return wording.enum_word(pb.LeaguePhase.DESCRIPTOR, tournament.league.phase)


def how_far(tournament: pb.Tournament) -> str:
    """To follow the count of entrants, once it has started."""
    league = tournament.league
    if league.phase == pb.LEAGUE_PHASE_FINAL:
        return f"{league.final_decided_count} of {league.final_match_count} matches of the final."
    played = f"{counted(league.ladder_decided_count, 'match', 'matches')} on the ladder."
    resting = league.phase == pb.LEAGUE_PHASE_RESTING and not tournament.HasField("end_time")
    return played + " It rests until a new version comes." * resting


def columns(standings: Iterable[pb.Standing]) -> dict[str, list[object]]:
    return {
        "RATING": [_rating(each) for each in standings],
        "95%": [_margin(each) for each in standings],
        "": [_CLOSE * each.close_to_next for each in standings],
    }


def causes(standings: Iterable[pb.Standing]) -> dict[tuple[str, str], int]:
    """By player and description. They leave out the faults of versions that are no more in play."""
    return {
        (each.player, describe(cause)): count
        for each in standings
        for cause, count in each.causes.items()
    }


def legend(tournament: pb.Tournament) -> list[str]:
    is_needed = any(each.close_to_next for each in tournament.standings)
    return [f"{_CLOSE} The results cannot tell this entrant from the next one down."] * is_needed


def to_json(tournament: pb.Tournament) -> dict[str, Any]:
    league = tournament.league
    return {
        "phase": phase(tournament) if league.phase else None,
        "final_matches": tournament.setup.final_matches,
        "ladder_decided": league.ladder_decided_count,
        "final_decided": league.final_decided_count,
    }


def standing_to_json(standing: pb.Standing) -> dict[str, Any]:
    return _ratings(standing) | {
        "baseline": standing.baseline,
        "placing": standing.placing,
        "close_to_next": standing.close_to_next,
        "above_baselines": list(standing.above_baselines),
    }


def cells(standing: pb.Standing) -> dict[str, object]:
    """For a spreadsheet, by heading."""
    above = "; ".join(standing.above_baselines)
    return {"version": standing.version or None, **_ratings(standing), "above_baselines": above}


def progress_as_lines(progress: pb.GetProgressResponse) -> list[str]:
    if not progress.versions:
        return [f"{progress.player} has no accepted version."]
    rated = [each for each in progress.versions if each.HasField("rating")]
    low = min((each.rating_low for each in rated), default=0)
    high = max((each.rating_high for each in rated), default=0)
    rows = [
        [
            f"{'in play ' * each.in_play}{each.number or 'baseline'}",
            _rating(each),
            _margin(each),
            each.played,
            f"{each.wins}-{each.draws}-{each.losses}",
            _plot(each, low, high),
        ]
        for each in progress.versions
    ]
    headings = ["VERSION", "RATING", "95%", "PLAYED", "W-D-L", ""]
    lines = table_lines([headings, *rows], ["right"] * 5 + ["left"])
    if progress.HasField("comparison"):
        lines += ["", *textwrap.wrap(progress.comparison.description, _WIDTH)]
    if progress.match_count:
        whose = f"Version {progress.version}" if progress.version else progress.player
        kept = counted(progress.match_count, "match that is", "matches that are")
        lines += ["", f"{whose} lost {len(progress.losses)} of its {kept} kept."]
    match_ids = {each.number: each.match_id or "walkover" for each in progress.losses}
    return lines + losses_as_lines(_losses(progress), "LATEST", match_ids.__getitem__, most=2)


def progress_to_json(progress: pb.GetProgressResponse) -> dict[str, Any]:
    match_ids = {each.number: each.match_id or None for each in progress.losses}
    gains = {
        n: round(getattr(progress.comparison, n), 1) for n in ("gain", "gain_low", "gain_high")
    }
    comparison = {"earlier_version": progress.comparison.earlier_version, **gains}
    return {
        "player": progress.player,
        "versions": [
            {"version": each.number, "in_play": each.in_play, **_ratings(each)}
            | {name: getattr(each, name) for name in _COUNTS}
            for each in progress.versions
        ],
        "version": progress.version,
        "comparison": comparison if progress.HasField("comparison") else None,
    } | losses_to_json(_losses(progress), "matches", match_ids.get)


def _losses(progress: pb.GetProgressResponse) -> Losses:
    def counts(sent: Iterable[pb.LossCount]) -> list[LossCount]:
        return [LossCount(e.key, e.description, e.played, list(e.pairings)) for e in sent]

    parts = map(counts, (progress.by_rival, progress.by_seat, progress.by_cause))
    return Losses(progress.match_count, [each.number for each in progress.losses], *parts)


def _ratings(rated: _Rated) -> dict[str, float | None]:
    is_rated = rated.HasField("rating")
    return {name: round(getattr(rated, name), 1) if is_rated else None for name in _RATINGS}


def _rating(rated: _Rated) -> int | str:
    return round(rated.rating) if rated.HasField("rating") else ""


def _margin(rated: _Rated) -> str:
    return f"+-{rated.rating_high - rated.rating:.0f}" if rated.HasField("rating") else ""


def _plot(version: pb.RatedVersion, low: float, high: float) -> str:
    """Its interval, on a line that runs from `low` to `high`."""
    if not version.HasField("rating"):
        return ""
    shares = ((getattr(version, name) - low) / (high - low or 1) for name in _RATINGS)
    middle, start, end = (round(share * _PLOT_WIDTH) for share in shares)
    return (
        f"{'.' * start}{'-' * (middle - start)}o{'-' * (end - middle)}{'.' * (_PLOT_WIDTH - end)}"
    )
