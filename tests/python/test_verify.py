"""`ferrocl run --verify`, plain code, and the fall back on it."""

import json
import os
import subprocess
import sys

import pytest
from conftest import TARGET

# Runs `k(a, a or b, out)` over 256 work-items, and prints `out`.
HOST = """
import sys, numpy as np, pyopencl as cl
source, options, aliased = sys.argv[1:]
[platform] = [found for found in cl.get_platforms() if found.name == "FerroCL"]
context = cl.Context(platform.get_devices())
queue, out = cl.CommandQueue(context), np.zeros(256, np.int32)
a, b, c = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out + n) for n in (1, 2, 0))
kernel = cl.Program(context, source).build(options).k
for _ in range(2):
    kernel(queue, (256,), (64,), a, a if aliased == "True" else b, c)
cl.enqueue_copy(queue, out, c)
print(out.tolist())
"""

SUM = "out[i] = a[i] + b[i];"
# The `restrict` is a lie when `a` is `b`, so the optimiser is within its rights to differ.
STALE = "int was = a[i]; b[i] = was + 1; out[i] = a[i] - was;"


def run(folder, body, flags=("--verify",), options="", aliased=False, space="global", **settings):
    source = f"""kernel void k({space} int *restrict a, global int *b, global int *out) {{
        int i = get_global_id(0); {body} }}"""
    program = [sys.executable, "-c", HOST, source, options, str(aliased)]
    return subprocess.run(
        [TARGET / "debug/ferrocl", "run", "--only", *flags, "--", *program],
        cwd=folder,
        env=os.environ | {"PYOPENCL_NO_CACHE": "1"} | settings,
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.mark.parametrize(
    ("body", "counts"),
    [
        (SUM, "2 verified, 0 different, 0 skipped"),
        ("out[i] = as_int(0.0f / (a[i] - 1)) | 1 << 31;", "2 verified, 0 different, 0 skipped"),
        ("out[i] = b[i / 2]; b[i] += i;", "0 different, 2 skipped (2 depend on order)"),
        ("out[i] = atomic_inc(b) + atomic_inc(b);", "0 different, 2 skipped (2 depend on order)"),
        ("out[i] = *(global int *)((ulong)b + a[i] - 1);", " 0 different"),
    ],
)
def test_a_right_driver_passes(tmp_path, body, counts):
    done = run(tmp_path, body)
    assert done.returncode == 0 and done.stderr.strip().count("\n") == 0, done.stderr
    assert counts in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_program_sees_one_run_of_each_launch(tmp_path):
    done = run(tmp_path, 'out[i] += b[i]; if (i == 0) printf("ran\\n");')
    assert done.stdout == f"ran\nran\n{[4] * 256}\n", done.stderr


def test_a_difference_is_reported_once_and_saved_as_a_test(tmp_path):
    done = run(tmp_path, STALE, ["--verify", "--report", "found"], aliased=True, space="constant")
    assert done.returncode == 1 and "0 verified, 2 different" in done.stderr, done.stderr
    [report] = map(json.loads, (tmp_path / "found").read_text().splitlines())
    assert (report["kind"], report["kernel"]) == ("verify", "k")
    assert "offset 0 of argument 2 (`out`), and plain code 0x00000001" in report["message"]

    [test] = tmp_path.glob("ferrocl-verify/k-*/test.cl")
    assert str(test) in report["message"]
    assert "//! run k(memory" in test.read_text() and "kernel void k" in test.read_text()


def test_a_race_through_a_constant_alias_is_no_difference(tmp_path):
    done = run(tmp_path, "out[i] = a[i / 2]; b[i] += i;", aliased=True, space="constant")
    assert done.returncode == 0 and "2 skipped (2 depend on order)" in done.stderr, done.stderr


def test_plain_code_takes_no_liberty(tmp_path):
    done = run(tmp_path, STALE, [], "-cl-opt-disable", aliased=True, space="constant")
    assert json.loads(done.stdout) == [1] * 256, done.stderr
