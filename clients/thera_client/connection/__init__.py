"""Reaching a server, and being known to it."""
