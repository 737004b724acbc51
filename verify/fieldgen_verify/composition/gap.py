"""How an argument fails."""


class Gap(Exception):
    """The message is a statement that could not be proved. `address` is the call to look at."""

    def __init__(self, message: str, address: int | None = None) -> None:
        super().__init__(message)
        self.address = address


def require(holds: object, message: str, address: int | None = None) -> None:
    if not holds:
        raise Gap(message, address)
