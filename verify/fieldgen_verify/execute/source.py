"""Values that are pieces of Python source, so that running an instruction's meaning writes code."""

from collections.abc import Callable
from typing import Any

# Python's parser limits how deeply brackets nest.
MAX_NESTING = 16


def _operator(template: str, neutral: int | None, reflected: bool = False) -> Callable[..., "Text"]:
    def apply(self: "Text", other: "Text | int") -> "Text":
        if type(other) is int and other == neutral:
            return self
        return self.script.pure(template, *((other, self) if reflected else (self, other)))

    return apply


class Text:
    """One expression or statement: a format string and what fills it."""

    __slots__ = ("nesting", "operands", "script", "source", "template", "uses")

    def __init__(self, script: "Script", template: str, operands: tuple[Any, ...]) -> None:
        self.script = script
        self.template = template
        self.operands = operands
        self.uses = 0
        self.nesting = 0
        self.source = ""

    _add = __radd__ = _operator("{} + {}", 0)
    __sub__ = _operator("{} - {}", 0)
    __rsub__ = _operator("{} - {}", None, reflected=True)
    __mul__ = __rmul__ = _operator("{} * {}", 1)
    __lshift__ = _operator("{} << {}", 0)
    __rshift__ = _operator("{} >> {}", 0)
    __and__ = __rand__ = _operator("{} & {}", None)
    __or__ = __ror__ = _operator("{} | {}", 0)
    __xor__ = __rxor__ = _operator("{} ^ {}", 0)

    def __add__(self, other: "Text | int") -> "Text":
        # An AVR pointer that was just split into its two registers is whole again at its next use.
        if self.template == "{} & {}" and self.operands[1] == 0xFF and isinstance(other, Text):
            whole: Text = self.operands[0]
            if other is (whole >> 8) << 8:
                return whole
        return self._add(other)

    def is_zero(self) -> "Text":
        return self.script.pure("0 if {} else 1", self)


class Script:
    """The body of one function. Only what its effects depend on is written out."""

    def __init__(self) -> None:
        self._texts: list[Text] = []
        self._known: dict[tuple[Any, ...], Text] = {}
        self._effects: set[Text] = set()

    def pure(self, template: str, *operands: Text | int) -> Text:
        """An expression that may be computed at any later point, or not at all."""
        key = (template, *operands)
        text = self._known.get(key)
        if text is None:
            text = self._known[key] = Text(self, template, operands)
            self._texts.append(text)
        return text

    def effect(self, template: str, *operands: Text | int) -> Text:
        """A statement, or an expression that must be computed just here."""
        text = Text(self, template, operands)
        self._texts.append(text)
        self._effects.add(text)
        return text

    def lines(self) -> list[str]:
        self._count_uses()
        lines: list[str] = []
        # Names are used again once their value is dead: CPython is faster with under 256 of them.
        free: list[str] = []
        held: dict[Text, list[Text]] = {}
        for text in self._texts:
            if not text.uses and text not in self._effects:
                continue
            operands = [operand for operand in text.operands if type(operand) is Text]
            source = text.template.format(*(o.source if type(o) is Text else o for o in text.operands))
            named = [name for operand in operands for name in held.pop(operand, None) or [operand]]
            text.nesting = 1 + max((operand.nesting for operand in operands), default=0)
            if text.uses == 1 and named and text not in self._effects and text.nesting < MAX_NESTING:
                text.source, held[text] = f"({source})", named
                continue
            for operand in named:
                operand.uses -= 1
                if not operand.uses:
                    free.append(operand.source)
            if text.uses:
                text.source, text.nesting = free.pop() if free else f"v{len(lines)}", 0
                source = f"{text.source} = {source}"
            lines.append(source)
        return lines

    def _count_uses(self) -> None:
        for text in reversed(self._texts):
            if text.uses or text in self._effects:
                for operand in text.operands:
                    if type(operand) is Text:
                        operand.uses += 1
