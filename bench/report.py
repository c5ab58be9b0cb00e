"""Figures, the marks that they are set against, and their forms as text and JSON."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

Trial: TypeAlias = dict[str, float]
"""What one repeat measured, by the figure's name, which includes its unit."""
Relation: TypeAlias = Literal["at least", "at most", "under"]


@dataclass(frozen=True)
class Mark:
    name: str
    samples: Sequence[float]
    relation: Relation
    limit: float

    @property
    def met(self) -> bool:
        median, limit = statistics.median(self.samples), self.limit
        verdicts = {"at least": median >= limit, "at most": median <= limit}
        return verdicts.get(self.relation, median < limit)


@dataclass
class Result:
    """One scenario's figures: for each contender, the samples of each, in the repeats' order."""

    figures: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)

    def add(self, contender: str, trial: Trial) -> None:
        for name, value in trial.items():
            self.figures.setdefault(contender, {}).setdefault(name, []).append(value)

    def ratios(self, figure: str, contender: str, other: str) -> list[float]:
        return ratios(self.figures[contender][figure], self.figures[other][figure])

    def mark(self, name: str, samples: Sequence[float], relation: Relation, limit: float) -> None:
        self.marks.append(Mark(name, samples, relation, limit))

    def to_json(self) -> dict[str, Any]:
        return {
            "figures": {
                contender: {name: _summary(samples) for name, samples in figures.items()}
                for contender, figures in self.figures.items()
            },
            "marks": [
                {"name": m.name, "relation": m.relation, "limit": m.limit, "met": m.met}
                | _summary(m.samples)
                for m in self.marks
            ],
        }

    def lines(self) -> Iterator[str]:
        for contender, figures in self.figures.items():
            yield f"  {contender}"
            for name, samples in figures.items():
                yield f"    {name:<46}{_spread(samples)}"
        yield from map(mark_line, self.marks)


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    """Repeat by repeat, so that a slow spell of the machine weighs on both sides."""
    return [a / b for a, b in zip(numerators, denominators, strict=True)]


def mark_line(mark: Mark) -> str:
    verdict = "met" if mark.met else "MISSED"
    spread = _spread(mark.samples).strip()
    return f"  {verdict:<7}{mark.name}: {spread}; the mark is {mark.relation} {mark.limit:g}"


def _summary(samples: Sequence[float]) -> dict[str, Any]:
    median = statistics.median(samples)
    return {"median": median, "min": min(samples), "max": max(samples), "samples": list(samples)}


def _spread(samples: Sequence[float]) -> str:
    median = f"{_number(statistics.median(samples)):>9}"
    if len(samples) == 1:
        return median
    return f"{median} ({_number(min(samples))} to {_number(max(samples))})"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
