"""Commands for someone who plays or watches a match."""
