"""From what a user types for a bot to its class."""
