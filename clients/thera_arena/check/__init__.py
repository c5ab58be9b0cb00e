"""All that is behind `thera check`: what would go wrong with one bot in a contest."""
