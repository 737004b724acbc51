"""Memory in which whole arguments of kernels lie beside the words of the calling code."""

from dataclasses import dataclass

from fieldgen_verify.composition.calls.flow import Element
from fieldgen_verify.execute.memory import CellMemory
from fieldgen_verify.isa.flags import Word
from fieldgen_verify.proof.graph import Value
from fieldgen_verify.safety.taint import JUNK


@dataclass(eq=False)
class Data:
    """What a kernel wrote, or the caller passed."""

    value: Element | Value
    big_endian: bool = False


class Store(CellMemory):
    """An instruction that loads any part of `Data` gets junk, so only kernels can compute on it."""

    def get(self, address: int, size: int) -> Word:
        cells = [self.cells[byte] for byte in range(address, address + size)]
        if any(cell is None or isinstance(cell[0], Data) for cell in cells):
            return JUNK
        return super().get(address, size)

    def data(self, address: int, size: int) -> Data | None:
        """What one write left in these bytes: all that it wrote, or part of a little-endian integer."""
        cell = self.cells[address]
        if cell is None or any(self.cells[byte] is not cell for byte in range(address, address + size)):
            return None
        data, start, length = cell
        if not isinstance(data, Data):
            return None
        if length == size:
            return data
        if data.big_endian or isinstance(data.value, Element):
            return None
        return Data(data.value >> 8 * (address - start) & (1 << 8 * size) - 1)
