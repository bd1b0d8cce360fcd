"""The `opt-py` command."""

from collections.abc import Sequence
from typing import NoReturn

from optpy.driver.command import run_command


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Runs `opt-py` with whatever has been defined so far: all that your own `my-opt` needs."""
    run_command("optpy.driver.opt:opt", arguments)


if __name__ == "__main__":
    main()
