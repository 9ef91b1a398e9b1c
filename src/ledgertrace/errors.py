"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file, folder or setting that cannot be used. The message names it, the cause and the remedy.

    >>> import ledgertrace as lt
    >>> try:
    ...     lt.scan("absent.csv")
    ... except lt.InputError as error:
    ...     print("absent.csv" in str(error))
    True
    """
