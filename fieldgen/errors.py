"""The two ways a command can fail."""


class InputError(ValueError):
    """Bad input, or a request that cannot be met. The message names the cause. Exit status 2."""


class CheckError(RuntimeError):
    """A check of the code failed or could not be completed. Exit status 1."""
