"""Any other game in the terminal, drawn from its picture: as plain text, and on the full screen."""
