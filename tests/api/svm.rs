//! Shared virtual memory.

use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc;
use std::{ptr, slice};

use crate::cl::{self, H, NULL, P, call, make, ok, query, refused};
use crate::fixture::{Child, Fixture, STEP, kernel_of};

/// A fine-grained allocation, which lives as long as the process.
fn shared<T: Copy>(f: Fixture, contents: &[T]) -> *mut T {
    let flags = cl::MEM_SVM_FINE_GRAIN_BUFFER | cl::MEM_SVM_ATOMICS;
    let address = call!(clSVMAlloc(f.context, flags, size_of_val(contents), 0));
    assert!(address != 0 && address.is_multiple_of(128));
    let start = ptr::with_exposed_provenance_mut::<T>(address);
    // SAFETY: the allocation has room for the contents.
    unsafe { start.copy_from(contents.as_ptr(), contents.len()) };
    start
}

fn contents<T: Copy>(start: *mut T, count: usize) -> Vec<T> {
    // SAFETY: the tests name only memory that they allocated, and that no command is using.
    unsafe { slice::from_raw_parts(start, count) }.to_vec()
}

#[test]
fn a_kernel_follows_pointers_that_the_host_stored() {
    let f = Fixture::new();
    let (own, system) = (shared(f, &[1; 64]), &mut [2; 64]);
    let rows = shared(f, &[own, system.as_mut_ptr()]);
    let source = "kernel void k(global int *global *rows, global int *middle) {
        size_t i = get_global_id(0);
        int before = middle[(int)i - 32];
        rows[0][i] += rows[1][i];
        rows[1][i] = middle[(int)i - 32] * 10 + before;
    }";
    let kernel = kernel_of(f.program(source, "-cl-std=CL2.0"), &[]);
    ok!(clSetKernelArgSVMPointer(kernel, 0, rows as P));
    ok!(clSetKernelArgSVMPointer(kernel, 1, own.wrapping_add(32) as P));
    ok!(clSetKernelExecInfo(kernel, cl::KERNEL_EXEC_INFO_SVM_PTRS, 8, &own));
    f.run(kernel, 64);
    ok!(clFinish(f.queue));
    assert_eq!((contents(own, 64), *system), (vec![3; 64], [31; 64]));
}

/// Runs a body as it starts by default, and with the code of hot kernels from the start.
fn cold_and_hot(body: impl Fn(Fixture)) {
    for backend in ["", "wide"] {
        Child { variables: &[("FERROCL_BACKEND", backend)], ..Child::default() }
            .run(|| body(Fixture::new()));
    }
}

#[test]
fn a_pointer_to_the_end_of_an_allocation_aliases_its_start() {
    cold_and_hot(|f| {
        let source = "kernel void k(global int *begin, global int *end, global int *sums) {
            int i = get_global_id(0), sum = 0;
            for (int step = 0; step < 100; step++) {
                begin[i] += 1;
                sum += end[i - 1024];
            }
            sums[i] = sum;
        }";
        let kernel = kernel_of(f.program(source, ""), &[]);
        let (begin, sums) = (shared(f, &[0; 1024]), shared(f, &[0; 1024]));
        for (index, pointer) in [begin, begin.wrapping_add(1024), sums].into_iter().enumerate() {
            ok!(clSetKernelArgSVMPointer(kernel, index as u32, pointer as P));
        }
        for round in 0..500 {
            f.run(kernel, 1024);
            ok!(clFinish(f.queue));
            assert_eq!(contents(sums, 1024), [round * 10_000 + 5050; 1024]);
        }
    });
}

#[test]
fn every_way_to_a_large_allocation_reaches_all_of_it() {
    const SIZE: usize = 5 << 29;
    cold_and_hot(|f| {
        let table = call!(clSVMAlloc(f.context, cl::MEM_SVM_FINE_GRAIN_BUFFER, SIZE, 0));
        let bytes: Vec<u8> = (0..=u8::MAX).collect();
        for start in [table, table + SIZE - 256] {
            ok!(clEnqueueSVMMemcpy(f.queue, 1, start as P, &bytes[..], 256, 0, NULL, NULL));
        }
        let last: Vec<u32> = (SIZE as u32 - 256..SIZE as u32).collect();
        let (far, header) = (shared(f, &last), shared(f, &[0usize; 2]));
        let words = [table, table.wrapping_sub(header.addr())];
        ok!(clEnqueueSVMMemcpy(f.queue, 1, header as P, &words, 16, 0, NULL, NULL));
        for (given, value) in [
            (table + SIZE - 1, "255 - ((global uchar *)p)[-(long)far[i]]"),
            (header.addr(), "((global uchar *)p[0])[far[i]]"),
            (header.addr(), "((global uchar *)((uintptr_t)p + p[1]))[far[i]]"),
        ] {
            let source = format!(
                "kernel void k(global uchar *out, global ulong *p, global uint *far) {{
                    size_t i = get_global_id(0);
                    out[i] = {value};
                }}"
            );
            let out = f.buffer(&[0u8; 256]);
            let kernel = f.kernel(&source, &[out]);
            ok!(clSetKernelArgSVMPointer(kernel, 1, given as P));
            ok!(clSetKernelArgSVMPointer(kernel, 2, far as P));
            f.run(kernel, 256);
            assert_eq!(f.read::<u8>(out), bytes, "{value}");
        }
    });
}

#[test]
fn the_host_and_a_kernel_count_together() {
    let (f, counter) = (Fixture::new(), AtomicI32::new(0));
    let source = "kernel void k(global atomic_int *n) {
        atomic_fetch_add_explicit(n, 1, memory_order_relaxed, memory_scope_all_svm_devices);
    }";
    let kernel = kernel_of(f.program(source, "-cl-std=CL3.0"), &[]);
    ok!(clSetKernelArgSVMPointer(kernel, 0, &counter));
    f.run(kernel, 1 << 20);
    (0..1 << 20).for_each(|_| _ = counter.fetch_add(1, Ordering::Relaxed));
    ok!(clFinish(f.queue));
    assert_eq!(counter.into_inner(), 1 << 21);
}

#[test]
fn commands_copy_and_fill_within_an_allocation() {
    let f = Fixture::new();
    let (start, mut host) = (shared(f, &[0u32; 8]), [0u32; 8]);
    let at = |index| start.wrapping_add(index) as P;
    ok!(clEnqueueSVMMemFill(f.queue, at(2), &[7u32, 9], 8, 16, 0, NULL, NULL));
    ok!(clEnqueueSVMMemcpy(f.queue, 0, at(0), at(3), 4, 0, NULL, NULL));
    ok!(clEnqueueSVMMemcpy(f.queue, 1, &mut host, at(0), 32, 0, NULL, NULL));
    assert_eq!(host, [9, 0, 7, 9, 7, 9, 0, 0]);
    refused!(INVALID_VALUE, clEnqueueSVMMemFill(f.queue, at(1), &0u64, 8, 8, 0, NULL, NULL));
    refused!(INVALID_VALUE, clEnqueueSVMMemcpy(f.queue, 1, at(1), &host, 32, 0, NULL, NULL));
    refused!(MEM_COPY_OVERLAP, clEnqueueSVMMemcpy(f.queue, 1, at(1), at(0), 8, 0, NULL, NULL));
    for (flags, size, alignment) in
        [(cl::MEM_SVM_ATOMICS, 4, 0), (0, 0, 0), (0, 4, 3), (0, usize::MAX, 0)]
    {
        assert_eq!(call!(clSVMAlloc(f.context, flags, size, alignment)), 0);
    }
}

#[test]
fn a_buffer_can_be_made_of_shared_memory() {
    let f = Fixture::new();
    let start = shared(f, &[1, 2]);
    let over = |size| make!(clCreateBuffer(f.context, cl::MEM_USE_HOST_PTR, size, start as P));
    assert_eq!(over(12), Err(cl::INVALID_BUFFER_SIZE));
    let buffer = over(8).unwrap();
    assert_eq!(query!(u32, clGetMemObjectInfo(buffer, cl::MEM_USES_SVM_POINTER)), [1]);
    f.run(f.kernel(STEP, &[buffer]), 2);
    ok!(clFinish(f.queue));
    assert_eq!(contents(start, 2), [3, 5]);
    // The application frees too early, and the buffer keeps its bytes.
    call!(clSVMFree(f.context, start as P));
    assert_eq!(f.read::<i32>(buffer), [3, 5]);
}

#[test]
fn freeing_is_a_command() {
    extern "system" fn note(queue: H, count: u32, list: &H, sender: &mpsc::Sender<(H, u32, H)>) {
        sender.send((queue, count, *list)).unwrap();
    }
    let (f, (sender, freed)) = (Fixture::new(), mpsc::channel::<(H, u32, H)>());
    let (start, gate) = (shared(f, &[0u8]), f.gate());
    ok!(clEnqueueSVMFree(f.queue, 1, &start, note as P, &sender, 1, &gate, NULL));
    assert!(freed.try_recv().is_err());
    ok!(clSetUserEventStatus(gate, cl::COMPLETE));
    ok!(clFinish(f.queue));
    assert_eq!(freed.try_recv(), Ok((f.queue, 1, start.addr())));
}

#[test]
fn pointers_in_a_struct_may_come_to_overlap() {
    cold_and_hot(|f| {
        let source = "typedef struct { global int *from, *to; } pair;
        kernel void k(pair both) {
            int i = get_global_id(0);
            for (int step = 0; step < 10; step++) both.to[i] += both.from[i];
        }";
        let kernel = kernel_of(f.program(source, "-cl-std=CL2.0"), &[]);
        let (ones, sums) = (shared(f, &[1; 64]), shared(f, &[0; 64]));
        for (from, sum) in [(ones, 10), (sums, 10 << 10), (ones, (10 << 10) + 10)] {
            ok!(clSetKernelArg(kernel, 0, 16, &[from, sums]));
            f.run(kernel, 64);
            ok!(clFinish(f.queue));
            assert_eq!(contents(sums, 64), [sum; 64]);
        }
    });
}
