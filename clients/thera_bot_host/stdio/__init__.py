"""Bots that are programs, which read a line for each turn and answer with a line."""
