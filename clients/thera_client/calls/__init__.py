"""The parts of `Client`."""
