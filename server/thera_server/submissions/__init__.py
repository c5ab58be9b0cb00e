"""Handed-in bots: their versions, files and output, and the queue of work for runners."""
