"""A bot that computes for 50 ms of CPU time on each action, and plays the same way every match."""

import time

from thera_client import Bot, Turn


class Thinking(Bot):
    actions = 0

    def choose(self, turn: Turn) -> int:
        until = time.thread_time() + 0.05
        while time.thread_time() < until:
            pass
        self.actions += 1
        ids = turn.legal_ids
        return ids[self.actions * 7919 % len(ids)]

    def match_ended(self, outcome: object, seat: int) -> None:
        """The kernel adds a killed sandbox's CPU time to no parent's, so the bot tells its own."""
        print(time.process_time())
