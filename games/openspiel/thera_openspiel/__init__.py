"""OpenSpiel's games for Thera. `thera_openspiel.chess` is a class, made when it is first used."""

from functools import cache

from thera_openspiel.bridge import OpenSpielGame, bridge
from thera_openspiel.catalogue import GAMES


@cache
def __getattr__(name: str) -> type[OpenSpielGame]:
    if name not in GAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return bridge(name)
