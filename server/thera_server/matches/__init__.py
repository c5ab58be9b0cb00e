"""Matches: their logs, the referee who adds to them, and the updates that follow."""
