"""What only matches of added games need, since their rules run in another process."""
