"""Times printing and parsing a script beside xDSL's printer and parser, on the same ops."""

import argparse
import io
import time
from collections.abc import Callable
from functools import partial

from xdsl.context import Context
from xdsl.dialects import arith, builtin, func, memref, scf
from xdsl.parser import Parser
from xdsl.printer import Printer

import optpy
from optpy.formats import Printing, find_format


def arithmetic(count: int) -> str:
    """One function. Half of its values have several uses, and so get a statement of their own."""
    ops = (
        f"%v{n + 1} = arith.{('addf', 'mulf')[n % 2]} %v{n}, %v{n // 2} : f32" for n in range(count)
    )
    return "\n".join(["func.func @f(%v0: f32) -> f32 {", *ops, f"return %v{count} : f32", "}"])


def loops(count: int) -> str:
    """Many functions of ten ops, each with a loop over a buffer."""
    return "".join(
        f"""func.func @f{n}(%a: memref<64xf32>, %n: index, %x: f32) {{
          %c0 = arith.constant 0 : index
          %step = arith.constant {n % 64 + 1} : index
          scf.for %i = %c0 to %n step %step {{
            %0 = memref.load %a[%i] : memref<64xf32>
            %1 = arith.mulf %0, %x : f32
            %2 = arith.addf %1, %0 : f32
            memref.store %2, %a[%i] : memref<64xf32>
          }}
          return
        }}
        """
        for n in range(count // 10)
    )


def best_time(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def parse_with_xdsl(text: str) -> builtin.ModuleOp:
    context = Context()
    for dialect in (arith.Arith, builtin.Builtin, func.Func, memref.MemRef, scf.Scf):
        context.load_dialect(dialect)
    return Parser(context, text).parse_module()


def print_with_xdsl(module: builtin.ModuleOp) -> None:
    Printer(io.StringIO()).print_op(module)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    timed = partial(best_time, repeats=arguments.repeats)

    print(f"| {arguments.ops:,} ops | Print | With locations | xDSL | Parse | xDSL |")
    print("|---|---|---|---|---|---|")
    for generate in (arithmetic, loops):
        text = generate(arguments.ops)
        module = optpy.parse(text)
        printing = timed(partial(optpy.emit, module, "script"))
        located = timed(
            partial(find_format("script").render, module.operation, Printing(debuginfo=True))
        )
        parsing = timed(partial(optpy.parse, optpy.emit(module, "script"), "script"))
        their_parsing = timed(partial(parse_with_xdsl, text))
        their_printing = timed(partial(print_with_xdsl, parse_with_xdsl(text)))
        figures = (printing, located, their_printing, parsing, their_parsing)
        print(f"| {generate.__name__} | {' | '.join(f'{each:.2f} s' for each in figures)} |")


if __name__ == "__main__":
    main()
