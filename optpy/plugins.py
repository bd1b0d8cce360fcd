"""Loads a user's dialects, passes and formats from a file or a module."""

import os
import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from optpy.errors import Error, Position, blame
from optpy.source import Source

_loaded_text: dict[Path, bytes] = {}


def load_plugin(plugin: str | Path) -> ModuleType:
    """Imports a `.py` file, a package's folder, or a module by name.

    Its definitions register themselves. A file runs again only if it has changed.
    """
    name = str(plugin)
    try:
        if name.lower().endswith(".py"):
            return _import_file(Path(name), Path(name))
        if isinstance(plugin, Path) or "/" in name or os.sep in name:
            return _import_file(Path(name, "__init__.py"), Path(name).resolve())
        if Path(f"{name}.py").is_file() and not _origin(name.partition(".")[0]):
            raise Error(f"there is no module '{name}'; did you mean the file '{name}.py'?")
        return import_module(name)
    except SyntaxError as error:
        line = error.text and error.text.rstrip()
        place = Position(error.filename or name, error.lineno or 0, error.offset or 0, line)
        raise Error(error.msg, at=place) from error
    except (Exception, SystemExit) as exception:
        raise blame(exception, f"loading plugin '{name}'") from exception


def _import_file(path: Path, module_path: Path) -> ModuleType:
    if not path.is_file():
        raise Error("there is no such plugin file", at=path)
    text, file = Source.read(path).utf8(), path.resolve()
    # As for a script, the files beside it can be imported.
    folder = str(module_path.resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    name = module_path.stem.replace(".", "_")
    if _origin(name) not in (None, file):  # `queue.py` must not hide Python's own
        name = f"optpy_plugin_{name}"
    # A second run would make second classes, which are not those that its importers hold.
    if name in sys.modules and _origin(name) == file and _loaded_text.get(file, text) == text:
        _loaded_text[file] = text
        return sys.modules[name]
    source = str(path.absolute())
    spec = spec_from_file_location(name, source, loader=SourceFileLoader(name, source))
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    try:
        # Not through the loader, whose cache misses an edit within the second of the last one.
        exec(compile(text, source, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    _loaded_text[file] = text
    return module


def _origin(name: str) -> Path | None:
    """The file that `import name` gives, if it gives any module."""
    if name in sys.modules:
        return Path(getattr(sys.modules[name], "__file__", None) or "").resolve()
    spec = find_spec(name)
    return Path(spec.origin).resolve() if spec and spec.origin else None
