"""The installed games: the entry points in the group `thera.games`, each loaded when first used."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from thera_games.game import BadRules, Game, GameFault, OptionValue, Rules
from thera_games.parts import BUILT_IN, GENERIC
from thera_games.text import listed, quote, tidy, with_stop

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

log = logging.getLogger(__name__)

GROUP = "thera.games"
MOST_SEATS = 15
MOST_ACTIONS = 1 << 24
IMPORT_SECONDS = 10.0
"""How long a child process gives a game's import before it counts as hung."""

_NAME = re.compile("[a-z][a-z0-9_]{0,47}")
_MOST_SUGGESTED = 6


class _Registry(Mapping[str, Game]):
    def __init__(self) -> None:
        self.loaded: dict[str, Game] = {}
        self.failures: dict[str, str] = {}

    @cached_property
    def entries(self) -> "dict[str, list[EntryPoint]]":
        # Late, since looking for added games is a third of a sandboxed bot's start-up.
        from importlib.metadata import entry_points

        found: dict[str, list[EntryPoint]] = {}
        for entry in entry_points(group=GROUP):
            found.setdefault(entry.name, []).append(entry)
        return found | {name: [] for name in BUILT_IN}

    def __getitem__(self, name: str) -> Game:
        # Stored matches need the built-in games, so no other package may take their place.
        if name in BUILT_IN and name not in self.loaded:
            self.loaded[name] = getattr(import_module(f"thera_games.{name}"), name.capitalize())()
        if name not in self.loaded and name not in self.failures and name in self.entries:
            try:
                self.loaded[name] = _load(name, self.entries[name])
            except (Exception, SystemExit) as error:
                kind = "" if isinstance(error, GameFault) else f"{type(error).__name__}: "
                self.failures[name] = why = with_stop(f"{kind}{error}")
                log.warning("The game %s is skipped, as it failed to load. %s", quote(name), why)
        return self.loaded[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name in self.names() if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def names(self) -> list[str]:
        return sorted({*self.entries, *self.loaded} - self.failures.keys())


_REGISTRY = _Registry()

GAMES: Mapping[str, Game] = _REGISTRY
"""By name. A game that fails to load is left out, with a warning."""


def find_game(name: str) -> Game:
    game = _REGISTRY.loaded.get(name) or GAMES.get(name) or GAMES.get(tidy(name))
    if game is not None:
        return game
    if why := _REGISTRY.failures.get(tidy(name)):
        raise BadRules(with_stop(f"The game {quote(name)} is installed, but failed to load. {why}"))
    raise no_such_game(name, _REGISTRY.names())


def rules_for_server(
    name: str, seats: int | None = None, options: Mapping[str, OptionValue] | None = None
) -> Rules:
    """A rule set to ask a server for. That of a generic game is left for the server to check."""
    if tidy(name) in BUILT_IN or not _NAME.fullmatch(tidy(name)):
        return find_game(name).rules(seats, options)
    if not 0 <= (seats or 0) <= MOST_SEATS:
        raise BadRules(f"A match has 2 to {MOST_SEATS} seats, not {quote(seats)}.")
    return Rules(tidy(name), seats or 0, tuple((options or {}).items()))


def loaded_game(name: str) -> Game | None:
    """The game, if this process has imported it already."""
    return _REGISTRY.loaded.get(name)


def is_installed(name: str) -> bool:
    """Whether a package offers the game, even one that fails to load."""
    return tidy(name) in _REGISTRY.entries or tidy(name) in _REGISTRY.loaded


def installed_names() -> list[str]:
    """In order, without loading any game."""
    return _REGISTRY.names()


def no_such_game(name: str, known: Iterable[str]) -> BadRules:
    names = list(known)
    if len(names) > _MOST_SUGGESTED:
        wanted = tidy(name)[:64]
        like = [each for each in names if wanted in each or each in wanted]
        names = [*(like or names)[: _MOST_SUGGESTED - 1], "another that `thera games` lists"]
    return BadRules(f"There is no game {quote(name)}: try {listed(names, 'or')}.")


@contextmanager
def registered(game: Game) -> Iterator[Game]:
    """Have this process know a game that need not be installed, for a test."""
    check_description(game)
    before = _REGISTRY.loaded.get(game.name)
    _REGISTRY.loaded[game.name] = game
    try:
        yield game
    finally:
        del _REGISTRY.loaded[game.name]
        if before:
            _REGISTRY.loaded[game.name] = before


def check_name(name: str) -> None:
    """Raise `GameFault` unless a new game may have this name."""
    if not _NAME.fullmatch(name):
        raise GameFault(
            "A game's name is a small letter and then up to 47 small letters, digits and"
            f" underscores, not {quote(name)}."
        )
    if name in (*BUILT_IN, GENERIC):
        raise GameFault(f"The name {name} is Thera's own: choose another.")


def check_description(game: Game) -> None:
    """Raise `GameFault` unless the store and the protocol can hold what the game declares."""
    if game.is_generic:
        check_name(game.name)
    elif game.name not in BUILT_IN:
        raise GameFault("A game must be a subclass of thera_games.generic.GenericGame.")
    if not all(isinstance(text, str) for text in (game.title, game.summary)):
        raise GameFault("The title and the summary must be text.")
    if not game.seat_counts or not all(n in range(2, MOST_SEATS + 1) for n in game.seat_counts):
        raise GameFault(f"The seat_counts must be numbers from 2 to {MOST_SEATS}.")
    for number in ("version", "longest_match", "longest_turn"):
        if type(value := getattr(game, number)) is not int or not 0 < value < 1 << 31:
            raise GameFault(f"The {number} must be a whole number from 1 up, not {quote(value)}.")
    if game.starting_seat not in (None, *range(min(game.seat_counts))):
        raise GameFault(f"The starting_seat must be a seat, not {quote(game.starting_seat)}.")
    if not 0 < len(game.actions) <= MOST_ACTIONS:
        raise GameFault(f"A game must list from 1 to {MOST_ACTIONS:,} actions.")
    for option in game.options:
        if not _NAME.fullmatch(option.name) or option.default not in option.values:
            raise GameFault(
                f"The option {quote(option.name)} needs a name of small letters, digits and"
                " underscores, and a default that is one of its values."
            )


def load_game(name: str) -> Game:
    """Import an installed game. Whatever goes wrong is raised as it is, with its traceback."""
    if name not in _REGISTRY.entries:
        raise GameFault(f"The game {quote(name)} is not installed.")
    return _load(name, _REGISTRY.entries[name])


def _load(name: str, entries: "list[EntryPoint]") -> Game:
    if len(values := sorted({entry.value for entry in entries})) > 1:
        raise GameFault(f"Both {listed(values)} have that name: uninstall one.")
    kind = entries[0].load()
    if not (isinstance(kind, type) and issubclass(kind, Game)):
        raise GameFault(f"Its entry point, {values[0]}, must name a subclass of GenericGame.")
    game = kind()
    if game.name != name:
        raise GameFault(f"Its entry point must have the game's own name, {quote(game.name)}.")
    check_description(game)
    return game
