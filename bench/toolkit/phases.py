"""One process of the toolkit benchmark: `phases.py optpy|xdsl IN OUT` prints each phase's time."""

import json
import os
import resource
import sys
import time


def with_optpy(source, target):
    import calc_optpy  # noqa: F401

    import optpy

    pipeline = optpy.Pipeline("builtin.module(calc-expand)")
    yield "import"
    module = optpy.load(source)
    yield "parse and verify"
    pipeline.run(module)
    yield "rewrite and verify"
    module.save(target)
    yield "print"


def with_xdsl(source, target):
    from calc_xdsl import CALC, Expand
    from xdsl.context import Context
    from xdsl.dialects.builtin import Builtin
    from xdsl.dialects.func import Func
    from xdsl.parser import Parser
    from xdsl.printer import Printer

    context = Context()
    for dialect in (Builtin, Func, CALC):
        context.load_dialect(dialect)
    yield "import"
    with open(source) as file:
        module = Parser(context, file.read()).parse_module()
    module.verify()
    yield "parse and verify"
    Expand().apply(context, module)
    module.verify()
    yield "rewrite and verify"
    with open(target, "w") as file:
        Printer(file).print_op(module)
    yield "print"


if __name__ == "__main__":
    tool, source, target = sys.argv[1:]
    figures, start = {}, time.perf_counter()
    for phase in {"optpy": with_optpy, "xdsl": with_xdsl}[tool](source, target):
        figures[phase], start = time.perf_counter() - start, time.perf_counter()
    figures["peak MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps(figures), flush=True)
    os._exit(0)  # neither side pays for tearing down its IR
