"""A card game, and the copies of it that have the same mistake all term."""

import random

from thera_games.generic import GenericGame, ranked


class Cards(GenericGame):
    """Take three cards each. The higher total wins."""

    name = "cards"
    all_actions = tuple(f"c{number}" for number in range(1, 9))
    length = 6

    def setup(self, rules, chance):
        return {"taken": [], "totals": [0, 0]}

    def to_move(self, position):
        return len(position["taken"]) % 2

    def legal(self, position):
        return [card for card in Cards.all_actions if card not in position["taken"]]

    def worth(self, card):
        return int(card[1])

    def play(self, position, action, chance):
        totals = list(position["totals"])
        totals[self.to_move(position)] += self.worth(action)
        return {"taken": [*position["taken"], action], "totals": totals}

    def outcome(self, position):
        if len(position["taken"]) < self.length:
            return None
        return ranked(position["totals"], "total", position["totals"])


class FromASet(Cards):
    name = "from_a_set"
    all_actions = tuple(set(Cards.all_actions))


class GlobalRandom(Cards):
    name = "global_random"

    def worth(self, card):
        return random.randrange(1_000_000)


class Raising(Cards):
    name = "raising"

    def play(self, position, action, chance):
        if len(position["taken"]) == self.length - 1:
            raise KeyError("winner")
        return super().play(position, action, chance)
