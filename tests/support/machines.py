"""Small pieces of assembly for the tests of the checker."""

from functools import cache

from fieldgen_verify.manifest import Manifest
from fieldgen_verify.program import Program

from fieldgen.spec.target import load_target


def function(name, body, visibility=".global"):
    """Instructions separated by `;` become a function with one on each line."""
    lines = "\n".join(line.strip() for line in body.split(";"))
    return (
        f'.section .text.{name},"ax",%progbits\n.balign 4\n{visibility} {name}\n.type {name}, %function\n'
        f"{name}:\n{lines}\n.size {name}, . - {name}\n"
    )


@cache
def description(device):
    return load_target(device).document()


def assemble(device, source, **options):
    preamble = ".syntax unified\n" if device.startswith("cortex") else ""
    return Program.assemble(preamble + source, description(device), options)


def loaded(output):
    """Generated output as the checker sees it: the linked program and the manifest."""
    manifest = Manifest.read(output.manifest)
    return Program.assemble(output.assembly, manifest.target_description, manifest.options), manifest


def edited(assembly, symbol, edit):
    """The text with `edit` applied to the lines between a symbol's label and its `.size`."""
    head, label, rest = assembly.partition(f"\n{symbol}:\n")
    body, size, tail = rest.partition("        .size")
    changed = edit(body)
    assert changed != body
    return head + label + changed + size + tail
