import sys
from importlib import metadata

import pytest
from opt_command import opt

import optpy
from optpy import Error, registry


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_a_file_runs_again_only_when_it_has_changed(tmp_path):
    first, second = tmp_path / "imported_first.py", tmp_path / "importer.py"
    first.write_text("class A: size = 1")
    second.write_text("from imported_first import A")
    assert optpy.load_plugin(second).A is optpy.load_plugin(first).A
    first.write_text("class A: size = 2")
    assert optpy.load_plugin(first).A.size == 2


def test_a_plugin_hides_no_module_of_pythons(tmp_path):
    (tmp_path / "colorsys.py").write_text("mine = True")
    assert optpy.load_plugin(tmp_path / "colorsys.py").mine
    assert not hasattr(__import__("colorsys"), "mine")


def test_a_package_is_loaded_by_its_folder(tmp_path):
    (folder := tmp_path / "folder_plugin").mkdir()
    (folder / "__init__.py").write_text("from .part import size")
    (folder / "part.py").write_text("size = 3")
    assert optpy.load_plugin(f"{folder}/").size == 3


def test_a_broken_package_does_not_keep_the_others_from_loading(tmp_path, monkeypatch):
    (tmp_path / "sound_plugin.py").write_text("")
    sys.path.append(str(tmp_path))
    names = ("absent_plugin", "sound_plugin")
    points = [metadata.EntryPoint(name, name, registry.ENTRY_POINT_GROUP) for name in names]
    monkeypatch.setattr(metadata, "entry_points", lambda group: points)
    monkeypatch.setattr(registry, "_plugins_loaded", False)
    with pytest.raises(Error, match="plugin 'absent_plugin' raised ModuleNotFoundError"):
        registry.load_installed_plugins()
    assert "sound_plugin" in sys.modules


def test_a_file_as_windows_saves_it(tmp_path):
    plugin = tmp_path / "My Plugin.PY"
    plugin.write_text("a = 'é'\r\nb = 1", encoding="utf-8-sig")
    assert optpy.load_plugin(plugin).a == "é"
    plugin.write_text("a = 1", encoding="utf-16")
    with pytest.raises(Error, match="UTF-16"):
        optpy.load_plugin(plugin)


def test_postponed_annotations_see_inner_and_local_classes(tmp_path):
    (plugin := tmp_path / "postponed.py").write_text("""
from __future__ import annotations
import enum, optpy
def define():
    class Level(enum.Enum):
        LOW = "low"
    class Show(optpy.Pass, name="show-postponed"):
        class Mode(enum.Enum):
            FAST = "fast"
        mode: Mode = Mode.FAST
        level: Level = Level.LOW
        def run(self, op): ...
define()
""")
    printed = opt(f"--load={plugin}", "--show-postponed", "--print-pipeline-passes").out
    assert printed == "builtin.module(show-postponed{mode=fast level=low})\n"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("    n: list[int] = dataclasses.field(default_factory=list)", "without field()"),
        ("    def __init__(self): ...\n    n: int = 1", "must take **options"),
        ("    rules = []", "'rules' must be a method"),
        ("    pass; raise SystemExit(0)", "raised SystemExit"),
    ],
)
def test_a_mistake_in_a_pass_is_reported_at_its_line(tmp_path, body, message):
    plugin = tmp_path / "mistaken_pass.py"
    plugin.write_text(f"import dataclasses, optpy\nclass A(optpy.RewritePass):\n{body}\n")
    with pytest.raises(Error) as caught:
        optpy.load_plugin(plugin)
    assert f"{plugin}:3:" in str(caught.value) and message in str(caught.value)


def test_a_misspelt_anchor_of_a_pass_is_an_error():
    class Lost(optpy.Pass, name="lost", anchor="func.fnuc"):
        def run(self, op): ...

    try:
        with pytest.raises(Error, match=r"did you mean 'func\.func'"):
            optpy.Pipeline("lost")
    finally:
        del registry.PASSES.defined["lost"]


def test_a_pass_that_replaces_another_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(registry.PASSES, "defined", dict(registry.PASSES.defined))
    text = "import optpy\nclass A(optpy.Pass, name='sccp'):\n    def run(self, op): pass\n"

    def said_on_loading(name, text):
        (tmp_path / name).write_text(text)
        optpy.load_plugin(tmp_path / name)
        return capsys.readouterr().err

    warning = "my_sccp.py:2: warning: this replaces the pass 'sccp' of MLIR"
    assert warning in said_on_loading("my_sccp.py", text)
    assert not said_on_loading("my_sccp.py", f"{text}# edited")
    assert "replaces the pass 'sccp' of my_sccp" in said_on_loading("your_sccp.py", text)
