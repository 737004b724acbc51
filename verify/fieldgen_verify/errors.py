"""The two ways in which checking stops early."""


class BadInput(Exception):
    """The files or values given cannot be checked at all. The message names the cause."""


class Fault(Exception):
    """Running code broke a rule. `check` names the rule, and `address` the instruction once it is known."""

    def __init__(self, check: str, message: str, address: int | None = None) -> None:
        super().__init__(check, message)
        self.check = check
        self.message = message
        self.address = address

    def __str__(self) -> str:
        return f"{self.check}: {self.message}"
