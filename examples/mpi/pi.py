"""Integrates 4 / (1 + x^2) over [0, 1], each MPI rank on its own share and its own cores."""

import math
import sys

import numpy as np
import pyopencl as cl
from mpi4py import MPI

ITEMS = 4096
STEPS_PER_ITEM = 4096

SOURCE = """
kernel void integrate(global double *sums, int steps, double width) {
    long first = get_global_id(0) * steps;
    double sum = 0;
    for (int i = 0; i < steps; i++) {
        double x = (first + i + 0.5) * width;
        sum += 4 / (1 + x * x);
    }
    sums[get_global_id(0) - get_global_offset(0)] = sum * width;
}
"""


def integrate(device: cl.Device, rank: int, ranks: int) -> float:
    """This rank's part of the integral."""
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    kernel = cl.Kernel(cl.Program(context, SOURCE).build(), "integrate")
    sums = np.empty(ITEMS)
    buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, sums.nbytes)
    width = 1 / (ranks * ITEMS * STEPS_PER_ITEM)
    kernel.set_args(buffer, np.int32(STEPS_PER_ITEM), np.float64(width))
    cl.enqueue_nd_range_kernel(queue, kernel, (ITEMS,), None, (rank * ITEMS,))
    cl.enqueue_copy(queue, sums, buffer)
    return float(sums.sum())


def main() -> int:
    world = MPI.COMM_WORLD
    platform = next(it for it in cl.get_platforms() if it.name == "FerroCL")
    device = platform.get_devices()[0]
    units = world.allgather(device.max_compute_units)
    total = world.allreduce(integrate(device, world.rank, world.size))
    if world.rank == 0:
        print(f"compute units of each rank: {units}")
        print(f"pi = {total:.12f}")
    return 0 if math.isclose(total, math.pi, abs_tol=1e-11) else 1


if __name__ == "__main__":
    sys.exit(main())
