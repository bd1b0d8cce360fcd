"""Times writing a model's report beside compiling the model, and opening the page in Chromium."""

import argparse
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from cases import Case
from playwright.sync_api import sync_playwright


def best(*command):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(command, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def time_to_open(page_path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(page_path.as_uri())
        page.wait_for_selector("#view .cell")
        return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", nargs="?", default="resnet50")
    case = Case(parser.parse_args().case)
    with tempfile.TemporaryDirectory() as name:
        model, dumps, page = (Path(name, file) for file in ("model.onnx", "dumps", "report.html"))
        model.write_bytes(case.static_model().SerializeToString())
        compile = ["opt-py", model, "--compile", "-o", Path(name, "out.mlir")]
        subprocess.run([*compile, f"-ir-dump-directory={dumps}"], check=True)
        print(f"compile and save: {best(*compile):.2f} s")
        print(f"write the report: {best('opt-py-view', dumps, '-o', page):.2f} s")
        print(f"size: {page.stat().st_size / 1e6:.1f} MB; opens in {time_to_open(page):.2f} s")


if __name__ == "__main__":
    main()
