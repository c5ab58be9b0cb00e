"""Games that are wrong on purpose, and a plain one to start from."""

import random

from bluff import Bluff, roll

from thera_games.generic import Cell, GenericGame, Option, Picture, ranked


class Race(GenericGame):
    """Add one or two. Whoever reaches ten wins."""

    name = "race"
    all_actions = (1, 2)
    longest_match = 10

    def setup(self, rules, chance):
        return {"steps": []}

    def to_move(self, position):
        return len(position["steps"]) % 2

    def legal(self, position):
        return self.all_actions

    def play(self, position, action, chance):
        return {"steps": [*position["steps"], action]}

    def outcome(self, position):
        if sum(position["steps"]) >= 10:
            return ranked([seat != self.to_move(position) for seat in (0, 1)], "ten")
        return None


class ChangesInPlace(Race):
    def play(self, position, action, chance):
        position["steps"].append(action)
        return position


class NeverEnds(Race):
    def outcome(self, position):
        return None


class RollsItsOwnDice(Race):
    def play(self, position, action, chance):
        return {"steps": [*position["steps"], random.choice([1, 2, 3])]}


class ForgetsToDeclareChance(Race):
    def play(self, position, action, chance):
        return {"steps": [*position["steps"], chance.roll()]}


class WritesTwoActionsAlike(Race):
    def notation(self, position, action):
        return "step"


class CallsAnActionResign(Race):
    def notation(self, position, action):
        return "Resign" if action == 1 else "two"


class MisreadsAnAction(Race):
    def other_notations(self, position):
        return {"1": 2}


class NamesAnotherStarter(Race):
    starting_seat = 1


class PicksNoCell(Race):
    def picture(self, view):
        return Picture([Cell("one", 0, 0)])

    def cells(self, position, action):
        return ["two"]


class PaintsWithMarkup(Race):
    def picture(self, view):
        return Picture([Cell("one", 0, 0, piece="url(x)")])


class KeepsTheTurn(Race):
    def to_move(self, position):
        return 0


class ViewsASet(Race):
    def view(self, position, seat):
        return {"steps": set(position["steps"])}


class ListsNoAction(Race):
    def legal(self, position):
        return []


class SkipsARank(Race):
    def outcome(self, position):
        outcome = super().outcome(position)
        return outcome and type(outcome)((1, 3), "ten")


class ForgetsToDeclareSecrets(Race):
    def is_secret(self, position, action, seat):
        return True


class ShowsSecretActions(Race):
    has_secrets = True

    def view(self, position, seat):
        return position

    def sample(self, view, chance):
        return view.data

    def is_secret(self, position, action, seat):
        return True


class ShowsTheSumOfAllDice(Bluff):
    def view(self, position, seat):
        return super().view(position, seat) | {"sum": sum(map(sum, position["hands"]))}


class ShowsAllDice(Bluff):
    def view(self, position, seat):
        return super().view(position, seat) | position

    def sample(self, view, chance):
        return view.data

    def is_secret(self, position, action, seat):
        return False


class OffersOnlyTrueBids(Bluff):
    def legal(self, position):
        dice = {face for hand in position["hands"] for face in hand}
        legal = super().legal(position)
        return [a for a in legal if "x" not in a or int(a[-1]) in dice] or legal

    is_secret = GenericGame.is_secret


class SamplesAnotherBid(Bluff):
    def sample(self, view, chance):
        return super().sample(view, chance) | {"bid": ""}


class SamplesNothing(Bluff):
    sample = GenericGame.sample


class KeepsASeatThatLeft(Bluff):
    def without(self, position, seat, chance):
        return position | {"hands": [roll(len(hand), chance) for hand in position["hands"]]}


class Fragile(Race):
    """Fails in the method that its option names, once the match has had two actions."""

    name = "fragile"
    METHODS = ("play", "legal", "outcome", "view", "notation", "without", "picture", "cells")
    options = (Option("fails", "Where.", ("never", "setup", *METHODS), "never"),)

    def setup(self, rules, chance):
        position = {"steps": [], "fails": dict(rules.options)["fails"]}
        assert position["fails"] != "setup", "the secret is 42"
        return position

    def check(self, method, position):
        assert position["fails"] != method or len(position["steps"]) < 2, "the secret is 42"

    def play(self, position, action, chance):
        self.check("play", after := position | super().play(position, action, chance))
        return after

    def legal(self, position):
        return self.check("legal", position) or self.all_actions

    def outcome(self, position):
        return self.check("outcome", position) or super().outcome(position)

    def view(self, position, seat):
        return self.check("view", position) or position

    def notation(self, position, action):
        return self.check("notation", position) or str(action)

    def without(self, position, seat, chance):
        return self.check("without", position)

    def picture(self, view):
        return self.check("picture", view.data) or super().picture(view)

    def cells(self, position, action):
        return self.check("cells", position) or ()


class MarkedUp(Race):
    """<img src=x>guide \x1b[2J[bold]"""

    name = "marked_up"
    title = summary = "<img src=x>title"

    def notation(self, position, action):
        return f"<img src=x>{action}"

    def picture(self, view):
        cells = [Cell("<img src=x>", 0, 0, "\x1b[H")]
        return Picture(cells, panels={"<img src=x>panel": "<img src=x>\x1b[2J[bold]"})
