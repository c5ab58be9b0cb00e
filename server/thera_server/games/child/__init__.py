"""What runs in an added game's process. The node imports none of it."""
