"""The host's chores, done straight on the store: with a server running, or with none."""
