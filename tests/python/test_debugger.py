"""A real gdb sees kernels by their names and lines."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = """__attribute__((noinline)) void poke(global int *place, int value) {
    *place = value;
}
kernel void stray(global int *out, long far) {
    int i = get_global_id(0);
    out[i] = i * i;
    poke(out + far, i);
    out[i] += 1;
}"""

TILED = """typedef struct { short tag; float2 at; } Point;
constant int primes[3] = {2, 3, 5};
int rotated(local int *tile, int own) {
    tile[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    int next = tile[(get_local_id(0) + 1) % 8];
    return next;
}
kernel void stray(global int *out, long far) {
    local int tile[8];
    int i = get_global_id(0), squares[2] = {i * i, -1};
    Point point = {7, (float2)(0.5f, i)};
    float3 colour = (float3)(1, 2, i);
    for (int i = 0; i < 3; i++) {
        bool is_last = i == 2;
        squares[1] += is_last * primes[i];
    }
    out[i] = rotated(tile, 10 * i);
    out[i] += squares[1] + point.tag + colour.x;
}"""

HOST = """
import sys, numpy as np, pyopencl as cl
[platform] = [found for found in cl.get_platforms() if found.name == "FerroCL"]
context = cl.Context(platform.get_devices())
kernel = cl.Program(context, sys.argv[3]).build(sys.argv[1]).stray
queue, out = cl.CommandQueue(context), cl.Buffer(context, 0, 64)
kernel(queue, (8,), (8,), out, np.int64(sys.argv[2])).wait()
"""


def debug(folder, options, far, commands, backend="", source=SOURCE, checks="0"):
    script = [word for line in ["set breakpoint pending on", *commands] for word in ("-ex", line)]
    host = [sys.executable, "-c", HOST, options, str(far), source]
    settings = {"PYOPENCL_NO_CACHE": "1", "FERROCL_BACKEND": backend, "TMPDIR": str(folder)}
    settings |= {"FERROCL_CHECK": checks}
    command = ["gdb", "-batch", "-nx", *script, "--args", *host]
    done = subprocess.run(
        command, env=os.environ | settings, capture_output=True, text=True, timeout=300
    )
    return done.stdout + done.stderr


@pytest.mark.parametrize("backend", ["cranelift", "wide"])
def test_a_crash_has_a_backtrace_through_the_driver(tmp_path, backend):
    output = debug(tmp_path, "", 1 << 44, ["run", "backtrace"], backend)
    frames = re.findall(r"^#\d+ .*", output, re.MULTILINE)
    assert "poke () at program.cl:2" in frames[0], output
    assert "stray () at program.cl:7" in frames[1], output
    assert any("ferrocl_compile::launch" in frame for frame in frames[2:]), output
    assert "2\t    *place = value;" in output


def test_breakpoints_and_stepping(tmp_path):
    commands = ["tbreak stray", "run", "tbreak program.cl:7", "continue", "step", "backtrace 2"]
    output = debug(tmp_path, "-g -cl-opt-disable", 8, [*commands, "continue"])
    assert re.search(r"breakpoint 1, stray \(out=0x\w+, far=8\) at program.cl:[45]", output), output
    assert re.search(r"breakpoint 2, stray \(.*\) at program.cl:7", output), output
    assert re.search(r"#0 +poke \(place=0x\w+, value=0\) at program.cl:[12]", output), output
    assert "exited normally" in output, output


@pytest.mark.parametrize("checks", ["0", "-leak"])
def test_variables_are_those_of_the_work_item(tmp_path, checks):
    stops = {
        "16 if get_global_id[0] == 3 && is_last": {"i": "2", "squares": "{9, -1}", "far": "8"},
        "7 if own == 50": {"next": "60", "tile[2]": "20", "get_local_id": "{5, 0, 0}"},
        "19 if i == 6": {
            "point": "{tag = 7, at = {0.5, 6}}",
            "colour[2]": "6",
            "out[i]": "70",
            "primes": "{2, 3, 5}",
            "tile": "{0, 10, 20, 30, 40, 50, 60, 70}",
        },
    }
    commands = ["tbreak stray", "run"]
    for place, values in stops.items():
        commands += [f"tbreak program.cl:{place}", "continue", "backtrace 2"]
        commands += [f"print {name}" for name in values]
    output = debug(tmp_path, "-g -cl-opt-disable", 8, [*commands, "continue"], "", TILED, checks)
    expected = [value for values in stops.values() for value in values.values()]
    assert re.findall(r"^\$\d+ = (.*)", output, re.MULTILINE) == expected, output
    frames = re.search(r"#0 +rotated \(tile=0x\w+, own=50\).*\n#1 .*stray \(.*:18", output)
    assert frames or checks != "0", output
    assert "exited normally" in output and "ferrocl:" not in output, output


def test_another_drivers_compiler_keeps_its_own_list_of_code(tmp_path):
    """LLVM defines the same two symbols for gdb as the driver does."""
    pocl = Path(os.environ.get("POCL_ICD_FILE", "/etc/OpenCL/vendors/pocl.icd"))
    ours = Path(os.environ["OCL_ICD_VENDORS"], "ferrocl.icd")
    for vendor in (pocl, ours):
        (tmp_path / vendor.name).write_text(vendor.read_text())
    settings = {"OCL_ICD_VENDORS": str(tmp_path), "LD_DEBUG": "bindings", "LD_BIND_NOW": "1"}
    command = [sys.executable, "-c", HOST, "-g", "8", SOURCE]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    bindings = re.findall(r"binding file (\S+) \S+ to (\S+) .*`__jit_debug_", done.stderr)
    assert done.returncode == 0 and any("LLVM" in user for user, _ in bindings)
    assert all(user == owner for user, owner in bindings), bindings
