"""Akrotiri: lay tiles, and walk an explorer to temples to score secret goal cards."""

from thera_games.akrotiri.game import Akrotiri

__all__ = ["Akrotiri"]
