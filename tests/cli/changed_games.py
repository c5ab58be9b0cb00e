"""A server whose added games were edited, raised in version, removed or broken after some play."""

import subprocess
from contextlib import contextmanager

from tests.rig import THERA, wait_until
from tests.rig.games import installed
from tests.web.remote import Remote, start

GAME = '''\
from thera_games.generic import GenericGame, Option, Picture, ranked


class Game(GenericGame):
    """Add one or two. Whoever reaches the goal wins."""

    name = "{name}"
    version = {version}
    options = (Option("{option}", "The total that wins.", (4, 6), 4),)
    all_actions = ("one", "two")
    longest_match = 6

    def setup(self, rules, chance):
        return dict(total=0, turn=0, goal=dict(rules.options)["{option}"])

    def to_move(self, position):
        return position["turn"]

    def legal(self, position):
        return self.all_actions

    def play(self, position, action, chance):
        total = position["total"] + {step} * (1 + self.all_actions.index(action))
        return position | dict(total=total, turn=1 - position["turn"])

    def outcome(self, position):
        if position["total"] >= position["goal"]:
            return ranked([seat != position["turn"] for seat in (0, 1)], "goal")

    def picture(self, view):
        return Picture(text="The total is %d." % view.data["total"])
'''
NAMES = ("kept", "edited", "raised", "removed", "failing")


class ChangedGames:
    """In each game but `failing`, ann has won a rated match, and another was under way."""

    def __init__(self, start_server, folder):
        self._folder = folder
        for name in NAMES:
            self.write(name)
        self.write("failing", step="None")
        env = installed(folder, **{name: f"{name}:Game" for name in NAMES})
        # A module's bytecode would outlive an edit of the same length in the same second.
        self.server = start_server(env=env | {"PYTHONDONTWRITEBYTECODE": "1"})
        self.ann, self.bob = (Remote(self.server, name) for name in ("ann", "bob"))
        self.finished = {name: self._play(name, "one", "one", "two") for name in NAMES[:-1]}
        self.under_way = {name: self._play(name, "one") for name in NAMES[:-1]}
        self.stranded = self.tournament("removed", "ann", "bob")
        self.server.stop()
        self.write("edited", step=2)
        self.write("raised", version=2, option="target", step=2)
        points = next(folder.glob("*.dist-info/entry_points.txt"))
        points.write_text(points.read_text().replace("removed = removed:Game\n", ""))
        self.server.start()
        self.newer = self._play("raised", "one", "one")

    def write(self, name, version=1, option="goal", step=1):
        (self._folder / f"{name}.py").write_text(
            GAME.format(name=name, version=version, option=option, step=step)
        )

    def _play(self, game, *notations):
        match_id = start(self.ann, self.bob, game=game, rated=True)
        for number, notation in enumerate(notations):
            (self.ann, self.bob)[number % 2].act(match_id, notation)
        return match_id

    def why_no_view(self, game):
        """What a person is told of the game's matches."""
        why = self.ann.update(self.under_way[game])["whyNoView"]
        return f"The match cannot be stepped through. {why}"

    def tournament(self, game, *entrants):
        """The id of one that ann has started."""
        setup = {"rules": {"game": game}, "matches_per_pair": 1, "grace_ms": 600_000}
        made = self.ann.call("TournamentService/CreateTournament", setup=setup, entrants=entrants)
        self.ann.call("TournamentService/StartTournament", tournament_id=made["tournament"]["id"])
        return made["tournament"]["id"]

    def trouble(self, tournament_id):
        found = self.ann.call("TournamentService/GetTournament", tournament_id=tournament_id)
        return found["tournament"].get("trouble", "")

    @contextmanager
    def bots(self, *names):
        command = [*THERA, "bot", "random", "--quiet", "--server", self.server.address]
        bots = [subprocess.Popen([*command, "--name", name]) for name in names]
        try:
            wait_until(lambda: self._online() >= set(names))
            yield names
        finally:
            for bot in bots:
                bot.kill()
                bot.wait()

    def _online(self):
        players = self.ann.call("LobbyService/ListOnlinePlayers").get("players", [])
        return {each["player"]["name"] for each in players if each.get("bot")}
