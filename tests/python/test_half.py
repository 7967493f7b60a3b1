"""Each function of every `half` against that of `double`, which test_accuracy.py vouches for."""

import numpy as np
import pyopencl as cl
import pytest
from test_accuracy import FUNCTIONS

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16)


def evaluate(queue, body, inputs, result_types):
    """Runs `body`, which sees the halves x and y, and sets a value of each result type."""
    names = {np.float16: "half", np.float64: "double"}
    results = [np.empty(len(EVERY_HALF), dtype) for dtype in result_types]
    params = "".join(f", global {names[dtype]} *r{k}" for k, dtype in enumerate(result_types))
    source = f"""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void each(global half *xs, global half *ys{params}) {{
            size_t i = get_global_id(0);
            half x = xs[i], y = ys[i];
            {body}
        }}"""
    flags = cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue.context, flags, hostbuf=array) for array in (*inputs, *results)]
    program = cl.Program(queue.context, source).build(cache_dir=False)
    program.each(queue, EVERY_HALF.shape, None, *buffers)
    for result, buffer in zip(results, buffers[2:], strict=True):
        cl.enqueue_copy(queue, result, buffer)
    return results


def shuffled():
    return np.random.default_rng(3).permutation(EVERY_HALF)


@pytest.mark.parametrize("call", FUNCTIONS)
@np.errstate(all="ignore")
def test_result_is_nearly_the_nearest(queue, call):
    wide = call.replace("(x", "((double)x").replace(" y", " (double)y")
    body = f"int n = as_short(y) % 30; r0[i] = {call}; r1[i] = {wide};"
    got, exact = evaluate(queue, body, (EVERY_HALF, shuffled()), (np.float16, np.float64))
    nearest = exact.astype(np.float16)
    same = (got.view(np.uint16) == nearest.view(np.uint16)) | (np.isnan(got) & np.isnan(exact))
    if FUNCTIONS[call][0] <= 0.5:
        assert same.all(), EVERY_HALF[~same]
    else:
        ulp = np.exp2(np.maximum(np.floor(np.log2(abs(exact))), -14) - 10)
        errors = abs(np.clip(got.astype(np.float64), -65536, 65536) - exact) / ulp
        wrong = ~same & ~((errors <= 0.51) & (exact != 0))
        assert not wrong.any(), (EVERY_HALF[wrong], errors[wrong])


@np.errstate(all="ignore")
def test_conversions_round_as_named(queue):
    modes = ("rte", "rtn", "rtp", "rtz")
    body = "".join(f"r{k}[i] = convert_half_{mode}((float)x * y);" for k, mode in enumerate(modes))
    others = shuffled()
    results = evaluate(queue, body, (EVERY_HALF, others), [np.float16] * len(modes))
    exact = EVERY_HALF.astype(np.float32) * others
    nearest = exact.astype(np.float16)
    down = np.where(nearest > exact, np.nextafter(nearest, np.float16(-np.inf)), nearest)
    up = np.where(nearest < exact, np.nextafter(nearest, np.float16(np.inf)), nearest)
    np.testing.assert_array_equal(results, [nearest, down, up, np.where(exact < 0, up, down)])
