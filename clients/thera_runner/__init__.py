"""Takes work from a server, and builds and plays handed-in bots, for `thera runner`."""
