"""A Monte Carlo search for Akrotiri, over deals that are sampled to fit the seat's view."""

from thera_bots.akrotiri_search.engine import analyse, appraise, warm_up

__all__ = ["analyse", "appraise", "warm_up"]
