"""Faulty passes for every level. Each leaves valid IR. Also a plugin, for `--load`."""

import os
import signal
import time
import types

import numpy as np

import optpy
from optpy import ir, walk
from optpy.dialects import graph, low
from optpy.locations import layer_names
from optpy.upstream import arith, llvm, memref, scf


def fault(function):
    """Makes a module pass of a function: `plant_a_b` becomes `plant-a-b`."""
    members = {"run": lambda self, op: function(op), "__module__": __name__}
    name = function.__name__.replace("_", "-")
    types.new_class(function.__name__, (optpy.Pass,), {"name": name}, lambda n: n.update(members))
    return function


def of_layer(root, layer, kind):
    return next(op for op in walk(root, kind) if layer in layer_names(op.location))


def rebuild(op, **changes):
    with optpy.before(op):
        optpy.replace(op, op.rebuild(**changes))


def rename(op, name):
    with optpy.before(op):
        optpy.replace(op, ir.Operation.create(name, list(op.results.types), list(op.operands)))


def swap_operands(op):
    op.operands[0], op.operands[1] = op.operands[1], op.operands[0]


def change_constant(op, field, change):
    with optpy.before(op):
        rebuild(op, **{field: graph.constant(change(graph.constant_of(getattr(op, field))))})


# The graph, before and after lowering and tuning.


@fault
def plant_dropped_relu(root):
    relu = of_layer(root, "block1.relu", graph.Relu)
    optpy.replace(relu, relu.operands[0])


@fault
def plant_wrong_epsilon(root):
    rebuild(of_layer(root, "block2.norm", graph.BatchNorm), epsilon=1e-1)


@fault
def plant_flipped_kernel(root):
    change_constant(of_layer(root, "down.conv", graph.Conv), "weight", lambda w: w[:, :, ::-1])


@fault
def plant_shifted_padding(root):
    rebuild(of_layer(root, "block1.conv", graph.Conv), low=(2, 1), high=(0, 1))


@fault
def plant_dropped_bias(root):
    rebuild(of_layer(root, "block2.conv", graph.Conv), bias=None)


@fault
def plant_max_for_mean(root):
    rebuild(of_layer(root, "head.pool", graph.Reduce), kind="max")


@fault
def plant_mean_pooling(root):
    rebuild(walk(root, graph.Pool)[0], kind="mean")


@fault
def plant_scaled_packed_weights(root):
    tuned = next(op for op in walk(root, graph.Node) if "weights" in op.fields())
    change_constant(tuned, "weights", lambda weights: weights * np.float32(1.01))


@fault
def plant_ids_out_of_range(root):
    gather = walk(root, graph.Gather)[0]
    with optpy.before(gather):
        rebuild(gather, indices=graph.add(gather.indices, gather.indices))


# Low instructions.


@fault
def plant_overlapping_buffers(root):
    for alloc in walk(root, low.Alloc):
        alloc.arena_offset = 0


@fault
def plant_dropped_instruction(root):
    optpy.erase(of_layer(root, "block1.relu", low.instruction_for(graph.Relu)))


@fault
def plant_stale_buffer(root):
    first, second = (
        of_layer(root, f"block{n}.conv", low.instruction_for(graph.Conv)) for n in (1, 2)
    )
    second.operands[2] = first.operands[2]


# Generated loops, and the llvm dialect.


@fault
def plant_difference_in_kernel(root):
    kernel = next(op for op in walk(root, "func.func") if "block2_add" in op.name.value)
    rename(walk(kernel, "arith.addf")[0], "arith.subf")


@fault
def plant_dropped_kernel_call(root):
    optpy.erase(of_layer(root, "block1.relu", "func.call"))


@fault
def plant_llvm_difference_for_sum(root):
    for op in walk(root, "llvm.fadd")[-4:]:
        rename(op, "llvm.fsub")


@fault
def plant_llvm_trap(root):
    with optpy.before(walk(root, "llvm.return")[0]):
        llvm.intr_trap()


# Plain upstream code.


@fault
def plant_short_loop(root):
    loop = walk(root, "scf.for")[0]
    with optpy.before(loop):
        loop.operands[1] = arith.subi(loop.operands[1], loop.operands[2])


@fault
def plant_swapped_difference(root):
    swap_operands(walk(root, "arith.subf")[0])


@fault
def plant_strict_comparison(root):
    compare = walk(root, "arith.cmpi")[0]
    with optpy.before(compare):
        optpy.replace(compare, arith.cmpi(arith.CmpIPredicate.slt, *compare.operands))


@fault
def plant_unsigned_division(root):
    rename(walk(root, "arith.divsi")[0], "arith.divui")


@fault
def plant_dropped_store(root):
    optpy.erase(walk(root, "memref.store")[0])


@fault
def plant_dropped_copy(root):
    optpy.erase(walk(root, "memref.copy")[-1])


@fault
def plant_endless_loop(root):
    store = walk(root, "memref.store")[0]
    with optpy.before(store):
        loop = scf.WhileOp([], [])
        with ir.InsertionPoint(loop.before.blocks.append()):
            scf.condition(arith.constant(ir.IntegerType.get_signless(1), 1), [])
        with ir.InsertionPoint(loop.after.blocks.append()):
            store.move_before(scf.yield_([]))


@fault
def plant_wild_store(root):
    store = walk(root, "memref.store")[0]
    with optpy.before(store):
        memref.store(*store.operands[:2], [arith.constant(ir.IndexType.get(), 1 << 50)])


@fault
def plant_lost_nan(root):
    rename(walk(root, "arith.maximumf")[0], "arith.maxnumf")


# For the reducer: faults that strike wherever one kind of op is.


class OnEach(optpy.Pass, name="plant-on", anchor="func.func"):
    """Fails, crashes or hangs on an op of this name, or spoils it."""

    op: str = ""
    how: str = "fail"

    def run(self, op):
        for found in walk(op, self.op):
            if self.how == "fail":
                raise optpy.Error(f"cannot handle {found.results[0].type}", at=found)
            if self.how == "crash":
                os.kill(os.getpid(), signal.SIGSEGV)
            if self.how == "hang":
                time.sleep(3600)
            if self.how == "swap":
                swap_operands(found)
            if self.how == "scale":
                with optpy.after(found):
                    factor = graph.constant(np.float32(1.05))
                    scaled = graph.mul(found.result, factor)
                found.result.replace_all_uses_except(scaled, scaled.owner.operation)
