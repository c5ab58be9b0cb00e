"""The match server: stateless nodes over one Redis."""
