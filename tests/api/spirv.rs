//! Programs of SPIR-V. What their instructions compute is tested under `tests/kernels/spirv`.

#[path = "../spirv/tools.rs"]
mod tools;

use crate::cl::{self, H, NULL, call, make, ok, query, refused};
use crate::fixture::{Child, Fixture, STEP, kernel_of, text};

/// Stores 5 + 2, the first being a specialisation constant, if another one is true.
const SPECIALISED: &str = r#"
    OpCapability Addresses
    OpCapability Kernel
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    %file = OpString "sum.cl"
    OpDecorate %first SpecId 7
    OpDecorate %is_on SpecId 8
    %void = OpTypeVoid
    %bool = OpTypeBool
    %int = OpTypeInt 32 0
    %pointer = OpTypePointer CrossWorkgroup %int
    %type = OpTypeFunction %void %pointer
    %first = OpSpecConstant %int 5
    %is_on = OpSpecConstantTrue %bool
    %two = OpConstant %int 2
    %sum = OpSpecConstantOp %int IAdd %first %two
    %k = OpFunction %void None %type
    %out = OpFunctionParameter %pointer
    %entry = OpLabel
    OpLine %file 12 1
    %result = OpSelect %int %is_on %sum %two
    OpStore %out %result
    OpReturn
    OpFunctionEnd"#;

fn clang(source: &str, options: &[&str]) -> Vec<u8> {
    tools::compile(source.as_bytes(), options).unwrap()
}

pub fn assemble(text: &str) -> Vec<u8> {
    tools::assemble(text.as_bytes()).unwrap()
}

pub fn create(f: Fixture, module: &[u8]) -> Result<H, i32> {
    make!(clCreateProgramWithIL(f.context, module, module.len()))
}

pub fn build(f: Fixture, program: H) -> H {
    assert_eq!(call!(clBuildProgram(program, 0, NULL, NULL, NULL, NULL)), 0, "{}", f.log(program));
    program
}

/// What one work-item of the kernel `k` leaves in its first argument, a buffer of `N` zeros.
fn results<const N: usize>(f: Fixture, program: H, others: &[H]) -> Vec<i32> {
    let buffer = f.buffer(&[0; N]);
    let kernel = kernel_of(program, &[&[buffer], others].concat());
    f.run(kernel, 1);
    ok!(clReleaseKernel(kernel));
    f.read(buffer)
}

#[test]
fn either_byte_order_runs_and_is_given_back() {
    let (f, module) = (Fixture::new(), clang(STEP, &["-O2"]));
    let swapped = module.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    for module in [module, swapped] {
        let program = build(f, create(f, &module).unwrap());
        f.check_steps(program);
        assert_eq!(query!(u8, clGetProgramInfo(program, cl::PROGRAM_IL)), module);
    }
}

#[test]
fn specialisation_constants_count_from_the_next_build() {
    let f = Fixture::new();
    let program = build(f, create(f, &assemble(SPECIALISED)).unwrap());
    ok!(clSetProgramSpecializationConstant(program, 7, 4, &-42i32));
    assert_eq!(results::<1>(f, program, &[]), [7]);
    assert_eq!(results::<1>(f, build(f, program), &[]), [-40]);
    ok!(clSetProgramSpecializationConstant(program, 8, 1, &0u8));
    assert_eq!(results::<1>(f, build(f, program), &[]), [2]);

    refused!(INVALID_SPEC_ID, clSetProgramSpecializationConstant(program, 9, 4, &0));
    refused!(INVALID_VALUE, clSetProgramSpecializationConstant(program, 8, 4, &0));
    refused!(INVALID_VALUE, clSetProgramSpecializationConstant(program, 7, 4, NULL));
    refused!(INVALID_PROGRAM, clSetProgramSpecializationConstant(f.source(STEP), 7, 4, &0));
}

#[test]
fn a_wrong_module_gets_an_error_and_a_log() {
    let (f, module) = (Fixture::new(), assemble(SPECIALISED));
    for wrong in [STEP.as_bytes(), &module[..16], &module[..24], &module[..module.len() - 1], &[]] {
        assert_eq!(create(f, wrong), Err(cl::INVALID_VALUE));
    }
    for (right, wrong, words) in [
        ("%is_on %sum", "%is_on %missing", "sum.cl:12"),
        ("OpStore %out", "OpStore %two", "is not a pointer type"),
        ("OpReturn", "", "no terminator"),
        ("Physical64", "Physical32", "`spirv64`"),
        ("Capability Kernel", "Capability Shader", "the capability Shader"),
    ] {
        let program = create(f, &assemble(&SPECIALISED.replace(right, wrong))).unwrap();
        refused!(BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
        assert!(f.log(program).contains(words), "{}", f.log(program));
    }
}

#[test]
fn a_small_module_cannot_ask_for_huge_data() {
    let (head, function) = SPECIALISED.split_at(SPECIALISED.find("%k =").unwrap());
    let doubled = (1..=36).map(|n| {
        format!(
            "%T{n} = OpTypeStruct %T{0} %T{0}\n%c{n} = OpConstantComposite %T{n} %c{0} %c{0}\n",
            n - 1
        )
    });
    let text = format!(
        "{head} %T0 = OpTypeInt 64 0\n%c0 = OpConstant %T0 1\n{}
        %P = OpTypePointer UniformConstant %T36\n%v = OpVariable %P UniformConstant %c36\n{function}",
        doubled.collect::<String>()
    );
    let f = Fixture::new();
    let program = create(f, &assemble(&text)).unwrap();
    refused!(BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    assert!(f.log(program).contains("bytes of initialised data"), "{}", f.log(program));
}

#[test]
fn it_links_with_source_in_both_directions() {
    const SHARED: &str = "typedef struct { char tag; int4 v; } S;
        S twice(S s, int *calls); kernel void store(global int *out, S s);";
    const CALLER: &str = "kernel void k(global int *out) {
        S s = { 1, (int4)(2) }; int calls = 0;
        store(out, twice(s, &calls)); out[1] = s.v.w; out[2] = calls; }";
    const CALLEE: &str = "S twice(S s, int *calls) { ++*calls; s.v *= 2; return s; }
        kernel void store(global int *out, S s) { *out = s.tag + s.v.w; }";
    let f = Fixture::new();
    for (as_module, as_source) in [(CALLER, CALLEE), (CALLEE, CALLER)] {
        // The pointer is generic in one unit, and private in the other.
        let module = clang(&format!("{SHARED}{as_module}"), &["-cl-std=CL2.0", "-O0"]);
        let units = [create(f, &module).unwrap(), f.source(&format!("{SHARED}{as_source}"))];
        for unit in units {
            ok!(clCompileProgram(unit, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
        }
        let program = make!(clLinkProgram(f.context, 0, NULL, NULL, 2, &units, NULL, NULL));
        assert_eq!(results::<3>(f, program.unwrap(), &[]), [5, 2, 1]);
    }
}

#[test]
fn arguments_are_described_with_or_without_debug_information() {
    let f = Fixture::new();
    for debug in ["-g0", "-g"] {
        let source = "kernel void k(global uint4 *cells, float scale) { *cells = scale; }";
        let module = clang(source, &["-cl-kernel-arg-info", "-O0", debug]);
        let kernel = kernel_of(build(f, create(f, &module).unwrap()), &[]);
        let info = |index, name| text(query!(u8, clGetKernelArgInfo(kernel, index, name)));
        assert_eq!(info(0, cl::KERNEL_ARG_TYPE_NAME), "uint4*");
        assert_eq!(info(1, cl::KERNEL_ARG_NAME), "scale");
    }
}

#[test]
fn pipes_carry_packets() {
    const SOURCE: &str = "kernel void k(global int *out, write_only pipe int2 to, read_only pipe int2 from) {
        int2 packet = (int2)(1, 2);
        write_pipe(to, &packet);
        reserve_id_t room = work_group_reserve_write_pipe(to, 1);
        packet += 2;
        write_pipe(to, room, 0, &packet);
        work_group_commit_write_pipe(to, room);
        out[0] = get_pipe_num_packets(from) * 10 + get_pipe_max_packets(from);
        read_pipe(from, &packet);
        out[1] = packet.y;
        reserve_id_t next = reserve_read_pipe(from, 1);
        read_pipe(from, next, 0, &packet);
        commit_read_pipe(from, next);
        out[2] = packet.y;
        out[3] = is_valid_reserve_id(next) - is_valid_reserve_id(sub_group_reserve_read_pipe(from, 1));
    }";
    let f = Fixture::new();
    let program = build(f, create(f, &clang(SOURCE, &["-cl-std=CL2.0", "-O0"])).unwrap());
    let pipe = make!(clCreatePipe(f.context, 0, 8, 4, NULL)).unwrap();
    assert_eq!(results::<4>(f, program, &[pipe, pipe]), [24, 2, 4, 1]);
}

#[test]
fn kernels_enqueue_blocks() {
    const SOURCE: &str = "kernel void k(global int *out) {
        int seven = 7; clk_event_t done; size_t size[2] = { 2, 1 };
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_2D(size), 0, NULL, &done,
            ^{ out[get_global_id(0)] = seven; });
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), 1, &done, NULL,
            ^(local void *room) { local int *sum = room; *sum = out[0] + out[1]; out[2] = *sum; }, 4u);
        out[3] = is_valid_event(done) && get_kernel_work_group_size(^{ out[4] = 1; }) > 0;
        release_event(done);
    }";
    const DEFAULT_DEVICE_QUEUE: [u64; 3] = [0x1093, 0b1101, 0];
    let f = Fixture::new();
    make!(clCreateCommandQueueWithProperties(f.context, f.device, &DEFAULT_DEVICE_QUEUE)).unwrap();
    let program = build(f, create(f, &clang(SOURCE, &["-cl-std=CL2.0", "-O2"])).unwrap());
    assert_eq!(text(query!(u8, clGetProgramInfo(program, cl::PROGRAM_KERNEL_NAMES))), "k");
    assert_eq!(results::<5>(f, program, &[]), [7, 7, 14, 1, 0]);
}

#[test]
fn blocks_wait_for_markers_and_user_events() {
    const SOURCE: &str = "kernel void k(global int *out) {
        queue_t queue = get_default_queue();
        clk_event_t user = create_user_event(), marker, first;
        enqueue_marker(queue, 1, &user, &marker);
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), 1, &marker, &first, ^{ out[0] = 1; });
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), 1, &first, NULL, ^{ out[1] = out[0] + 1; });
        retain_event(first); release_event(first);
        set_user_event_status(user, CL_COMPLETE);
        release_event(user); release_event(marker); release_event(first);
    }";
    const DEFAULT_DEVICE_QUEUE: [u64; 3] = [0x1093, 0b1101, 0];
    let f = Fixture::new();
    make!(clCreateCommandQueueWithProperties(f.context, f.device, &DEFAULT_DEVICE_QUEUE)).unwrap();
    let program = build(f, create(f, &clang(SOURCE, &["-cl-std=CL2.0", "-O2"])).unwrap());
    assert_eq!(results::<2>(f, program, &[]), [1, 2]);
}

#[test]
fn a_kernel_follows_pointers_into_the_hosts_memory() {
    const SOURCE: &str = "kernel void k(global atomic_int *global *link) {
        atomic_fetch_add_explicit(*link, 1, memory_order_seq_cst, memory_scope_all_svm_devices); }";
    let (f, mut count) = (Fixture::new(), 0);
    let mut link = &raw mut count;
    let program = build(f, create(f, &clang(SOURCE, &["-cl-std=CL2.0", "-O2"])).unwrap());
    let kernel = kernel_of(program, &[]);
    ok!(clSetKernelArgSVMPointer(kernel, 0, &raw mut link as cl::P));
    f.run(kernel, 64);
    ok!(clFinish(f.queue));
    assert_eq!(count, 64);
}

#[test]
fn a_function_of_another_unit_is_not_contracted() {
    const CALLER: &str = "float error(float x, float square); kernel void k(global int *out) {
        *out = error(0x1.001p0f, 0x1.002p0f) == 0; }";
    const CALLEE: &str =
        "float error(float x, float square) { float p = x * x; return p - square; }";
    let f = Fixture::new();
    let units = [CALLER, CALLEE].map(|source| create(f, &clang(source, &["-O2"])).unwrap());
    for unit in units {
        ok!(clCompileProgram(unit, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    }
    let program = make!(clLinkProgram(f.context, 0, NULL, NULL, 2, &units, NULL, NULL));
    assert_eq!(results::<1>(f, program.unwrap(), &[]), [1]);
}

#[test]
fn a_kernel_can_require_its_sub_groups() {
    const COMPILE_NUM_SUB_GROUPS: u32 = 0x11ba;
    const MODULE: &str = r#"
        OpCapability Addresses
        OpCapability Kernel
        OpCapability SubgroupDispatch
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k" %width
        OpExecutionMode %k SubgroupSize 8
        OpExecutionMode %k SubgroupsPerWorkgroup 3
        OpDecorate %width BuiltIn SubgroupMaxSize
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %input = OpTypePointer Input %int
        %pointer = OpTypePointer CrossWorkgroup %int
        %type = OpTypeFunction %void %pointer
        %width = OpVariable %input Input
        %k = OpFunction %void None %type
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        %value = OpLoad %int %width
        OpStore %out %value
        OpReturn
        OpFunctionEnd"#;
    let (f, module) = (Fixture::new(), assemble(MODULE));
    let (program, buffer) = (build(f, create(f, &module).unwrap()), f.buffer(&[0]));
    let k = kernel_of(program, &[buffer]);
    assert_eq!(query!(usize, clGetKernelSubGroupInfo(k, 0, COMPILE_NUM_SUB_GROUPS, 0, NULL)), [3]);
    for (local, status) in [(16usize, cl::INVALID_WORK_GROUP_SIZE), (20, 0), (24, 0)] {
        let launch =
            call!(clEnqueueNDRangeKernel(f.queue, k, 1, NULL, &240usize, &local, 0, NULL, NULL));
        assert_eq!(launch, status);
    }
    f.run(k, 48);
    assert_eq!(f.read::<i32>(buffer), [8]);
}

#[test]
fn a_kernel_that_needs_too_much_fails_alone() {
    const MODULE: &str = r#"
        OpCapability Addresses
        OpCapability Kernel
        OpCapability Linkage
        OpCapability ArbitraryPrecisionIntegersINTEL
        OpCapability FunctionFloatControlINTEL
        OpExtension "SPV_INTEL_arbitrary_precision_integers"
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %odd "_ZTS3OddIiE"
        OpEntryPoint Kernel %endless "endless"
        OpEntryPoint Kernel %rounded "rounded"
        OpEntryPoint Kernel %foreign "foreign"
        OpEntryPoint Kernel %k "k"
        OpDecorate %rounded FunctionRoundingModeINTEL 32 RTZ
        OpDecorate %trap LinkageAttributes "llvm.debugtrap" Import
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %int3 = OpTypeInt 3 0
        %pointer = OpTypePointer CrossWorkgroup %int
        %type = OpTypeFunction %void %pointer
        %bare = OpTypeFunction %void
        %five = OpConstant %int3 5
        %seven = OpConstant %int 7
        %trap = OpFunction %void None %bare
        OpFunctionEnd"#;
    let function = |name: &str, body: &str| {
        format!(
            "\n%{name} = OpFunction %void None %type\n%{name}_out = OpFunctionParameter %pointer
            %{name}_entry = OpLabel\n{body}\nOpReturn\nOpFunctionEnd"
        )
    };
    let functions = [
        function("widen", "%wide = OpUConvert %int %five"),
        function("odd", "%a = OpFunctionCall %void %widen %odd_out"),
        function("endless", "%b = OpFunctionCall %void %endless %endless_out"),
        function("rounded", ""),
        function("foreign", "%c = OpFunctionCall %void %trap"),
        function("k", "OpStore %k_out %seven"),
    ];
    let (f, module) = (Fixture::new(), MODULE.to_owned() + &functions.concat());
    let program = build(f, create(f, &assemble(&module)).unwrap());
    assert_eq!(text(query!(u8, clGetProgramInfo(program, cl::PROGRAM_KERNEL_NAMES))), "k");
    assert_eq!(results::<1>(f, program, &[]), [7]);
    for (kernel, need) in [
        ("Odd<int>", "this type of 3 bits"),
        ("endless", "recursion"),
        ("rounded", "the decoration FunctionRoundingModeINTEL"),
        ("foreign", "the function `llvm.debugtrap`"),
    ] {
        let warning = format!("kernel `{kernel}` is left out: the device does not support {need}");
        assert!(f.log(program).contains(&warning), "{}", f.log(program));
    }

    let program =
        create(f, &assemble(&module.replace("OpEntryPoint Kernel %k \"k\"", ""))).unwrap();
    refused!(BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
}

#[test]
fn a_long_composite_goes_on_in_further_instructions() {
    const MODULE: &str = r#"
        OpCapability Addresses
        OpCapability Kernel
        OpCapability !6089
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %Four = OpTypeStruct %int
        OpTypeStructContinuedINTEL %int %int %int
        %pointer = OpTypePointer CrossWorkgroup %Four
        %type = OpTypeFunction %void %pointer
        %one = OpConstant %int 1
        %two = OpConstant %int 2
        %four = OpConstantComposite %Four %one
        OpConstantCompositeContinuedINTEL %two %two
        OpConstantCompositeContinuedINTEL %one
        %k = OpFunction %void None %type
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        OpStore %out %four
        OpReturn
        OpFunctionEnd"#;
    let f = Fixture::new();
    assert_eq!(results::<4>(f, build(f, create(f, &assemble(MODULE)).unwrap()), &[]), [1, 2, 2, 1]);
}

#[test]
fn a_fault_in_a_runtimes_header_gets_the_line_that_called_it() {
    // As DPC++ writes it: a store from a header, inlined at line 12, and then one at line 13.
    const MODULE: &str = r#"
        OpCapability Addresses
        OpCapability Kernel
        OpExtension "SPV_KHR_non_semantic_info"
        %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.200"
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "_ZTS5ScaleIfE"
        %own = OpString "/src/main.cpp"
        %header = OpString "/opt/bin/../include/sycl/accessor.hpp"
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %pointer = OpTypePointer CrossWorkgroup %int
        %type = OpTypeFunction %void %pointer
        %5 = OpConstant %int 5
        %12 = OpConstant %int 12
        %13 = OpConstant %int 13
        %source = OpExtInst %void %set 35 %own
        %scope = OpExtInst %void %set 20 %own %own %source
        %call = OpExtInst %void %set 25 %12 %5 %scope
        %k = OpFunction %void None %type
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        %a = OpExtInst %void %set 23 %scope %call
        %b = OpExtInst %void %set 103 %header %5 %5 %5 %5
        %near = OpPtrAccessChain %pointer %out %5
        OpStore %near %5
        %c = OpExtInst %void %set 23 %scope
        %d = OpExtInst %void %set 103 %own %13 %13 %12 %12
        %far = OpPtrAccessChain %pointer %out %13
        OpStore %far %5
        OpReturn
        OpFunctionEnd"#;
    let child = Child { variables: &[("FERROCL_CHECK", "bounds")], ..Child::default() };
    let output = child.output(|| {
        let f = Fixture::new();
        let program = build(f, create(f, &assemble(MODULE)).unwrap());
        let kernel = make!(clCreateKernel(program, c"_ZTS5ScaleIfE")).unwrap();
        ok!(clSetKernelArg(kernel, 0, size_of::<H>(), &f.buffer(&[0])));
        f.run(kernel, 1);
        ok!(clFinish(f.queue));
    });
    let errors = String::from_utf8_lossy(&output.stderr);
    for words in
        ["kernel `Scale<float>`", "/src/main.cpp:12:5: write", "/src/main.cpp:13:12: write"]
    {
        assert!(errors.contains(words), "{errors}");
    }
}

#[test]
fn checks_find_an_unwritten_variable_and_pass_over_padding() {
    const SOURCE: &str = "typedef struct { char tag; int value; } Padded;
        kernel void faulty(global int *out) { int sum; sum += out[1]; out[0] = sum; }
        kernel void sound(global Padded *out) {
            int sum, unused[4];
            Padded own;
            own.tag = own.value = sum = 3;
            *out = own;
        }";
    let child = Child { variables: &[("FERROCL_CHECK", "unwritten")], ..Child::default() };
    let output = child.output(|| {
        let f = Fixture::new();
        let program = build(f, create(f, &clang(SOURCE, &["-O0"])).unwrap());
        for name in [c"faulty", c"sound"] {
            let kernel = make!(clCreateKernel(program, name)).unwrap();
            ok!(clSetKernelArg(kernel, 0, size_of::<H>(), &f.buffer(&[0; 2])));
            f.run(kernel, 1);
        }
        ok!(clFinish(f.queue));
    });
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(errors.starts_with("ferrocl: unwritten: kernel `faulty`"), "{errors}");
    assert!(output.status.success() && !errors.contains("sound"), "{errors}");
}

#[test]
fn a_work_group_multiplies_and_combines_bits() {
    let module = clang(include_str!("../spirv/group_operators.cl"), &["-cl-std=CL2.0", "-O0"]);
    let f = Fixture::new();
    let wrong = f.buffer(&[0]);
    let k = kernel_of(build(f, create(f, &module).unwrap()), &[wrong]);
    ok!(clEnqueueNDRangeKernel(f.queue, k, 1, NULL, &80usize, &40usize, 0, NULL, NULL));
    assert_eq!(f.read::<i32>(wrong), [0]);
}
