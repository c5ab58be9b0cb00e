"""Boards in plain ASCII, and the words that go with each game."""

from collections.abc import Sequence

from thera_cli.terminal.akrotiri import plain as akrotiri
from thera_cli.terminal.santorini import plain as santorini
from thera_client.text import printable
from thera_games.akrotiri import AkrotiriView
from thera_games.game import Action, View
from thera_games.santorini import SantoriniView

GUIDES = {"akrotiri": akrotiri.GUIDE, "santorini": santorini.GUIDE}
"""For each game, its rules and notation on one screen."""


def draw(view: View, names: Sequence[str], legal: Sequence[Action] = ()) -> str:
    """All that the view holds. With the legal actions, also where a drawn tile fits."""
    names = [printable(name) for name in names]
    if isinstance(view, SantoriniView):
        lines = santorini.draw(view, names)
    elif isinstance(view, AkrotiriView):
        lines = akrotiri.draw(view, names, legal)
    else:
        lines = [printable(repr(view))]
    return "\n".join(line.rstrip() for line in lines)


def ask(view: View, legal: Sequence[Action]) -> str:
    """What the seat to move is to type."""
    if isinstance(view, SantoriniView):
        return santorini.ask(view, legal)
    if isinstance(view, AkrotiriView):
        return akrotiri.ask(view, legal)
    return f"type an action, such as {legal[0]}"


def consequences(before: View, after: View, names: Sequence[str]) -> list[str]:
    """What the rules did by themselves after an action, such as discarding a tile."""
    if isinstance(before, SantoriniView) and isinstance(after, SantoriniView):
        return santorini.consequences(before, after, names)
    if isinstance(before, AkrotiriView) and isinstance(after, AkrotiriView):
        return akrotiri.consequences(before, after, names)
    return []


def list_actions(legal: Sequence[Action], width: int = 78) -> list[str]:
    words = sorted(map(str, legal))
    column = max(map(len, words), default=0) + 2
    across = max(1, width // column)
    rows = (words[start : start + across] for start in range(0, len(words), across))
    return ["".join(word.ljust(column) for word in row).rstrip() for row in rows]
