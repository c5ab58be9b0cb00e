"""Chance that follows from a seed. Stored matches depend on every number here, for good."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import accumulate
from random import Random
from typing import TypeVar

from thera_games.game import GameFault

T = TypeVar("T")

_FRACTION_BITS = 53


def new_seed(rng: Random) -> str:
    return f"{rng.getrandbits(128):032x}"


class Chance:
    """The dice of one step of a match. Step 0 is the set-up, and step n the nth event after it.

    Draw k of a step is the SHA-256 digest of the text `SEED STEP K`, as a big-endian number. So no
    release of Python changes it, and no roll tells anything of the next.
    """

    __slots__ = ("_drawn", "_seed", "_step")

    def __init__(self, seed: str | None, step: int = 0) -> None:
        self._seed = seed
        self._step = step
        self._drawn = 0

    def below(self, limit: int) -> int:
        """A number from 0 to `limit - 1`."""
        if self._seed is None:
            raise GameFault("A game that uses chance must say `has_chance = True`.")
        if limit < 1:
            raise ValueError("there is nothing to choose from")
        digest = sha256(f"{self._seed} {self._step} {self._drawn}".encode()).digest()
        self._drawn += 1
        return int.from_bytes(digest) % limit

    def roll(self, sides: int = 6) -> int:
        """A number from 1 to `sides`."""
        return 1 + self.below(sides)

    def choice(self, items: Sequence[T], weights: Iterable[float] | None = None) -> T:
        if weights is None:
            return items[self.below(len(items))]
        totals = list(accumulate(weights))
        point = self.below(1 << _FRACTION_BITS) / (1 << _FRACTION_BITS) * totals[-1]
        return items[bisect_right(totals, point, hi=len(totals) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        result = list(items)
        for last in range(len(result) - 1, 0, -1):
            other = self.below(last + 1)
            result[last], result[other] = result[other], result[last]
        return result
