//! A kernel reuses its last launch only if nothing has changed.

use crate::cl::{H, NULL, ok};
use crate::fixture::Fixture;

#[test]
fn each_launch_sees_its_own_arguments_and_sizes() {
    let f = Fixture::new();
    let buffers = [0; 2].map(|_| f.buffer(&[0; 4]));
    let source =
        "kernel void k(global int *x, int by) { x[get_global_id(0)] += by * get_local_size(0); }";
    let (kernel, mut expected) = (f.kernel(source, &[]), [[0; 4]; 2]);
    // Each row differs from the one before in one thing.
    for (which, by, offset, items, group) in [
        (0, 1, 0usize, 2usize, 1usize),
        (1, 1, 0, 2, 1),
        (1, 1000, 0, 2, 1),
        (1, 1000, 2, 2, 1),
        (1, 1000, 2, 2, 2),
        (1, 1000, 0, 2, 2),
        (1, 1000, 0, 4, 2),
    ] {
        ok!(clSetKernelArg(kernel, 0, size_of::<H>(), &buffers[which]));
        ok!(clSetKernelArg(kernel, 1, 4, &by));
        for _ in 0..70 {
            ok!(clEnqueueNDRangeKernel(f.queue, kernel, 1, &offset, &items, &group, 0, NULL, NULL));
            expected[which][offset..][..items].iter_mut().for_each(|sum| *sum += by * group as i32);
        }
    }
    assert_eq!(buffers.map(|buffer| f.read::<i32>(buffer)), expected);
}
