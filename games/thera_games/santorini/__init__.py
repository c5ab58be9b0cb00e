"""Santorini: climb to the third level, or leave the others no move."""

from thera_games.santorini.actions import Move, Place
from thera_games.santorini.game import Santorini
from thera_games.santorini.rules import SantoriniState, SantoriniView, Side

__all__ = ["Move", "Place", "Santorini", "SantoriniState", "SantoriniView", "Side"]
