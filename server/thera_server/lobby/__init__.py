"""Finding opponents and ranking them."""
