"""Who plays whom, and what the results add up to. Nothing here does I/O."""
