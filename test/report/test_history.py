import json

import pytest

import optpy
from optpy.formats import Printing, find_format
from optpy.translate.report.history import History
from optpy.translate.report.listing import MLIR, SCRIPT
from optpy.translate.report.points import find_index, points_of
from optpy.translate.report.text import layer_history, timeline

SOURCE = """
#map = affine_map<(d0) -> (d0 + 1)>
module {
  func.func @first(%x: index) -> index {
    %dead = arith.constant 7 : index loc("dead")
    %0 = affine.apply #map(%x) loc("kept")
    %1 = arith.muli %0, %0 : index loc("a\\22b")
    %2 = call @"second one"(%1) : (index) -> index
    return %2 : index
  }
  func.func @"second one"(%x: index) -> index {
    %0 = arith.muli %x, %x : index loc("twin")
    %1 = arith.muli %x, %x : index
    %2 = arith.xori %0, %1 : index loc("last")
    return %2 : index
  }
  module @inner {
    func.func @first() {
      %dead = arith.constant 1 : i8 loc("inner")
      return
    }
  }
}"""
PIPELINE = "builtin.module(func.func(cse,cse),builtin.module(func.func(cse)))"


def dumped(folder, **selection):
    module = optpy.parse(SOURCE)
    optpy.Pipeline(PIPELINE).run(module, [optpy.DumpDirectory(folder, **selection)])
    return module, find_index(folder)


@pytest.mark.parametrize("selection", [{}, {"format": "bytecode"}, {"format": "script"}])
def test_nested_dumps_add_up_to_the_whole_module(tmp_path, selection):
    module, index = dumped(tmp_path, **selection)
    history, final = History(MLIR), MLIR.units(str(module))
    for point in points_of(index):
        history.add(point.text, point.symbol)
    texts = [[line.text for line in version.unit.lines] for version in history.versions]
    assert texts == [[line.text for line in unit.lines] for unit in final]


@pytest.mark.parametrize(("syntax", "format"), [(MLIR, "mlir"), (SCRIPT, "script")])
def test_renumbered_lines_keep_their_ids(syntax, format):
    function = "func.func @f(%x: i8, %m: memref<i8>) {{\n{}\n return }}"
    uses = "".join(
        f"%{n} = arith.maxsi %x, %x : i8\n" + f"memref.store %{n}, %m[] : memref<i8>\n" * 2
        for n in (1, 2)
    )
    history = History(syntax)
    history.add(
        optpy.emit(optpy.parse(function.format("%0 = arith.minsi %x, %x : i8\n" + uses)), format)
    )
    change = history.add(optpy.emit(optpy.parse(function.format(uses)), format))
    old, new = ({id for version in side for id in version.ids} for side in change[1:])
    assert (len(old - new), len(new - old)) == (1, 0)


@pytest.mark.parametrize(("syntax", "format"), [(MLIR, "mlir"), (SCRIPT, "script")])
def test_lines_lose_their_locations_and_know_their_layers(syntax, format):
    many = tuple(f"a long name of a layer {n}" for n in range(20))
    module = optpy.parse(f"""
        func.func @f(%p: i1 loc("p"("file":1:2)), %m: memref<i1>) {{
          scf.if %p {{
            memref.store %p, %m[] : memref<i1> loc("outer")
          }} else {{
            memref.store %p, %m[] : memref<i1> loc(fused{json.dumps(many)})
          }} loc("outer")
          return
        }}""")
    text = find_format(format).render(module.operation, Printing(debuginfo=True)).decode()
    lines = [line for unit in syntax.units(text) for line in unit.lines]
    assert not [line for line in lines if "loc(" in line.text]
    stores = [line.layers for line in lines if "store" in line.text or "[()] =" in line.text]
    assert stores == [("outer",), many]


def test_a_layers_history_has_only_the_passes_that_changed_it(tmp_path):
    _, index = dumped(tmp_path)
    line = "%c7 = arith.constant 7 : index"
    assert list(layer_history(index, "dead")) == [
        *("// input", f"+ {line}"),
        *("// after 1 cse @first", f"- {line}"),
    ]
    assert len(list(layer_history(index, 'a"b'))) == 2
    with pytest.raises(optpy.Error, match="did you mean 'kept'"):
        list(layer_history(index, "kep"))


def test_before_dumps_stand_in_for_a_missing_input(tmp_path):
    _, index = dumped(tmp_path, before=True, after=True)
    titles = [point.title for point in points_of(index)]
    assert titles[:2] == ["before 1 cse @first", "after 1 cse @first"]
    assert "before 3 cse @second one" in titles and "after 2 cse @first" not in titles


def test_the_timeline_folds_unchanged_passes(tmp_path):
    _, index = dumped(tmp_path)
    lines = list(timeline(index))
    assert lines[1].endswith("2 unchanged")
    assert [line.split()[0] for line in lines[2:]] == ["1", "3", "5"]
    assert len(list(timeline(index, unchanged=True))) == 7
