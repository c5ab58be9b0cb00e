"""The error of a command that cannot do what it was asked."""


class CommandError(Exception):
    """Its message is one sentence, which `main` prints before it exits with status 1."""
