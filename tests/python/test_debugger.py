"""A real gdb sees kernels by their names and lines."""

import os
import re
import subprocess
import sys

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

HOST = f"""
import sys, numpy as np, pyopencl as cl
[platform] = [found for found in cl.get_platforms() if found.name == "FerroCL"]
context = cl.Context(platform.get_devices())
kernel = cl.Program(context, {SOURCE!r}).build(sys.argv[1]).stray
queue, out = cl.CommandQueue(context), cl.Buffer(context, 0, 64)
kernel(queue, (8,), (8,), out, np.int64(sys.argv[2])).wait()
"""


def debug(folder, options, far, commands, backend=""):
    script = [word for line in ["set breakpoint pending on", *commands] for word in ("-ex", line)]
    host = [sys.executable, "-c", HOST, options, str(far)]
    settings = {"PYOPENCL_NO_CACHE": "1", "FERROCL_BACKEND": backend, "TMPDIR": str(folder)}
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
    assert re.search(r"breakpoint 1, stray \(\) at program.cl:[45]", output), output
    assert "breakpoint 2, stray () at program.cl:7" in output, output
    assert re.search(r"#0 +poke \(\) at program.cl:2", output), output
    assert "exited normally" in output, output
