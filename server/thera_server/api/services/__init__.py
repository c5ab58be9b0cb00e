"""One module for each service. A method translates, calls one thing, and translates back."""
