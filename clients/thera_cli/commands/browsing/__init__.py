"""Commands that list what a server has."""
