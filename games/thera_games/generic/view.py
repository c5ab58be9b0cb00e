"""A generic game's actions and views. A client can hold them without the game's package."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, Any, cast

from thera_games.game import GameError, Rules, UnreadableAction
from thera_games.generic.installed import installed_game
from thera_games.generic.picture import Picture
from thera_games.registry import loaded_game
from thera_games.text import listed, quote, squeeze

if TYPE_CHECKING:
    from thera_games.generic.game import GenericGame
    from thera_games.generic.state import GenericState

_MOST_SUGGESTED = 3


@dataclass(frozen=True, slots=True)
class GenericAction:
    """Two are equal if their ids are."""

    id: int
    notation: str = field(default="", compare=False)
    cells: tuple[str, ...] = field(default=(), compare=False)
    """The names of the picture's cells that a person picks for it, in order."""
    other_notations: tuple[str, ...] = field(default=(), compare=False)
    """What else a person may type for it."""

    def __str__(self) -> str:
        return self.notation


@dataclass(frozen=True, slots=True)
class GenericView:
    rules: Rules
    seat: int | None
    to_move: int | None
    data: Mapping[str, Any]
    """What the game's `view` returned, as it comes off the wire: tuples have become lists."""
    legal: Sequence[GenericAction] = field(default=(), compare=False, repr=False)
    """Empty unless the seat is to move."""
    sent_picture: Picture | None = field(default=None, compare=False, repr=False)
    is_unchecked: bool = field(default=False, compare=False, repr=False)
    """Whether `legal` came from a server, and no sample has been compared with it yet."""

    @property
    def picture(self) -> Picture:
        """The one that the server sent, or else the installed game's."""
        return self.sent_picture or installed_game(self.rules).draw(self)

    def parse(self, text: str) -> GenericAction:
        """Letter case and spaces count only where they tell two legal actions apart.

        A notation that depends on the position can be read only while its action is legal.
        """
        for simplify in (str.strip, squeeze):
            typed = simplify(text)
            found = [action for action in self.legal if simplify(action.notation) == typed]
            if not found or simplify is squeeze:
                found += [
                    action
                    for action in self.legal
                    if typed in map(simplify, action.other_notations) and action not in found
                ]
            if len(found) == 1:
                return found[0]
            if found:
                meant = listed((quote(action.notation) for action in found), "or")
                raise UnreadableAction(f"The action {quote(text)} could be {meant}: type which.")
        # Reading an action imports no game, since a bot that does not look ahead needs none.
        game = cast("GenericGame[Any] | None", loaded_game(self.rules.game))
        if game and (known := game.fixed_illegal_action(self, text)):
            return known
        examples = [quote(action.notation) for action in self.legal[:_MOST_SUGGESTED]]
        remedy = f": try {listed(examples, 'or')}" if examples else ""
        raise UnreadableAction(f"There is no legal action {quote(text)} now{remedy}.")

    def sample(self, rng: Random | None = None) -> "GenericState":
        """Needs the game's package. Future chance is drawn afresh, like all that is hidden.

        Raises `GameError` if the package is of another version than the server's, or allows other
        actions here.
        """
        if self.to_move is None:
            raise GameError("The match is over, so there is nothing to look ahead to.")
        state = installed_game(self.rules).resume(self, rng or Random())
        object.__setattr__(self, "is_unchecked", False)
        return state
