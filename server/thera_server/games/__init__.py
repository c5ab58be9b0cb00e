"""The boundary around a game's code. An added game is imported only in a child process."""
