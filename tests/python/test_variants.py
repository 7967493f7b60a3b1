"""Kernels give the same results as their code is replaced, cached and reloaded."""

import os
import subprocess
import sys

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_array_equal

STEP = """
kernel void step(global const uint *from, global uint *to, uint rounds, uint shift) {
    local uint first;
    size_t i = get_global_id(0);
    if (get_local_id(0) == 0) first = get_local_size(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    to[i] = first;
    for (uint n = 0; n < rounds; n++) to[i] = to[i] * 3 + from[i] + shift;
}"""


def expected_step(source, local, rounds, shift, in_place):
    result = np.full_like(source, local)
    for _ in range(rounds):
        result = result * 3 + (result if in_place else source) + shift
    return result


def test_hot_code_is_left_when_what_it_assumed_changes(queue):
    kernel = cl.Program(queue.context, STEP).build().step
    source = np.arange(96 * 512, dtype=np.uint32)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    first, second = (cl.Buffer(queue.context, flags, hostbuf=source) for _ in range(2))
    result = np.empty_like(source)
    # Each phase runs long enough to be specialised, and the next breaks one assumption.
    phases = [(64, 9, 1, False), (64, 9, 2, False), (96, 9, 2, False), (96, 5, 2, False)]
    for local, rounds, shift, in_place in [*phases, (96, 5, 2, True), *phases]:
        expected = expected_step(source, local, rounds, shift, in_place)
        for _ in range(100):
            arguments = (second if in_place else first, second, np.uint32(rounds), np.uint32(shift))
            kernel(queue, source.shape, (local,), *arguments)
            cl.enqueue_copy(queue, result, second)
            assert_array_equal(result, expected)


CHILD = """
import sys, numpy as np, pyopencl as cl
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
source = '#include "value.h"\\nkernel void k(global int *out) { *out = VALUE; }'
buffer, out = cl.Buffer(queue.context, 0, 4), np.zeros(1, np.int32)
cl.Program(queue.context, source).build(["-I", sys.argv[1]]).k(queue, (1,), None, buffer)
cl.enqueue_copy(queue, out, buffer)
print(out[0])
"""


@pytest.fixture
def run(queue, tmp_path):
    """Runs a kernel in a new process, and gives the cache's files with their identities."""

    def run(value, **settings):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        defaults = {"FERROCL_CACHE": "1", "XDG_CACHE_HOME": str(tmp_path), "PYOPENCL_NO_CACHE": "1"}
        command = [sys.executable, "-c", CHILD, tmp_path]
        assert int(subprocess.check_output(command, env=os.environ | defaults | settings)) == value
        return {path: path.stat().st_ino for path in tmp_path.glob("ferrocl/*/*")}

    return run


def test_a_later_process_reuses_code_until_a_header_changes(run):
    files = run(1)
    assert len(files) == 1
    assert run(1) == files
    assert len(run(2)) == 2


def test_a_damaged_cache_is_mended(run):
    (path,) = run(1)
    path.write_bytes(path.read_bytes()[:40])
    run(1)
    assert path.stat().st_size > 40


def test_the_cache_can_be_off_or_out_of_reach(run, tmp_path):
    assert run(1, FERROCL_CACHE="0") == {}
    assert run(1, XDG_CACHE_HOME=str(tmp_path / "value.h")) == {}


@pytest.mark.parametrize("backend", ["cranelift", "wide"])
def test_a_forced_back_end_does_not_take_the_default_code(run, backend):
    run(1)
    assert len(run(1, FERROCL_BACKEND=backend)) == 2


@pytest.mark.parametrize("index", ["int", "uint", "size_t"])
def test_indices_in_a_buffer_too_large_to_assume_anything_of(queue, index):
    size, count = 5 << 30, 1 << 20
    if queue.device.max_mem_alloc_size < size:
        pytest.skip("the machine has too little memory")
    # Only the pages that are touched are ever allocated.
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size)
    source = f"""
        kernel void k(global uchar *bytes, long origin, uint start, int rounds) {{
            {index} i = start + (uint)get_global_id(0);
            for (int n = 0; n < rounds; n++) (bytes + origin)[i] += get_global_id(0) % 251;
        }}"""
    kernel = cl.Program(queue.context, source).build().k
    # The index wraps in the middle of a vector.
    origin, wrap = (1 << 31, 1 << 31) if index == "int" else (0, 1 << 32)
    before = count // 2 + 3
    kernel(queue, (count,), None, buffer, np.int64(origin), np.uint32(wrap - before), np.int32(1))
    result = np.empty(count, np.uint8)
    cl.enqueue_copy(queue, result[:before], buffer, src_offset=(1 << 32) - before)
    cl.enqueue_copy(queue, result[before:], buffer)
    assert_array_equal(result, np.arange(count) % 251)
