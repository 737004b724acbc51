"""Assembling and linking with the LLVM that the ziglang wheel carries."""

import subprocess
import tempfile
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from fieldgen_verify.errors import BadInput

SOURCE_NAME = "source.S"

# Left between sections, so that running or reading past the end of one never lands in another.
GAP = 4
WIDEST_ACCESS = 4


def assemble_and_link(source: str, flags: Sequence[str], origin: int, separate_flash: bool) -> bytes:
    """An ELF executable that holds every section of `source`, from `origin` up, with line numbers."""
    with tempfile.TemporaryDirectory(prefix="fieldgen-") as name:
        folder = Path(name)
        (folder / SOURCE_NAME).write_text(source, encoding="utf-8")
        _zig(folder, "assemble", "clang", *flags, "-gdwarf-4", "-c", SOURCE_NAME, "-o", "source.o")
        script = _linker_script(folder / "source.o", origin, separate_flash)
        (folder / "link.ld").write_text(script, encoding="utf-8")
        _zig(folder, "link", "ld.lld", "-T", "link.ld", "-e", str(origin), "source.o", "-o", "linked.elf")
        return (folder / "linked.elf").read_bytes()


def _linker_script(object_file: Path, origin: int, separate_flash: bool) -> str:
    with object_file.open("rb") as stream:
        alignments = {
            section.name: section["sh_addralign"]
            for section in ELFFile(stream).iter_sections()
            if section["sh_flags"] & (SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_WRITE) == SH_FLAGS.SHF_ALLOC
        }
    lines = [f". = {origin:#x};"]
    # Tables come first, as in avr-libc's scripts, where LPM can reach them.
    for index, name in enumerate(sorted(alignments, key=lambda name: ".text" in name)):
        # No better aligned than it asks to be, or than instructions must be.
        offset = max(alignments[name], 2 if ".text" in name else 1) % WIDEST_ACCESS
        # An AVR's linker script moves `.rodata` to RAM, so LPM must find nothing there.
        kind = "(NOLOAD)" if separate_flash and name.startswith(".rodata") else ""
        lines += [
            f". = ALIGN({WIDEST_ACCESS}) + {offset};",
            f'.part{index} {kind} : {{ *("{name}") }}',
            f". += {GAP};",
        ]
    return "\n".join(["SECTIONS {", *lines, "}\n"])


def _zig(folder: Path, step: str, *arguments: str) -> None:
    command = [str(files("ziglang") / "zig"), *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        first_errors = "\n".join(done.stderr.splitlines()[:12]).replace(f"{SOURCE_NAME}:", "line ")
        raise BadInput(f"the assembly does not {step}:\n{first_errors}")
