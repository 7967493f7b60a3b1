//! Ordering, failure and callbacks.

use std::sync::mpsc;
use std::thread;

use crate::cl::{self, H, NULL, P, ok, query, refused};
use crate::fixture::{Fixture, STEP, in_own_process, list, on_status, status};

const OUT_OF_ORDER: u64 = cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
const FAILED: i32 = cl::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

/// Enqueues a fill of a buffer's first `int`, and gives its event.
fn store(f: Fixture, buffer: H, value: i32, waits: &[H]) -> H {
    let mut event = 0;
    ok!(clEnqueueFillBuffer(
        f.queue,
        buffer,
        &value,
        4,
        0,
        4,
        waits.len() as u32,
        list(waits),
        &mut event
    ));
    event
}

#[test]
fn an_out_of_order_queue_is_ordered_by_barriers_alone() {
    let f = Fixture::new().with_queue(OUT_OF_ORDER);
    let (buffer, gate, mut marker) = (f.buffer(&[0]), f.gate(), 0);
    let gated = store(f, buffer, 1, &[gate]);
    ok!(clEnqueueMarkerWithWaitList(f.queue, 0, NULL, &mut marker));
    ok!(clWaitForEvents(1, &store(f, buffer, 2, &[])));
    ok!(clEnqueueBarrierWithWaitList(f.queue, 0, NULL, NULL));
    let last = store(f, buffer, 3, &[]);
    assert_eq!([gated, marker, last].map(status), [cl::SUBMITTED; 3]);
    ok!(clSetUserEventStatus(gate, cl::COMPLETE));
    ok!(clFinish(f.queue));
    assert_eq!([gated, marker, last].map(status), [cl::COMPLETE; 3]);
    assert_eq!(f.read::<i32>(buffer), [3]);
    refused!(INVALID_OPERATION, clSetUserEventStatus(gate, cl::COMPLETE));
    refused!(INVALID_EVENT, clSetUserEventStatus(last, cl::COMPLETE));
}

#[test]
fn a_barrier_still_holds_when_a_later_one_fails() {
    let f = Fixture::new().with_queue(OUT_OF_ORDER);
    let (buffer, [slow, doomed]) = (f.buffer(&[0]), [(); 2].map(|()| f.gate()));
    for gate in [slow, doomed] {
        ok!(clEnqueueBarrierWithWaitList(f.queue, 1, &gate, NULL));
    }
    ok!(clSetUserEventStatus(doomed, -77));
    let last = store(f, buffer, 1, &[]);
    ok!(clWaitForEvents(1, &store(f.with_queue(0), f.buffer(&[0]), 2, &[])));
    assert_eq!(status(last), cl::SUBMITTED);
    ok!(clSetUserEventStatus(slow, cl::COMPLETE));
    ok!(clWaitForEvents(1, &last));
}

#[test]
fn a_failure_reaches_all_that_waits_and_spares_the_rest() {
    let f = Fixture::new();
    let (buffer, [slow, doomed, never]) = (f.buffer(&[0]), [(); 3].map(|()| f.gate()));
    let earlier = store(f, buffer, 1, &[slow]);
    let direct = store(f, buffer, 2, &[never, doomed]);
    let behind = store(f, buffer, 3, &[]);
    let elsewhere = store(f.with_queue(OUT_OF_ORDER), buffer, 4, &[behind]);
    let (sender, reports) = mpsc::channel();
    on_status(elsewhere, cl::RUNNING, move |status| sender.send(status).unwrap());

    ok!(clSetUserEventStatus(doomed, -77));
    assert_eq!([doomed, direct, behind, elsewhere].map(status), [-77, FAILED, FAILED, FAILED]);
    assert_eq!(reports.recv(), Ok(FAILED));
    assert_eq!(cl::call!(clWaitForEvents(1, &behind)), FAILED);
    assert_eq!(
        cl::call!(clEnqueueReadBuffer(f.queue, buffer, 1, 0, 4, &mut 0, 1, &doomed, NULL)),
        FAILED
    );

    // A new command is spared, and still waits for the one before the failure.
    let later = store(f, buffer, 5, &[]);
    assert_eq!([earlier, later].map(status), [cl::SUBMITTED; 2]);
    ok!(clSetUserEventStatus(slow, cl::COMPLETE));
    assert_eq!(f.read::<i32>(buffer), [5]);
}

#[test]
fn a_user_event_that_is_released_unset_fails_its_waiters() {
    let f = Fixture::new();
    let gate = f.gate();
    let event = store(f, f.buffer(&[0]), 1, &[gate]);
    ok!(clReleaseEvent(gate));
    ok!(clFinish(f.queue));
    assert_eq!(status(event), FAILED);
}

#[test]
fn a_million_events_complete_or_fail_on_a_small_stack() {
    for (flags, outcome, expected) in [(0, cl::COMPLETE, 999_999), (OUT_OF_ORDER, -1, -1)] {
        let chain = move || {
            let f = Fixture::new().with_queue(flags);
            let (buffer, gate) = (f.buffer(&[-1]), f.gate());
            let mut last = store(f, buffer, 0, &[gate]);
            for value in 1..1_000_000 {
                let next = store(f, buffer, value, &[last]);
                ok!(clReleaseEvent(std::mem::replace(&mut last, next)));
            }
            ok!(clSetUserEventStatus(gate, outcome));
            ok!(clFinish(f.queue));
            assert_eq!(f.read::<i32>(buffer), [expected]);
        };
        thread::Builder::new().stack_size(128 << 10).spawn(chain).unwrap().join().unwrap();
    }
}

#[test]
fn callbacks_come_in_order_of_status() {
    let f = Fixture::new();
    let (gate, (sender, reports)) = (f.gate(), mpsc::channel());
    let event = store(f, f.buffer(&[0]), 1, &[gate]);
    for status in [cl::COMPLETE, cl::SUBMITTED, cl::RUNNING] {
        let sender = sender.clone();
        on_status(event, status, move |status| sender.send(status).unwrap());
    }
    ok!(clReleaseEvent(event));
    ok!(clSetUserEventStatus(gate, cl::COMPLETE));
    assert_eq!(
        reports.iter().take(3).collect::<Vec<_>>(),
        [cl::SUBMITTED, cl::RUNNING, cl::COMPLETE]
    );
}

#[test]
fn callbacks_can_block_and_drive_a_long_pipeline() {
    const STAGES: i32 = 50_000;
    fn advance(f: Fixture, buffer: H, done: H) {
        let stage = f.read::<i32>(buffer)[0];
        if stage == STAGES {
            return ok!(clSetUserEventStatus(done, cl::COMPLETE));
        }
        let event = store(f, buffer, stage + 1, &[]);
        on_status(event, cl::COMPLETE, move |_| advance(f, buffer, done));
        ok!(clReleaseEvent(event));
    }
    let f = Fixture::new();
    let (buffer, done) = (f.buffer(&[0]), f.gate());
    advance(f, buffer, done);
    ok!(clWaitForEvents(1, &done));
    assert_eq!(f.read::<i32>(buffer), [STAGES]);
}

#[test]
fn work_gets_done_while_the_host_only_polls() {
    let f = Fixture::new();
    let buffer = f.buffer(&vec![0; 1 << 20]);
    let event = f.launch(f.kernel(STEP, &[buffer]), 1 << 20, &[]);
    while status(event) > cl::COMPLETE {
        thread::yield_now();
    }
    assert!(f.read::<i32>(buffer).iter().all(|&value| value == 1));
}

#[test]
fn a_wait_is_not_starved_by_other_queues() {
    extern "system" fn block(release: &&std::sync::Barrier) {
        release.wait();
        release.wait();
    }
    in_own_process(|| {
        let (f, everyone) = (Fixture::new(), std::sync::Barrier::new(5));
        let busy = f.with_queue(OUT_OF_ORDER).queue;
        for _ in 0..4 {
            ok!(clEnqueueNativeKernel(
                busy, block as P, &&everyone, 8, 0, NULL, NULL, 0, NULL, NULL
            ));
        }
        everyone.wait();
        assert!(f.read::<u8>(f.buffer(&vec![7u8; 1 << 22])).iter().all(|&byte| byte == 7));
        everyone.wait();
        ok!(clFinish(busy));
    });
}

#[test]
fn profiling_times_lie_between_the_hosts() {
    let plain = Fixture::new();
    let (f, buffer) = (plain.with_queue(cl::QUEUE_PROFILING_ENABLE), plain.buffer(&[0]));
    let (mut before, mut after, gate) = (0u64, 0u64, f.gate());
    ok!(clGetHostTimer(f.device, &mut before));
    let event = store(f, buffer, 1, &[gate]);
    for event in [event, gate, store(plain, f.buffer(&[0]), 1, &[])] {
        refused!(
            PROFILING_INFO_NOT_AVAILABLE,
            clGetEventProfilingInfo(event, cl::PROFILING_COMMAND_END, 8, &mut 0u64, NULL)
        );
    }
    ok!(clSetUserEventStatus(gate, cl::COMPLETE));
    ok!(clFinish(f.queue));
    ok!(clGetHostTimer(f.device, &mut after));
    let times = (cl::PROFILING_COMMAND_QUEUED..=cl::PROFILING_COMMAND_COMPLETE)
        .flat_map(|name| query!(u64, clGetEventProfilingInfo(event, name)));
    assert!([before].into_iter().chain(times).chain([after]).is_sorted());
}

#[test]
fn sixteen_threads_share_queues_and_a_kernel() {
    const ITEMS: usize = 50_000;
    in_own_process(|| {
        let f = Fixture::new();
        let (buffer, queues) =
            (f.buffer(&vec![0; ITEMS]), [f, f.with_queue(0), f.with_queue(OUT_OF_ORDER)]);
        let kernel = f.kernel(
            "kernel void k(global int *x) { atomic_inc(x + get_global_id(0)); }",
            &[buffer],
        );
        let work = |first: usize| {
            let mut last = f.launch(kernel, 1, &[]);
            for step in first..first + 100 {
                let next = queues[step % 3].launch(kernel, [1, ITEMS][step % 2], &[last]);
                ok!(clReleaseEvent(std::mem::replace(&mut last, next)));
                match step % 7 {
                    0 => ok!(clWaitForEvents(1, &last)),
                    1 => ok!(clFinish(queues[first % 3].queue)),
                    _ => {}
                }
            }
            ok!(clWaitForEvents(1, &last));
        };
        thread::scope(|scope| (0..16).for_each(|index| _ = scope.spawn(move || work(index))));
        let counts = f.read::<i32>(buffer);
        assert!(counts[0] == 16 * 101 && counts[1..].iter().all(|&count| count == 16 * 50));
    });
}
