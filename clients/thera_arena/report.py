"""The arena's standings, for people, as JSON and for a spreadsheet."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size

from thera_arena.contest import Contest
from thera_arena.plan import Plan
from thera_client.thoughts import USAGE
from thera_contests.ranking import TIE_BREAKS
from thera_contests.shape import Format
from thera_contests.statistics import LLR_BOUND, Estimate, SequentialTest
from thera_contests.tallies import Tallies, Tally
from thera_games.text import counted
from thera_system.text import printable, table_lines

_WIDTH = 80
_MOST_WITH_INTERVALS = 8
_LONGEST_CROSS_LABEL = 24


def report_text(plan: Plan, contest: Contest) -> str:
    labels = [printable(label) for label in plan.labels]
    tallies, order = contest.tallies, _order(plan, contest)
    parts = [
        [_heading(plan, tallies)],
        _by_points(plan, contest, labels)
        if contest.has_points
        else _ranking(tallies, labels, order),
        _cross_table(tallies, labels, order) if tallies.bots > 2 else [],
        [*_forfeits(tallies, labels, order), *_usage(tallies, labels, order)],
        [_verdict(tallies.test, labels)] if tallies.test else [],
    ]
    return "\n\n".join("\n".join(part) for part in parts if part)


def report_json(plan: Plan, contest: Contest) -> dict[str, Any]:
    tallies, order = contest.tallies, _order(plan, contest)
    rules, test, places = plan.rules, tallies.test, _places(contest, order)

    def entry(bot: int) -> dict[str, Any]:
        return {"entrant": bot, "bot": plan.specs[bot], "label": plan.labels[bot]}

    return {
        "game": rules.game,
        "seats": rules.seats,
        "options": dict(rules.options),
        "format": plan.format,
        "gauntlet": plan.gauntlet,
        "seed": plan.seed,
        "think": plan.think,
        "clock": plan.clock,
        "matches": len(tallies.played),
        "complete": contest.is_complete(),
        "standings": [
            {
                **entry(bot),
                **places[bot],
                **_tally_to_json(tallies.tally(bot)),
                "forfeits": dict(sorted(tallies.forfeits[bot].items())),
                **({"usage": dict(tallies.usage[bot])} if tallies.usage[bot] else {}),
                "against": [
                    {**entry(rival), **_tally_to_json(tallies.tally(bot, rival))}
                    for rival in order
                    if tallies.tally(bot, rival).matches
                ],
            }
            for bot in order
        ],
        "sprt": test
        and {
            "elo0": test.elo0,
            "elo1": test.elo1,
            "llr": round(test.llr, 3),
            "bounds": [round(-LLR_BOUND, 3), round(LLR_BOUND, 3)],
            "rounds": test.scores.total(),
            "accepted": test.accepted,
        },
    }


def report_rows(plan: Plan, contest: Contest) -> list[list[object]]:
    counts, estimates = ("wins", "draws", "losses"), ("score", "elo", "elo_low", "elo_high")
    usage = USAGE if any(contest.tallies.usage) else ()
    rows: list[list[object]] = [
        ["rank", "player", "points", "played", *counts, "forfeits", *estimates, *usage]
    ]
    for each in report_json(plan, contest)["standings"]:
        row = [each[name] for name in ("rank", "label", "points", "matches", *counts)]
        row += [sum(each["forfeits"].values()), each["score"], each["elo"]]
        row += each["interval"] or [None, None]
        rows.append(row + [each.get("usage", {}).get(name) for name in usage])
    return rows


def _places(contest: Contest, order: Sequence[int]) -> dict[int, dict[str, float]]:
    if contest.has_points:
        return {bot: {"rank": p.rank, "points": p.points} for bot, p in contest.places().items()}
    return {
        bot: {"rank": place, "points": round(contest.tallies.tally(bot).points, 6)}
        for place, bot in enumerate(order, 1)
    }


def _order(plan: Plan, contest: Contest) -> list[int]:
    """In a gauntlet the first bot has met other rivals than the rest, so it is not ranked."""
    if contest.has_points:
        return list(contest.places())
    return sorted(contest.tallies.ranking(), key=lambda bot: plan.gauntlet and bot != 0)


def _tally_to_json(tally: Tally) -> dict[str, Any]:
    def finite(elo: float) -> float | None:
        return round(elo, 1) + 0.0 if math.isfinite(elo) else None

    estimate = tally.estimate
    return {
        "matches": tally.matches,
        "wins": tally.wins,
        "draws": tally.draws,
        "losses": tally.losses,
        "score": tally.score and round(tally.score, 6),
        "rounds": tally.rounds.total(),
        "elo": estimate and finite(estimate.elo),
        "interval": estimate and [finite(estimate.low), finite(estimate.high)],
    }


def _heading(plan: Plan, tallies: Tallies) -> str:
    game, rules, played = plan.game, plan.rules, len(tallies.played)
    defaults = {(option.name, option.default) for option in game.options}
    terms = [game.title, f"{rules.seats} seats"]
    terms += [f"{k}={v}".lower() for k, v in rules.options if (k, v) not in defaults]
    terms += [] if plan.format is Format.ROUND_ROBIN else [plan.format]
    terms += ["gauntlet"] if plan.gauntlet else []
    terms += [] if plan.think is None else [f"{plan.think:g} s an action"]
    terms += [f"clock {plan.clock}"] if plan.clock else []
    terms += ["dealt by the server" if plan.remote else f"seed {plan.seed}"]
    return f"{', '.join(terms)}: {counted(played, 'match', 'matches')}"


def _ranking(tallies: Tallies, labels: Sequence[str], order: Sequence[int]) -> list[str]:
    rows = [["", "Bot", "Matches", "Won", "Drawn", "Lost", "Score", "Elo", "95% interval"]]
    for place, bot in enumerate(order, 1):
        tally = tallies.tally(bot)
        counts = map(str, (tally.matches, tally.wins, tally.draws, tally.losses))
        score = "-" if tally.score is None else f"{tally.score:.1%}"
        rows.append([str(place), labels[bot], *counts, score, *_elo_cells(tally.estimate)])
    return _columns(rows)


def _by_points(plan: Plan, contest: Contest, labels: Sequence[str]) -> list[str]:
    rows = [["", "Bot", "Points", "Matches", "Byes", *TIE_BREAKS[plan.format]]]
    for bot, place in contest.places().items():
        numbers = (place.points, place.entrant.played, place.entrant.byes, *place.tie_breaks)
        rows.append([str(place.rank), labels[bot], *(f"{round(each, 2):g}" for each in numbers)])
    return _columns(rows)


def _cross_table(tallies: Tallies, labels: Sequence[str], order: Sequence[int]) -> list[str]:
    """A few bots get Elo with intervals, and a class gets scores. It is cut into parts that fit."""
    few = len(order) <= _MOST_WITH_INTERVALS
    rows = [["", "Elo against" if few else "% against", *(str(n + 1) for n in range(len(order)))]]
    for place, bot in enumerate(order, 1):
        against, label = [tallies.tally(bot, rival) for rival in order], labels[bot]
        if cell_len(label) > _LONGEST_CROSS_LABEL:
            label = f"{set_cell_size(label, _LONGEST_CROSS_LABEL - 3)}..."
        if few:
            cells = [_elo_cells(tally.estimate) for tally in against]
            rows.append([str(place), label, *(elo for elo, _ in cells)])
            rows.append(["", "", *(interval for _, interval in cells)])
        else:
            scores = ("-" if each.score is None else f"{100 * each.score:.0f}" for each in against)
            rows.append([str(place), label, *scores])
    widths = [max(map(cell_len, column)) + 2 for column in zip(*rows, strict=True)]
    at_once = max(1, (_WIDTH + 2 - sum(widths[:2])) // max(widths[2:]))
    lines = []
    for start in range(2, len(widths), at_once):
        lines += [*_columns([row[:2] + row[start : start + at_once] for row in rows]), ""]
    return lines[:-1]


def _elo_cells(estimate: Estimate | None) -> tuple[str, str]:
    def whole(elo: float) -> str:
        return f"{elo:+.0f}" if abs(elo) > 0.5 else "0"

    if estimate is None:
        return "-", ""
    return whole(estimate.elo), f"{whole(estimate.low)}..{whole(estimate.high)}"


def _forfeits(tallies: Tallies, labels: Sequence[str], order: Sequence[int]) -> Iterator[str]:
    for bot in order:
        if faults := tallies.forfeits[bot]:
            causes = ", ".join(f"{printable(fault)} {n}" for fault, n in sorted(faults.items()))
            yield f"{labels[bot]} forfeited {faults.total()} ({causes})."


def _usage(tallies: Tallies, labels: Sequence[str], order: Sequence[int]) -> Iterator[str]:
    for bot in order:
        if used := tallies.usage[bot]:
            yield (
                f"{labels[bot]} used {used['input_tokens']:,} tokens in and "
                f"{used['output_tokens']:,} out. "
                f"Illegal answers: {used['illegal_answers']:,} of {used['answers']:,}."
            )


def _verdict(test: SequentialTest, labels: Sequence[str]) -> str:
    rounds = counted(test.scores.total(), "round", "rounds")
    state = f"SPRT: LLR {test.llr:+.2f} of ±{LLR_BOUND:.2f} after {rounds}"
    if not test.accepted:
        return f"{state}. Undecided: it needs more matches."
    near, far = (test.elo1, test.elo0) if test.accepted == "H1" else (test.elo0, test.elo1)
    return (
        f"{state}. {test.accepted} accepted: {labels[0]} is nearer {near:g} than {far:g} Elo "
        f"above {labels[1]}."
    )


def _columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """The second column, of names, is set to the left, and the others to the right."""
    return table_lines(rows, ["right", "left", *["right"] * (len(rows[0]) - 2)])
