import subprocess
import sys
from pathlib import Path


def test_the_lit_suite():
    folder = Path(__file__).parent
    command = [sys.executable, "-c", "import lit.main; lit.main.main()", "-sv", folder]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
