"""The `c` format."""

import re
from pathlib import Path
from typing import Literal

from optpy import Error, Format, Module, Pipeline, Printing, walk
from optpy.bindings import ir
from optpy.dialects import low
from optpy.output import Output
from optpy.passes.codegen.entry import ports_of
from optpy.passes.codegen.interface import (
    MODEL_INTERFACE,
    SLACK_BYTES,
    Port,
    names_of,
    numbered,
    recorded_cpu,
)
from optpy.passes.entry import find_entry
from optpy.passes.irgen import INLINE
from optpy.passes.irgen.instructions import is_graph
from optpy.passes.target import find_target
from optpy.translate.c.calls import CONSTANTS, MEMORY, SHARED, STATUS
from optpy.translate.c.functions import Functions
from optpy.translate.c.header import (
    WEIGHTS_SUFFIX,
    Header,
    check_output_name,
    choose_entry,
    choose_prefix,
    declarations,
    header_suffix,
    open_beside,
    port_names,
    write_lines,
)
from optpy.translate.c.helpers import helpers_for
from optpy.translate.c.layout import Layout, graph_layout, low_layout
from optpy.translate.c.text import function

MOST_EMBEDDED_BYTES = 1 << 20
_ALIGNMENT = 8  # what malloc gives

_INCLUDES = [f"#include <{name}.h>" for name in ("math", "stdbool", "stddef", "string")]
_UNDO_FAST_MATH = [
    "/* The code counts on each rounding, and on infinities and NaN, so -ffast-math is undone. */",
    "#if defined __clang__ && __clang_major__ >= 13",
    "#if __FINITE_MATH_ONLY__",
    "#pragma float_control(precise, on)",
    "#endif",
    "#pragma clang fp reassociate(off)",
    "#elif !defined __clang__ && (__FINITE_MATH_ONLY__ || defined __ASSOCIATIVE_MATH__)",
    '#pragma GCC optimize("no-fast-math", "no-associative-math", "no-finite-math-only")',
    "#endif",
]
_KERNEL_MACRO = [
    "/* Kernels stay apart: they reuse the arena for other types, and a profile names them. */",
    "#ifdef __GNUC__",
    "#define KERNEL static __attribute__((noinline))",
    "#else",
    "#define KERNEL static",
    "#endif",
]


class CSource(Format, name="c"):
    """C99 source for a graph or for low instructions, with a header beside it.

    `weights` go into the source or into a file beside it; `auto` embeds up to 1 MiB. Public names
    start with `prefix`, by default the name of the output. `entry` is the function to write.
    """

    weights: Literal["auto", "embed", "file"] = "auto"
    prefix: str | None = None
    entry: str | None = None

    def missing_stages(self, module: Module) -> str:
        if any(alloc.arena_offset is None for alloc in walk(module.operation, low.Alloc)):
            return "low-optimize"
        has_calls = any(map(is_graph, module.body)) and walk(module.operation, "func.call")
        return INLINE if has_calls else ""

    def write(self, module: Module, output: Output, printing: Printing) -> None:
        prefix = choose_prefix(self.prefix, module, output)
        if output.path:
            check_output_name(output.path)
            _check_can_be_included(output.path)
        module = module.clone()
        name = choose_entry(module, self.entry, self.name).attributes["sym_name"].value
        Pipeline(self.missing_stages(module)).run(module)
        workshop = Module.create(context=module.context)
        with workshop.building():
            functions = Functions(workshop, find_target(recorded_cpu(module.operation)))
            inputs, outputs, layout = _lay_out(find_entry(module, name), functions)
            body, needs = functions.entry_body(layout, declarations(inputs, outputs))
        weights = functions.constants.weights()
        arena_bytes = layout.arena_bytes + SLACK_BYTES
        header = Header(prefix, inputs, outputs, weights, arena_bytes, _ALIGNMENT, functions.checks)
        weights_file = self._write_weights(header, output)
        interface = header.lines(f"The model '{module.name}', written by opt-py.", weights_file)
        if output.path:
            suffix = header_suffix(output.path)
            write_lines(open_beside(output, suffix), interface)
            interface = [f'#include "{output.path.stem}{suffix}"']
        parts = [
            interface,
            _INCLUDES,
            _UNDO_FAST_MATH,
            _KERNEL_MACRO,
            list(functions.constants.declaration(weights)),
            [*helpers_for(functions.lines), *functions.lines, *_run_function(header, body, needs)],
            [] if weights_file else list(functions.constants.definition(weights, prefix)),
        ]
        write_lines(output.stream, [line for part in parts if part for line in ("", *part)][1:])

    def _write_weights(self, header: Header, output: Output) -> str | None:
        """The name of their file, unless they are to be embedded."""
        size = header.weights.used_bytes
        if self.weights == "embed" or (self.weights == "auto" and size <= MOST_EMBEDDED_BYTES):
            return None
        if output.path is None:
            advice = "name the output with -o, or ask for --emit='c{weights=embed}'"
            raise Error(f"the weights, {size:,} bytes, go to a file of their own: {advice}")
        header.weights.write(open_beside(output, WEIGHTS_SUFFIX))
        return output.path.with_suffix(WEIGHTS_SUFFIX).name


def _check_can_be_included(path: Path) -> None:
    if re.search(r"""["'\\]|\?\?""", path.stem) or not path.stem.isprintable():
        raise Error("C cannot include a header of this name: rename the output", at=path)


def _lay_out(main: ir.OpView, functions: Functions) -> tuple[list[Port], list[Port], Layout]:
    if low.is_low(main):
        read, written = ports_of(main)
        inputs, outputs = list(read.values()), list(written.values())
        names = dict(zip([*read, *written], port_names(inputs, outputs), strict=True))
        return inputs, outputs, low_layout(main, names, functions.scratch_bytes)
    if not is_graph(main):
        advice = "give the model, or IR from before 'codegen'; or link --emit=bundle into C"
        notes = [advice] if MODEL_INTERFACE in main.attributes else []
        message = "C is written from a graph or from low instructions, and this function is neither"
        raise Error(message, at=main, notes=notes)
    kind = main.attributes["function_type"].value
    inputs, outputs = (
        list(map(Port.of, names_of(main, marks, numbered(stem, len(types))), types))
        for marks, stem, types in (
            ("arg_attrs", "arg", kind.inputs),
            ("res_attrs", "result", kind.results),
        )
    )
    if open_port := next((port for port in (*inputs, *outputs) if not port.is_static), None):
        raise Error(f"C needs static shapes, but '{open_port.name}' is {open_port}", at=main)
    block, parameters = main.regions[0].blocks[0], port_names(inputs, outputs)
    return inputs, outputs, graph_layout(block, parameters, functions.scratch_bytes)


def _run_function(header: Header, calls: list[str], needs: set[str]) -> list[str]:
    starts = {
        CONSTANTS: f"{SHARED[CONSTANTS]} = weights;",
        MEMORY: f"{SHARED[MEMORY]} = arena;",
        STATUS: f"int64_t {STATUS}[2] = {{0}};",
    }
    body = [
        *header.guards(),
        *(start for name, start in starts.items() if name in needs),
        *(f"(void){name};" for name in header.ports if name not in needs),
        *calls,
        "",
        f"return (int){STATUS}[0];" if STATUS in needs else "return 0;",
    ]
    return function(f"int {header.prefix}_run", header.parameters(), body)
