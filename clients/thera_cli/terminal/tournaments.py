"""A tournament as text that fits 80 columns, as JSON, and as rows for a spreadsheet."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC
from typing import Any

from google.protobuf.json_format import MessageToDict

from thera.v1 import tournament_pb2 as pb
from thera.v1.match_pb2 import Match
from thera_cli.terminal import leagues, wording
from thera_client import format_clock
from thera_games.text import counted
from thera_system.text import printable, table_lines

WIDTH = 80
PAIRING_HEADINGS = ("#", "ROUND", "MATCH", "PLAYERS", "RESULT")
_MOST_PAIRINGS = 10
_SHORT = {"Sonneborn-Berger": "SB"}
_READINESS = {
    pb.READINESS_OFFLINE: "offline",
    pb.READINESS_PERSON: "online",
    pb.READINESS_BOT: "ready",
    pb.READINESS_MISFIT: "terms do not fit",
    pb.READINESS_NODE_LACKS_GAME: "node lacks game",
    pb.READINESS_HANDED_IN: "handed in",
    pb.READINESS_NO_VERSION: "no version",
}
_ONLINE = {
    pb.READINESS_OFFLINE: False,
    **dict.fromkeys((pb.READINESS_UNSPECIFIED, pb.READINESS_HANDED_IN, pb.READINESS_NO_VERSION)),
}
_COUNTS = ("played", "wins", "draws", "losses", "forfeits", "byes")


def status(tournament: pb.Tournament) -> str:
    return wording.enum_word(pb.TournamentStatus.DESCRIPTOR, tournament.status)


def format_of(tournament: pb.Tournament) -> str:
    word = wording.enum_word(pb.TournamentFormat.DESCRIPTOR, tournament.setup.format)
    return word.replace("_", "-")


def readiness(standing: pb.Standing) -> str:
    if standing.disqualified:
        return "disqualified"
    if standing.placing:
        return "being placed"
    return "withdrawn" if standing.withdrawn else _READINESS.get(standing.readiness, "")


def _number(value: float) -> int | float:
    return int(value) if value.is_integer() else round(value, 2)


def as_lines(
    tournament: pb.Tournament,
    forfeited: Sequence[pb.Pairing],
    failed: Sequence[pb.Pairing] = (),
    *,
    with_trouble: bool = True,
) -> list[str]:
    setup, standings = tournament.setup, tournament.standings
    game = wording.game_of(Match(rules=setup.rules))
    kind = f"{game}, {format_of(tournament)}, {format_clock(setup.time_control)}"
    sections = [
        [
            setup.title,
            f"{kind}{', rated' * setup.rated}, organised by {tournament.organiser}.",
            _progress(tournament),
            *_handing_in(tournament),
        ],
        [tournament.trouble] if tournament.trouble and with_trouble else [],
        [*_table(tournament), *leagues.legend(tournament)],
        [_misfit(each) for each in standings if each.misfit],
        _pairings("Under way:", tournament.under_way),
        _pairings("No result, because the game failed:", [e for e in failed if not e.reason]),
        _pairings("No result, because runners failed:", [e for e in failed if e.reason]),
        _forfeits(
            leagues.causes(standings) if tournament.HasField("league") else _causes(forfeited)
        ),
        _rulings(tournament.rulings),
    ]
    lines = [printable(line) for part in sections if part for line in (*part, "")][:-1]
    return [
        piece
        for line in lines
        for piece in (
            [line] if len(line) <= WIDTH else textwrap.wrap(line, WIDTH, break_on_hyphens=False)
        )
    ]


def _progress(tournament: pb.Tournament) -> str:
    setup, entrants = tournament.setup, counted(tournament.entrant_count, "entrant", "entrants")
    if tournament.league.phase:
        return f"{status(tournament).capitalize()}: {entrants}, {leagues.how_far(tournament)}"
    if tournament.status != pb.TOURNAMENT_STATUS_OPEN:
        matches = f"{tournament.decided_count} of {tournament.match_count} matches"
        by_rounds = setup.format != pb.TOURNAMENT_FORMAT_ROUND_ROBIN
        rounds = f"round {tournament.round} of {tournament.round_count}, " * by_rounds
        return f"{status(tournament).capitalize()}: {entrants}, {rounds}{matches}."
    when = "when its organiser says"
    if setup.HasField("start_time"):
        when = f"at {setup.start_time.ToDatetime(UTC).astimezone():%Y-%m-%d %H:%M %Z}"
    return f"{'Open to all' if setup.open else 'Not started'}: {entrants}. It starts {when}."


def _handing_in(tournament: pb.Tournament) -> list[str]:
    terms = tournament.setup.hand_in
    if not tournament.setup.HasField("hand_in") or tournament.HasField("end_time"):
        return []
    until = "the start"
    if terms.HasField("deadline"):
        until = f"{terms.deadline.ToDatetime(UTC).astimezone():%Y-%m-%d %H:%M %Z}"
    return [f"Bots are handed in until {until}, and have {terms.memory_bytes >> 20} MiB each."]


def _table(tournament: pb.Tournament) -> list[str]:
    standings = tournament.standings
    if not standings:
        return []
    columns: dict[str, list[object]] = {"PLAYER": [each.player for each in standings]}
    if tournament.status != pb.TOURNAMENT_STATUS_OPEN:
        points: dict[str, list[object]] = {"POINTS": [_number(each.points) for each in standings]}
        columns = {
            "#": [each.rank for each in standings],
            **columns,
            **(leagues.columns(standings) if tournament.league.phase else points),
            "PLAYED": [each.played for each in standings],
            "W-D-L": [f"{each.wins}-{each.draws}-{each.losses}" for each in standings],
            "FORFEITS": [each.forfeits for each in standings],
        }
        for n, name in enumerate(tournament.tie_breaks):
            columns[_SHORT.get(name, name).upper()] = [_number(s.tie_breaks[n]) for s in standings]
    if tournament.setup.HasField("hand_in"):
        columns["VERSION"] = [each.version or "baseline" * each.baseline for each in standings]
    if any(map(readiness, standings)):
        columns["NOW"] = [readiness(each) for each in standings]
    if tournament.league.phase:
        del columns["FORFEITS"]
    for spare in ("W-D-L", "WINS", "FORFEITS", "PLAYED", "SB"):
        if max(map(len, _aligned(columns))) > WIDTH:
            columns.pop(spare, None)
    return _aligned(columns)


def _aligned(columns: dict[str, list[object]]) -> list[str]:
    alignments = ["left" if name in ("PLAYER", "NOW") else "right" for name in columns]
    return table_lines([columns, *zip(*columns.values(), strict=True)], alignments)


def _misfit(standing: pb.Standing) -> str:
    if standing.readiness == pb.READINESS_NODE_LACKS_GAME:
        return f"The matches of {standing.player} wait. {standing.misfit}"
    return f"The terms of {standing.player} do not fit. {standing.misfit}"


def _pairings(heading: str, pairings: Sequence[pb.Pairing]) -> list[str]:
    lines = [
        f"  {each.match_id or 'not begun':14}  {' v '.join(each.players)}" for each in pairings
    ]
    if len(lines) > _MOST_PAIRINGS:
        lines[_MOST_PAIRINGS:] = [f"  and {len(lines) - _MOST_PAIRINGS} more"]
    return [heading, *lines] if lines else []


def _causes(pairings: Sequence[pb.Pairing]) -> Counter[tuple[str, str]]:
    return Counter(
        (pairing.players[each.seat], each.description)
        for pairing in pairings
        for each in pairing.forfeits
        if pairing.only_for in ("", pairing.players[each.seat])
    )


def _forfeits(causes: Mapping[tuple[str, str], int]) -> list[str]:
    lines = [
        f"  {player} {description}: {counted(count, 'match', 'matches')}"
        for (player, description), count in sorted(causes.items())
    ]
    return ["Forfeits and other causes:", *lines] if lines else []


def _rulings(rulings: Sequence[pb.Ruling]) -> list[str]:
    lines = [
        f"  {each.create_time.ToDatetime(UTC).astimezone():%Y-%m-%d %H:%M} {each.referee} "
        f"{each.description}{f': {each.reason}' if each.reason else ''}"
        for each in rulings
    ]
    return ["Rulings:", *lines] if lines else []


def _stage(pairing: pb.Pairing) -> str:
    return wording.enum_word(pb.PairingStatus.DESCRIPTOR, pairing.status)


def pairing_row(pairing: pb.Pairing) -> tuple[object, ...]:
    result = [_stage(pairing).replace("_", " ")]
    if pairing.status == pb.PAIRING_STATUS_CALLED:
        result = ["under way" if pairing.match_id else "waits for a runner"]
    elif pairing.status == pb.PAIRING_STATUS_DECIDED:
        result = ["-".join(str(_number(points)) for points in pairing.points)]
    elif pairing.reason == "runner_lost":
        result = ["runners failed"]
    result += [f"{pairing.players[each.seat]} {each.description}" for each in pairing.forfeits]
    if pairing.reason == "ruling" and not pairing.forfeits:
        result.append("by a ruling")
    if pairing.only_for:
        result.append(f"only for {pairing.only_for}")
    players = " v ".join(pairing.players)
    return pairing.number, pairing.round, pairing.match_id or "-", players, ", ".join(result)


def pairing_to_json(pairing: pb.Pairing) -> dict[str, Any]:
    """The fields that an exported record also has are named and written as there."""
    return {
        "pairing": pairing.number,
        "round": pairing.round,
        "table": pairing.table,
        "status": _stage(pairing),
        "match": pairing.match_id or None,
        "players": list(pairing.players),
        "points": list(pairing.points),
        "forfeits": {str(each.seat): each.cause for each in pairing.forfeits},
        "only_for": pairing.only_for or None,
    }


def _deadline(message: pb.HandIn | pb.Standing) -> str | None:
    return message.deadline.ToJsonString() if message.HasField("deadline") else None


def summary_to_json(tournament: pb.Tournament) -> dict[str, Any]:
    setup = tournament.setup
    return {
        "id": tournament.id,
        "title": setup.title,
        "status": status(tournament),
        "organiser": tournament.organiser,
        "format": format_of(tournament),
        "game": setup.rules.game,
        "seats": setup.rules.seat_count,
        "options": wording.options_of(Match(rules=setup.rules)),
        "clock": format_clock(setup.time_control),
        "rated": setup.rated,
        "open": setup.open,
        "matches_per_pair": setup.matches_per_pair,
        "entries_per_author": setup.entries_per_author or 1,
        "grace_seconds": setup.grace_ms / 1000,
        "created": tournament.create_time.ToJsonString(),
        "start": setup.start_time.ToJsonString() if setup.HasField("start_time") else None,
        "hand_in": setup.HasField("hand_in"),
        "deadline": _deadline(setup.hand_in),
        "ended": tournament.end_time.ToJsonString() if tournament.HasField("end_time") else None,
        "entrants": tournament.entrant_count,
        "round": tournament.round,
        "rounds": tournament.round_count,
        "matches": tournament.match_count,
        "decided": tournament.decided_count,
        "league": leagues.to_json(tournament) if tournament.HasField("league") else None,
    }


def to_json(
    tournament: pb.Tournament, forfeited: Sequence[pb.Pairing], failed: Sequence[pb.Pairing] = ()
) -> dict[str, Any]:
    return summary_to_json(tournament) | {
        "trouble": tournament.trouble or None,
        "winners": list(tournament.winners),
        "rulings": [
            MessageToDict(
                each, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
            )
            for each in tournament.rulings
        ],
        "standings": [
            {
                **{name: getattr(each, name) for name in ("rank", "player", "points", *_COUNTS)},
                "tie_breaks": dict(zip(_tie_break_keys(tournament), each.tie_breaks, strict=True)),
                "seed": each.seed or None,
                "causes": dict(sorted(each.causes.items())),
                "withdrawn": each.withdrawn,
                "disqualified": each.disqualified,
                "online": _ONLINE.get(each.readiness, True),
                "version": each.version or None,
                "deadline": _deadline(each),
                "misfit": each.misfit or None,
                "node_lacks_game": each.readiness == pb.READINESS_NODE_LACKS_GAME,
                **(leagues.standing_to_json(each) if tournament.HasField("league") else {}),
            }
            for each in tournament.standings
        ],
        "under_way": [
            {"match": each.match_id, "round": each.round, "players": list(each.players)}
            for each in tournament.under_way
        ],
        "failed": [{"round": each.round, "players": list(each.players)} for each in failed],
        "forfeits": [
            {
                "player": each.players[forfeit.seat],
                "cause": forfeit.cause,
                "round": each.round,
                "players": list(each.players),
                "time": each.change_time.ToJsonString(),
            }
            for each in forfeited
            for forfeit in each.forfeits
        ],
    }


def to_rows(tournament: pb.Tournament) -> list[list[object]]:
    """Headings, and then a row for each of the standings."""
    # The wins are a column already.
    extra = [(n, key) for n, key in enumerate(_tie_break_keys(tournament)) if key not in _COUNTS]
    rows: list[list[object]] = [["rank", "player", "points", *_COUNTS, *(key for _, key in extra)]]
    is_league = tournament.HasField("league")
    rows[0] += leagues.cells(pb.Standing()) if is_league else ()
    for each in tournament.standings:
        counts = [getattr(each, name) for name in _COUNTS]
        breaks = [_number(each.tie_breaks[n]) for n, _ in extra]
        rows.append([each.rank, each.player, _number(each.points), *counts, *breaks])
        rows[-1] += leagues.cells(each).values() if is_league else ()
    return rows


def _tie_break_keys(tournament: pb.Tournament) -> list[str]:
    return [name.lower().replace("-", "_") for name in tournament.tie_breaks]
