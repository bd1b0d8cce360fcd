"""The report in a real browser: Chromium, which must be on the PATH."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from system_tools import system_tool

import optpy
from optpy.driver.command import status_of
from optpy.driver.opt import opt

CNN = Path(__file__).parents[2] / "examples" / "cnn.onnx"
HOSTILE = "</script><img src=x onerror=\"document.title='owned'\">"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=system_tool("chromium"))


@pytest.fixture
def visit(browser):
    page, troubles = browser.new_page(viewport={"width": 1400, "height": 800}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", troubles.append)
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda r: r.url.startswith(("file:", "blob:")) or troubles.append(r.url))

    def visit(path, address=""):
        page.goto(path.as_uri() + address)
        page.wait_for_selector("#tabs a")
        return page

    yield visit
    page.close()
    assert troubles == []


@pytest.fixture(scope="module")
def cnn_report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "cnn.html"
    with optpy.reporting(path) as instrument:
        optpy.Pipeline("compile").run(optpy.load(CNN), [instrument])
    return path


def test_keys_step_through_passes_and_each_view_has_a_link(visit, cnn_report):
    page = visit(cnn_report)
    current = page.locator(".pass[aria-current]")
    first = current.inner_text()
    page.keyboard.press("j")
    expect(current).not_to_have_text(first, use_inner_text=True)
    page.keyboard.press("s")
    expect(page.locator(".bar .tab[aria-current]")).to_have_text("Script")
    shown = page.locator("#view").inner_text()
    page.reload()
    expect(page.locator("#view")).to_have_text(shown, use_inner_text=True)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.keyboard.press("t")
    expect(page.locator("body")).not_to_have_css("background-color", light)


def test_a_layer_filters_the_timeline_and_is_shown_at_each_level(visit, cnn_report):
    page = visit(cnn_report)
    page.keyboard.press("/")
    page.keyboard.type("block1.norm\n")
    view, timeline = page.locator("#view"), page.locator("#timeline")
    for form in ("graph.batch_norm", "low.", "llvm."):
        expect(view).to_contain_text(form)
    expect(timeline).to_contain_text("graph-fold-batchnorm")
    expect(timeline).not_to_contain_text("graph-pack-matmuls")


def test_pictures_and_the_memory_plan(visit, cnn_report):
    page = visit(cnn_report, "#view=picture")
    expect(page.locator("img.picture")).to_have_js_property("complete", True)
    assert page.locator("img.picture").evaluate("image => image.naturalWidth") > 100
    page.keyboard.press("4")
    page.locator(".plan rect").first.click()
    expect(page.locator("#tabs [aria-current]")).to_have_text("Layer")


class Breaks(optpy.Pass, name="test-report-breaks", anchor="func.func"):
    def run(self, op):
        optpy.walk(op, "func.return")[0].erase()


def test_diffs_uses_failures_and_hostile_names(visit, tmp_path):
    name = HOSTILE.replace('"', r"\22")
    module = optpy.parse(f"""
        func.func @"{name}"(%x: i8) -> i8 {{
          %dead = arith.muli %x, %x : i8 loc("{name}")
          %0 = arith.addi %x, %x : i8
          %1 = arith.subi %0, %x : i8
          %2 = arith.xori %1, %0 : i8
          return %2 : i8
        }}""")
    module.name = module.source.name = HOSTILE.replace("/", "")
    with pytest.raises(optpy.Error), optpy.reporting(tmp_path / "run.html") as instrument:
        optpy.Pipeline("func.func(cse,test-report-breaks)").run(module, [instrument])

    page = visit(tmp_path / "run.html")
    expect(page.locator(".pass[aria-current] b.failed")).to_contain_text("test-report-breaks")
    expect(page.locator("pre.failed")).to_contain_text("terminator")

    page.keyboard.press("k")
    expect(page.locator(".cell.removed")).to_contain_text(["arith.muli"])
    assert page.locator(".cell.removed, .cell.added").count() == 1
    page.locator(".row .cell:last-child", has_text="arith.subi").get_by_text("%0").click()
    expect(page.locator("#uses .cell")).to_contain_text(["arith.addi", "arith.subi", "arith.xori"])

    page.locator("#view .layer").first.click()
    expect(page.locator(".bar b")).to_have_text(HOSTILE)
    assert page.locator("img").count() == 0 and page.title().startswith("<script><img")


SMALL = "func.func @f(%x: i8) {\n %dead = arith.muli %x, %x : i8\n return }"


def dumped_failure(folder, format):
    with pytest.raises(optpy.Error):
        dumps = optpy.DumpDirectory(folder, format=format)
        optpy.Pipeline("func.func(cse,test-report-breaks)").run(optpy.parse(SMALL), [dumps])


@pytest.mark.parametrize("format", ["script", "dot"])
def test_a_failure_without_a_readable_dump_shows_its_diagnostic(visit, tmp_path, format):
    dumped_failure(tmp_path / "dumps", format)
    optpy.write_report(tmp_path / "dumps", tmp_path / "run.html")
    expect(visit(tmp_path / "run.html").locator("pre.failed")).to_contain_text("left invalid IR")


def test_the_page_opens_at_a_pass_that_did_not_finish(visit, tmp_path):
    dumped_failure(tmp_path / "dumps", "mlir")
    (path,) = (tmp_path / "dumps").glob("*.index.json")
    index = json.loads(path.read_text()) | {"error": None}
    index["executions"][-1] |= {"status": "running", "files": {}, "diagnostic": None}
    path.write_text(json.dumps(index))
    optpy.write_report(path, tmp_path / "run.html")
    expect(visit(tmp_path / "run.html").locator("pre.failed")).to_contain_text(
        "'test-report-breaks' (number 2) did not finish"
    )


def test_each_chunk_of_a_split_input_stands_above_its_passes(visit, tmp_path):
    (source := tmp_path / "two.mlir").write_text(f"{SMALL}\n// -----\n{SMALL}")
    flags = ["--split-input-file", "--cse", f"--report={tmp_path / 'run.html'}"]
    assert status_of(opt, [str(source), *flags]) == 0
    page = visit(tmp_path / "run.html", "#to=2")
    expect(page.locator(".pass b")).to_have_text(["input 1", "cse", "input 2", "cse"])
    assert page.locator(".cell.removed, .cell.added").count() == 0
