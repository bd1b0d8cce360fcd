"""The `opt-py-view` command."""

from collections.abc import Sequence
from typing import NoReturn

from optpy.driver.command import run_command


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    run_command("optpy.translate.report.command:view", arguments)


if __name__ == "__main__":
    main()
