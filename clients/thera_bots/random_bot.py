"""The bot that every other should beat."""

from random import random

from thera_client.bot import Bot, Turn


class RandomBot(Bot):
    """Picks any legal id, so it plays every game and never decodes a view."""

    async def choose(self, turn: Turn) -> int:
        ids = turn.legal_ids
        return ids[int(random() * len(ids))]
