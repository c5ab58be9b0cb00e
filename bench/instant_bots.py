"""One way of playing at once, as two Python bots. `instant_program.py` has it as a program."""

from thera_client import Bot, Turn


class Plain(Bot):
    def choose(self, turn: Turn) -> int:
        ids = turn.legal_ids
        return ids[turn.version * 7919 % len(ids)]


class OnLoop(Bot):
    async def choose(self, turn: Turn) -> int:
        ids = turn.legal_ids
        return ids[turn.version * 7919 % len(ids)]
