"""Who plays whom next, in each format."""
