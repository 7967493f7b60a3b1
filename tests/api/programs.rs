//! Building, linking and storing programs.

use std::sync::mpsc;

use crate::cl::{self, H, NULL, call, make, ok, query, refused};
use crate::fixture::{Fixture, STEP, closure, kernel_of, text};

fn binary_type(f: Fixture, program: H) -> u32 {
    query!(u32, clGetProgramBuildInfo(program, f.device, cl::PROGRAM_BINARY_TYPE))[0]
}

fn binary_of(program: H) -> Vec<u8> {
    let mut binary = vec![0; query!(usize, clGetProgramInfo(program, cl::PROGRAM_BINARY_SIZES))[0]];
    ok!(clGetProgramInfo(
        program,
        cl::PROGRAM_BINARIES,
        size_of::<usize>(),
        &binary.as_mut_ptr(),
        NULL
    ));
    binary
}

fn from_binary(f: Fixture, binary: &[u8]) -> Result<H, i32> {
    make!(clCreateProgramWithBinary(f.context, 1, &f.device, &binary.len(), &binary.as_ptr(), NULL))
}

#[test]
fn a_failed_build_has_a_log_and_can_be_tried_again() {
    let f = Fixture::new();
    let (program, (sender, called)) = (f.source(&STEP.replace('2', "FACTOR")), mpsc::channel());
    let (callback, data) = closure(move || sender.send(()).unwrap());
    refused!(BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, callback, data));
    assert_eq!(called.try_recv(), Ok(()));
    assert!(f.log(program).contains("FACTOR"));
    assert_eq!(make!(clCreateKernel(program, c"k")), Err(cl::INVALID_PROGRAM_EXECUTABLE));
    refused!(
        INVALID_BUILD_OPTIONS,
        clBuildProgram(program, 0, NULL, c"-no-such-option", NULL, NULL)
    );

    ok!(clBuildProgram(program, 1, &f.device, c"-DFACTOR=2", NULL, NULL));
    assert_eq!(f.log(program), "");
    assert_eq!(text(query!(u8, clGetProgramInfo(program, cl::PROGRAM_KERNEL_NAMES))), "k");
    assert_eq!(make!(clCreateKernel(program, c"other")), Err(cl::INVALID_KERNEL_NAME));
    f.check_steps(program);
    kernel_of(program, &[]);
    refused!(INVALID_OPERATION, clBuildProgram(program, 0, NULL, c"-DFACTOR=3", NULL, NULL));
}

#[test]
fn pieces_of_source_may_count_their_terminators() {
    let f = Fixture::new();
    let pieces = [&STEP[..9], &STEP[9..30], &STEP[30..]].map(|piece| format!("{piece}\0"));
    let (starts, lengths) =
        (pieces.each_ref().map(|piece| piece.as_ptr()), [10usize, 0, pieces[2].len()]);
    let program = make!(clCreateProgramWithSource(f.context, 3, &starts, &lengths)).unwrap();
    assert_eq!(text(query!(u8, clGetProgramInfo(program, cl::PROGRAM_SOURCE))), STEP);
}

#[test]
fn binaries_round_trip_and_damaged_ones_are_refused() {
    let f = Fixture::new();
    let mut binary = binary_of(f.program(STEP, ""));
    let program = from_binary(f, &binary).unwrap();
    assert_eq!(binary_type(f, program), cl::PROGRAM_BINARY_TYPE_EXECUTABLE);
    ok!(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    f.check_steps(program);

    let middle = binary.len() / 2;
    assert_eq!(from_binary(f, &binary[..middle]), Err(cl::INVALID_BINARY));
    binary[middle] ^= 1;
    assert_eq!(from_binary(f, &binary), Err(cl::INVALID_BINARY));
}

#[test]
fn units_are_compiled_apart_and_linked() {
    let f = Fixture::new();
    let header = f.source("int next(int x);");
    let [main, helper] = [
        "#include \"next.h\"\nkernel void k(global int *x) { x += get_global_id(0); *x = next(*x); }",
        "int next(int x) { return x * 2 + 1; }",
    ]
    .map(|source| f.source(source));
    assert_eq!(
        make!(clLinkProgram(f.context, 0, NULL, NULL, 1, &main, NULL, NULL)),
        Err(cl::INVALID_OPERATION)
    );
    refused!(
        COMPILE_PROGRAM_FAILURE,
        clCompileProgram(main, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL)
    );
    for unit in [main, helper] {
        ok!(clCompileProgram(unit, 0, NULL, NULL, 1, &header, &c"next.h".as_ptr(), NULL, NULL));
    }

    let mut status = 0;
    let broken = call!(clLinkProgram(f.context, 0, NULL, NULL, 1, &main, NULL, NULL, &mut status));
    assert_eq!(status, cl::LINK_PROGRAM_FAILURE);
    assert!(f.log(broken).contains("next"));

    let library =
        make!(clLinkProgram(f.context, 0, NULL, c"-create-library", 1, &helper, NULL, NULL))
            .unwrap();
    let library = from_binary(f, &binary_of(library)).unwrap();
    assert_eq!(binary_type(f, library), cl::PROGRAM_BINARY_TYPE_LIBRARY);
    f.check_steps(
        make!(clLinkProgram(f.context, 0, NULL, NULL, 2, &[main, library], NULL, NULL)).unwrap(),
    );
}
