"""Runs each kernel of the given files once, and prints what it leaves in `out` as JSON.

A kernel has 64 work-items in groups of 32, and its arguments follow from their names.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

SIZE, GROUP = 64, 32
FLAGS = cl.mem_flags


def arguments(context: cl.Context) -> dict[str, Any]:
    def counting(flags: int) -> cl.Buffer:
        values = np.arange(SIZE, dtype=np.int32)
        return cl.Buffer(context, flags | FLAGS.COPY_HOST_PTR, hostbuf=values)

    def image(flags: int, channel: int = cl.channel_type.FLOAT) -> cl.Image:
        pixel = cl.ImageFormat(cl.channel_order.RGBA, channel)
        zeros = np.zeros((8, 8, 4), np.float32 if channel == cl.channel_type.FLOAT else np.uint8)
        return cl.create_image(context, flags | FLAGS.COPY_HOST_PTR, pixel, (8, 8), hostbuf=zeros)

    integers = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)
    floats = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
    spare = np.arange(SIZE + 4, dtype=np.int32)
    skewed = spare[(4 - spare.ctypes.data) % 16 // 4 :][:SIZE]

    source, whole = counting(FLAGS.READ_WRITE), counting(FLAGS.READ_WRITE)
    shared, link = cl.fsvm_empty(context, SIZE, np.int32), cl.fsvm_empty(context, 1, np.uint64)
    shared[:], link[0] = np.arange(SIZE), shared.ctypes.data
    picture = image(FLAGS.READ_WRITE)
    return {
        "in": source,
        "in_again": source,
        "out": counting(FLAGS.READ_WRITE),
        "first_half": whole.get_sub_region(0, 2 * SIZE),
        "second_half": whole.get_sub_region(2 * SIZE, 2 * SIZE),
        "read_only_flag": counting(FLAGS.READ_ONLY),
        "write_only_flag": counting(FLAGS.WRITE_ONLY),
        "fresh": cl.Buffer(context, FLAGS.READ_WRITE, 4 * SIZE),
        "null": None,
        "integer_image": image(FLAGS.READ_ONLY, cl.channel_type.UNSIGNED_INT8),
        "image": picture,
        "image_of_in": cl.create_image(context, 0, integers, (SIZE,), buffer=source),
        "fresh_image": cl.create_image(context, 0, floats, (8, 8)),
        "skewed": cl.Buffer(context, FLAGS.USE_HOST_PTR, hostbuf=skewed),
        "image_again": picture,
        "read_only_image": image(FLAGS.READ_ONLY),
        "svm_middle": cl.SVM(shared[SIZE // 2 :]),
        "svm_link": cl.SVM(link),
        "channel": cl.Pipe(context, 0, 4, 4 * SIZE),
        "tile": cl.LocalMemory(4 * GROUP),
        "n": np.int32(SIZE),
        "four": np.arange(4, dtype=np.int32),
    }


def main() -> None:
    [platform] = [found for found in cl.get_platforms() if found.name == "FerroCL"]
    context = cl.Context(platform.get_devices())
    queue, results = cl.CommandQueue(context), {}
    for path in sys.argv[1:]:
        program = cl.Program(context, Path(path).read_text())
        for kernel in program.build("-cl-std=CL3.0 -cl-kernel-arg-info -w").all_kernels():
            values, out = arguments(context), np.empty(SIZE, np.int32)
            for index in range(kernel.num_args):
                kernel.set_arg(index, values[kernel.get_arg_info(index, cl.kernel_arg_info.NAME)])
            cl.enqueue_nd_range_kernel(queue, kernel, (SIZE,), (GROUP,))
            cl.enqueue_copy(queue, out, values["out"])
            results[kernel.function_name] = out.tolist()
    print(json.dumps(results))


if __name__ == "__main__":
    main()
