"""What checked mode finds between commands, and what `ferrocl run --check` makes of its reports."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import TARGET

PRELUDE = """
import numpy as np, pyopencl as cl
[platform] = [found for found in cl.get_platforms() if found.name == "FerroCL"]
context = cl.Context(platform.get_devices())
one, two = cl.CommandQueue(context), cl.CommandQueue(context)
free = cl.CommandQueue(context, None, cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
host = np.arange(256, dtype=np.int32)
a, b = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host) for _ in range(2))
fresh = cl.Buffer(context, 0, host.nbytes)
program = cl.Program(context, '''
    kernel void produce(global int *to) { to[get_global_id(0)] = 1; }
    kernel void count(global int *total) { atomic_inc(total); }
    kernel void consume(global int *from, global int *to) {
        to[get_global_id(0)] = from[get_global_id(0)];
    }''').build()
def image():
    pixel = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)
    return cl.create_image(context, 0, pixel, (16, 16))
def launcher(kernel):
    return lambda queue, *args, size=256, **more: kernel(queue, (size,), None, *args, **more)
produce, count, consume = map(launcher, (program.produce, program.count, program.consume))
"""


def run(folder, body, *flags, checks="-leak"):
    script = f"{PRELUDE}\n{body}\nfor queue in (one, two, free): queue.finish()"
    command = [TARGET / "debug/ferrocl", "run", "--only", f"--check={checks}", "--report", "found"]
    done = subprocess.run(
        [*command, *flags, "--", sys.executable, "-c", script],
        cwd=folder,
        env=os.environ | {"PYOPENCL_NO_CACHE": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert "Traceback" not in done.stderr, done.stderr
    lines = (folder / "found").read_text().splitlines() if (folder / "found").exists() else []
    (folder / "found").unlink(missing_ok=True)
    return done, [json.loads(line)["message"] for line in lines]


OWN = "own = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=host)\n"

# A kernel that enqueues a marker and a child after so many of its two events, and reads `from`.
PARENT = """
flags = cl.command_queue_properties
flags = flags.OUT_OF_ORDER_EXEC_MODE_ENABLE | flags.ON_DEVICE | flags.ON_DEVICE_DEFAULT
inner = cl.CommandQueue(context, None, [cl.queue_properties.PROPERTIES, flags])
kernel = cl.Program(context, '''kernel void parent(global int *from, global int *to, int2 counts) {
    clk_event_t done[2], marker;
    queue_t queue = get_default_queue();
    for (int k = 0; k < 2; k++)
        enqueue_kernel(queue, 0, ndrange_1D(1), 0, 0, done + k, ^{ to[k] = 1; });
    if (enqueue_marker(queue, counts.x, done, &marker) == CLK_SUCCESS)
        release_event(marker);
    enqueue_kernel(queue, 0, ndrange_1D(1), counts.y, done, 0, ^{ to[2] = to[4] = *to + 1; });
    to[3] = *from;
}''').build("-cl-std=CL3.0").parent
parent = lambda source, to, *counts: kernel(one, (1,), None, source, to, np.int32(counts))
"""

# Memory of the device's, which `follow` finds through a pointer in a struct.
DEVICE_MEMORY = """
import ctypes
library, word = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_size_t
library.clGetExtensionFunctionAddressForPlatform.restype = word
def call(name, *args):
    entry = library.clGetExtensionFunctionAddressForPlatform(word(platform.int_ptr), name)
    return ctypes.CFUNCTYPE(word, *[word] * len(args))(entry)(*args)
memory = call(b"clDeviceMemAllocINTEL", context.int_ptr, context.devices[0].int_ptr, 0, 1024, 0, 0)
def send(size):
    call(b"clEnqueueMemcpyINTEL", one.int_ptr, 1, memory, host.ctypes.data, size, 0, 0, 0)
program = cl.Program(context, '''typedef struct { global int *data; int keep; } Job;
    kernel void peek(Job job, global int *to) { *to = *job.data; }
    kernel void follow(Job job) {
        global int *own = job.data + get_global_id(0);
        *own = job.keep ? *own + 1 : 0;
    }''').build("-cl-std=CL3.0")
kernels = program.peek, program.follow
def declare(name, value):
    size, place = word(value.nbytes), word(value.ctypes.data)
    for kernel in kernels:
        assert not library.clSetKernelExecInfo(word(kernel.int_ptr), name, size, place)
HOST_ACCESS, DEVICE_ACCESS, LISTED = 0x4200, 0x4201, 0x4203
declare(DEVICE_ACCESS, np.uint32([1]))
peek = lambda queue: kernels[0](queue, (1,), None, np.uint64([memory, 0]), b)
follow = lambda keep: kernels[1](one, (256,), None, np.uint64([memory, keep]))
"""

# A kernel that reserves a place in a pipe, and commits it so many times.
RESERVE = """
kernel = cl.Program(context, '''kernel void reserve(write_only pipe int to, int commits) {
    reserve_id_t place = reserve_write_pipe(to, 1);
    if (write_pipe(to, place, 0, &commits) == 0 && commits)
        commit_write_pipe(to, place);
}''').build("-cl-std=CL3.0").reserve
reserve = lambda commits: kernel(one, (8,), None, cl.Pipe(context, 0, 4, 4), np.int32(commits))
"""

# A kernel that filters at some height an image whose first 8 rows are written.
BLEND = """
pixel = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
picture = cl.create_image(context, 0, pixel, (8, 16))
cl.enqueue_copy(one, picture, host, origin=(0, 0), region=(8, 8))
kernel = cl.Program(context, '''kernel void blend(image2d_t from, global float *to, float y) {
    const sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP;
    *to = read_imagef(from, smooth, (float2)(0.5f, y / 16)).x;
}''').build().blend
blend = lambda y: kernel(one, (1,), None, picture, b, np.float32(y))
"""

SHARED = "shared = cl.SVMAllocation(context, 1024, 0, cl.svm_mem_flags.READ_WRITE)\n"
LATER = "gate = cl.UserEvent(context); cl.enqueue_marker(one, wait_for=[gate])\n"
OPEN = "\ngate.set_status(cl.command_execution_status.COMPLETE)"

# A program with a fault, words of its report, and the mended program.
FAULTS = {
    "two_queues": (
        "produce(one, a); consume(two, a, b)",
        "kernel `consume` reads through `from` memory that kernel `produce` writes through `to`",
        "consume(two, a, b, wait_for=[produce(one, a)])",
    ),
    "ended_unseen": (
        "produce(one, a); import time; time.sleep(0.3); cl.enqueue_copy(two, host, a)",
        "a read by the host reads memory that kernel `produce` writes",
        "produce(one, a); one.finish(); cl.enqueue_copy(two, host, a)",
    ),
    "out_of_order": (
        "cl.enqueue_fill_buffer(free, a, np.int32(0), 0, 4); count(free, a)",
        "kernel `count` writes through `total` memory that a fill writes",
        "cl.enqueue_fill_buffer(free, a, np.int32(0), 0, 4); cl.enqueue_barrier(free)\n"
        "count(free, a); count(free, a)",
    ),
    "overlapping_halves": (
        "produce(one, a, size=129); produce(two, a, size=128, global_offset=(128,))",
        "kernel `produce` writes through `to` memory that kernel `produce` writes",
        "produce(one, a, size=128); produce(two, a, size=128, global_offset=(128,))",
    ),
    "through_a_third_queue": (
        "produce(one, a); consume(two, a, b, wait_for=[cl.enqueue_marker(free)])",
        "no event or queue orders the two",
        "made = cl.enqueue_marker(free, wait_for=[produce(one, a)])\n"
        "consume(two, a, b, wait_for=[made])",
    ),
    "mapped_too_soon": (
        "produce(one, a); cl.enqueue_map_buffer(two, a, cl.map_flags.READ, 0, 4, np.int32)",
        "a map reads memory",
        "gate = cl.UserEvent(context); consume(two, a, b, wait_for=[gate])\n"
        "produce(one, a).wait(); gate.set_status(cl.command_execution_status.COMPLETE)",
    ),
    "written_under_a_racing_map": (
        "slow = cl.Program(context, '''kernel void slow(volatile global int *to) {\n"
        "for (int i = 0; i < 3000000; i++) to[0] = i; }''').build().slow\n"
        "late = slow(one, (1,), None, a)\n"
        "seen, _ = cl.enqueue_map_buffer(two, a, cl.map_flags.READ, 0, 4, np.int32)\n"
        "late.wait(); del seen",
        "a map reads memory",
        "produce(one, a).wait(); cl.enqueue_map_buffer(two, a, cl.map_flags.READ, 0, 4, np.int32)",
    ),
    "host_memory_changed": (
        "sent = cl.enqueue_copy(one, a, host, is_blocking=False); host[7] = 0; consume(one, a, b)",
        "the host has changed the 1024 bytes of a non-blocking write",
        "sent = cl.enqueue_copy(one, a, host, is_blocking=False); consume(one, a, b).wait()\n"
        "host[7] = 0",
    ),
    "target_changed": (
        "got = cl.enqueue_copy(one, host, a, is_blocking=False); host[7] = 0; count(one, b)",
        "the host has changed the 1024 bytes of a non-blocking read",
        "got = [cl.enqueue_copy(one, host, it, is_blocking=False) for it in (a, fresh)]\n"
        "count(one, b).wait(); host[7] = 0",
    ),
    "target_passed_on": (
        "got = cl.enqueue_copy(one, host, a, is_blocking=False); count(one, b)\n"
        "cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host[100:])",
        "the host passes on memory of a non-blocking read",
        "got = cl.enqueue_copy(one, host[:100], a, is_blocking=False); count(one, b)\n"
        "cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host[100:])",
    ),
    "half_written": (
        "cl.enqueue_copy(one, fresh, host[:255]); consume(one, fresh, b)",
        "from global argument `from`",
        "produce(one, fresh, size=100); cl.enqueue_copy(one, fresh, host[100:], dst_offset=400)\n"
        "consume(one, fresh, b)",
    ),
    "copied_unwritten": (
        "other = cl.Buffer(context, 0, host.nbytes); produce(one, fresh, size=255)\n"
        "cl.enqueue_copy(one, other, fresh); consume(one, other, b)",
        "from global argument `from`",
        "other = cl.Buffer(context, 0, host.nbytes); produce(one, fresh, size=255)\n"
        "cl.enqueue_copy(one, other, fresh); consume(one, other, b, size=255)",
    ),
    "copied_over_written_bytes": (
        LATER + "cl.enqueue_copy(one, a, fresh, byte_count=4); consume(one, a, b)" + OPEN,
        "from global argument `from`",
        LATER + "consume(one, a, b); cl.enqueue_copy(one, a, fresh); produce(one, a, size=100)\n"
        "cl.enqueue_fill_buffer(one, a, np.int32(0), 400, 624); consume(one, a, b)" + OPEN,
    ),
    "written_too_late": (
        LATER
        + "consume(one, fresh, b); cl.enqueue_fill_buffer(one, fresh, host[:1], 0, 1024)"
        + OPEN,
        "from global argument `from`",
        LATER + "produce(one, a); cl.enqueue_copy(two, a, fresh).wait(); consume(one, a, b)" + OPEN,
    ),
    "followed_from_two_queues": (
        DEVICE_MEMORY + "follow(0); one = two; follow(0)",
        "kernel `follow` writes memory that kernel `follow` writes",
        DEVICE_MEMORY + "follow(0); follow(0).wait(); one = two; follow(1)",
    ),
    "followed_too_soon": (
        DEVICE_MEMORY + "send(1024); follow(0); peek(two)",
        "kernel `peek` reads memory that kernel `follow` writes",
        DEVICE_MEMORY + "send(1024); peek(one); b = a; peek(two)",
    ),
    "freed_in_use": (
        SHARED + "produce(one, shared); shared.release()",
        "the host frees memory that kernel `produce` writes through `to`",
        SHARED + "produce(one, shared).wait(); shared.release()",
    ),
    "freed_by_another_queue": (
        SHARED + "produce(one, shared); shared.enqueue_release(two)",
        "a command frees memory that kernel `produce` writes",
        SHARED + "produce(one, shared); shared.enqueue_release(one)",
    ),
    "copied_while_mapped": (
        "seen, _ = cl.enqueue_map_buffer(one, a, cl.map_flags.WRITE, 0, 4, np.int32)\n"
        "cl.enqueue_copy(one, b, a); count(one, b)",
        "a copy uses memory that the host has mapped for writing",
        "seen, _ = cl.enqueue_map_buffer(one, a, cl.map_flags.WRITE, 0, 4, np.int32)\n"
        "cl.enqueue_copy(one, b, seen); cl.enqueue_copy(one, b, a, src_offset=16, byte_count=8)\n"
        "count(one, b)",
    ),
    "written_while_mapped": (
        "seen, _ = cl.enqueue_map_buffer(one, a, cl.map_flags.READ, 0, 4, np.int32)\n"
        "cl.enqueue_copy(one, a, host); count(one, b)",
        "a write from the host uses memory that the host has mapped for reading",
        "seen, _ = cl.enqueue_map_buffer(one, a, cl.map_flags.READ, 0, 4, np.int32)\n"
        "cl.enqueue_copy(one, host, a); count(one, b)",
    ),
    "never_committed": (RESERVE + "reserve(0)", "does not commit", RESERVE + "reserve(1)"),
    "read_by_a_parent": (
        PARENT + "parent(fresh, b, 2, 2)",
        "from global argument `from`",
        PARENT + "parent(a, fresh, 2, 2); consume(one, fresh, b, size=4)",
    ),
    "wait_list_of_a_child": (
        PARENT + "parent(a, b, 2, 3)",
        "read of 8 bytes at offset 16 of a private variable (16 bytes) is out of bounds",
        PARENT + "parent(a, b, 1, 2)",
    ),
    "wait_list_of_a_marker": (
        PARENT + "parent(a, b, 1 << 30, 2)",
        "at offset 16 of a private variable (16 bytes)",
        PARENT + "parent(a, b, 2, 2)",
    ),
    "overrun_by_a_child": (
        PARENT + "parent(a, cl.Buffer(context, 0, 16), 2, 2)",
        "write of 4 bytes at offset 16 of memory that the block has captured (16 bytes)",
        PARENT + "parent(a, cl.Buffer(context, 0, 20), 2, 2)",
    ),
    "blended_with_unwritten": (
        BLEND + "blend(7.6)",
        "from image argument `from`",
        BLEND + "blend(7.5)",
    ),
    "long_ago": (
        "produce(one, a); [count(two, b).wait() for _ in range(5000)]\n"
        "[count(two, b) for _ in range(1000)]; consume(two, a, b)",
        "kernel `consume` reads through `from` memory that kernel `produce` writes",
        "made = produce(one, a); cl.enqueue_marker(two, wait_for=[made])\n"
        "[count(two, b) for _ in range(5000)]; consume(two, a, b)",
    ),
    "through_an_image": (
        "picture = image(); cl.enqueue_copy(one, picture, host, origin=(0, 0), region=(16, 15))\n"
        "cl.enqueue_copy(one, fresh, picture, offset=0, origin=(0, 0), region=(16, 16))\n"
        "consume(one, fresh, b)",
        "from global argument `from`",
        "picture = image(); cl.enqueue_copy(one, picture, host, origin=(0, 0), region=(16, 15))\n"
        "cl.enqueue_copy(one, fresh, picture, offset=0, origin=(0, 0), region=(16, 16))\n"
        "consume(one, fresh, b, size=240)",
    ),
    "changed_through_a_map_for_reading": (
        "seen, _ = cl.enqueue_map_buffer(one, a, cl.map_flags.READ, 0, 4, np.int32)\n"
        "seen[3] = 0; seen.base.release(one); count(one, b)",
        "the host has changed 16 bytes that it mapped only for reading",
        "seen, _ = cl.enqueue_map_buffer(one, a, cl.map_flags.READ, 0, 4, np.int32)\n"
        "count(one, b); cl.enqueue_copy(one, seen, b); seen.base.release(one)",
    ),
    "changed_through_a_map_beside_a_reader": (
        LATER + "consume(one, a, b)\n"
        "seen, _ = cl.enqueue_map_buffer(two, a, cl.map_flags.READ, 0, 4, np.int32)\n"
        "seen[3] = 0; seen.base.release(two)" + OPEN,
        "the host has changed 16 bytes that it mapped only for reading",
        LATER + "consume(one, a, b)\n"
        "seen, _ = cl.enqueue_map_buffer(two, a, cl.map_flags.READ, 0, 4, np.int32)\n"
        "seen.base.release(two)" + OPEN,
    ),
    "filled_after_it_was_given": (
        OWN + "host[7] = 0; consume(one, own, b)",
        "the host has changed an argument with CL_MEM_USE_HOST_PTR (1024 bytes) without a map",
        OWN + "host[7] = 0; cl.enqueue_copy(one, own, host); consume(one, own, b)",
    ),
    "changed_between_launches": (
        OWN + "consume(one, own, b).wait(); host[7] = 0; consume(two, own, b)",
        "without a map",
        OWN + "produce(one, own); consume(one, own, b).wait(); host[7] = 0; produce(one, own)\n"
        "seen, _ = cl.enqueue_map_buffer(one, own, cl.map_flags.WRITE, 0, 4, np.int32)\n"
        "seen[3] = 0; seen.base.release(one); consume(one, own, b)",
    ),
    "changed_beside_another_queue": (
        OWN + "produce(one, own, size=9); produce(two, own, size=9, global_offset=(9,))\n"
        "one.finish(); two.finish(); count(one, own).wait(); host[7] = 0; consume(one, own, b)",
        "without a map",
        OWN + LATER + "produce(one, own, size=9); produce(two, own, size=9, global_offset=(9,))\n"
        "two.finish()" + OPEN + "; one.finish(); consume(one, own, b)",
    ),
    "changed_far_in": (
        "host = np.zeros(1 << 20, np.int32)\n"
        + OWN
        + "for _ in range(40): consume(one, own, b).wait(); host[-1] += _ > 20",
        "(4194304 bytes) without a map",
        "host = np.zeros(1 << 20, np.int32)\n"
        + OWN
        + "for _ in range(40): count(one, own); consume(one, own, b).wait()",
    ),
    "changed_after_the_unmap": (
        OWN + "seen, _ = cl.enqueue_map_buffer(one, own, cl.map_flags.WRITE, 0, 4, np.int32)\n"
        "seen.base.release(one).wait(); host[3] = 0; consume(one, own, b)",
        "without a map",
        OWN + "cl.enqueue_fill_buffer(one, b, np.int32(9), 0, 16)\n"
        "seen, _ = cl.enqueue_map_buffer(one, own, cl.map_flags.WRITE, 0, 4, np.int32)\n"
        "got = cl.enqueue_copy(one, seen, b, is_blocking=False)\n"
        "seen.base.release(one).wait(); consume(one, own, b)",
    ),
    "gate_opened_too_soon": (
        "gate = cl.UserEvent(context); consume(two, a, b, wait_for=[gate])\n"
        "produce(one, a); gate.set_status(cl.command_execution_status.COMPLETE)",
        "kernel `produce` writes through `to` memory that kernel `consume` reads",
        "gate = cl.UserEvent(context); consume(two, a, b, wait_for=[gate])\n"
        "produce(one, a); gate.set_status(-1); two = one",
    ),
}


def test_unwritten_values_are_followed_in_a_kernel_that_enqueues(tmp_path):
    body = """
flags = cl.command_queue_properties
flags = flags.OUT_OF_ORDER_EXEC_MODE_ENABLE | flags.ON_DEVICE | flags.ON_DEVICE_DEFAULT
inner = cl.CommandQueue(context, None, [cl.queue_properties.PROPERTIES, flags])
parent = cl.Program(context, '''kernel void parent(global int *to) {
    clk_event_t done;
    int sum;
    enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), 0, 0, &done, ^{ to[0] = 1; });
    if (done != CLK_NULL_EVENT)
        release_event(done);
    to[1] = sum;
}''').build("-cl-std=CL3.0 -w").parent
parent(one, (1,), None, a)
"""
    _, [message] = run(tmp_path, body)
    assert message.endswith("from a private variable, is stored in global memory")


def test_unwritten_bytes_are_followed_where_only_a_device_can_write(tmp_path):
    start, gpu = DEVICE_MEMORY + "send(1020); ", ("--profile", "gpu")
    _, [message] = run(tmp_path, start + "follow(1)", *gpu)
    assert "from an SVM allocation, is stored" in message
    assert run(tmp_path, start + "follow(0); follow(1)", *gpu)[1] == []
    assert run(tmp_path, start + "ctypes.memset(memory, 0, 1024); follow(1)")[1] == []


def test_unwritten_bytes_are_followed_in_coarse_shared_memory(tmp_path):
    body = SHARED + "produce(one, shared, size=%d); consume(one, shared, a)"
    _, [message] = run(tmp_path, body % 255, "--profile", "gpu")
    assert "nothing wrote" in message
    assert run(tmp_path, body % 256, "--profile", "gpu")[1] == []


def test_a_gpu_reaches_only_the_memory_that_is_declared(tmp_path):
    start = DEVICE_MEMORY + "declare(DEVICE_ACCESS, np.uint32([0])); "
    gpu = "--profile", "gpu"
    _, [message] = run(tmp_path, start + "declare(HOST_ACCESS, np.uint32([1])); follow(0)", *gpu)
    assert "which `clSetKernelExecInfo` has not declared" in message
    assert (
        run(tmp_path, start + "declare(LISTED, np.uint64([memory + 8])); follow(0)", *gpu)[1] == []
    )
    assert run(tmp_path, start + "follow(0)")[1] == []


def test_unwritten_bytes_of_a_read_are_reported_on_request(tmp_path):
    body = """
produce(one, fresh, size=250)
cl.enqueue_copy(one, host[:250], fresh); cl.enqueue_copy(one, host[10:], fresh, src_offset=40)
"""
    _, [message] = run(tmp_path, body, checks="-leak,readback")
    assert "that nothing wrote, from offset 1000 of an object of 1024 bytes" in message


def test_a_read_reaches_the_host_only_when_that_has_waited(tmp_path):
    body = """
import time
def read(target):
    event = cl.enqueue_copy(one, target, a, is_blocking=False)
    one.flush(); time.sleep(0.05)
    assert not target.any()
    return event
waited, polled, finished, passed = (np.zeros_like(host) for _ in range(4))
count(one, b)
read(waited).wait()
event = read(polled)
while event.command_execution_status: pass
assert (waited == host).all() and (polled == host).all()
events = [read(finished), read(passed), cl.enqueue_copy(one, fresh, passed, is_blocking=False)]
cl.enqueue_copy(one, waited, fresh)
assert (waited == host).all() and (finished == host).all()
"""
    done, messages = run(tmp_path, body)
    assert (messages, done.returncode) == ([], 0), done.stderr


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_reported_and_its_mend_is_not(tmp_path, fault):
    faulty, words, mended = FAULTS[fault]
    done, [message] = run(tmp_path, faulty)
    assert words in message and done.returncode == 1
    done, messages = run(tmp_path, mended)
    assert (messages, done.returncode) == ([], 0), done.stderr


def test_a_run_with_no_launch_fails(tmp_path):
    done, _ = run(tmp_path, "")
    assert done.returncode == 1 and "0 reports in 0 checked launches" in done.stderr


def test_swallowed_reports_are_shown_at_the_end(tmp_path):
    silence = "import os; os.dup2(os.open(os.devnull, os.O_WRONLY), 2)\n"
    done, _ = run(tmp_path, silence + "produce(one, a, size=257); count(one, b)")
    assert "3 |" not in done.stderr and "2 |     kernel void produce" in done.stderr
    assert done.stderr.endswith("ferrocl: 1 report in 2 checked launches\n")


def test_accepted_reports_are_dropped_and_others_are_not(tmp_path):
    known, flags = "produce(one, a, size=257); consume(two, a, b)", ("--suppress", "known.toml")
    done, messages = run(tmp_path, known, *flags, "--accept")
    assert (done.returncode, len(messages)) == (0, 2)
    file = tmp_path / "known.toml"
    file.write_bytes(b"\xef\xbb\xbf# On purpose.\r\n" + file.read_bytes().replace(b"\n", b"\r\n"))
    done, [message] = run(tmp_path, known + "; consume(two, fresh, b)", *flags)
    assert done.returncode == 1 and "nothing wrote" in message

    file.write_text('[[accept]]\nkind = "race"\nkernal = "k"\n')
    done, _ = run(tmp_path, known, *flags)
    assert done.returncode == 1 and "line 3: unknown field `kernal`" in done.stderr


def test_a_report_can_stop_the_program(tmp_path):
    done, messages = run(tmp_path, "produce(one, a, size=257); consume(one, fresh, b)", "--stop")
    assert (done.returncode, len(messages)) == (128 + 5, 1)


def test_printed_text_outlives_a_crash(tmp_path):
    source = 'kernel void k(long far) { printf("reached\\\\n"); *(global int *)far = 1; }'
    crash = f"cl.Program(context, '{source}').build().k(one, (1,), None, np.int64(8)).wait()"
    done = subprocess.run([sys.executable, "-c", PRELUDE + crash], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (-11, "reached\n")


def test_reports_name_the_calls_of_the_host(tmp_path):
    source, program, log = (
        Path(__file__).parents[1] / "faults/host.c",
        tmp_path / "a",
        tmp_path / "b",
    )
    subprocess.run(["cc", "-g", "-o", program, source, "-lOpenCL"], check=True)
    settings = {"FERROCL_CHECK": "1", "FERROCL_REPORT": str(log)}
    done = subprocess.run([program], env=os.environ | settings, capture_output=True, text=True)
    found = {
        (report["kind"], call["file"], call["line"])
        for report in map(json.loads, log.read_text().splitlines())
        for stack in report["stacks"]
        for call in stack["calls"]
    }
    assert found == {
        (kind, str(source), number)
        for number, line in enumerate(source.read_text().splitlines(), 1)
        for kind in re.findall(r"\w+", line.partition("; //")[2])
    }, done.stderr
    assert re.search(r"\n  made at .*:9:12 in `make_buffer`\n    from .* in `main`\n", done.stderr)
