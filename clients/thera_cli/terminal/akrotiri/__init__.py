"""Akrotiri in the terminal: as plain text, and on the full screen."""
