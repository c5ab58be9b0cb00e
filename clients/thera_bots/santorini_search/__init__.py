"""Santorini by tree search with a fitted evaluation. See docs/reference-bots.md."""

from thera_bots.santorini_search.engine import analyse, warm_up

__all__ = ["analyse", "warm_up"]
