"""Prints blocks of ops as statements."""

from collections.abc import Sequence
from itertools import groupby

from optpy.filling import filled
from optpy.generic.tree import Block, Node, Steps, Value
from optpy.script import gpu, syntax
from optpy.script.printing import headers
from optpy.script.printing.plan import is_function
from optpy.script.printing.templates import call_template
from optpy.script.printing.writer import Writer
from optpy.script.types import write_type

_LOOPS = ("scf.for", "scf.parallel", "scf.forall", "affine.for")


class Statements:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.return_op = ""  # the op that `return` means here
        self.in_launch = False

    def block(self, nodes: Sequence[Node]) -> Steps:
        inlined, literals = self.writer.plan.inlined, self.writer.plan.literals
        constants: list[Value] = []
        for node in nodes:
            result = node.results[0] if node.results else None
            if result in inlined:
                continue
            if result is not None and result in literals:
                constants.append(result)
                continue
            if constants:
                self.declare_constants(constants)
                constants = []
            if node.regions:
                yield self.compound(node)
            else:
                self.simple(node)
        if constants:
            self.declare_constants(constants)

    def declare_constants(self, constants: list[Value]) -> None:
        writer = self.writer
        for location, group in groupby(constants, lambda c: c.location if writer.locations else ""):
            for literals in filled((writer.spelling[c] for c in group), writer.room("constants()")):
                writer.line(f"constants({literals})", location)

    def simple(self, node: Node) -> None:
        writer, op = self.writer, node.signature
        if op.name == self.return_op and not (op.properties or op.attributes):
            writer.line(_with_values("return", writer.expressions(node.operands)), node.location)
            return
        if writer.plan.is_tangled(node):
            template = call_template(op, writer.attributes, len(node.successors))
        else:
            template = writer.template(node)
        code = writer.fill(template, node)
        if node.results:
            names = writer.name_results(node, _default_name(op.name, template.literal))
            if len(names) > 1:
                writer.declare(node.results)
            elif not template.shows_type:
                names[0] += f": {write_type(op.result_types[0])}"
            code = f"{', '.join(names)} = {code}"
        writer.line(code, node.location)

    def compound(self, node: Node) -> Steps:
        writer, name = self.writer, node.signature.name
        if not writer.valid or writer.plan.is_tangled(node):
            return self.general(node)
        if is_function(node):
            return self.function(node)
        if name in _LOOPS and (iteration := headers.iteration(writer, node)):
            return self.loop(node, iteration)
        if name == "scf.if" and self.is_plain(node):
            return self.condition(node)
        if name == "scf.while" and self.is_plain(node):
            return self.while_loop(node)
        if name == "gpu.launch" and not self.in_launch and (call := headers.launch(writer, node)):
            return self.launch(node, call)
        return self.general(node)

    def general(self, node: Node) -> Steps:
        writer = self.writer
        template = call_template(node.signature, writer.attributes, len(node.successors))
        call = writer.fill(template, node)
        names = writer.name_results(node, _default_name(node.signature.name))
        writer.declare(node.results)
        bound = f" as {_targets(names)}" if names else ""
        for number, region in enumerate(node.regions):
            if number == 0:
                writer.line(f"with {call}{bound}:", node.location)
            else:
                writer.line("with region():")
            with writer.names.scope(), writer.indented(node.location):
                # An entry block needs a label for its arguments, or to be seen at all.
                labelled = region and (region[0].arguments or (region[1:] and not region[0].nodes))
                yield self.region(node, region, entry_is_open=not labelled)

    def region(self, owner: Node, blocks: list[Block], entry_is_open: bool = True) -> Steps:
        writer = self.writer
        if not blocks:
            writer.line("...")
        self.name_early_values(owner, blocks)
        for number, block in enumerate(blocks):
            if number == 0 and entry_is_open:
                yield self.block(block.nodes)
                continue
            parameters = ", ".join(
                f"{writer.name_argument(argument, owner, 'arg')}={write_type(argument.type)}"
                for argument in block.arguments
            )
            label = f" as {block.label.removeprefix('^')}" if number else ""
            comment = writer.comment(owner.location, block.arguments)
            writer.line(f"with block({parameters}){label}:{comment}")
            with writer.indented(owner.location):
                yield self.block(block.nodes)

    def name_early_values(self, owner: Node, blocks: list[Block]) -> None:
        """Reserves their names first, so that no inner value can be mistaken for one of them."""
        early = self.writer.plan.early
        for block in blocks if early else ():
            for argument in block.arguments:
                if argument in early:
                    self.writer.name_argument(argument, owner, "arg")
            for node in block.nodes:
                if not early.isdisjoint(node.results):
                    self.writer.name_results(node, _default_name(node.signature.name))

    def function(self, node: Node) -> Steps:
        writer = self.writer
        outer_return = self.return_op
        with writer.names.scope():
            if not headers.write_def(writer, node):
                yield self.general(node)
            elif node.regions[0]:
                self.return_op = node.signature.name.partition(".")[0] + ".return"
                with writer.indented(node.location):
                    yield self.region(node, node.regions[0])
        self.return_op = outer_return
        writer.blank_line()

    def loop(self, node: Node, iteration: headers.Iteration) -> Steps:
        writer = self.writer
        body = node.regions[0][0]
        *inner, terminator = body.nodes
        counters = body.arguments[: len(body.arguments) - len(node.results)]
        firsts = writer.expressions(iteration.carried)
        carried = self.name_carried(node, body.arguments[len(counters) :], "acc")
        with writer.names.scope():
            names = [writer.name_argument(c, node, writer.names.loop_letter()) for c in counters]
            opening = f"for {', '.join([*names, _targets(carried)] if carried else names)} in "
            header = f"{opening}{iteration.code}:"
            if carried:
                header = writer.wrapped(f"{opening}carry(", [iteration.code, *firsts], "):")
            writer.line(header, node.location, body.arguments)
            with writer.indented(node.location):
                yield self.region(node, [Block(body.label, [], inner)])
                self.end_body(terminator)

    def while_loop(self, node: Node) -> Steps:
        writer = self.writer
        (before,), (after,) = node.regions
        *tests, condition = before.nodes
        *inner, terminator = after.nodes
        firsts = writer.expressions(node.operands)
        passed = self.name_carried(node, after.arguments, "value")
        with writer.names.scope():
            names = [writer.name_argument(each, node, "acc") for each in before.arguments]
            carried = ", ".join(map("{}={}".format, names, firsts))
            header = f"while carry({carried}):" if names else "while True:"
            writer.line(header, node.location, before.arguments)
            with writer.indented(node.location):
                yield self.region(node, [Block("", [], tests)])
                call = f"proceed({', '.join(writer.expressions(condition.operands))})"
                code = f"{', '.join(passed)} = {call}" if passed else call
                writer.line(code, condition.location, after.arguments)
                yield self.region(node, [Block("", [], inner)])
                self.end_body(terminator)

    def name_carried(self, loop: Node, arguments: Sequence[Value], default: str) -> list[str]:
        """As in Python, the name of a value in a loop holds its last value after the loop."""
        writer = self.writer
        default = (writer.hints(loop.location) or [default])[0]
        names = [writer.name_argument(argument, loop, default) for argument in arguments]
        writer.spelling.update(zip(loop.results, names, strict=True))
        return names

    def end_body(self, terminator: Node) -> None:
        writer = self.writer
        if terminator.operands or (writer.locations and terminator.location != writer.enclosing):
            code = _with_values("yield", writer.expressions(terminator.operands))
            writer.line(code, terminator.location)

    def is_plain(self, node: Node) -> bool:
        ends = [block.nodes[-1] for region in node.regions for block in region]
        return not any(each.signature.attributes for each in [node, *ends])

    def condition(self, node: Node) -> Steps:
        writer = self.writer
        header = f"if {writer.expression(node.operands[0])}:"
        names = writer.name_results(node, "chosen")
        writer.declare(node.results)
        for region in filter(None, node.regions):
            writer.line(header, "" if header == "else:" else node.location)
            *inner, terminator = region[0].nodes
            with writer.names.scope(), writer.indented(node.location):
                yield self.region(node, [Block("", [], inner)])
                if names:
                    values = ", ".join(writer.expressions(terminator.operands))
                    writer.line(f"{', '.join(names)} = {values}", terminator.location)
                else:
                    self.end_body(terminator)
            header = "else:"

    def launch(self, node: Node, call: str) -> Steps:
        writer = self.writer
        arguments = node.regions[0][0].arguments
        ids, buffers = arguments[: len(gpu.LAUNCH_IDS)], arguments[len(gpu.LAUNCH_IDS) :]
        writer.spelling.update(zip(ids, gpu.LAUNCH_IDS, strict=True))
        writer.line(f"with {call}:", node.location, ids)
        self.in_launch = True
        with writer.names.scope(), writer.indented(node.location):
            for buffer in buffers:
                name = writer.name_argument(buffer, node, "buffer")
                writer.line(f"{name} = attribution({write_type(buffer.type)})", buffer.location)
            yield self.region(node, node.regions[0])
        self.in_launch = False


def _default_name(op_name: str, literal: str | None = None) -> str:
    if literal and literal.isdecimal():
        return f"c{literal}"
    return op_name.rpartition(".")[2]


def _with_values(keyword: str, values: list[str]) -> str:
    return f"{keyword} {', '.join(values)}" if values else keyword


def _targets(names: list[str]) -> str:
    return names[0] if len(names) == 1 else syntax.write_tuple(names)
