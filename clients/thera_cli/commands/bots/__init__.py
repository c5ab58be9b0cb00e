"""Commands for a bot's author."""
