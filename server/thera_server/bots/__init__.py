"""The Play stream, on which a bot plays all its matches: its terms and its challenges."""
