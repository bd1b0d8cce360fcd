"""Files that appear whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from optpy.errors import Error
from optpy.supervisor import if_killed


@contextmanager
def writing(path: Path, failure: str = "cannot write the file") -> Iterator[None]:
    """Turns a refusal of the file system within the block into an error about `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"{failure}: {error.strerror or error}", at=path) from error


def draft_of(path: Path) -> Path:
    """An unused name beside `path`, from which a file can be renamed to it."""
    return path.parent / f".{os.urandom(8).hex()}.part"


def _is_device(path: Path) -> bool:
    return path.parent.as_posix() in ("/dev", "/dev/fd") or (path.exists() and not path.is_file())


def is_same_file(written: str, other: str) -> bool:
    """Whether writing the first would replace the second."""
    path = Path(written)
    return written != "-" and not _is_device(path) and path.resolve() == Path(other).resolve()


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content replaces `path` when the block ends without an exception."""
    with writing(path):
        if _is_device(path):
            with path.open("ab") as stream:  # a device or a pipe cannot be replaced
                yield stream
            return
        target = path.resolve()
        draft = draft_of(target)
        try:
            with if_killed(draft), draft.open("xb") as stream:
                yield stream
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


class Output:
    """Where a format writes: one stream and, if that is a file, more files beside it."""

    def __init__(self, stream: BinaryIO, path: Path | None = None) -> None:
        self.stream = stream
        self.path = path
        self._siblings = ExitStack()

    @classmethod
    @contextmanager
    def open(cls, path: str | os.PathLike[str]) -> Iterator["Output"]:
        """The file at `path`, or standard output for `-`."""
        if os.fspath(path) == "-":
            yield cls(sys.stdout.buffer)
            sys.stdout.buffer.flush()
            return
        with whole_file(Path(path)) as stream:
            output = cls(stream, None if _is_device(Path(path)) else Path(path))
            with output._siblings:
                yield output

    def sibling(self, suffix: str) -> BinaryIO:
        """A file named as the main one but for its suffix. It appears when the main one does."""
        if self.path is None:
            raise Error(f"this format also writes a '{suffix}' file: name the output with -o")
        return self._siblings.enter_context(whole_file(self.path.with_suffix(suffix)))
