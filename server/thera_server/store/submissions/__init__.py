"""What Redis holds of handed-in bots. Their files are elsewhere."""
