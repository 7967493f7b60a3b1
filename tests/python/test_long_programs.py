"""Long programs of the shapes that are hardest to compile in linear time."""

import subprocess
import sys

import numpy as np
import pyopencl as cl
import pytest

N = 3000
ITEMS = np.arange(64) * 50
STEPS = range(N)


def walk(state, fuel=100):
    """What the `goto` of `tangle` adds up, from a state."""
    total = 0
    for _ in range(fuel):
        total += state
        state = (state * 7 + 3) % 600 if total % 2 else (state + 1) % 600
    return total


SHAPES = {
    "tangle": (
        "",
        "int fuel = 100; switch (v % 600) {"
        + "".join(f"case {n}: goto s{n};" for n in range(0, 600, 50))
        + "}"
        + "".join(
            f"s{n}: if (!fuel--) goto end; r += in[{n}]; if (r & 1) goto s{(n * 7 + 3) % 600};"
            for n in range(600)
        )
        + "goto s0; end:",
        [walk(v % 600) for v in ITEMS],
    ),
    "exits_of_a_loop": (
        "",
        "for (int round = 0; round < in[2]; round++) {"
        + "".join(f"if (v == in[{n}]) break; r += {n};" for n in range(1000))
        + "}",
        [sum(range(v)) if v < 1000 else 2 * sum(range(1000)) for v in ITEMS],
    ),
    "values_across_barriers": (
        "",
        "".join(f"int a{n} = in[{n}] ^ v; barrier(CLK_GLOBAL_MEM_FENCE);" for n in range(1000))
        + "".join(f"r += a{n};" for n in range(1000)),
        [sum(n ^ v for n in range(1000)) for v in ITEMS],
    ),
    "values_across_branches": (
        "",
        "".join(f"bool a{n} = in[{n}] < v; float b{n} = in[{n}];" for n in range(400))
        + "".join(f"if (v == {n}) out[64 + i] = {n};" for n in range(400))
        + "".join(f"r += a{n} * (int)b{n};" for n in range(400)),
        [sum(range(min(v, 400))) for v in ITEMS],
    ),
    "sum_between_branches": (
        "",
        "".join(f"r += in[{n}]; if (v == {n}) out[64 + i] = 1;" for n in STEPS),
        sum(STEPS),
    ),
    "conjunction": ("", f"r = {' && '.join(f'in[{n}] != v' for n in STEPS)};", ITEMS >= N),
    "falling_cases": (
        "",
        f"switch (v) {{ {''.join(f'case {n}: r += in[{n}];' for n in STEPS)} }}",
        [sum(range(v, N)) for v in ITEMS],
    ),
    "chain_of_calls": (
        "int f0(global int *in) { return 0; }"
        + "".join(f"int f{n + 1}(global int *in) {{ return f{n}(in) + in[{n}]; }}" for n in STEPS),
        f"r = f{N}(in);",
        sum(STEPS),
    ),
    "nested_loops": (
        "",
        "".join(f"for (int k{n} = 0; k{n} < in[1]; k{n}++)" for n in range(200)) + "r += v;",
        ITEMS,
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_result(queue, shape):
    helpers, body, expected = SHAPES[shape]
    source = f"""{helpers}
        kernel void k(global int *in, global int *out) {{
            int i = get_global_id(0), v = 50 * i, r = 0;
            {body}
            out[i] = r;
        }}"""
    numbers, out = np.arange(N, dtype=np.int32), np.zeros(128, np.int32)
    flags = cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue.context, flags, hostbuf=array) for array in (numbers, out)]
    cl.Program(queue.context, source).build().k(queue, (64,), None, *buffers)
    cl.enqueue_copy(queue, out, buffers[1])
    assert (out[:64] == expected).all()


# Builds and runs a long kernel with so many MiB to spare, and then a short one with no limit.
STARVED = """
import re, resource, sys, numpy as np, pyopencl as cl
[platform] = [found for found in cl.get_platforms() if found.name == "FerroCL"]
context = cl.Context(platform.get_devices())
queue, out = cl.CommandQueue(context), cl.Buffer(context, 0, 4)
def run(body):
    source = "kernel void k(global uint *o) { uint x = o[0], y = 1; %s o[0] = x + y; }" % body
    cl.Program(context, source).build().k(queue, (1,), None, out).wait()
run("")
used = int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + (int(sys.argv[2]) << 20), -1))
try:
    run(sys.argv[1] * 10_000)
    print("ran")
except cl.Error as error:
    print(cl.status_code.to_string(error.code))
resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))
run("x++;")
"""


@pytest.mark.parametrize("step", ["x = x * 7 + (y >> 3); y ^= x + 5;", "o[0] = x++; barrier(1);"])
@pytest.mark.parametrize("spare", [15, 60])
def test_too_little_memory_is_an_error_code(step, spare, monkeypatch):
    monkeypatch.setenv("PYOPENCL_NO_CACHE", "1")
    command = [sys.executable, "-c", STARVED, step, str(spare)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip() in ("BUILD_PROGRAM_FAILURE", "OUT_OF_RESOURCES")
