"""The private Redis or Valkey that a server runs when it is given none."""
