"""Adapters between the protocol and the rest of the server."""
