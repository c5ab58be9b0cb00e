"""Tournaments: their logs, the calls that change them, and getting their matches played."""
