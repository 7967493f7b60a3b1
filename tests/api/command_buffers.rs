//! Command buffers, and changing their launches.

#![expect(non_snake_case, reason = "the functions have their names in C")]

use crate::cl::{self, H, NULL, P, ok, query};
use crate::extensions::extensions;
use crate::fixture::{Child, Fixture, STEP, list, status};

const FLAGS: u64 = 0x1293;
const MUTABLE: u64 = 1 << 1;
const UPDATABLE_FIELDS: u64 = 0x12B1;
const ARGUMENTS: u64 = 1 << 3;
const INVALID_COMMAND_BUFFER: i32 = -1138;
const INVALID_SYNC_POINTS: i32 = -1139;
const INVALID_MUTABLE_COMMAND: i32 = -1141;

extensions! {
    clCreateCommandBufferKHR(count: u32, queues: P, properties: P, status: P) -> H;
    clFinalizeCommandBufferKHR(commands: H) -> i32;
    clReleaseCommandBufferKHR(commands: H) -> i32;
    clEnqueueCommandBufferKHR(count: u32, queues: P, commands: H, n: u32, waits: P, event: P) -> i32;
    clCommandBarrierWithWaitListKHR(
        commands: H, queue: H, properties: P, n: u32, waits: P, point: P, handle: P
    ) -> i32;
    clCommandFillBufferKHR(
        commands: H, queue: H, properties: P, buffer: H, pattern: P, length: usize, offset: usize,
        size: usize, n: u32, waits: P, point: P, handle: P
    ) -> i32;
    clCommandNDRangeKernelKHR(
        commands: H, queue: H, properties: P, kernel: H, dims: u32, offset: P, global: P, local: P,
        n: u32, waits: P, point: P, handle: P
    ) -> i32;
    clUpdateMutableCommandsKHR(commands: H, count: u32, types: P, configs: P) -> i32;
}

/// `cl_mutable_dispatch_config_khr`, with addresses as numbers.
#[derive(Default)]
#[repr(C)]
struct Config {
    command: H,
    counts: [u32; 3],
    dims: u32,
    lists: [usize; 3],
    offset: usize,
    global: usize,
    local: usize,
}

#[derive(Clone, Copy)]
struct Commands(H);

impl Commands {
    fn new(f: Fixture, flags: u64) -> Commands {
        let mut status = 1i32;
        let handle = clCreateCommandBufferKHR(1, &f.queue, &[FLAGS, flags, 0], &mut status);
        assert_eq!(status, 0);
        Commands(handle)
    }

    /// Records a fill of a buffer's first `int`, and gives its sync point.
    fn store(self, buffer: H, value: i32, waits: &[u32]) -> Result<u32, i32> {
        let (mut point, n, waits) = (0u32, waits.len() as u32, list(waits));
        match clCommandFillBufferKHR(
            self.0, 0, NULL, buffer, &value, 4, 0, 4, n, waits, &mut point, NULL,
        ) {
            0 => Ok(point),
            code => Err(code),
        }
    }

    /// Records a launch, and gives its handle.
    fn launch(self, kernel: H, items: usize, properties: &[u64], waits: &[u32]) -> Result<H, i32> {
        let (mut handle, n, waits) = (0usize, waits.len() as u32, list(waits));
        let properties = list(properties);
        match clCommandNDRangeKernelKHR(
            self.0,
            0,
            properties,
            kernel,
            1,
            NULL,
            &items,
            NULL,
            n,
            waits,
            NULL,
            &mut handle,
        ) {
            0 => Ok(handle),
            code => Err(code),
        }
    }

    fn finalize(self) {
        assert_eq!(clFinalizeCommandBufferKHR(self.0), 0);
    }

    fn enqueue(self, waits: &[H]) -> Result<H, i32> {
        let (mut event, n) = (0usize, waits.len() as u32);
        match clEnqueueCommandBufferKHR(0, NULL, self.0, n, list(waits), &mut event) {
            0 => Ok(event),
            code => Err(code),
        }
    }

    /// Gives launches a new first argument and, unless it is 0, a new size.
    fn update(self, changes: &[(H, H, usize)]) -> i32 {
        let address = |word: &usize| std::ptr::from_ref(word).expose_provenance();
        let args: Vec<_> = changes.iter().map(|(_, buffer, _)| [0, 8, address(buffer)]).collect();
        let config = |((command, _, items), arg): (&(H, H, usize), &[usize; 3])| Config {
            command: *command,
            counts: [1, 0, 0],
            lists: [arg.as_ptr().expose_provenance(), 0, 0],
            global: if *items == 0 { 0 } else { address(items) },
            ..Config::default()
        };
        let configs: Vec<Config> = changes.iter().zip(&args).map(config).collect();
        let (types, configs) = (vec![0u32; configs.len()], configs.iter().collect::<Vec<_>>());
        clUpdateMutableCommandsKHR(self.0, types.len() as u32, &types[..], &configs[..])
    }
}

#[test]
fn commands_run_in_order_each_time_under_one_event() {
    let f = Fixture::new().with_queue(cl::QUEUE_PROFILING_ENABLE);
    for items in [2, 1 << 18] {
        let (buffer, commands) = (f.buffer(&vec![0; items]), Commands::new(f, 0));
        let kernel = f.kernel(STEP, &[buffer]);
        commands.launch(kernel, items, &[], &[]).unwrap();
        commands.store(buffer, 10, &[]).unwrap();
        commands.launch(kernel, items, &[], &[]).unwrap();
        // Neither this nor the kernel's release reaches what was recorded.
        ok!(clSetKernelArg(kernel, 0, size_of::<H>(), NULL));
        ok!(clReleaseKernel(kernel));
        commands.finalize();
        let gate = f.gate();
        commands.enqueue(&[]).unwrap();
        let last = commands.enqueue(&[gate]).unwrap();
        assert_eq!(clReleaseCommandBufferKHR(commands.0), 0);
        assert_eq!(status(last), cl::SUBMITTED);
        ok!(clSetUserEventStatus(gate, cl::COMPLETE));
        let seen = f.read::<i32>(buffer);
        assert!(seen[0] == 21 && seen[1..].iter().all(|&value| value == 15));
        let names = cl::PROFILING_COMMAND_QUEUED..=cl::PROFILING_COMMAND_COMPLETE;
        assert!(names.map(|name| query!(u64, clGetEventProfilingInfo(last, name))[0]).is_sorted());
    }
}

#[test]
fn a_long_buffer_runs_whole() {
    let f = Fixture::new();
    let (buffer, commands) = (f.buffer(&[0]), Commands::new(f, 0));
    let kernel = f.kernel("kernel void k(global int *x) { ++*x; }", &[buffer]);
    (0..2000).for_each(|_| _ = commands.launch(kernel, 1, &[], &[]).unwrap());
    commands.finalize();
    commands.enqueue(&[]).unwrap();
    assert_eq!(f.read::<i32>(buffer), [2000]);
}

#[test]
fn recording_is_checked_like_enqueueing() {
    let f = Fixture::new();
    let (buffer, commands) = (f.buffer(&[0]), Commands::new(f, 0));
    assert_eq!(commands.store(f.buffer(&[0u8]), 1, &[]), Err(cl::INVALID_VALUE));
    assert_eq!(commands.store(Fixture::new().buffer(&[0]), 1, &[]), Err(cl::INVALID_CONTEXT));
    assert_eq!(commands.launch(f.kernel(STEP, &[]), 1, &[], &[]), Err(cl::INVALID_KERNEL_ARGS));
    let point = commands.store(buffer, 1, &[]).unwrap();
    assert_eq!(commands.store(buffer, 2, &[point + 1]), Err(INVALID_SYNC_POINTS));
    assert_eq!(commands.enqueue(&[]), Err(cl::INVALID_OPERATION));
    commands.finalize();
    assert_eq!(commands.store(buffer, 3, &[]), Err(cl::INVALID_OPERATION));
    assert_eq!(commands.update(&[]), cl::INVALID_OPERATION);
    commands.enqueue(&[]).unwrap();
    assert_eq!(f.read::<i32>(buffer), [1]);
    assert_eq!(clReleaseCommandBufferKHR(commands.0), 0);
    assert_eq!(commands.enqueue(&[]), Err(INVALID_COMMAND_BUFFER));
}

#[test]
fn an_update_is_whole_or_nothing_and_spares_earlier_runs() {
    let f = Fixture::new();
    let ([a, b], commands) = ([0; 2].map(|_| f.buffer(&[0, 0])), Commands::new(f, MUTABLE));
    let kernel = f.kernel(STEP, &[]);
    let free = commands.launch(kernel, 1, &[], &[]).unwrap();
    let fixed_size = commands.launch(kernel, 1, &[UPDATABLE_FIELDS, ARGUMENTS, 0], &[]).unwrap();
    commands.finalize();
    assert_eq!(commands.update(&[(free, a, 0)]), 0);
    assert_eq!(commands.enqueue(&[]), Err(cl::INVALID_OPERATION));
    assert_eq!(commands.update(&[(fixed_size, a, 0)]), 0);

    assert_eq!(commands.update(&[(free, b, 2), (fixed_size, b, 2)]), cl::INVALID_OPERATION);
    let gate = f.gate();
    commands.enqueue(&[gate]).unwrap();
    assert_eq!(commands.update(&[(free, b, 2)]), 0);
    commands.enqueue(&[]).unwrap();
    ok!(clSetUserEventStatus(gate, cl::COMPLETE));
    assert_eq!([a, b].map(|buffer| f.read::<i32>(buffer)), [[7, 0], [1, 1]]);

    let other = Commands::new(f, MUTABLE);
    other.finalize();
    assert_eq!(other.update(&[(free, a, 0)]), INVALID_MUTABLE_COMMAND);
}

/// The races that checked mode reports of a body.
fn races(body: impl FnOnce()) -> Vec<String> {
    let output = Child { variables: &[("FERROCL_CHECK", "race")], ..Child::default() }.output(body);
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{errors}");
    let reports = errors.lines().filter_map(|line| line.strip_prefix("ferrocl: race: "));
    reports.map(|report| report.split(", and no event").next().unwrap().to_owned()).collect()
}

#[test]
fn a_missing_sync_point_is_reported() {
    let found = races(|| {
        let f = Fixture::new().with_queue(cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let ([ordered, racy], commands) = ([0; 2].map(|_| f.buffer(&[0])), Commands::new(f, 0));
        let point = commands.store(ordered, 1, &[]).unwrap();
        commands.launch(f.kernel(STEP, &[ordered]), 1, &[], &[point]).unwrap();
        commands.store(racy, 1, &[]).unwrap();
        commands.store(racy, 2, &[point]).unwrap();
        commands.finalize();
        ok!(clWaitForEvents(1, &commands.enqueue(&[]).unwrap()));
        assert_eq!(f.read::<i32>(ordered), [3]);
    });
    assert_eq!(found, ["a fill writes memory that a fill writes"]);
}

#[test]
fn a_later_command_of_a_buffer_races_with_another_queue() {
    let found = races(|| {
        let f = Fixture::new();
        let (other, [first, last]) = (f.with_queue(0), [0; 2].map(|_| f.buffer(&[0])));
        let commands = Commands::new(f, 0);
        commands.store(first, 1, &[]).unwrap();
        commands.launch(f.kernel(STEP, &[last]), 1, &[], &[]).unwrap();
        commands.finalize();
        let done = commands.enqueue(&[]).unwrap();
        ok!(clWaitForEvents(1, &other.launch(f.kernel(STEP, &[last]), 1, &[done])));
        commands.enqueue(&[]).unwrap();
        other.read::<i32>(last);
        ok!(clFinish(f.queue));
    });
    let race = "kernel `k`: a read by the host reads memory that kernel `k` writes through `x`";
    assert_eq!(found, [race]);
}

#[test]
fn a_seed_shuffles_only_what_sync_points_and_barriers_leave_free() {
    let run = |seed: u32| {
        Child { variables: &[("FERROCL_SEED", &seed.to_string())], ..Child::default() }.run(|| {
            let f = Fixture::new().with_queue(cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
            let ([chained, racy], commands) = ([0; 2].map(|_| f.buffer(&[0])), Commands::new(f, 0));
            let mut point = commands.store(chained, 0, &[]).unwrap();
            for value in 1..=20 {
                point = commands.store(chained, value, &[point]).unwrap();
                commands.store(racy, value, &[]).unwrap();
            }
            assert_eq!(
                clCommandBarrierWithWaitListKHR(commands.0, 0, NULL, 0, NULL, NULL, NULL),
                0
            );
            commands.launch(f.kernel(STEP, &[chained]), 1, &[], &[]).unwrap();
            commands.finalize();
            ok!(clWaitForEvents(1, &commands.enqueue(&[]).unwrap()));
            assert_eq!(f.read::<i32>(chained), [41]);
            println!("{}", f.read::<i32>(racy)[0]);
        })
    };
    assert!((1..=3).any(|seed| run(seed) != "20\n"));
}
