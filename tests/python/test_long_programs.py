"""Long programs of the shapes that are hardest to compile in linear time."""

import numpy as np
import pyopencl as cl
import pytest

N = 3000
ITEMS = np.arange(64) * 50
STEPS = range(N)

SHAPES = {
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
