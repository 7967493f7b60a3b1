"""Checked mode reports each fault that `tests/faults/` marks, and nothing else."""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

FAULTS = Path(__file__).parents[1] / "faults"
FILES = tuple(sorted(path.name for path in FAULTS.glob("*.cl")))
BACKENDS = ["cranelift", "wide"]
EVERY_KIND = "-leak,overflow,conversion,nan,domain"


@dataclass
class Run:
    results: dict
    reports: list
    stderr: str

    def of(self, kernel):
        return [report for report in self.reports if report.get("kernel") == kernel]


@functools.cache
def launch(checks, files, backend):
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "reports")
        settings = {"FERROCL_CHECK": checks, "FERROCL_REPORT": str(log), "FERROCL_BACKEND": backend}
        command = [sys.executable, FAULTS / "launch.py", *(FAULTS / name for name in files)]
        # With several threads, any of the work-items that share a fault may be the first.
        environment = os.environ | settings | {"PYOPENCL_NO_CACHE": "1", "FERROCL_THREADS": "1"}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)

        lines = log.read_text().splitlines() if log.exists() else []
    return done, lines


def run(checks, files, backend="cranelift"):
    done, lines = launch(checks, files, backend)
    assert done.returncode == 0, done.stderr
    return Run(json.loads(done.stdout), [json.loads(line) for line in lines], done.stderr)


def marked_kernels():
    """Each kernel, with the marks in it and in the functions just before it."""
    for name in FILES:
        kernel, marks = None, []
        for number, line in enumerate((FAULTS / name).read_text().splitlines(), 1):
            if found := re.match(r"kernel void (\w+)", line):
                kernel = found[1]
            if found := re.search(r"[;{}] // (\w+)(?:: (.*))?$", line):
                marks.append((found[1], found[2] or "", number, line))
            if kernel and line == "}":
                yield pytest.param(kernel, marks, id=kernel)
                kernel, marks = None, []


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("kernel", "marks"), list(marked_kernels()))
def test_marks_are_reported(kernel, marks, backend):
    checked = run(EVERY_KIND, FILES, backend)
    assert kernel in checked.results
    reports = checked.of(kernel)
    sites = [report[key] for report in reports for key in ("site", "other") if key in report]
    assert {report["kind"] for report in reports} == {kind for kind, *_ in marks}
    assert {(site["line"], site["source"]) for site in sites} == {mark[2:] for mark in marks}
    for _, words, *_ in marks:
        assert any(words in report["message"] for report in reports), reports


@pytest.mark.parametrize("backend", BACKENDS)
def test_sound_kernels_give_the_same_results(backend):
    plain = run("0", ("sound.cl",))
    assert (plain.reports, plain.stderr) == ([], "")
    assert plain.results.items() <= run(EVERY_KIND, FILES, backend).results.items()


@pytest.mark.parametrize("backend", BACKENDS)
def test_only_the_bad_access_is_left_out(backend):
    results = run(EVERY_KIND, FILES, backend).results
    assert results["write_past_the_end"] == [0] + [1] * 63
    assert results["read_before_the_start"] == [0, *range(63)]
    assert results["null_argument"] == [0] * 64


def test_forms_of_a_report():
    checked = run(EVERY_KIND, FILES, "cranelift")
    source = (FAULTS / "bounds.cl").read_text().splitlines()[3]
    message = "write of 4 bytes at offset 256 of global argument `out` (256 bytes) is out of bounds"
    [report] = checked.of("write_past_the_end")
    column = report["site"]["column"]
    assert source[column - 1] == "="
    assert report == {
        "kind": "bounds",
        "message": message,
        "kernel": "write_past_the_end",
        "object": {"name": "out", "space": "global", "size": 256, "offset": 256},
        "site": {
            "action": "write",
            "file": "program.cl",
            "line": 4,
            "column": column,
            "source": source,
            "work_item": {"global": [63, 0, 0], "local": [31, 0, 0], "group": [1, 0, 0]},
        },
    }
    text = (
        f"ferrocl: bounds: kernel `write_past_the_end`: {message}\n"
        f"  program.cl:4:{column}: write by work-item (63,0,0), local (31,0,0) of group (1,0,0)\n"
        f"      4 | {source}\n"
        f"        | {'^':>{column}}\n"
    )
    assert text in checked.stderr


def test_a_race_names_both_work_items():
    [report] = run(EVERY_KIND, FILES, "cranelift").of("bytes_and_words")
    assert {report[key]["work_item"]["global"][0] for key in ("site", "other")} == {0, 40}


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_report_has_the_calls_that_lead_to_it(backend):
    checked = run(EVERY_KIND, FILES, backend)
    [report], lines = checked.of("two_calls_deep"), (FAULTS / "bounds.cl").read_text().splitlines()
    calls = [(it["function"], lines[it["line"] - 1].strip()) for it in report["site"]["calls"]]
    assert calls == [
        ("fetch_pair", "fetch(from, i + 1);"),
        ("two_calls_deep", "out[i] += fetch_pair(in, i);"),
    ]
    assert re.search(r"\^\n    from program.cl:\d+:12 in `fetch_pair`\n    from ", checked.stderr)


def test_kinds_are_switched_singly():
    def kinds(checks, name):
        return {report["kind"] for report in run(checks, (name,)).reports}

    assert kinds("-leak,-null,-alignment", "access.cl") == {"access", "division"}
    assert kinds("unwritten", "unwritten.cl") == {"unwritten"}
    assert kinds("-leak", "operands.cl") == {"image", "bounds", "pipe"}
    assert kinds("same-value", "sound.cl") == {"same-value"}


LISTENER = """
import ctypes, pyopencl as cl
library = ctypes.CDLL("libOpenCL.so.1")
library.clCreateContext.restype = pointer = ctypes.c_void_p
heard = ctypes.CFUNCTYPE(None, ctypes.c_char_p, pointer, ctypes.c_size_t, pointer)(
    lambda text, *_: print(text.decode())
)
device = pointer(cl.get_platforms()[0].get_devices()[0].int_ptr)
handle = library.clCreateContext(None, 1, ctypes.byref(device), heard, None, None)
context = cl.Context.from_int_ptr(handle, retain=False)
queue, out = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
program = cl.Program(context, "kernel void k(global int *p) { p[get_global_id(0)] = 1; }").build()
[kernel] = program.all_kernels()
for size in (1, 1000, 2000):
    kernel(queue, (size,), None, out).wait()
"""


def test_the_callback_hears_a_repeated_fault_once():
    command, environment = (
        [sys.executable, "-c", LISTENER],
        os.environ | {"FERROCL_CHECK": "bounds"},
    )
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (0, done.stderr)
    assert done.stdout.count("ferrocl: bounds: kernel `k`") == 1
