"""Training the weights of the Santorini search. The engine imports nothing from here."""
