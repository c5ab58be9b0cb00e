"""Santorini: climb to the third level, or leave the others no move."""

from thera_games.santorini.game import Santorini

__all__ = ["Santorini"]
