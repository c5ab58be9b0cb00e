"""Akrotiri's legal actions, as things to pick."""

from collections.abc import Sequence
from functools import partial

from thera_cli.terminal.full_screen.steps import Next, Step, Target, grouped
from thera_games.akrotiri.actions import Draw, Explore, Place, Swap, Take
from thera_games.akrotiri.rules import AkrotiriView
from thera_games.akrotiri.squares import NAMES
from thera_games.game import Action


def first_step(view: AkrotiriView, legal: Sequence[Action]) -> Step:
    if places := [action for action in legal if isinstance(action, Place)]:
        return _place(places, [action for action in legal if isinstance(action, Swap)])
    if walks := [action for action in legal if isinstance(action, Explore)]:
        return _explore(walks, view.players[view.seat or 0].explorer)
    takes = [action for action in legal if isinstance(action, Take)]
    buttons: dict[str, Next] = {"Draw a tile": Draw()} if Draw() in legal else {}
    buttons |= {"Take the deck's card": Take()} if Take() in legal else {}
    cards = {str(take.goal): take for take in takes if take.goal}
    return Step("Take a card from the row, or" if cards else "Your turn.", buttons, cards=cards)


def _place(places: Sequence[Place], swaps: Sequence[Swap]) -> Step:
    fits = grouped(places, lambda place: place.square)
    previews: dict[Target | None, Action] = {square: ways[0] for square, ways in fits.items()}

    def try_on(square: int, turns: int = 0) -> Step:
        ways = fits[square]
        place, turned = ways[turns % len(ways)], partial(try_on, square, turns + 1)
        return Step(
            f"The tile on {place}:",
            buttons={"Place": place, "Turn": turned} if len(ways) > 1 else {"Place": place},
            squares={**first.squares, square: turned},
            back=first,
            chosen=(square,),
            previews={**previews, square: place, None: place},
        )

    def pay() -> Step:
        prices = {" and ".join(["fish"] * s.fish + ["gold"] * s.gold): s for s in swaps}
        return Step("Swap the tile for:", prices, back=first)

    first = Step(
        "Pick a square for the tile" + (", or" if swaps else "."),
        buttons={"Swap it": pay} if swaps else {},
        squares={square: partial(try_on, square) for square in fits},
        previews=previews,
    )
    return first


def _explore(walks: Sequence[Explore], here: int) -> Step:
    ends = grouped(walks, lambda walk: here if walk.square is None else walk.square)

    def score_on(square: int) -> Step:
        scores = [walk for walk in ends[square] if walk.goal]
        best = max(scores, key=lambda walk: walk.goal.points if walk.goal else 0)
        return Step(
            f"On {NAMES[square]}:",
            buttons={f"Score {best.goal}": best, "Do not score": Explore(best.square)},
            cards={str(walk.goal): walk for walk in scores},
            back=first,
            chosen=(square,),
        )

    scoring = [square for square, ways in ends.items() if any(walk.goal for walk in ways)]
    squares: dict[int, Next] = {
        square: partial(score_on, square) if square in scoring else ways[0]
        for square, ways in ends.items()
    }
    hint = f"You can score on {', '.join(NAMES[s] for s in scoring)}. " if scoring else ""
    first = Step(
        hint + ("Walk to a tile, or" if len(squares) > 1 else ""),
        buttons={"Stay": squares[here]} if here in squares else {},
        squares=squares,
    )
    return first
