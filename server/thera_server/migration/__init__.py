"""Converts what format 1 stored of added games, in a store or a backup. All else is unchanged."""
