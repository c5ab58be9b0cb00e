"""An action is put together in steps, each a choice among things on the screen."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

from thera_games.game import Action

Target: TypeAlias = int | str
"""Something to pick: a square's number, a button's label or a card's name."""

Next: TypeAlias = "Action | Callable[[], Step]"

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Step:
    prompt: str
    buttons: Mapping[str, Next] = field(default_factory=dict)
    squares: Mapping[int, Next] = field(default_factory=dict)
    cards: Mapping[str, Next] = field(default_factory=dict)
    back: "Step | None" = None
    chosen: tuple[int, ...] = ()
    """The squares picked so far."""
    previews: Mapping[Target | None, Action] = field(default_factory=dict)
    """What to show as if it were done: for each target of the cursor, or else under None."""

    @property
    def offers(self) -> dict[Target, Next]:
        """All that can be picked, in the order of the Tab key."""
        return dict([*self.buttons.items(), *self.squares.items(), *self.cards.items()])


def grouped(items: Iterable[Item], square: Callable[[Item], int]) -> dict[int, Sequence[Item]]:
    groups: dict[int, list[Item]] = {}
    for item in items:
        groups.setdefault(square(item), []).append(item)
    return dict(sorted(groups.items()))


def nearest(squares: Iterable[int], start: int, east: int, north: int, size: int) -> int | None:
    """Where an arrow key leads: the closest that way, keeping to its line if it can."""

    def along(square: int) -> int:
        return (square % size - start % size) * east + (square // size - start // size) * north

    def aside(square: int) -> int:
        return abs((square % size - start % size) * north + (square // size - start // size) * east)

    ahead = [square for square in squares if along(square) > 0]
    return min(ahead, key=lambda square: along(square) + 2 * aside(square), default=None)
