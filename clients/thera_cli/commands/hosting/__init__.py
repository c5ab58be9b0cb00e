"""Commands for a server's host."""
