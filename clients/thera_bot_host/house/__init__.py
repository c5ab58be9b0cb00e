"""The process in which a server keeps its house bots online."""
