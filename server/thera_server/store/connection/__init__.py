"""Reaching Redis in any topology, and whether it can be trusted with a write."""
