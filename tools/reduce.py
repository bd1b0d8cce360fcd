"""The `opt-py-reduce` command."""

from collections.abc import Sequence
from typing import NoReturn

from optpy.driver.command import run_command


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    run_command("optpy.reducer.command:reduce_command", arguments)


if __name__ == "__main__":
    main()
