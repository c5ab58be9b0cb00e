"""The usual ways to write an action, which people may type besides OpenSpiel's own."""

from collections.abc import Callable, Iterator
from itertools import pairwise, permutations, product
from typing import Any

from thera_openspiel.boards import BOARDS

Usual = Callable[[Any, int, str], Iterator[str]]
"""Takes the state, the action's id and its notation."""


def _chess(name: str) -> Usual:
    def usual(state: Any, action: int, notation: str) -> Iterator[str]:
        bare = notation.rstrip("+#")
        forms = {bare, bare.replace("O", "0"), bare.replace("=", ""), bare.removeprefix("P")}
        signs = {"", notation[len(bare) :], "+" * (bare != notation)}
        yield from sorted(form + sign for form, sign in product(forms, signs))
        if "@" not in bare:
            origin, target = BOARDS[name].picks(state, action, notation)
            promotion = bare.partition("=")[2].lower()
            yield from (f"{origin}{dash}{target}{promotion}" for dash in ("", "-"))

    return usual


def _go(state: Any, action: int, notation: str) -> Iterator[str]:
    """Without the colour: d4, or pass."""
    yield notation[2:].lower()


def _backgammon(state: Any, action: int, notation: str) -> Iterator[str]:
    """Without the id, in either order, and with or without the stars for hits."""
    written = notation.rpartition(" - ")[2]
    text = written.replace("Pass", "").strip()
    if text.endswith("(2)"):
        text = f"{text[:-3]} {text[:-3].replace('*', '')}"
    paths = [path.split("/") for path in text.split()]
    steps = [f"{start.rstrip('*')}/{end}" for path in paths for start, end in pairwise(path)]
    forms = [written, text, *map(" ".join, permutations(steps))]
    # One checker's two steps may be written as one, unless it hits on its way.
    if len(paths) == 1 and len(paths[0]) == 3 and "*" not in paths[0][1]:
        forms.append(f"{paths[0][0]}/{paths[0][2]}")
    for form in filter(None, forms):
        yield from (form, form.replace("*", ""))


USUAL: dict[str, Usual] = {
    **{name: _chess(name) for name in ("antichess", "chess", "crazyhouse")},
    "backgammon": _backgammon,
    "go": _go,
}
