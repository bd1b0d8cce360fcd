"""Random programs and damaged scripts. To fuzz: `python test/support/script_fuzzing.py COUNT`."""

import random
import re
import sys
import warnings
from pathlib import Path

import optpy
from optpy.module import read
from optpy.source import Source

SAMPLES = Path(__file__).parent.parent / "script" / "Inputs"

_BINARY = {
    "index": "addi subi muli divsi divui floordivsi remsi remui shli shrsi shrui minsi maxui andi",
    "i1": "andi ori xori",
    "f32": "addf subf mulf divf remf maximumf minnumf",
}
_NUMBERS = {
    "index": ["0 : index", "1 : index", "-1 : index", "4 : index"],
    "i1": ["true", "false"],
    "f32": ["0.0 : f32", "-0.0 : f32", "0.1 : f32", "0xFF800000 : f32", "0x7FC00001 : f32"],
}
_NAMES = ["x", "x_1", "for", "f32", "inf", "a.b", "a_b", "0", "größe", "i", "inout", "", "_"]


class RandomProgram:
    """Arithmetic, memory accesses, loops and conditions, with awkward names and equal constants."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.count = 0
        self.block({"index": ["%n"], "i1": ["%p"], "f32": ["%f"]}, 0)

    def __str__(self):
        header = "func.func @f(%A: memref<?xf32>, %n: index, %p: i1, %f: f32) {"
        return "\n".join([header, *self.lines, "return", "}"])

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def location(self):
        named = self.random.random() < 0.2
        return f'loc("{self.random.choice(_NAMES)}")' if named else "loc(unknown)"

    def block(self, outer, depth):
        scope = {type: list(values) for type, values in outer.items()}
        for _ in range(self.random.randint(1, 25 if depth == 0 else 6)):
            self.op(scope, depth)
        return scope

    def pick(self, scope, type):
        """Mostly one of the last values, so that expressions form."""
        return self.random.choice(scope[type][-self.random.choice([1, 1, 2, 99]) :])

    def op(self, scope, depth):
        choice = self.random.choice
        type = choice(list(scope))
        a, b = self.pick(scope, type), self.pick(scope, type)
        index, test, number = (self.pick(scope, each) for each in ("index", "i1", "f32"))
        if depth < 3 and self.random.random() < 0.15:
            return self.nested(scope, depth, type, a)
        options = [
            (type, f"arith.constant {choice(_NUMBERS[type])}"),
            (type, f"arith.constant {choice(_NUMBERS[type])}"),
            (type, f"arith.{choice(_BINARY[type].split())} {a}, {b} : {type}"),
            (type, f"arith.{choice(_BINARY[type].split())} {b}, {a} : {type}"),
            (type, f"arith.select {test}, {a}, {b} : {type}"),
            ("i1", f"arith.cmpi {choice(['eq', 'slt', 'uge'])}, {test}, %p : i1"),
            ("i1", f"arith.cmpf {choice(['oeq', 'one', 'une', 'ult', 'ord'])}, {number}, %f : f32"),
            ("f32", f"arith.negf {number} {choice(['', 'fastmath<nnan,ninf>'])} : f32"),
            ("f32", f"arith.{choice(['sitofp', 'uitofp'])} {test} : i1 to f32"),
            ("f32", f"memref.load %A[{index}] : memref<?xf32>"),
            ("index", f"memref.dim %A, {index} : memref<?xf32>"),
            (None, f"memref.store {number}, %A[{index}] : memref<?xf32>"),
            (None, f"{self.name()} = memref.alloca({index}) : memref<?x2xf32>"),
        ]
        type, op = choice(options)
        if type:
            scope[type].append(self.name())
            op = f"{scope[type][-1]} = {op}"
        return self.lines.append(f"{op} {self.location()}")

    def nested(self, scope, depth, type, first):
        result, counter, carried = self.name(), self.name(), self.name()
        lower, upper, step = (self.pick(scope, "index") for _ in range(3))
        if self.random.random() < 0.5:
            bounds = f"{counter} = {lower} to {upper} step {step}"
            self.lines.append(
                f"{result} = scf.for {bounds} iter_args({carried} = {first}) -> {type} {{"
            )
            inner = scope | {"index": [*scope["index"], counter]}
            self.yielding(inner | {type: [*inner[type], carried]}, depth, type)
        else:
            self.lines.append(f"{result} = scf.if {self.pick(scope, 'i1')} -> {type} {{")
            self.yielding(scope, depth, type)
            self.lines.append("} else {")
            self.yielding(scope, depth, type)
        self.lines.append(f"}} {self.location()}")
        scope[type].append(result)

    def yielding(self, scope, depth, type):
        last = self.pick(self.block(scope, depth + 1), type)
        self.lines.append(f"scf.yield {last} : {type} {self.location()}")


_TOKEN = re.compile(r'"[^"\n]*"|\w+|\s+|.', re.DOTALL)
_ODDITIES = [
    *("...", "None", "()", "[]", "{}", "*x", "**x", "lambda: 0", "1e999", "9" * 400, "1j", "b''"),
    *('""', '"\\ud800"', '"\\n"', "f'{x}'", "x.y.z", "(yield)", "\0", "\r", "\f", "é", "@", ":="),
]


def damaged(seed, samples):
    """One of the scripts, with a few tokens or lines dropped, repeated or replaced."""
    chance = random.Random(seed)
    script = chance.choice(samples)
    for _ in range(chance.choice([1, 1, 1, 2, 4])):
        by_line = chance.random() < 0.3
        pieces, others = (
            each.splitlines(keepends=True) if by_line else _TOKEN.findall(each)
            for each in (script, chance.choice(samples))
        )
        at = chance.randrange(len(pieces))
        # A word in place of a word mostly keeps Python's syntax, and so reaches our own code.
        alike = [each for each in others if each[0].isalnum() == pieces[at][0].isalnum()] or others
        replacements = ["", pieces[at] * 2, chance.choice(_ODDITIES), *chance.choices(alike, k=5)]
        pieces[at] = chance.choice(replacements)
        script = "".join(pieces) or script
    return script


def outcome(script):
    """ "read" or "refused". Anything but a result or an error at a line is a fault."""
    context = optpy.Context(allow_unregistered_dialects=True)
    context.on_diagnostic = lambda diagnostic: None
    try:
        with warnings.catch_warnings(action="ignore"):
            read(Source("fuzz.script", script.encode()), context=context, format="script")
    except optpy.Error as error:
        place = error.diagnostics[0].position
        assert place.file == "fuzz.script", error
        assert 1 <= place.line <= len(re.split(r"\r\n?|\n", script)), error
        return "refused"
    return "read"


def samples():
    return [path.read_text("utf-8") for path in sorted(SAMPLES.glob("*.script"))]


if __name__ == "__main__":
    scripts, outcomes = samples(), []
    for seed in range(int(sys.argv[1])):
        try:
            outcomes.append(outcome(damaged(seed, scripts)))
        except Exception as exception:
            exception.add_note(f"with seed {seed}")
            raise
    print(f"{outcomes.count('read')} read, {outcomes.count('refused')} refused at a line")
