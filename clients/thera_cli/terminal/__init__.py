"""What draws on the terminal and reads from it, with a folder for each game."""
