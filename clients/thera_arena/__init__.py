"""The arena: matches between bots, on any server, through the public protocol alone."""
