"""Playing a bot's matches on a server."""
