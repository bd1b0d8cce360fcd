"""LLVM IR, assembly and the dumps of LLVM's passes."""

import ctypes
import io
import re
from pathlib import Path

import iced_x86
import numpy as np
import pytest
from c_models import build
from elftools.elf.elffile import ELFFile
from graph_programs import graph_module, sample

import optpy
from optpy.dialects import graph
from optpy.runtime.engine import Engine
from optpy.translate.llvm.literals import with_classic_floats

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def compiled():
    module = optpy.load(EXAMPLES / "cnn.onnx")
    optpy.Pipeline("compile").run(module)
    return module


def instructions(path):
    """Each with its address. Two assemblers may choose different encodings and padding."""
    code = ELFFile(io.BytesIO(path.read_bytes())).get_section_by_name(".ltext").data()
    decoded = iced_x86.Decoder(64, code)
    return [(each.ip, str(each)) for each in decoded if each.mnemonic != iced_x86.Mnemonic.NOP]


def test_the_assembly_is_the_code_that_the_jit_runs(tmp_path, compiled):
    engine = Engine(compiled)
    engine.function("main")
    engine.native.dump_to_object_file(str(tmp_path / "jit.o"))
    compiled.save(tmp_path / "listing.s")
    build(tmp_path, "-c", "listing.s")
    assert instructions(tmp_path / "listing.o") == instructions(tmp_path / "jit.o")


SWITCH = """
memref.global "private" constant @table : memref<3xi8> = dense<[5, 6, 7]>
func.func private @outside(i32) -> i32
func.func @pick(%n: index, %x: f32) -> f32 {
  %table = memref.get_global @table : memref<3xi8>
  %y = scf.index_switch %n -> f32
  case 0 { %a = math.sin %x : f32  scf.yield %a : f32 }
  case 1 { %a = math.cos %x : f32  scf.yield %a : f32 }
  case 2 { %c = arith.constant 0.1 : f32  %a = arith.mulf %x, %c : f32  scf.yield %a : f32 }
  case 3 { %a = math.sqrt %x : f32  scf.yield %a : f32 }
  case 4 { %i = arith.fptosi %x : f32 to i32  %j = func.call @outside(%i) : (i32) -> i32
           %a = arith.sitofp %j : i32 to f32  scf.yield %a : f32 }
  default { %w = arith.fptosi %x : f32 to i64  %i = arith.index_cast %w : i64 to index
            %b = memref.load %table[%i] : memref<3xi8>  %a = arith.sitofp %b : i8 to f32
            scf.yield %a : f32 }
  return %y : f32
}
"""


def test_assembly_of_any_mlir_links_with_its_constants_jump_tables_and_calls(tmp_path):
    optpy.parse(SWITCH).save(tmp_path / "pick.s")
    (tmp_path / "outside.c").write_text("int outside(int x) { return 100 + x; }\n")
    build(tmp_path, "-shared", "-fPIC", "pick.s", "outside.c", "-o", "pick.so")
    pick = ctypes.CDLL(str(tmp_path / "pick.so")).pick
    pick.restype, pick.argtypes = ctypes.c_float, [ctypes.c_int64, ctypes.c_float]
    expected = [np.sin(2), np.cos(2), 0.2, np.sqrt(2), 102, 7]
    assert [pick(n, 2) for n in range(6)] == pytest.approx(expected)


def test_kernels_stand_under_their_layers(compiled):
    for format in ("llvm", "llvm{optimized}"):
        assert re.search(
            r"(?m)^define internal .*@\w+__head_linear\(", optpy.emit(compiled, format)
        )
    assert re.search(r'# layer "head\.linear"\n.*\n\w+__head_linear:', optpy.emit(compiled, "asm"))


def test_the_optimiser_shows_in_the_ir():
    script = "def f(A: Buffer(f32[1024])):\n for i in range(1024): A[i] = A[i] + 1.0"
    module = optpy.parse(script, "script")
    before, after = (optpy.emit(module, "llvm", optimized=flag) for flag in (False, True))
    assert "fadd float" in before
    assert re.search(r"fadd <\d+ x float>", after)
    assert after.count("source_filename") == 1


@pytest.mark.parametrize(
    ("cpu", "register"), [("x86-64", "xmm"), ("x86-64-v3", "ymm"), ("znver4", "zmm")]
)
def test_the_target_picks_the_instruction_set(cpu, register):
    module = graph_module(
        lambda x: graph.matmul(x, graph.constant(sample([64, 64]))), sample([8, 64])
    )
    assert max(re.findall(r"%([xyz]mm)", optpy.emit(module, "asm", cpu=cpu))) == register


def test_the_target_also_holds_for_loops_written_by_hand():
    text = """func.func @f(%x: vector<16xf32>) -> vector<16xf32> {
      %y = arith.addf %x, %x : vector<16xf32>  return %y : vector<16xf32> }"""
    assert "vaddps  %zmm" in optpy.emit(optpy.parse(text), "asm", cpu="x86-64-v4")


@pytest.mark.parametrize(
    ("new", "classic"),
    [
        ("fmul float %f0x1, f0x3DCCCCCD", "fmul float %f0x1, 0x3FB99999A0000000"),
        ("<2 x float> splat (float 1.000000e-01)", "<2 x float> splat (float 0x3FB99999A0000000)"),
        ("float -1.500000e+00, double 1.000000e-01", "float -1.500000e+00, double 1.000000e-01"),
        ("float -inf, double +inf", "float 0xFFF0000000000000, double 0x7FF0000000000000"),
        ("float +qnan, float -snan(0x1)", "float 0x7FF8000000000000, float 0xFFF0000020000000"),
        (
            "half 1.000980e+00, half +qnan, bfloat 1.000000e+00",
            "half 0xH3C01, half 0xH7E00, bfloat 0xR3F80",
        ),
        ('float c"f0x00 +inf" ; -inf', 'float c"f0x00 +inf" ; -inf'),
    ],
)
def test_floats_are_spelt_as_every_llvm_reads_them(new, classic):
    assert with_classic_floats(new) == classic


def dump_passes(folder, module, **selection):
    directory = optpy.DumpDirectory(folder, **selection)
    optpy.compile(module, instruments=[directory, optpy.DumpStages(llvm_passes=directory)])
    return directory, sorted(folder.glob("*-llvm-*-before.*"))


def test_each_llvm_pass_gets_a_numbered_file_with_every_function(tmp_path):
    module = graph_module(
        lambda x: graph.reduce(graph.transpose(x, [1, 0]), [0], "sum"), sample([9, 70])
    )
    directory, files = dump_passes(tmp_path, module)
    first = directory.index.executions[-1].number + 1
    assert [int(file.name[:6]) for file in files] == list(range(first, first + len(files)))
    assert 80 < len(files) < 140
    assert sum("loop-reduce" in file.name for file in files) <= 1
    for file in files:
        names = set(re.findall(r"IR Dump Before .*\((.*)\) \*\*\*", file.read_text()))
        assert [f"-llvm-{name}-before" in file.name for name in names] == [True]
    assert files[0].suffix == ".ll"
    assert files[-1].name.endswith("asm-printer-before.mir")
    printed = re.findall(r"# Machine code for function (\w+)", files[-1].read_text())
    assert printed == re.findall(r"(?m)^(\w+):", optpy.emit(module, "asm"))

    _, files = dump_passes(tmp_path, module, functions=["main"])
    assert re.findall(r"# Machine code for function (\w+)", files[-1].read_text()) == ["main"]
    optpy.compile(module, instruments=[optpy.DumpDirectory(tmp_path)])
    assert not list(tmp_path.glob("*-llvm-*-before.*"))
