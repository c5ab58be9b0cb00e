"""Sound games, in a module that a game's process can import quickly."""

from tests.games.broken import Race


class Counting(Race):
    """Its notation depends on the position."""

    name = "counting"

    def notation(self, position, action):
        return f"to{sum(position['steps']) + action}"


class Dice(Race):
    name = "dice"
    has_chance = True

    def play(self, position, action, chance):
        return super().play(position, action, chance) | {"rolled": chance.roll(1000)}
