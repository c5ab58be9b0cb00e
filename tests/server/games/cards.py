"""A teacher's game, as a module's text that a test can edit between a server's runs."""

from importlib.metadata import EntryPoint

from tests.rig.games import installed
from thera_games import registry

SOURCE = """
import ctypes, os, random, sys, time
from thera_games.generic import GenericGame, Option, Picture, ranked

LEAK = []
MISHAPS = {
    "none": "pass",
    "loop": "while True: pass",
    "stubborn_loop": "while True:\\n try:\\n  while True: pass\\n except BaseException: pass",
    "sleep": "time.sleep(1000)",
    "exit": "sys.exit(3)",
    "exit_at_once": "os._exit(3)",
    "crash": "ctypes.string_at(0)",
    "leak": "while True: LEAK.append(b'x' * (1 << 20)); time.sleep(0.001)",
    "slow": "time.sleep(0.9)",
    "raise": "1 / 0",
}


class Cards(GenericGame):
    '''Take three cards each. The higher total wins.'''

    name = "cards"
    all_actions = [f"c{n}" for n in range(1, 9)]
    options = (
        Option("mishap", "What goes wrong.", tuple(MISHAPS), "none"),
        Option("method", "Where.", ("play", "setup", "view", "picture"), "play"),
    )

    def setup(self, rules, chance):
        position = {"taken": [], **dict(rules.options)}
        self.stumble(position, "setup", 0)
        return position

    def to_move(self, position):
        return len(position["taken"]) % 2

    def legal(self, position):
        return [card for card in self.all_actions if card not in position["taken"]]

    def play(self, position, action, chance):
        self.stumble(position, "play", 1)
        return position | {"taken": [*position["taken"], action]}

    def view(self, position, seat):
        self.stumble(position, "view", 2)
        return position

    def picture(self, view):
        self.stumble(view.data, "picture", 2)
        return Picture(text="Taken: " + " ".join(view.data["taken"]))

    def outcome(self, position):
        if len(position["taken"]) == 6:
            totals = [sum(int(card[1]) for card in position["taken"][seat::2]) for seat in (0, 1)]
            return ranked(totals, "total", totals)

    def stumble(self, position, method, taken):
        if position["method"] == method and len(position["taken"]) >= taken:
            exec(MISHAPS[position["mishap"]])
"""

EDITS = {
    "other-winner": ("ranked(totals,", "ranked([-total for total in totals],"),
    "later-end": ("== 6", "== 8"),
    "other-order": ("range(1, 9)", "range(8, 0, -1)"),
    "new-version": ('name = "cards"', 'name = "cards"; version = 2'),
    "broken": ("LEAK = []", "LEAK = ["),
    "crashes-at-import": ("LEAK = []", "ctypes.string_at(0)"),
    "removed": None,
}


class Package:
    """Nodes that start in this process find it. The process itself cannot import it."""

    def __init__(self, folder, monkeypatch):
        self._file, self._patch = folder / "cards_game.py", monkeypatch
        monkeypatch.setenv("PYTHONPATH", installed(folder, cards="cards_game:Cards")["PYTHONPATH"])
        monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        self.install()

    def install(self, edit=("", "")):
        """As it was written but for one replacement. With None, it is removed."""
        entries = {n: e for n, e in registry._REGISTRY.entries.items() if n != "cards"}
        if edit:
            assert edit[0] in SOURCE
            self._file.write_text(SOURCE.replace(*edit))
            entries["cards"] = [EntryPoint("cards", "cards_game:Cards", registry.GROUP)]
        self._patch.setattr(registry._REGISTRY, "entries", entries)


def deal(ann, bob, options=None, **fields):
    """A match of the two, which has started unless its set-up fails."""
    rules = {"game": "cards", "generic": options or {}}
    seats = [{"player": ann.name}, {"player": bob.name}]
    match_id = ann.CreateMatch(rules=rules, seats=seats, **fields).match.id
    bob.JoinMatch(match_id=match_id)
    return match_id
