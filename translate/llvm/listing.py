"""An x86-64 ELF object as assembly that the GNU assembler reads.

The bindings have no assembly printer, so this decodes the very bytes that the JIT runs.
"""

import io
import re
import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import iced_x86
from elftools.elf.constants import SH_FLAGS
from elftools.elf.descriptions import describe_reloc_type
from elftools.elf.elffile import ELFFile

from optpy import Error

_X86_64_ELF = re.compile(rb"\x7fELF\x02\x01.{12}\x3e\x00", re.DOTALL)
_FLAG_LETTERS = {SH_FLAGS.SHF_ALLOC: "a", SH_FLAGS.SHF_WRITE: "w", SH_FLAGS.SHF_EXECINSTR: "x"}
# The JIT's code model puts every address in a 64-bit immediate.
_MODIFIERS = {"64": "", "GOTOFF64": "@GOTOFF", "GOT64": "@GOT", "PLTOFF64": "@PLTOFF"}
_WORDS_A_LINE = 4


class Relocation(NamedTuple):
    kind: str
    symbol: Any
    addend: int


@dataclass
class Section:
    """`labels` and `relocations` are by offset."""

    header: Any
    labels: dict[int, str] = field(default_factory=dict)
    relocations: dict[int, Relocation] = field(default_factory=dict)


def assembly(object_code: bytes, notes: Mapping[str, list[str]]) -> str:
    """`notes` has the comments to put above functions, by name."""
    if not _X86_64_ELF.match(object_code):
        advice = "write the object with --emit=bundle, and give it to this system's disassembler"
        raise Error(f"assembly is written only on x86-64 systems that use ELF: {advice}")
    return "\n".join([*_Listing(ELFFile(io.BytesIO(object_code)), notes).lines(), ""])


def _symbol(name: str) -> str:
    if re.fullmatch(r"[A-Za-z_.][\w.]*", name, re.ASCII):
        return name
    return '"' + re.sub(r'["\\]', r"\\\g<0>", name).replace("\n", "\\n") + '"'


class _Listing:
    def __init__(self, elf: Any, notes: Mapping[str, list[str]]) -> None:
        self._notes = notes
        self._sections = {
            number: Section(header)
            for number, header in enumerate(elf.iter_sections())
            if header["sh_flags"] & SH_FLAGS.SHF_ALLOC
            and header["sh_size"]
            and header.name != ".eh_frame"
        }
        symbols = list(elf.get_section_by_name(".symtab").iter_symbols())
        self._defined: dict[tuple[int, int], list[Any]] = defaultdict(list)
        for symbol in symbols:
            if symbol["st_shndx"] in self._sections and symbol.name[:1] not in ("", "."):
                self._defined[symbol["st_shndx"], symbol["st_value"]].append(symbol)
        for table in elf.iter_sections("SHT_RELA"):
            if section := self._sections.get(table["sh_info"]):
                for entry in table.iter_relocations():
                    kind = describe_reloc_type(entry["r_info_type"], elf).removeprefix("R_X86_64_")
                    target = symbols[entry["r_info_sym"]]
                    section.relocations[entry["r_offset"]] = Relocation(
                        kind, target, entry["r_addend"]
                    )
        self._formatter = formatter = iced_x86.Formatter(iced_x86.FormatterSyntax.GAS)
        formatter.space_after_operand_separator = formatter.rip_relative_addresses = True
        formatter.first_operand_char_index, formatter.uppercase_hex = 8, False

    def lines(self) -> Iterator[str]:
        # Code comes first, since it says where in the data the labels go. The data may then
        # point back into the code, so labels are put in at the end.
        by_kind = sorted(self._sections.items(), key=lambda item: not self._is_code(item[1]))
        bodies = [
            list(self._code(n, s) if self._is_code(s) else self._data(n, s)) for n, s in by_kind
        ]
        for (number, section), body in zip(by_kind, bodies, strict=True):
            flags = "".join(
                c for bit, c in _FLAG_LETTERS.items() if section.header["sh_flags"] & bit
            )
            yield f'\t.section {section.header.name}, "{flags}"'
            yield f"\t.balign {section.header['sh_addralign']}"
            for offset, text in body:
                for symbol in self._defined.get((number, offset), []):
                    yield from self._heading(symbol)
                if offset in section.labels:
                    yield f"{section.labels[offset]}:"
                yield f"\t{text}"
            yield ""
        yield '\t.section .note.GNU-stack, ""'

    @staticmethod
    def _is_code(section: Section) -> bool:
        return bool(section.header["sh_flags"] & SH_FLAGS.SHF_EXECINSTR)

    def _heading(self, symbol: Any) -> Iterator[str]:
        name, about = _symbol(symbol.name), symbol["st_info"]
        yield ""
        yield from (f"# {note}" for note in self._notes.get(symbol.name, []))
        if about["bind"] != "STB_LOCAL":
            yield f"\t.globl {name}"
        yield f"\t.type {name}, @{'function' if about['type'] == 'STT_FUNC' else 'object'}"
        yield f"{name}:"

    def _label(self, number: int, offset: int) -> str:
        return self._sections[number].labels.setdefault(offset, f".L{number}_{offset:x}")

    def _target(self, relocation: Relocation, less: int = 0) -> str:
        symbol, addend = relocation.symbol, relocation.addend - less
        if symbol["st_info"]["type"] == "STT_SECTION" or symbol.name.startswith("."):
            place = symbol["st_shndx"], symbol["st_value"] + addend
            return (
                _symbol(named[0].name)
                if (named := self._defined.get(place))
                else self._label(*place)
            )
        return _symbol(symbol.name) + (f"{addend:+}" if addend else "")

    def _code(self, number: int, section: Section) -> Iterator[tuple[int, str]]:
        for instruction in iced_x86.Decoder(64, section.header.data()):
            text, immediate = self._formatter.format(instruction), instruction.next_ip - 8
            if instruction.len > 8 and (relocation := section.relocations.get(immediate)):
                if relocation.kind == "GOTPC64":
                    base = self._label(number, immediate - relocation.addend)
                    address = f"{relocation.symbol.name}-{base}"
                else:
                    address = self._target(relocation) + _MODIFIERS[relocation.kind]
                text = text.replace("$0", f"${address}", 1)
            elif instruction.mnemonic == iced_x86.Mnemonic.NOP:
                text = f".nops   {instruction.len}"
            elif instruction.op0_kind == iced_x86.OpKind.NEAR_BRANCH64:
                text = f"{text.split()[0]:<7} {self._label(number, instruction.near_branch_target)}"
            elif instruction.is_ip_rel_memory_operand:
                label = self._label(number, instruction.ip_rel_memory_address)
                text = re.sub(r"-?\w*(?=\(%rip\))", label, text, count=1)
            yield instruction.ip, text

    def _data(self, number: int, section: Section) -> Iterator[tuple[int, str]]:
        """A jump table has the distances from its start to places in the code."""
        data, offset = section.header.data(), 0
        starts = sorted({0, *section.labels, *(at for n, at in self._defined if n == number)})
        stops = sorted({*starts, *section.relocations, len(data)})
        while offset < len(data):
            if relocation := section.relocations.get(offset):
                if relocation.kind == "64":
                    yield offset, f".quad {self._target(relocation)}"
                else:
                    table = starts[bisect_right(starts, offset) - 1]
                    target = self._target(relocation, less=offset - table)
                    yield offset, f".quad {target}-{self._label(number, table)}"
                offset += 8
                continue
            stop = min(stops[bisect_right(stops, offset)], offset + 4 * _WORDS_A_LINE)
            yield offset, _data_line(data[offset:stop])
            offset = stop


def _data_line(data: bytes) -> str:
    if len(data) % 4:
        return f".byte {', '.join(map(str, data))}"
    words = ", ".join(f"{word:#010x}" for (word,) in struct.iter_unpack("<I", data))
    floats = ", ".join(f"{number:.7g}" for (number,) in struct.iter_unpack("<f", data))
    return f".long {words}  # as f32: {floats}"
