"""Loads a user's dialects, passes and formats from a file or a module."""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from optpy.errors import Error, Position, blame


def load_plugin(plugin: str | Path) -> ModuleType:
    """Imports a `.py` file, or a module by name. Its definitions register themselves."""
    name = str(plugin)
    try:
        return _import_file(Path(name)) if name.lower().endswith(".py") else import_module(name)
    except SyntaxError as error:
        line = error.text and error.text.rstrip()
        place = Position(error.filename or name, error.lineno or 0, error.offset or 0, line)
        raise Error(error.msg, at=place) from error
    except Exception as exception:
        raise blame(exception, f"loading plugin '{name}'") from exception


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise Error("there is no such plugin file", at=path)
    # As for a script, the files beside it can be imported.
    folder = str(path.resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    name = path.stem
    taken = sys.modules.get(name)
    if taken and Path(getattr(taken, "__file__", None) or "").resolve() != path.resolve():
        name = f"optpy_plugin_{name}"
    spec = spec_from_file_location(name, path)
    if not (spec and spec.loader):
        raise Error("a plugin file's name ends in '.py'", at=path)
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
