"""One module for each command, in folders by who uses them."""
