//! Buffers, and the commands that move their bytes.

use crate::cl::{self, H, NULL, P, make, ok, query, refused};
use crate::fixture::{Fixture, STEP};

fn sub_buffer(parent: H, flags: u64, region: [usize; 2]) -> Result<H, i32> {
    make!(clCreateSubBuffer(parent, flags, cl::BUFFER_CREATE_TYPE_REGION, &region))
}

#[test]
fn large_copies_and_fills_reach_every_byte() {
    let f = Fixture::new();
    let mut expected: Vec<u32> = (0..3_000_001).collect();
    let (buffer, size) = (f.buffer(&expected), 4_000_008);
    ok!(clEnqueueCopyBuffer(f.queue, buffer, buffer, 4, 7_000_000, size, 0, NULL, NULL));
    expected.copy_within(1..=size / 4, 7_000_000 / 4);
    ok!(clEnqueueFillBuffer(f.queue, buffer, &[7u32, 9], 8, 24, size, 0, NULL, NULL));
    expected[6..6 + size / 4].chunks_mut(2).for_each(|pair| pair.copy_from_slice(&[7, 9]));
    assert!(f.read::<u32>(buffer) == expected);
}

#[test]
fn rectangles_follow_their_pitches() {
    let f = Fixture::new();
    let buffer = f.buffer(&(0..64).collect::<Vec<u8>>());
    let (mut host, origin, region) = ([0u8; 12], [1usize, 2, 1], [2usize, 2, 2]);
    ok!(clEnqueueReadBufferRect(
        f.queue,
        buffer,
        1,
        &origin,
        &[1usize, 0, 0],
        &region,
        4,
        16,
        3,
        0,
        &mut host,
        0,
        NULL,
        NULL
    ));
    assert_eq!(host, [0, 25, 26, 0, 29, 30, 0, 41, 42, 0, 45, 46]);

    // Columns of one buffer interleave without overlapping.
    let copy_column = |to: usize| {
        let (from, to, region) = ([0usize; 3], [to, 0, 0], [2usize, 16, 1]);
        cl::call!(clEnqueueCopyBufferRect(
            f.queue, buffer, buffer, &from, &to, &region, 4, 0, 4, 0, 0, NULL, NULL
        ))
    };
    assert_eq!([1, 2, 3].map(copy_column), [cl::MEM_COPY_OVERLAP, 0, cl::INVALID_VALUE]);
    assert_eq!(f.read::<u8>(buffer)[56..], [56, 57, 56, 57, 60, 61, 60, 61]);
}

#[test]
fn sub_buffers_share_bytes_and_inherit_flags() {
    let f = Fixture::new();
    let parent = f.buffer(&[0i32; 96]);
    let (low, high) =
        (sub_buffer(parent, 0, [0, 256]).unwrap(), sub_buffer(parent, 0, [128, 256]).unwrap());
    f.run(f.kernel(STEP, &[low]), 64);
    f.run(f.kernel(STEP, &[high]), 64);
    assert_eq!(f.read::<i32>(parent), [[1; 32], [3; 32], [1; 32]].concat());
    refused!(MEM_COPY_OVERLAP, clEnqueueCopyBuffer(f.queue, low, high, 128, 0, 4, 0, NULL, NULL));
    assert_eq!(query!(H, clGetMemObjectInfo(high, cl::MEM_ASSOCIATED_MEMOBJECT)), [parent]);
    assert_eq!(sub_buffer(parent, 0, [4, 4]), Err(cl::MISALIGNED_SUB_BUFFER_OFFSET));
    assert_eq!(sub_buffer(parent, 0, [128, usize::MAX]), Err(cl::INVALID_VALUE));
    assert_eq!(sub_buffer(low, 0, [0, 4]), Err(cl::INVALID_MEM_OBJECT));

    let flags = cl::MEM_READ_ONLY | cl::MEM_HOST_NO_ACCESS;
    let guarded = make!(clCreateBuffer(f.context, flags, 4, NULL)).unwrap();
    assert_eq!(sub_buffer(guarded, cl::MEM_READ_WRITE, [0, 4]), Err(cl::INVALID_VALUE));
    let part = sub_buffer(guarded, 0, [0, 4]).unwrap();
    assert_eq!(query!(u64, clGetMemObjectInfo(part, cl::MEM_FLAGS)), [flags]);
    refused!(INVALID_OPERATION, clEnqueueReadBuffer(f.queue, part, 1, 0, 4, &mut 0, 0, NULL, NULL));
}

#[test]
fn host_memory_is_used_in_place_whatever_its_alignment() {
    #[repr(align(64))]
    struct Aligned([f32; 257]);
    let (f, mut host) = (Fixture::new(), Aligned([1.0; 257]));
    let start = host.0[1..].as_mut_ptr() as P;
    let buffer = make!(clCreateBuffer(f.context, cl::MEM_USE_HOST_PTR, 1024, start)).unwrap();
    f.run(
        f.kernel("kernel void k(global float8 *x) { x[get_global_id(0)] += 0.5f; }", &[buffer]),
        32,
    );
    let mapped =
        make!(clEnqueueMapBuffer(f.queue, buffer, 1, cl::MAP_READ, 8, 8, 0, NULL, NULL)).unwrap();
    assert_eq!(mapped, start as usize + 8);
    assert_eq!((host.0[0], &host.0[1..]), (1.0, &[1.5; 256][..]));
    assert_eq!(query!(u32, clGetMemObjectInfo(buffer, cl::MEM_MAP_COUNT)), [1]);
    ok!(clEnqueueUnmapMemObject(f.queue, buffer, mapped as P, 0, NULL, NULL));
    refused!(INVALID_VALUE, clEnqueueUnmapMemObject(f.queue, buffer, mapped as P, 0, NULL, NULL));
}

#[test]
fn wrong_arguments_get_their_codes() {
    let f = Fixture::new();
    let create =
        |flags: u64, size: usize, host: P| make!(clCreateBuffer(f.context, flags, size, host));
    assert_eq!(create(0, 0, NULL), Err(cl::INVALID_BUFFER_SIZE));
    assert_eq!(create(0, usize::MAX, NULL), Err(cl::INVALID_BUFFER_SIZE));
    assert_eq!(create(cl::MEM_READ_ONLY | cl::MEM_WRITE_ONLY, 4, NULL), Err(cl::INVALID_VALUE));
    assert_eq!(create(cl::MEM_COPY_HOST_PTR, 4, NULL), Err(cl::INVALID_HOST_PTR));

    let (buffer, mut host) = (create(0, 16, NULL).unwrap(), [0u8; 16]);
    refused!(
        INVALID_VALUE,
        clEnqueueReadBuffer(f.queue, buffer, 1, 1, 16, &mut host, 0, NULL, NULL)
    );
    refused!(
        INVALID_VALUE,
        clEnqueueReadBuffer(f.queue, buffer, 1, usize::MAX, 2, &mut host, 0, NULL, NULL)
    );
    refused!(INVALID_VALUE, clEnqueueWriteBuffer(f.queue, buffer, 1, 0, 4, NULL, 0, NULL, NULL));
    refused!(
        INVALID_EVENT_WAIT_LIST,
        clEnqueueWriteBuffer(f.queue, buffer, 1, 0, 4, &host, 1, NULL, NULL)
    );
    for (pattern, offset, size) in [(0, 0, 0), (3, 0, 12), (4, 2, 4), (4, 0, 6)] {
        refused!(
            INVALID_VALUE,
            clEnqueueFillBuffer(f.queue, buffer, &host, pattern, offset, size, 0, NULL, NULL)
        );
    }
    ok!(clEnqueueReadBuffer(f.queue, buffer, 1, 16, 0, &mut host, 0, NULL, NULL));
}

#[test]
fn maps_for_writing_must_not_overlap() {
    let f = Fixture::new();
    let buffer = f.buffer(&[0u8; 256]);
    let part = sub_buffer(buffer, 0, [128, 128]).unwrap();
    let first = f.map(buffer, cl::MAP_WRITE, 120, 16).unwrap();
    assert_eq!(f.map(buffer, cl::MAP_WRITE, 135, 1), Err(cl::INVALID_OPERATION));
    assert_eq!(f.map(part, cl::MAP_WRITE, 0, 4), Err(cl::INVALID_OPERATION));
    f.map(part, cl::MAP_WRITE, 8, 4).unwrap();
    f.unmap(buffer, first);
    f.map(part, cl::MAP_WRITE, 0, 4).unwrap();
    assert_eq!(query!(u32, clGetMemObjectInfo(buffer, cl::MEM_MAP_COUNT)), [0]);
    // Its maps go with the sub-buffer.
    ok!(clFinish(f.queue));
    ok!(clReleaseMemObject(part));
    f.map(buffer, cl::MAP_WRITE, 0, 256).unwrap();
}
