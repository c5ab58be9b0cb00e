"""An OpenSpiel game as a `GenericGame`. A position is an OpenSpiel state at which a seat moves."""

import textwrap
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, ClassVar

import pyspiel

from thera_games.generic import (
    Chance,
    GenericGame,
    GenericView,
    Outcome,
    Picture,
    Rules,
    SeatLabel,
    ranked,
)
from thera_openspiel.boards import BOARDS
from thera_openspiel.catalogue import GAMES, REPETITION
from thera_openspiel.details import backgammon_text
from thera_openspiel.endings import ENDINGS
from thera_openspiel.notations import USUAL
from thera_openspiel.superko import WithoutRepetition

_GUIDES = tomllib.loads((files(__package__) / "guides.toml").read_text("utf-8"))


class OpenSpielGame(GenericGame[Any]):
    short_name: ClassVar[str]

    def setup(self, rules: Rules, chance: Chance) -> Any:
        return _rolled(self._new_state(rules), chance)

    def to_move(self, position: Any) -> int:
        return int(position.current_player())

    def legal(self, position: Any) -> Iterable[int]:
        return list(position.legal_actions())

    def play(self, position: Any, action: int, chance: Chance) -> Any:
        return _rolled(position.child(action), chance)

    def outcome(self, position: Any) -> Outcome | None:
        if not position.is_terminal():
            return None
        return ranked(position.returns(), ENDINGS[self.short_name](position))

    def notation(self, position: Any, action: int) -> str:
        return str(position.action_to_string(action)).strip()

    def other_notations(self, position: Any) -> dict[str, int]:
        """Where two of backgammon's actions are written alike, they also move alike."""
        if not (usual := USUAL.get(self.short_name)):
            return {}
        own = {self.notation(position, action): action for action in position.legal_actions()}
        return {
            text: action
            for notation, action in own.items()
            for text in usual(position, action, notation)
            if text not in own
        }

    def view(self, position: Any, seat: int | None) -> dict[str, Any]:
        """The history has OpenSpiel's ids of all actions and rolls so far."""
        text = position.observation_string(0) if self.short_name == "hive" else str(position)
        return {"history": " ".join(map(str, position.history())), "text": text}

    def sample(self, view: GenericView, chance: Chance) -> Any:
        return self._replayed(view)

    def picture(self, view: GenericView) -> Picture:
        if board := BOARDS.get(self.short_name):
            return board.draw(view)
        if self.short_name == "backgammon":
            return Picture(text=backgammon_text(self._replayed(view), view.seat or 0))
        return Picture(text=view.data["text"].strip("\n"))

    def cells(self, position: Any, action: int) -> Iterable[str]:
        board = BOARDS.get(self.short_name)
        return board.picks(position, action, self.notation(position, action)) if board else ()

    def features(self, view: GenericView) -> Sequence[float]:
        """OpenSpiel's observation tensor, flat, and cut off at 0 and 1 once it is scaled."""
        tensor = self._replayed(view).observation_tensor(view.seat or 0)
        entry = GAMES[self.short_name]
        scaled = [value / entry.largest_count for value in tensor]
        if entry.ends_in_move_number:
            scaled[-1] = tensor[-1] / self._load(view.rules).max_game_length()
        return [min(max(value, 0), 1) for value in scaled]

    def _replayed(self, view: GenericView) -> Any:
        state = self._new_state(view.rules)
        for action in view.data["history"].split():
            state.apply_action(int(action))
        return state

    def _new_state(self, rules: Rules) -> Any:
        state = self._load(rules).new_initial_state()
        if (REPETITION.name, "forbidden") in rules.options:
            return WithoutRepetition(state, has_cursor=self.short_name == "cursor_go")
        return state

    def _load(self, rules: Rules) -> Any:
        return load(self.short_name, rules.seats, rules.options)


@cache
def load(name: str, seats: int, options: tuple[tuple[str, object], ...]) -> Any:
    """OpenSpiel's own game object for a rule set."""
    entry = GAMES[name]
    players = {"players": seats} if len(entry.seat_counts) > 1 else {}
    chosen = {option: value for option, value in options if option != REPETITION.name}
    return pyspiel.load_game(name, {**entry.fixed, **players, **chosen})


def bridge(name: str) -> type[OpenSpielGame]:
    entry = GAMES[name]
    largest = tuple((option.name, option.values[-1]) for option in entry.options)
    game = load(name, max(entry.seat_counts), largest)
    kind, guide = game.get_type(), _GUIDES[name]
    paragraphs = [guide["summary"], *guide["rules"].split("\n\n"), f"This is OpenSpiel's {name}."]
    fields = {
        "__doc__": "\n\n".join(textwrap.fill(paragraph, 76) for paragraph in paragraphs),
        "__module__": __package__,
        "name": f"openspiel_{name}",
        "short_name": name,
        "title": kind.long_name,
        "summary": guide["summary"],
        "seat_labels": tuple(SeatLabel(*seat) for seat in guide.get("seats", ())),
        "starting_seat": entry.starting_seat,
        "seat_counts": entry.seat_counts,
        "options": entry.options,
        "has_chance": kind.chance_mode != pyspiel.GameType.ChanceMode.DETERMINISTIC,
        "all_actions": range(game.num_distinct_actions()),
        "longest_match": entry.longest_match or game.max_game_length(),
        "longest_turn": entry.longest_turn,
    }
    return type(name, (OpenSpielGame,), fields)


def _rolled(state: Any, chance: Chance) -> Any:
    while state.is_chance_node():
        outcomes, odds = zip(*state.chance_outcomes(), strict=True)
        state.apply_action(chance.choice(outcomes, odds))
    return state
