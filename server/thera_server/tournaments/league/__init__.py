"""What only a league needs of the server: its fits, its checkpoints and its messages."""
