//! Pipe objects, and the queries about sub-groups.

use crate::cl::{self, H, NULL, P, call, make, ok, query, refused};
use crate::fixture::{Fixture, in_own_process, kernel_of};

const INVALID_PIPE_SIZE: i32 = -69;
const PIPE_PACKET_SIZE: u32 = 0x1120;
const PIPE_MAX_PACKETS: u32 = 0x1121;
const PIPE_PROPERTIES: u32 = 0x1122;
const LOCAL_SIZE_FOR_SUB_GROUP_COUNT: u32 = 0x11b8;
const MAX_NUM_SUB_GROUPS: u32 = 0x11b9;
const MAX_SUB_GROUP_SIZE: u32 = 0x2033;
const SUB_GROUP_COUNT: u32 = 0x2034;

fn kernel(f: Fixture, source: &str, objects: &[H]) -> H {
    kernel_of(f.program(source, "-cl-std=CL3.0"), objects)
}

#[test]
fn pipes_are_checked_and_described() {
    let f = Fixture::new();
    let create = |flags: u64, size: u32, count: u32, properties: P| {
        make!(clCreatePipe(f.context, flags, size, count, properties))
    };
    assert_eq!(create(cl::MEM_READ_ONLY, 4, 4, NULL), Err(cl::INVALID_VALUE));
    assert_eq!(create(0, 4, 4, [0isize].as_ptr().cast()), Err(cl::INVALID_VALUE));
    for (size, count) in [(0, 4), (4, 0), (u32::MAX, 1)] {
        assert_eq!(create(0, size, count, NULL), Err(INVALID_PIPE_SIZE));
    }
    assert_eq!(create(0, 1 << 16, u32::MAX, NULL), Err(cl::MEM_OBJECT_ALLOCATION_FAILURE));

    let (pipe, buffer) = (create(0, 12, 5, NULL).unwrap(), f.buffer(&[0]));
    assert_eq!(query!(u32, clGetPipeInfo(pipe, PIPE_PACKET_SIZE)), [12]);
    assert_eq!(query!(u32, clGetPipeInfo(pipe, PIPE_MAX_PACKETS)), [5]);
    assert_eq!(query!(isize, clGetPipeInfo(pipe, PIPE_PROPERTIES)).len(), 0);
    refused!(INVALID_MEM_OBJECT, clGetPipeInfo(buffer, PIPE_PACKET_SIZE, 0, NULL, NULL));
    refused!(
        INVALID_MEM_OBJECT,
        clEnqueueReadBuffer(f.queue, pipe, 1, 0, 4, &mut 0, 0, NULL, NULL)
    );
    let k = kernel(f, "kernel void k(pipe int p, global int *x) {}", &[]);
    refused!(INVALID_MEM_OBJECT, clSetKernelArg(k, 0, size_of::<H>(), &buffer));
    refused!(INVALID_MEM_OBJECT, clSetKernelArg(k, 1, size_of::<H>(), &pipe));
}

#[test]
fn a_pipe_loses_nothing_between_kernels_that_overlap() {
    const ITEMS: usize = 20_000;
    const SEND: &str = "kernel void k(write_only pipe int p, global int *sent) {
        int i = get_global_id(0);
        sent[i] += write_pipe(p, &i) == 0;
    }";
    const RECEIVE: &str = "kernel void k(pipe int p, global int *received) {
        int i;
        if (read_pipe(p, &i) == 0) atomic_inc(&received[i]);
    }";
    in_own_process(|| {
        let f = Fixture::new();
        let other = f.with_queue(0);
        let pipe = make!(clCreatePipe(f.context, 0, 4, 1000, NULL)).unwrap();
        let [sent, received] = [(); 2].map(|()| f.buffer(&vec![0; ITEMS]));
        let (send, receive) =
            (kernel(f, SEND, &[pipe, sent]), kernel(f, RECEIVE, &[pipe, received]));
        for _ in 0..50 {
            f.run(send, ITEMS);
            other.run(receive, ITEMS);
        }
        let sent = f.read::<i32>(sent);
        other.run(receive, ITEMS);
        assert!(sent.iter().sum::<i32>() >= 1000);
        assert!(sent == other.read::<i32>(received));
    });
}

#[test]
fn the_queries_about_sub_groups_agree_with_a_launch() {
    const SOURCE: &str = "kernel void k(global uint2 *x) { *x = (uint2)(get_max_sub_group_size(), get_num_sub_groups()); }";
    let f = Fixture::new();
    let buffer = f.buffer(&[0u32; 2]);
    let k = kernel(f, SOURCE, &[buffer]);
    let ask = |name: u32, input: &[usize], words: usize| {
        let mut answer = vec![0usize; words];
        let (given, room) = (size_of_val(input), size_of_val(&answer[..]));
        let status =
            call!(clGetKernelSubGroupInfo(k, 0, name, given, input, room, &mut answer[..], NULL));
        if status == 0 { Ok(answer) } else { Err(status) }
    };

    let local = [7usize, 5];
    ok!(clEnqueueNDRangeKernel(f.queue, k, 2, NULL, &local, &local, 0, NULL, NULL));
    assert_eq!(f.read::<u32>(buffer), [16, 3]);
    assert_eq!(ask(MAX_SUB_GROUP_SIZE, &local, 1), Ok(vec![16]));
    assert_eq!(ask(SUB_GROUP_COUNT, &local, 1), Ok(vec![3]));
    assert_eq!(ask(MAX_NUM_SUB_GROUPS, &[], 1), Ok(vec![256]));
    assert_eq!(ask(LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[3], 2), Ok(vec![48, 1]));
    for count in [0, 257, usize::MAX] {
        assert_eq!(ask(LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[count], 3), Ok(vec![0; 3]));
    }
    for input in [&[][..], &[1; 4]] {
        assert_eq!(ask(SUB_GROUP_COUNT, input, 1), Err(cl::INVALID_VALUE));
    }
    assert_eq!(ask(LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &local, 1), Err(cl::INVALID_VALUE));
}
