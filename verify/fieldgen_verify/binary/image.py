"""The read-only contents of a linked program: bytes, symbols and line numbers."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import Section, SymbolTableSection
from elftools.elf.sections import Symbol as Entry

from fieldgen_verify.binary.lines import line_table
from fieldgen_verify.errors import BadInput

# What pyelftools raises on a damaged file.
DAMAGE = (ELFError, ConstructError, ValueError, OverflowError, AssertionError, KeyError)


@dataclass(frozen=True, order=True)
class Symbol:
    address: int
    size: int
    name: str

    @property
    def end(self) -> int:
        return self.address + self.size


class Image:
    """`sections` maps start addresses to bytes. Writable sections are left out: code may not use them.

    So are their symbols, except from `names`.
    """

    def __init__(self, elf: bytes, machine: str) -> None:
        self.elf = elf
        try:
            file = ELFFile(BytesIO(elf))
            _require_executable(file, machine, len(elf))
            self.flags: int = file["e_flags"]
            constant = {i: s for i, s in enumerate(file.iter_sections()) if _is_constant(s)}
            self.sections: dict[int, bytes] = {s["sh_addr"]: s.data() for s in constant.values()}
            entries = _symbol_table(file)
            self.names = {entry.name for entry in entries if entry["st_shndx"] != "SHN_UNDEF"}
            found = _constant_symbols(entries, constant)
        except DAMAGE as error:
            raise BadInput(f"the ELF file is truncated, damaged or not ELF at all ({error})") from None
        self._section_starts = sorted(self.sections)
        self._extents = _extents(found, self.sections)
        self._starts = [symbol.address for symbol in self._extents]
        self.symbols = {symbol.name: symbol for symbol in found}

    def read(self, address: int, size: int) -> int | None:
        """The little-endian value at an address, if it lies within one section."""
        index = bisect_right(self._section_starts, address) - 1
        if index < 0:
            return None
        start = self._section_starts[index]
        data = self.sections[start][address - start : address - start + size]
        return int.from_bytes(data, "little") if len(data) == size else None

    def owner(self, address: int) -> Symbol | None:
        """The function or table that holds an address."""
        index = bisect_right(self._starts, address) - 1
        return self._extents[index] if index >= 0 and address < self._extents[index].end else None

    def line(self, address: int) -> int | None:
        """The source line of an instruction, in a file that the checker linked."""
        index = bisect_right(self._lines, (address + 1,)) - 1
        return self._lines[index][1] if index >= 0 else None

    @cached_property
    def _lines(self) -> list[tuple[int, int]]:
        return sorted(line_table(self.elf, self._starts))


def _require_executable(file: ELFFile, machine: str, length: int) -> None:
    if file["e_machine"] != machine:
        raise BadInput(f"the ELF file is for another CPU: {file['e_machine']}, where {machine} is needed")
    if file["e_shoff"] + file["e_shnum"] * file["e_shentsize"] > length:
        raise BadInput("the ELF file is truncated")
    if file["e_type"] != "ET_EXEC":
        raise BadInput("the ELF file is not a linked program")


def _is_constant(section: Section) -> bool:
    flags = section["sh_flags"] & (SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_WRITE)
    return bool(flags == SH_FLAGS.SHF_ALLOC and section["sh_type"] == "SHT_PROGBITS" and section["sh_size"])


def _symbol_table(file: ELFFile) -> list[Entry]:
    """Local symbols come first in the table, so a global one of the same name wins."""
    table = file.get_section_by_name(".symtab")
    if not isinstance(table, SymbolTableSection):
        raise BadInput("the ELF file is stripped: it has no symbol table")
    return list(table.iter_symbols())


def _constant_symbols(entries: list[Entry], constant: dict[int, Section]) -> list[Symbol]:
    found = []
    for entry in entries:
        kind = entry["st_info"]["type"]
        if entry["st_shndx"] in constant and entry.name and not entry.name.startswith(("$", ".")):
            # Bit 0 of a Thumb function's value is not part of its address.
            address = entry["st_value"] & ~1 if kind == "STT_FUNC" else entry["st_value"]
            found.append(Symbol(address, entry["st_size"], entry.name))
    return found


def _extents(symbols: list[Symbol], sections: dict[int, bytes]) -> list[Symbol]:
    """Disjoint symbols in address order. A label with no `.size`, outside any other, runs to the next."""
    limits = sorted({s.address for s in symbols} | {start + len(data) for start, data in sections.items()})
    extents: list[Symbol] = []
    for symbol in sorted(symbols, key=lambda s: (s.address, -s.size, s.name)):
        following = bisect_right(limits, symbol.address)
        end = symbol.end if symbol.size or following == len(limits) else limits[following]
        start = max(symbol.address, extents[-1].end) if extents else symbol.address
        if end > start and (symbol.size or start == symbol.address):
            extents.append(Symbol(start, end - start, symbol.name))
    return extents
