"""Making a stranger's text safe to show."""

from thera_games.text import printable

__all__ = ["printable"]
