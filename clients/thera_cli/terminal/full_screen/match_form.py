"""The lobby's form: which game, with which options, seats and clock."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.message import Message
from textual.widgets import Label, Select, Static

from thera_client import format_clock, parse_clock
from thera_games.game import BadRules, Game, Rules
from thera_games.match_request import Clock, MatchRequest
from thera_system.text import printable

_CLOCKS = ("untimed", "1m+1s", "3m+2s", "5m+3s", "15m+10s", "30s/turn", "1d/turn")


def _field(label: str, values: list[str], value: str, id: str) -> Horizontal:
    choices = [(Text(printable(each)), each) for each in values]
    select = Select(choices, value=value, allow_blank=False, compact=True, id=id)
    return Horizontal(Label(label.replace("_", " ").capitalize()), select, classes="field")


def _game_field(games: Collection[Game], chosen: str) -> Horizontal:
    """Games go by their titles, unless two share one."""
    uses = Counter(game.title for game in games)
    names = {game.title if uses[game.title] == 1 else game.name: game.name for game in games}
    choices = [(Text(printable(shown)), name) for shown, name in names.items()]
    select = Select(choices, value=chosen, allow_blank=False, compact=True, id="game")
    return Horizontal(Label("Game"), select, classes="field", id="game-field")


def _rule_fields(game: Game, rules: Rules) -> ComposeResult:
    counts = [str(count) for count in game.seat_counts]
    if len(counts) > 1:
        yield _field("seats", counts, str(rules.seats), f"{game.name}-seats")
    for option in game.options:
        values = [str(value).lower() for value in option.values]
        value = str(dict(rules.options)[option.name]).lower()
        field = _field(option.name, values, value, f"{game.name}-{option.name}")
        yield field.with_tooltip(Text(printable(option.description)))


class MatchForm(VerticalScroll, can_focus=False):
    class Changed(Message):
        pass

    def __init__(self, games: Sequence[Game], first: MatchRequest | None) -> None:
        super().__init__()
        self._games = {game.name: game for game in games}
        if first is None or first.rules.game not in self._games:
            first = MatchRequest(self._games.get("santorini", games[0]).rules())
        game, rules = self._games[first.rules.game], first.rules
        try:
            rules = game.rules(rules.seats, dict(rules.options))
        except BadRules:  # They are those of a match whose game has changed since.
            rules = game.rules()
        self._first = replace(first, rules=rules)

    @property
    def game(self) -> Game:
        return self._games[self._value("game")]

    def compose(self) -> ComposeResult:
        first, clock = self._first, format_clock(self._first.clock.to_proto())
        yield Label("New match", classes="heading")
        yield _game_field(self._games.values(), first.rules.game)
        for game in self._games.values():
            rules = first.rules if first.rules.game == game.name else game.rules()
            yield Vertical(*_rule_fields(game, rules), id=f"rules-of-{game.name}", classes="rules")
        yield _field("clock", list(dict.fromkeys((*_CLOCKS, clock))), clock, "clock")
        yield _field("rated", ["no", "yes"], "yes" if first.rated else "no", "rated")
        yield Static(id="summary", markup=False)

    def on_select_changed(self, event: Select.Changed) -> None:
        event.stop()
        game = self.game
        for rules in self.query(".rules"):
            rules.display = rules.id == f"rules-of-{game.name}"
        self.query_one("#summary", Static).update(printable(game.summary))
        self.post_message(self.Changed())

    def _value(self, id: str) -> str:
        return str(self.query_one(f"#{id}", Select).value)

    def request(self) -> MatchRequest:
        """Raises `BadRules` if the choices do not go together."""
        game = self.game
        seats = int(self._value(f"{game.name}-seats")) if len(game.seat_counts) > 1 else None
        options = {each.name: self._value(f"{game.name}-{each.name}") for each in game.options}
        rated = self._value("rated") == "yes"
        return MatchRequest(
            game.rules(seats, options), Clock.of(parse_clock(self._value("clock"))), rated
        )
