"""The admin commands, which work straight on the store: with a server running, or with none."""
