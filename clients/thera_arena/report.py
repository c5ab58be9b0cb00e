"""The arena's standings, for people and as JSON."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from rich.cells import cell_len

from thera_arena.plan import Plan
from thera_client.text import printable
from thera_contests.standings import Standings, Tally
from thera_contests.statistics import LLR_BOUND, Estimate, SequentialTest
from thera_games.text import counted


def report_text(plan: Plan, standings: Standings) -> str:
    labels = [printable(label) for label in plan.labels]
    order = _order(plan, standings)
    parts = [
        [_heading(plan, standings)],
        _ranking(standings, labels, order),
        _cross_table(standings, labels, order) if standings.bots > 2 else [],
        [*_forfeits(standings, labels, order)],
        [_verdict(standings.test, labels)] if standings.test else [],
    ]
    return "\n\n".join("\n".join(part) for part in parts if part)


def report_json(plan: Plan, standings: Standings, matches: int | None) -> dict[str, Any]:
    rules, test = plan.rules, standings.test
    order = _order(plan, standings)

    def entry(bot: int) -> dict[str, Any]:
        return {"entrant": bot, "bot": plan.specs[bot], "label": plan.labels[bot]}

    return {
        "game": rules.game,
        "seats": rules.seats,
        "options": dict(rules.options),
        "gauntlet": plan.gauntlet,
        "seed": plan.seed,
        "think": plan.think,
        "clock": plan.clock,
        "matches": len(standings.played),
        "complete": standings.is_complete(matches),
        "standings": [
            {
                **entry(bot),
                **_tally_to_json(standings.tally(bot)),
                "forfeits": dict(sorted(standings.forfeits[bot].items())),
                "against": [
                    {**entry(rival), **_tally_to_json(standings.tally(bot, rival))}
                    for rival in order
                    if standings.tally(bot, rival).matches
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


def _order(plan: Plan, standings: Standings) -> list[int]:
    """In a gauntlet the first bot has met other rivals than the rest, so it is not ranked."""
    return sorted(standings.ranking(), key=lambda bot: plan.gauntlet and bot != 0)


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


def _heading(plan: Plan, standings: Standings) -> str:
    game, rules, played = plan.game, plan.rules, len(standings.played)
    defaults = {(option.name, option.default) for option in game.options}
    terms = [game.title, f"{rules.seats} seats"]
    terms += [f"{k}={v}".lower() for k, v in rules.options if (k, v) not in defaults]
    terms += ["gauntlet"] if plan.gauntlet else []
    terms += [] if plan.think is None else [f"{plan.think:g} s an action"]
    terms += [f"clock {plan.clock}"] if plan.clock else []
    terms += ["dealt by the server" if plan.remote else f"seed {plan.seed}"]
    return f"{', '.join(terms)}: {counted(played, 'match', 'matches')}"


def _ranking(standings: Standings, labels: Sequence[str], order: Sequence[int]) -> list[str]:
    rows = [["", "Bot", "Matches", "Won", "Drawn", "Lost", "Score", "Elo", "95% interval"]]
    for place, bot in enumerate(order, 1):
        tally = standings.tally(bot)
        counts = map(str, (tally.matches, tally.wins, tally.draws, tally.losses))
        score = "-" if tally.score is None else f"{tally.score:.1%}"
        rows.append([str(place), labels[bot], *counts, score, *_elo_cells(tally.estimate)])
    return _columns(rows)


def _cross_table(standings: Standings, labels: Sequence[str], order: Sequence[int]) -> list[str]:
    rows = [["", "Elo against", *(str(place) for place in range(1, len(order) + 1))]]
    for place, bot in enumerate(order, 1):
        cells = [_elo_cells(standings.tally(bot, rival).estimate) for rival in order]
        rows.append([str(place), labels[bot], *(elo for elo, _ in cells)])
        rows.append(["", "", *(interval for _, interval in cells)])
    return _columns(rows)


def _elo_cells(estimate: Estimate | None) -> tuple[str, str]:
    def whole(elo: float) -> str:
        return f"{elo:+.0f}" if abs(elo) > 0.5 else "0"

    if estimate is None:
        return "-", ""
    return whole(estimate.elo), f"{whole(estimate.low)}..{whole(estimate.high)}"


def _forfeits(standings: Standings, labels: Sequence[str], order: Sequence[int]) -> Iterator[str]:
    for bot in order:
        if faults := standings.forfeits[bot]:
            causes = ", ".join(f"{printable(fault)} {n}" for fault, n in sorted(faults.items()))
            yield f"{labels[bot]} forfeited {faults.total()} ({causes})."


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
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def pad(index: int, cell: str) -> str:
        space = " " * (widths[index] - cell_len(cell))
        return cell + space if index == 1 else space + cell

    return ["  ".join(pad(*cell) for cell in enumerate(row)).rstrip() for row in rows]
