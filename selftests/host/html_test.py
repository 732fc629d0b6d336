#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""html_test.py INSTALLED KERNEL: report --html in Chromium, on captures that a
guest with eight nodes makes of known workloads."""

import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from browser import Browser

HERE = Path(__file__).resolve().parent
COMM = b"<!--<script \x1b\xff"
CGROUP = b"</script><img src=x onerror=alert(1)>\xe2\x80\xae\xe2\x82"
FILE = b"<b>\"'&amp;"
KNOWN = ["--pages", "--site", "exerciser_alloc_pages"]
CELLS = "[...e.children].map(cell => cell.textContent)"

# Under each of a section's first choices, presses all else. Lists the controls
# after which a number or a name had gone astray.
TRY_CONTROLS = r"""[...e.querySelector(".choice")?.children ?? []].flatMap(first => {
    const controls = () => [...e.querySelectorAll(".choice button, th button, input")]
        .filter(control => control.parentNode !== first.parentNode);
    const faults = [];

    for (let i = 0, control = first; control; control = controls()[i++]) {
        control.click();
        if (/NaN|Infinity|\b(undefined|null)\b/.test(e.innerHTML))
            faults.push(control.textContent);
    }
    return faults;
})"""


def expect(actual, expected):
    assert actual == expected, f"got {actual!r}, not {expected!r}"


def show(capture, *flags, width=1220):
    page = work / "report.html"
    subprocess.run([installed / "memnodectl", "report", "--html", "-o", page,
                    "-i", work / f"{capture}.data", *flags], check=True)
    browser.open(page, width)


def rows():
    return browser.each("#rows tbody tr", CELLS)


def test_findings_come_first():
    show("structs")
    expect(browser.each("section", "e.id")[0], "findings")
    finding, = browser.each("#findings .finding")
    assert "stats.hits" in finding and "Try: " in finding, finding


def test_the_timeline_adds_up():
    show("pages", *KNOWN)
    expect(browser.each("#pages_freed > span"), ["600", " of 700, or 85.7%"])
    expect(browser.each("#pages_allocated > span"), ["900", " of 900, or 100%"])
    expect(sum(browser.each("#pages_freed .target", "parseInt(tips.get(e)[0])")), 600)


def test_the_flow_and_its_matrices():
    show("pages", *KNOWN)
    expect(browser.each("#flow .ribbon", "tips.get(e).join('; ')"), [
        "600 pages, 66.7%; Allocated on: node 2; Home: node 5; Freed on: node 7",
        "200 pages, 22.2%; Allocated on: node 2; Home: node 5; Freed on: still live",
        "100 pages, 11.1%; Allocated on: node 2; Home: node 5; Freed on: node 2"])
    lines = browser.each("#flow .matrix tr", CELLS)
    expect([" ".join(line) for line in lines if line[0] == "2"],
           ["2 0 0 100 0 0 0 0 600", "2 0 0 0 0 0 900 0 0"])


def test_the_flame_graph_has_both_ends_and_zooms():
    frames = "#stacks .flame button"

    show("pages", *KNOWN)
    assert ["exerciser_alloc_pages", "600 pages, 100%"] in browser.each(frames, "tips.get(e)")
    browser.click("#stacks button", "Cross-node frees: who freed")
    assert ["exerciser_free_pages", "600 pages, 100%"] in browser.each(frames, "tips.get(e)")

    show("pages", "--pages")
    browser.click("#stacks button", "Remote allocations")
    assert "reader" in browser.each(frames)
    browser.click(frames, "exerciser_alloc_pages")
    assert "reader" not in browser.each(frames)


def test_a_mapping_shows_each_page():
    show("pages", "--access")
    mappings = browser.each("#mappings .mapping", """[e.querySelector("h3").textContent,
        e.querySelector("p").textContent, e.querySelector(".pages").textContent,
        e.querySelectorAll(".cell.remote").length]""")
    expect([rest for name, *rest in mappings if name == f"/tmp/{FILE.decode()}"],
           [["64 samples in 64 pages, 100% remote", "home3from node 1", 64]])


def test_a_struct_shows_who_reads_and_writes():
    show("structs")
    # Each of two objects has 100 samples of each kind.
    expect([[line[0], *line[4:8]] for line in browser.each("#structs tbody tr", CELLS)
            if line[2:3] in (["stats"], ["turn"], ["setting"])],
           [["0", "", "200", "200", ""], ["64", "", "200", "200", ""],
            ["128", "200", "", "200", ""]])


def test_rows_sort_and_say_what_is_left_out():
    show("pages", *KNOWN)
    expect([(row[0], *row[3:6]) for row in rows()],
           [("600", "2", "5", "7"), ("200", "2", "5", "live"), ("100", "2", "5", "2")])
    browser.click("#rows th button", "Freed on")
    browser.click("#rows th button", "Freed on")
    expect([row[0] for row in rows()], ["100", "600", "200"])

    show("pages", *KNOWN, "--top", "1")
    expect(browser.each("#rows p"),
           ["Not in this page: 2 smaller rows, with 300 pages; see --top."])


def test_rows_can_be_searched():
    show("pages", "--pages")
    assert len(rows()) > 3
    browser.evaluate("document.querySelector('#rows input[type=search]').focus()")
    browser.call("Input.insertText", text="EXERCISER_ALLOC_P")
    expect([row[0] for row in rows()], ["600", "200", "100"])


def test_hostile_names_are_text():
    show("pages", *KNOWN, "--by", "process,cgroup")
    expect(rows()[0][7:], [
        r"<!--<script \x1b\xff",
        r"/</script><img src=x onerror=alert(1)>\xe2\x80\xae\xe2\x82"])
    expect(browser.each("img, script", "e.tagName"), ["SCRIPT", "SCRIPT"])


def test_a_report_with_no_rows():
    show("pages", "--site", "no_such_function")
    expect(browser.each("#findings .finding"), ["Nothing stands out in what was measured."])
    assert "narrowed by --site" in browser.each("header")[0]


def test_every_control_works_and_fits_a_phone():
    for capture in "pages", "structs":
        show(capture, width=400)
        expect(sum(browser.each("section", TRY_CONTROLS), []), [])
        assert browser.evaluate("document.documentElement.scrollWidth") <= 400
        expect(browser.complaints(), [])


def passes(test):
    try:
        test()
        expect(browser.complaints(), [])
        expect(browser.requests(), [(work / "report.html").as_uri()])
    except Exception:
        for line in [*traceback.format_exc().splitlines(), *browser.complaints()]:
            print(f"# {line}")
        return False
    return True


def run_tests():
    tests = [test for name, test in globals().items() if name.startswith("test_")]
    failed = False
    print(f"TAP version 13\n1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        passed = passes(test)
        failed |= not passed
        print("ok" if passed else "not ok", number,
              test.__name__.removeprefix("test_"), flush=True)
    return failed


if len(sys.argv) != 3:
    sys.exit(__doc__)
installed = Path(sys.argv[1]).resolve()
with tempfile.TemporaryDirectory() as directory:
    work = Path(directory).resolve()
    subprocess.run([HERE.parent / "guest/run", "--kernel", sys.argv[2], "--topology", "eight",
                    "--out", work, "--", HERE / "html_captures.sh", installed,
                    COMM, CGROUP, FILE], check=True)
    browser = Browser()
    try:
        sys.exit(run_tests())
    finally:
        browser.close()
