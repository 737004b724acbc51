"""Running a function's own instructions, with each kernel replaced by its claims.

The safety checks have shown that every input takes this one path, wherever the arguments lie.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from fieldgen_verify.composition.calls.claims import Call
from fieldgen_verify.composition.calls.flow import Element, Flow, Operand, Product
from fieldgen_verify.composition.calls.store import Data, Store
from fieldgen_verify.composition.gap import Gap, require
from fieldgen_verify.errors import Fault
from fieldgen_verify.execute.machine import Machine
from fieldgen_verify.isa.flags import Word
from fieldgen_verify.manifest import Manifest, Routine
from fieldgen_verify.program import Program
from fieldgen_verify.proof.contracts import RETURN, Contract, Parameter
from fieldgen_verify.proof.graph import Graph, Node, Operator, Value
from fieldgen_verify.proof.intervals import interval
from fieldgen_verify.safety.taint import JUNK, Taint

# The routines that passed the safety checks, and whether the claims of each are proved.
Callees = Mapping[Routine, bool]
# Where each pointer argument of a call lies.
Places = Mapping[Parameter, range]

_aliasings = cache(Contract.aliasings)


def recover(program: Program, manifest: Manifest, routine: Routine, callees: Callees) -> Flow:
    try:
        return _Replay(program, manifest, routine, callees).flow_of_run()
    except Fault as fault:
        message = "its addresses and branches depend on nothing that a kernel may overwrite"
        raise Gap(message, fault.address) from None


def pieces(manifest: Manifest, parameter: Parameter) -> list[Parameter]:
    """The numbers in an argument of a public function: two for a Weierstrass point, and otherwise one."""
    curve = manifest.spec.curve
    if parameter.kind == "element" or curve is None or curve.form == "montgomery":
        return [parameter]
    count = 1 if parameter.name == "scalar" else 2
    return [replace(parameter, kind="bytes_be", size=parameter.size // count)] * count


class _Terms(Graph):
    def apply(self, operator: Operator, *operands: Value) -> Word:
        defined = all(isinstance(each, int | Node) for each in operands)
        return super().apply(operator, *operands) if defined else JUNK


class _Replay(Machine):
    def __init__(self, program: Program, manifest: Manifest, routine: Routine, callees: Callees) -> None:
        super().__init__(program, lambda bits: JUNK)
        self.memory = self._store = Store()
        self._manifest, self._field, self._routine = manifest, manifest.field, routine
        self._flow = Flow(manifest.field, _Terms())
        self._constants: dict[tuple[int, int], Product | None] = {}
        self._link_bytes = {public: _link_bytes(program, public) for public in (False, True)}
        self._arguments = {}
        for parameter in routine.contract.parameters:
            start = self.allocate(parameter.size)
            self._arguments[parameter] = range(start, start + parameter.size)
        self._output, *self._inputs = self._arguments.values()
        self._output_written = False
        for callee, is_proved in callees.items():
            self.replace(callee.symbol, partial(self._stand_in, callee, is_proved), callee.public)

    def flow_of_run(self) -> Flow:
        flow = self._flow
        for piece, place in self._pieces("in"):
            value = flow.add(Element()) if piece.kind == "element" else flow.graph.input(8 * piece.size)
            flow.inputs.append(value)
            self._write(piece, place, value)
        self.invoke(self._routine.symbol, [place.start for place in self._arguments.values()])
        for piece, place in self._pieces("out"):
            stored = self._read(piece, place)
            result = flow.residues.get(stored) if isinstance(stored, Node) else stored
            if not isinstance(result, Element):
                raise Gap(f"`{piece.name}` ends as a proved kernel wrote it")
            flow.outputs.append(result)
        if self._routine.contract.returns_int:
            flow.returned = _defined(self.returned, "the returned value", self.instruction.address)
        return flow

    def _pieces(self, access: str) -> Iterator[tuple[Parameter, range]]:
        for parameter, place in self._arguments.items():
            if parameter.access == access:
                for index, piece in enumerate(pieces(self._manifest, parameter)):
                    yield piece, place[index * piece.size : (index + 1) * piece.size]

    def distinct(self, value: Word) -> Word:
        return Taint(is_junk=True) if value is JUNK else value

    def jump(self, target: Word) -> None:
        # A stand-in takes no room, and its return is not a call.
        if self.instruction.end != self.instruction.address:
            self._flow.address = self.instruction.address
        super().jump(target)

    def store(self, address: Word, size: int, value: Word) -> None:
        super().store(address, size, value)
        self._output_written |= address in self._output

    def _stand_in(self, callee: Routine, is_proved: bool) -> Word:
        contract = callee.contract
        places = {
            each: self._place(index, each)
            for index, each in enumerate(contract.parameters)
            if each.is_pointer
        }
        self._require_conditions(callee, places)
        operands: dict[str, Operand] = {}
        for each, register in zip(contract.parameters, self.family.arguments, strict=False):
            if not each.is_pointer:
                word = _defined(self.r[register], f"`{each.name}` of {callee.label}", self._flow.address)
                operands[each.name] = word & 1 if each.kind == "bit" else word
            elif each.access != "out":
                operands[each.name] = self._read(each, places[each])
        call = Call(self._flow, self._field, contract, operands)
        results = {claim.output: call.result(claim) for claim in contract.claims if is_proved}
        for each, place in places.items():
            if each.access != "in":
                self._write(each, place, results.get(each.name))
                self._output_written |= _meet(place, self._output)
        if not contract.returns_int:
            return None
        returned = results.get(RETURN)
        return returned if isinstance(returned, int | Node) else self._flow.graph.input(self._field.int_bits)

    def _place(self, index: int, parameter: Parameter) -> range:
        start = self.known(self.argument(index, parameter.kind == "table"), "an address")
        return range(start, start + parameter.size)

    def _in_flash(self, parameter: Parameter, place: range) -> bool:
        return (
            parameter.kind == "table" if self.family.separate_flash else place.start not in self.program.ram
        )

    def _require_conditions(self, callee: Routine, places: Places) -> None:
        """What the proof of a kernel takes for granted."""
        family, label, address = self.family, callee.label, self._flow.address
        for register, value in family.fixed.items():
            require(self.r[register] == value, f"r{register} is {value} when {label} is called", address)
        top = self.r[family.sp] + family.stack_bias + self._link_bytes[callee.public]
        stack = range(top, self.program.ram.stop)
        aligned = [stack, *(place for each, place in self._arguments.items() if each.kind == "element")]
        in_ram = {each: place for each, place in places.items() if not self._in_flash(each, place)}
        for each, place in places.items():
            is_bytes = each.kind in ("bytes", "bytes_be")
            homes = [stack, *self._arguments.values()] if is_bytes else aligned
            housed = each not in in_ram or any(place[0] in home and place[-1] in home for home in homes)
            fits = housed and (is_bytes or place.start % family.word_bytes == 0)
            require(fits, f"`{each.name}` of {label} is aligned, in an argument or the live stack", address)
        require(_is_proved_overlap(callee.contract, in_ram), f"{label} is proved for this overlap", address)
        for source in self._inputs:
            if any(_meet(place, source) for place in in_ram.values()):
                shared = {each: self._moved(place, source) for each, place in in_ram.items()}
                safe = not self._output_written and _is_proved_overlap(callee.contract, shared)
                require(safe, "the output may be an input, which is read here after it is written", address)

    def _moved(self, place: range, source: range) -> range:
        """Where a place would lie if the output were this input."""
        distance = source.start - self._output.start if place.start in self._output else 0
        return range(place.start + distance, place.stop + distance)

    def _read(self, parameter: Parameter, place: range) -> Operand:
        """A table of elements is known as one. An integer that no single write gave is unknown."""
        flow = self._flow
        if parameter.kind == "element":
            if entries := self._elements(parameter, place):
                return entries[0]
            raise Gap(f"`{parameter.name}` holds a whole element that a proved kernel wrote", flow.address)
        data = None if self._in_flash(parameter, place) else self._store.data(place.start, len(place))
        if data and not isinstance(data.value, Element) and data.big_endian == (parameter.kind == "bytes_be"):
            return data.value
        is_table = parameter.kind in ("limbs", "table")
        return (is_table and self._elements(parameter, place)) or flow.graph.input(8 * len(place))

    def _elements(self, parameter: Parameter, place: range) -> Product | None:
        size = self._field.element_bytes
        if len(place) % size:
            return None
        if not self._in_flash(parameter, place):
            return _complete([self._element(self._store.data(start, size)) for start in place[::size]])
        if (key := (place.start, len(place))) not in self._constants:
            stored = [self.program.image.read(start, size) for start in place[::size]]
            self._constants[key] = _complete([self._element(None if x is None else Data(x)) for x in stored])
        return self._constants[key]

    def _element(self, data: Data | None) -> Element | None:
        """An integer is an element if it is certainly below the bound."""
        flow, field = self._flow, self._field
        if data is None or data.big_endian:
            return None
        if isinstance(data.value, Element):
            return data.value
        if interval(data.value)[1] >= field.bound:
            return None
        return flow.formula([((flow.integer(data.value),), pow(field.factor, -1, field.prime))])

    def _write(self, parameter: Parameter, place: range, value: Element | Value | None) -> None:
        if value is None:
            value = self._flow.graph.input(8 * len(place))
        self._store.put(place.start, len(place), Data(value, parameter.kind == "bytes_be"))


def _link_bytes(program: Program, public: bool) -> int:
    """How much of the stack a return address takes."""
    machine, family = Machine(program, lambda bits: 0), program.family
    before: int = machine.r[family.sp]
    family.save_return(machine, machine.exit, public)
    return before - int(machine.r[family.sp])


def _defined(word: Word, what: str, address: int | None) -> Value:
    if not isinstance(word, int | Node):
        raise Gap(f"{what} comes from constants and the results of kernels alone", address)
    return word


def _complete(entries: Sequence[Element | None]) -> Product | None:
    found = tuple(entry for entry in entries if entry)
    return found if len(found) == len(entries) else None


def _meet(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def _is_proved_overlap(contract: Contract, places: Places) -> bool:
    """Inputs may overlap each other in any way, since the safety checks show that none is written."""
    written = [place for each, place in places.items() if each.access != "in"]
    owners: dict[range, str] = {}
    aliases = {}
    for each, place in places.items():
        overlapped = [other for other in written if _meet(place, other)]
        if any(other != place for other in overlapped):
            return False
        if overlapped and owners.setdefault(place, each.name) != each.name:
            aliases[each.name] = owners[place]
    return aliases in _aliasings(contract)
