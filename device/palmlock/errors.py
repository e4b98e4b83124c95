"""Errors that are meant for a person to read."""


class UserError(Exception):
    """Bad input, bad settings or a refused operation. Its message names the cause; commands exit 2."""
