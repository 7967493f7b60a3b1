"""pyopencl's arrays, reductions and scans give numpy's results."""

import numpy as np
import pyopencl.array as cla
import pytest
from pyopencl import algorithm, clmath, reduction, scan

SIZES = [1, 37, 100_003]


def sample(size, dtype, seed=0):
    """Small whole numbers, whose sums are exact in every type and order."""
    return np.random.default_rng(seed).integers(1, 10, size).astype(dtype)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64, np.float32, np.float64])
def test_arithmetic(queue, size, dtype):
    a, b = sample(size, dtype), sample(size, dtype, seed=1)
    x, y = cla.to_device(queue, a), cla.to_device(queue, b)
    np.testing.assert_array_equal((x * y + x - y).get(), a * b + a - b)
    np.testing.assert_array_equal(cla.maximum(x, y).get(), np.maximum(a, b))
    np.testing.assert_array_equal((x < y).get(), a < b)


@pytest.mark.parametrize("name", ["sqrt", "exp", "log", "sin", "cos", "tanh"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_maths(queue, name, dtype):
    a = np.linspace(0.1, 30, 1001, dtype=dtype)
    result = getattr(clmath, name)(cla.to_device(queue, a)).get()
    np.testing.assert_array_max_ulp(result, getattr(np, name)(a.astype(float)).astype(dtype), 6)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("dtype", [np.int32, np.float32, np.float64])
def test_reductions(queue, size, dtype):
    a, b = sample(size, dtype), sample(size, dtype, seed=1)
    x, y = cla.to_device(queue, a), cla.to_device(queue, b)
    assert cla.sum(x).get() == a.sum()
    assert cla.dot(x, y).get() == a @ b
    assert (cla.min(x - y).get(), cla.max(x * y).get()) == ((a - b).min(), (a * b).max())


def test_own_reduction(queue):
    a = sample(5000, np.uint32) * np.arange(5000, dtype=np.uint32)
    kernel = reduction.ReductionKernel(
        queue.context, np.uint32, "0", "a ^ b", "x[i]", "const unsigned *x"
    )
    assert kernel(cla.to_device(queue, a)).get() == np.bitwise_xor.reduce(a)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float32])
def test_scans(queue, size, dtype):
    a = sample(size, dtype)
    np.testing.assert_array_equal(cla.cumsum(cla.to_device(queue, a)).get(), a.cumsum())
    exclusive = scan.ExclusiveScanKernel(queue.context, dtype, "a + b", "0")
    np.testing.assert_array_equal(exclusive(cla.to_device(queue, a)).get(), a.cumsum() - a)


def test_algorithms_on_scans(queue):
    a = np.random.default_rng(2).integers(0, 1 << 12, 20_011, dtype=np.int32)
    x = cla.to_device(queue, a)
    kept, count, _ = algorithm.copy_if(x, "ary[i] % 3 == 0")
    np.testing.assert_array_equal(kept.get()[: count.get()], a[a % 3 == 0])
    sort = algorithm.RadixSort(queue.context, "int *keys", "keys[i]", ["keys"])
    [ordered], _ = sort(x, key_bits=12)
    np.testing.assert_array_equal(ordered.get(), np.sort(a))
