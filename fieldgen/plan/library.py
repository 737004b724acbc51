"""The routines of one output file, each compiled once, when it is first asked for."""

from collections.abc import Mapping

from fieldgen.algorithms.field import Field
from fieldgen.listing import Listing
from fieldgen.schedule.ir import Tuning
from fieldgen.selection.backend import Backend, Draft
from fieldgen.selection.kernel import Compiled, Kernel, Role

INFIXES: dict[Role, str] = {"public": "", "kernel": "k_", "inner": "i_"}


class Library:
    """Routines are told apart by role and name. `tunings` goes by symbol, without the prefix."""

    def __init__(
        self, field: Field, backend: Backend, prefix: str, tunings: Mapping[str, Tuning] | None = None
    ) -> None:
        self.field = field
        self.backend = backend
        self.target = backend.target
        self.calls = backend.calls
        self.prefix = prefix
        self.listing = Listing()
        self.drafts: dict[str, Draft] = {}
        self._tunings = tunings or {}
        self._compiled: dict[str, Compiled] = {}
        self._public = field.public_kernels()

    def symbol(self, name: str, role: Role) -> str:
        return f"{self.prefix}_{INFIXES[role]}{name}"

    def compile(self, kernel: Kernel, role: Role = "kernel") -> str:
        """Returns its symbol."""
        return self._link(kernel, role).routine.symbol

    def field_kernel(self, name: str) -> str:
        """The symbol of the kernel that does what this public function does."""
        return self.compile(self._public[name])

    def publish(self, name: str, in_use: set[str]) -> str:
        """A public field function: a wrapper if its kernel is in use, else a body of its own."""
        kernel = self.symbol(name, "kernel")
        if kernel not in in_use:
            return self.compile(self._public[name], "public")
        symbol = self.symbol(name, "public")
        self.listing.routines[symbol] = self.backend.wrapper(symbol, self.listing.routines[kernel])
        return symbol

    def _link(self, kernel: Kernel, role: Role) -> Compiled:
        key = INFIXES[role] + kernel.contract.name
        if key not in self._compiled:
            symbol = self.symbol(kernel.contract.name, role)
            self.drafts[key] = self.backend.draft(symbol, role, kernel, self._link)
            self._compiled[key] = self.backend.compile(self.drafts[key], self._tunings.get(key, Tuning()))
            self.listing.routines[symbol] = self._compiled[key].routine
        return self._compiled[key]
