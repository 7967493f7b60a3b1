//! Being loaded, and living beside another vendor.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, slice};

use crate::cl::{self, H, NULL, make, ok, query, refused};
use crate::fixture::{Child, Fixture, STEP, in_own_process, platform};
use crate::vendors;

fn pocl() -> [PathBuf; 1] {
    [env::var_os("POCL_ICD_FILE").unwrap_or("/etc/OpenCL/vendors/pocl.icd".into()).into()]
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success() && output.stderr.is_empty(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn three_entry_points_are_exported_and_none_is_left_to_the_dynamic_linker() {
    let inspect =
        |tool, args: [&str; 2]| output_of(Command::new(tool).args(args).arg(vendors::driver()));
    let symbols = inspect("nm", ["--dynamic", "--defined-only"]);
    let names: Vec<_> = symbols.lines().filter_map(|line| line.split(' ').next_back()).collect();
    let for_debuggers = ["__jit_debug_descriptor", "__jit_debug_register_code"];
    let for_loaders =
        ["clGetExtensionFunctionAddress", "clGetPlatformInfo", "clIcdGetPlatformIDsKHR"];
    assert_eq!(names, [&for_debuggers[..], &for_loaders].concat());

    let relocations = inspect("readelf", ["--relocs", "--wide"]);
    let is_api = |word: &str| {
        word.strip_prefix("cl").is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    assert!(relocations.contains("malloc") && !relocations.split_whitespace().any(is_api));

    let dynamic = inspect("readelf", ["--dynamic", "--wide"]);
    assert!(
        dynamic.contains("SYMBOLIC")
            && dynamic.contains("NODELETE")
            && !dynamic.contains("libOpenCL")
    );
}

#[test]
fn every_slot_of_the_table_is_filled() {
    // SAFETY: a handle starts with the address of a table of 150 functions.
    let table =
        unsafe { slice::from_raw_parts(*(platform("FerroCL") as *const *const usize), 150) };
    assert!(!table.contains(&0));
}

#[test]
fn only_a_cpu_is_found() {
    let (platform, Fixture { device, .. }) = (platform("FerroCL"), Fixture::new());
    for types in
        [cl::DEVICE_TYPE_DEFAULT, cl::DEVICE_TYPE_ALL, cl::DEVICE_TYPE_CPU | cl::DEVICE_TYPE_GPU]
    {
        let (mut found, mut count) = ([0; 2], 0u32);
        ok!(clGetDeviceIDs(platform, types, 2, &mut found, &mut count));
        assert_eq!((found, count), ([device, 0], 1));
    }
    refused!(DEVICE_NOT_FOUND, clGetDeviceIDs(platform, cl::DEVICE_TYPE_GPU, 0, NULL, &mut 0u32));
    refused!(INVALID_DEVICE_TYPE, clGetDeviceIDs(platform, 0, 0, NULL, &mut 0u32));
    assert_eq!(query!(H, clGetDeviceInfo(device, cl::DEVICE_PLATFORM)), [platform]);
    refused!(INVALID_VALUE, clGetDeviceInfo(device, 0x4000, 0, NULL, &mut 0usize));
    refused!(INVALID_VALUE, clGetDeviceInfo(device, cl::DEVICE_PLATFORM, 1, &mut 0u8, NULL));
}

#[test]
fn small_work_starts_no_thread() {
    in_own_process(|| {
        let threads = || fs::read_dir("/proc/self/task").unwrap().count();
        let (before, f) = (threads(), Fixture::new());
        assert_eq!(f.read::<i32>(f.buffer(&[1, 2])), [1, 2]);
        assert_eq!(threads(), before);
    });
}

#[test]
fn clinfo_runs_clean_beside_pocl() {
    let report = output_of(Command::new("clinfo").env("OCL_ICD_VENDORS", vendors::folder(&pocl())));
    assert!(
        report.contains("FerroCL") && report.contains("Portable Computing Language"),
        "{report}"
    );
    // That is how it shows a query that failed, or whose answer has the wrong size.
    let faults: Vec<_> = report
        .lines()
        .filter(|line| line.contains(": error") || line.contains("mismatch"))
        .collect();
    assert_eq!(faults, [""; 0]);
}

#[test]
fn two_platforms_pass_data_through_the_host() {
    Child { others: &pocl(), ..Child::default() }.run(|| {
        let (ours, theirs) = (Fixture::new(), Fixture::of_platform("Portable Computing Language"));
        let mut data: Vec<i32> = (0..1000).collect();
        for f in [ours, theirs, ours, theirs] {
            let buffer = f.buffer(&data);
            f.run(f.kernel(STEP, &[buffer]), data.len());
            data = f.read(buffer);
        }
        assert!(data.iter().zip(0..).all(|(&value, start)| value == start * 16 + 15));

        let (buffer, event) = (theirs.buffer(&data), theirs.gate());
        refused!(
            INVALID_MEM_OBJECT,
            clSetKernelArg(ours.kernel(STEP, &[]), 0, size_of::<H>(), &buffer)
        );
        refused!(INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(ours.queue, 1, &event, NULL));
        assert_eq!(
            make!(clCreateCommandQueue(ours.context, theirs.device, 0)),
            Err(cl::INVALID_DEVICE)
        );
    });
}
