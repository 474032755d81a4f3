"""The exceptions. Each carries the message that the program would print."""


class Error(Exception):
    """Anything that mdrscan raises. By itself, it means that the machine has failed, as with a full disk."""


class InputError(Error, ValueError):
    """The options or the input must be corrected."""


class IncompleteError(Error):
    """The run has not finished. The same call resumes it."""
