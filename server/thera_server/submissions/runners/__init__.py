"""The work that runners do: versions to build and try, and matches to play."""
