"""Boards in plain text, and the words that go with each game."""

from collections.abc import Sequence
from typing import Protocol, cast

from thera_games.game import Action, Game, View
from thera_games.generic.plain import lines_of
from thera_games.parts import find_part
from thera_system.text import printable


class _Plain(Protocol):
    """The module `plain` in a game's folder."""

    GUIDE: str

    def draw(self, view: View, names: Sequence[str], legal: Sequence[Action]) -> list[str]: ...

    def ask(self, view: View, legal: Sequence[Action]) -> str: ...

    def consequences(self, before: View, after: View, names: Sequence[str]) -> list[str]: ...


def _plain(game: str) -> _Plain:
    return cast("_Plain", find_part("thera_games.{}.plain", game))


def guide(game: Game) -> str:
    """The game's rules and notation, on one screen."""
    return _plain(game.name).GUIDE or "\n".join(lines_of(getattr(game, "guide", "")))


def draw(view: View, names: Sequence[str], legal: Sequence[Action] = ()) -> str:
    """All that the view holds. With the legal actions, also where a drawn tile fits."""
    lines = _plain(view.rules.game).draw(view, [printable(name) for name in names], legal)
    return "\n".join(line.rstrip() for line in lines)


def ask(view: View, legal: Sequence[Action]) -> str:
    """What the seat to move is to type."""
    return _plain(view.rules.game).ask(view, legal)


def consequences(before: View, after: View, names: Sequence[str]) -> list[str]:
    """What the rules did by themselves after an action, such as discarding a tile."""
    return _plain(after.rules.game).consequences(before, after, names)


def list_actions(legal: Sequence[Action], width: int = 78) -> list[str]:
    words = sorted(printable(str(action)) for action in legal)
    column = max(map(len, words), default=0) + 2
    across = max(1, width // column)
    rows = (words[start : start + across] for start in range(0, len(words), across))
    return ["".join(word.ljust(column) for word in row).rstrip() for row in rows]
