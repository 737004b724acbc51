"""The safety check of one function: its entry state, one run, and the state that it must leave."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from fieldgen_verify.errors import Fault
from fieldgen_verify.execute.machine import Limb, TablePointer
from fieldgen_verify.isa.flags import Word
from fieldgen_verify.isa.msp430.operands import UPPER
from fieldgen_verify.program import Program
from fieldgen_verify.proof.contracts import Contract, Parameter
from fieldgen_verify.safety.monitor import Monitor
from fieldgen_verify.safety.pointers import Region
from fieldgen_verify.safety.taint import SECRET, is_junk


@dataclass(frozen=True)
class Cost:
    """`symbols` are the functions and tables that the run used."""

    cycles: int
    code_bytes: int
    stack_bytes: int
    symbols: frozenset[str]
    runs_unnamed_code: bool


def check_safety(
    program: Program,
    symbol: str,
    contract: Contract,
    *,
    public: bool = True,
    public_entries: Collection[int] = (),
    cycle_limit: int = 1 << 22,
    aliases: Mapping[str, str] | None = None,
) -> Cost:
    """The function's exact cost, or a Fault. Repeated calls hardly count towards `cycle_limit`."""
    monitor = Monitor(program, public, public_entries)
    monitor.cycle_limit = cycle_limit
    objects = _objects(contract, aliases or {})
    regions = [_region(program, sharers) for sharers in objects]
    addresses: dict[Parameter, Word] = {}
    for sharers, region in zip(objects, regions, strict=True):
        address = monitor.add_region(region, secret=any(each.access != "out" for each in sharers))
        addresses |= dict.fromkeys(sharers, address)
    monitor.enter(
        symbol, [_argument(p, addresses.get(p)) for p in contract.parameters], public, monitor.caller
    )
    entry_top = monitor.lowest_sp
    monitor.run()
    try:
        _check_registers(monitor, public)
        for region in regions:
            _check_output(monitor, region)
        if monitor.tables_read and any(region.in_flash for region in regions):
            # The proof puts that argument at one address, where it could be mistaken for such a constant.
            raise Fault("memory bounds", "it takes a table, and also reads flash at a fixed address")
        if contract.returns_int and is_junk(monitor.returned):
            raise Fault("undefined value", "the returned value depends on an unset register or an address")
    except Fault as fault:
        raise monitor.located(fault) from None
    owner = program.image.owner
    used = {found for address in (*monitor.code, *monitor.tables_read) if (found := owner(address))}
    unnamed = sum(each.end - address for address, each in monitor.code.items() if not owner(address))
    return Cost(
        monitor.cycles,
        sum(each.size for each in used) + unnamed,
        entry_top - monitor.lowest_sp,
        frozenset(each.name for each in used),
        runs_unnamed_code=unnamed > 0,
    )


def _objects(contract: Contract, aliases: Mapping[str, str]) -> list[list[Parameter]]:
    """The pointer arguments, grouped by what they point to."""
    objects: dict[str, list[Parameter]] = {}
    for each in contract.parameters:
        if each.is_pointer:
            objects.setdefault(aliases.get(each.name, each.name), []).append(each)
    return list(objects.values())


def _region(program: Program, sharers: list[Parameter]) -> Region:
    parameter = sharers[0]
    family, is_table = program.family, parameter.kind == "table"
    return Region(
        f"`{parameter.name}`",
        parameter.size,
        alignment=1 if parameter.kind in ("bytes", "bytes_be") else family.word_bytes,
        bits=family.table_bits if is_table else family.pointer_bits,
        writable=any(each.access != "in" for each in sharers),
        in_flash=is_table and family.separate_flash,
    )


def _argument(parameter: Parameter, address: Word) -> Word:
    if not parameter.is_pointer:
        # Only the lowest limb may count. That only its lowest bit does is part of the proof.
        return SECRET if parameter.kind == "bit" else Limb(SECRET)
    return TablePointer(address) if parameter.kind == "table" else address


def _check_registers(monitor: Monitor, public: bool) -> None:
    family = monitor.family
    if monitor.top != 0:
        raise Fault("stack pointer", "SP is not back where it was before the call")
    for register in family.preserved if public else ():
        if monitor.r[register] is not monitor.at_entry[register]:
            raise Fault("preserved register", f"{_register_name(monitor, register)} is not restored")
    for key, value in family.fixed.items():
        if monitor.r[key] != value:
            raise Fault("zero register", f"r{key} is not {value} at the return")
    for key in family.modes:
        if monitor.r[key] is not monitor.at_entry[key]:
            raise Fault("interrupt state", "interrupts are left off, whether or not they were on")


def _register_name(monitor: Monitor, key: int) -> str:
    is_upper = monitor.program.target.family == "msp430" and key >= UPPER
    return f"the top nibble of r{key - UPPER}" if is_upper else f"r{key}"


def _check_output(monitor: Monitor, region: Region) -> None:
    for offset, value in enumerate(monitor.contents(region)):
        if value is None:
            raise Fault("unwritten output", f"byte {offset} of {region.name} is never written")
        if is_junk(value):
            what = f"byte {offset} of {region.name}"
            raise Fault("undefined value", f"{what} depends on an unset register or flag, or on an address")
