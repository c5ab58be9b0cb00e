"""A ladder of handed-in versions that plays without rounds, and its final."""
