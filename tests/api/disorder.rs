//! Legal disorder: what a seed exposes, and what it must leave working.

use std::sync::mpsc;

use crate::cl::{self, H, NULL, ok};
use crate::fixture::{Child, Fixture, STEP, on_status, status};

unsafe extern "system" {
    fn clFlush(_: H) -> i32;
}

/// Each work-group appends its number, plus the second argument, to a list that starts with its
/// length.
const APPEND: &str = "kernel void k(global int *list, int base) {
    if (get_local_id(0) == 0) list[atomic_inc(list) + 1] = base + get_group_id(0);
}";

fn with_seed(seed: Option<u32>, body: impl FnOnce()) -> String {
    let seed = seed.map_or(String::new(), |seed| seed.to_string());
    Child { variables: &[("FERROCL_SEED", &seed)], ..Child::default() }.run(body)
}

fn flush(f: Fixture) {
    // SAFETY: it takes only a handle.
    assert_eq!(unsafe { clFlush(f.queue) }, 0);
}

fn append(f: Fixture, kernel: H, base: i32, groups: usize, waits: &[H]) -> H {
    let (mut event, count, waits) = (0, waits.len() as u32, crate::fixture::list(waits));
    ok!(clSetKernelArg(kernel, 1, 4, &base));
    ok!(clEnqueueNDRangeKernel(
        f.queue, kernel, 1, NULL, &groups, &1usize, count, waits, &mut event
    ));
    event
}

#[test]
fn a_missing_dependency_passes_by_default_and_fails_alike_with_a_seed() {
    let program = || {
        let f = Fixture::new();
        let (upload, buffer) = (f.with_queue(0), f.buffer(&[0]));
        let kernel = f.kernel(STEP, &[buffer]);
        ok!(clEnqueueWriteBuffer(upload.queue, buffer, 0, 0, 4, &10, 0, NULL, NULL));
        // The fault: it does not wait for the write.
        f.run(kernel, 1);
        println!("{:?}", f.read::<i32>(buffer));
    };
    let results = [None, Some(7), Some(7)].map(|seed| with_seed(seed, program));
    assert_eq!(results, ["[21]\n", "[1]\n", "[1]\n"]);
}

#[test]
fn the_order_of_commands_and_work_groups_follows_from_the_seed() {
    let program = || {
        let f = Fixture::new().with_queue(cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let list = f.buffer(&[0; 1 + 8 * 16]);
        let kernel = f.kernel(APPEND, &[list]);
        let first = append(f, kernel, 0, 16, &[]);
        (1..7).for_each(|command| _ = append(f, kernel, 16 * command, 16, &[]));
        append(f, kernel, 16 * 7, 16, &[first]);
        ok!(clFinish(f.queue));
        let order = f.read::<i32>(list).split_off(1);
        let commands: Vec<i32> = order.chunks(16).map(|groups| groups[0] / 16).collect();
        let position = |command| commands.iter().position(|&other| other == command).unwrap();
        assert!(position(0) < position(7) && !commands.is_sorted() && !order[..16].is_sorted());
        assert!((0..8 * 16).all(|group| order.contains(&group)));
        println!("{order:?}");
    };
    let [once, again, other] = [1, 1, 2].map(|seed| with_seed(Some(seed), program));
    assert!(once == again && once != other);
}

#[test]
fn a_wait_starts_what_it_depends_on_and_nothing_else() {
    with_seed(Some(1), || {
        let f = Fixture::new();
        let (other, list, mut copy) = (f.with_queue(0), f.buffer(&[0; 5]), [-1]);
        let kernel = f.kernel(APPEND, &[list]);
        append(other, kernel, 1, 1, &[]);
        let second = append(other, kernel, 2, 1, &[]);
        append(other, kernel, 4, 1, &[]);
        ok!(clEnqueueReadBuffer(other.queue, list, 0, 0, 4, &mut copy, 0, NULL, NULL));
        append(f, kernel, 3, 1, &[second]);
        assert_eq!((f.read::<i32>(list), copy), (vec![3, 1, 2, 3, 0], [-1]));
        ok!(clFinish(other.queue));
        assert_eq!(std::hint::black_box(copy), [4]);
    });
}

#[test]
fn programs_that_poll_or_wait_for_callbacks_finish() {
    with_seed(Some(1), || {
        let f = Fixture::new();
        let (buffer, (sender, called)) = (f.buffer(&[0]), mpsc::channel());
        let kernel = f.kernel("kernel void k(global int *x) { ++*x; }", &[buffer]);
        let polled = f.launch(kernel, 1, &[]);
        flush(f);
        while status(polled) != cl::COMPLETE {
            std::thread::yield_now();
        }
        for _ in 0..100 {
            let sender = sender.clone();
            on_status(f.launch(kernel, 1, &[]), cl::COMPLETE, move |code| {
                sender.send(code).unwrap()
            });
            flush(f);
            assert_eq!(called.recv(), Ok(cl::COMPLETE));
        }
        assert_eq!(f.read::<i32>(buffer), [101]);

        // A release flushes too, and the buffer goes when its last command has run.
        f.run(kernel, 1);
        let (callback, data) = crate::fixture::closure(move || sender.send(1).unwrap());
        ok!(clSetMemObjectDestructorCallback(buffer, callback, data));
        ok!(clReleaseMemObject(buffer));
        ok!(clReleaseCommandQueue(f.queue));
        assert_eq!(called.recv(), Ok(1));
    });
}
