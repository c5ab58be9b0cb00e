"""Seeding `random` and `numpy.random` for a bot, so that the arena and `thera hint` agree."""

import os
import random
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from thera.v1.game_pb2 import View


class TurnSeeds:
    """A bot's seeds in one match. They depend only on the seed, its seat and its first view."""

    def __init__(self, seed: str | None, seat: int, first_view: View) -> None:
        view = first_view.SerializeToString(deterministic=True).hex()
        self._source = random.Random(seed and f"{seed} {seat} {view}")

    def next_turn(self) -> None:
        _GENERATORS.seed(self._source.getrandbits(64))


def entrant_seed(seed: int, entrant: int) -> str:
    return f"{seed} {entrant}"


def seed_loading(seed: str | None) -> None:
    """Seeds the random numbers that a bot draws as it is imported and prepared."""
    _GENERATORS.seed(random.Random(seed).getrandbits(64))


class _Generators:
    """Also seeds a numpy that is imported later, and a forked child, which Python would reseed."""

    def __init__(self) -> None:
        self._seed: int | None = None
        self._forks = 0

    def seed(self, seed: int) -> None:
        if self._seed is None:
            sys.meta_path.insert(0, self)
            if sys.platform != "win32":
                os.register_at_fork(before=self._count_fork, after_in_child=self._seed_child)
        self._seed, self._forks = seed, 0
        random.seed(seed)
        self._seed_numpy(sys.modules.get("numpy.random"))

    def find_spec(self, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "numpy.random" else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                execute(module)
                self._seed_numpy(module)

            spec.loader.exec_module = execute_and_seed  # type: ignore[method-assign]
        return spec

    def _seed_numpy(self, module: ModuleType | None) -> None:
        if self._seed is not None and (seed := getattr(module, "seed", None)):
            seed(self._seed % 2**32)

    def _count_fork(self) -> None:
        self._forks += 1

    def _seed_child(self) -> None:
        random.seed(f"{self._seed} {self._forks}")


_GENERATORS = _Generators()
