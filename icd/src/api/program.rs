//! Programs. Builds run on the caller, so a build's callback has been called when it returns.

use std::ffi::{CStr, c_char};
use std::sync::Arc;

use ferrocl_abi::bytes_as_text::to_bytes;
use ferrocl_runtime::{
    Binary, BinaryKind, Build, BuildStatus, Context, Device, Error, Header, Program,
};

use crate::args::{Out, UserData, bytes, list, optional_list, present, put_list, string};
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, answer, info, unknown_query};
use crate::status::{About, Code, Result, code_of, create, ensure, produce, refusal, status};

type Callback = Option<extern "system" fn(Handle<Program>, UserData)>;

pub unsafe extern "system" fn create_with_source(
    context: Handle<Context>,
    count: u32,
    pieces: *const *const c_char,
    lengths: *const usize,
    status: Out<i32>,
) -> Handle<Program> {
    create(status, || {
        let context = context.get()?;
        // SAFETY: the lists are as specified. That of the lengths may be NULL.
        let (pieces, lengths) = unsafe {
            (list(count, pieces).about("count, strings")?, list(count, lengths).unwrap_or_default())
        };
        let mut source = Vec::new();
        for (index, &piece) in pieces.iter().enumerate() {
            ensure!(!piece.is_null(), cl::INVALID_VALUE, "`strings[{index}]` is NULL");
            let text = match lengths.get(index) {
                // SAFETY: a piece without a length is a C string, as specified.
                None | Some(0) => unsafe { CStr::from_ptr(piece) }.to_bytes(),
                // SAFETY: the piece has this length, as specified.
                Some(&length) => unsafe { bytes(piece.cast(), length) }
                    .ok_or_else(|| refusal!(cl::INVALID_VALUE, "`lengths[{index}]` is {length}"))?,
            };
            // A length that was taken with `sizeof` counts the string's terminator.
            let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            append(&mut source, &text[..end])?;
        }
        Ok(Program::from_source(context, source))
    })
}

fn append(copy: &mut Vec<u8>, bytes: &[u8]) -> Result {
    let size = bytes.len();
    ensure!(
        copy.try_reserve(size).is_ok(),
        cl::OUT_OF_HOST_MEMORY,
        "no memory for a copy of {size} bytes"
    );
    copy.extend_from_slice(bytes);
    Ok(())
}

pub unsafe extern "system" fn create_with_il(
    context: Handle<Context>,
    il: *const u8,
    length: usize,
    status: Out<i32>,
) -> Handle<Program> {
    create(status, || {
        let context = context.get()?;
        require_il(&context)?;
        let mut copy = Vec::new();
        // SAFETY: the module has this length, as specified.
        append(&mut copy, present(unsafe { bytes(il, length) }, "il")?)?;
        Ok(Program::from_il(context, copy)?)
    })
}

pub unsafe extern "system" fn set_specialization_constant(
    handle: Handle<Program>,
    id: u32,
    size: usize,
    value: *const u8,
) -> i32 {
    status(|| {
        let program = handle.get()?;
        require_il(program.context())?;
        let (_, sizes) = (program.il())
            .ok_or_else(|| refusal!(cl::INVALID_PROGRAM, "`program` was not made from IL"))?;
        let &wanted = (sizes.get(&id))
            .ok_or_else(|| refusal!(cl::INVALID_SPEC_ID, "no constant has the `spec_id` {id}"))?;
        ensure!(
            size == wanted,
            cl::INVALID_VALUE,
            "`spec_size` is {size}, and the constant has {wanted} bytes"
        );
        // SAFETY: the value has this size, as specified.
        let value = present(unsafe { bytes(value, size) }, "spec_value")?;
        program.specialise(id, value.iter().rev().fold(0, |high, &low| high << 8 | u64::from(low)));
        Ok(())
    })
}

fn require_il(context: &Context) -> Result {
    ensure!(context.any_has("cl_khr_il_program"), cl::INVALID_OPERATION, "no device takes IL");
    Ok(())
}

pub unsafe extern "system" fn create_with_binary(
    context: Handle<Context>,
    count: u32,
    devices: *const Handle<Device>,
    lengths: *const usize,
    binaries: *const *const u8,
    statuses: *mut i32,
    status: Out<i32>,
) -> Handle<Program> {
    create(status, || {
        let context = context.get()?;
        // SAFETY: the lists are as specified.
        let (devices, lengths, binaries) = unsafe {
            (
                list(count, devices).about("num_devices, device_list")?,
                list(count, lengths).about("lengths")?,
                list(count, binaries).about("binaries")?,
            )
        };
        let devices: Vec<_> = Handle::get_all(devices)?;
        context.check_devices(&devices)?;
        let read = |(&binary, &length)| {
            // SAFETY: each binary has its length, as specified.
            let stored = unsafe { bytes(binary, length) }.filter(|stored| !stored.is_empty());
            let stored = stored
                .ok_or_else(|| refusal!(cl::INVALID_VALUE, "one of `binaries` is NULL or empty"))?;
            Binary::from_bytes(stored)
                .map_err(|error| refusal!(cl::INVALID_BINARY, "`binaries`: {error}"))
        };
        let binaries: Vec<Result<Binary>> = binaries.iter().zip(lengths).map(read).collect();
        // SAFETY: there is room for a status for each device, as specified.
        unsafe { put_list(statuses, count, binaries.iter().map(code_of)) };
        let pairs = devices.into_iter().zip(binaries).map(|(device, binary)| Ok((device, binary?)));
        Ok(Program::from_binaries(context, pairs.collect::<Result<_>>()?)?)
    })
}

/// The device has no built-in kernel, so no list of names is valid.
pub unsafe extern "system" fn create_with_built_in_kernels(
    context: Handle<Context>,
    count: u32,
    devices: *const Handle<Device>,
    _names: *const c_char,
    status: Out<i32>,
) -> Handle<Program> {
    create(status, || {
        // SAFETY: the list is as specified.
        let (context, devices) =
            (context.get()?, unsafe { list(count, devices) }.about("num_devices, device_list")?);
        context.check_devices(&Handle::get_all::<Vec<_>>(devices)?)?;
        Err(refusal!(cl::INVALID_VALUE, "`kernel_names`: the device has no built-in kernels"))
    })
}

/// The arguments that building, compiling and linking share.
struct Step {
    devices: Vec<Arc<Device>>,
    options: String,
    callback: Callback,
    data: UserData,
}

impl Step {
    /// # Safety
    /// `devices` is NULL or points to `count` handles, and `options` is NULL or a C string.
    unsafe fn new(
        count: u32,
        devices: *const Handle<Device>,
        options: *const c_char,
        callback: Callback,
        data: UserData,
    ) -> Result<Step> {
        // SAFETY: as the caller promises.
        let (devices, options) = unsafe {
            (optional_list(count, devices).about("num_devices, device_list")?, string(options))
        };
        data.check(&callback)?;
        let options = options.unwrap_or_default();
        Ok(Step { devices: Handle::get_all(devices)?, options, callback, data })
    }

    /// Calls the callback if the step was carried out, and gives its faults the step's own codes.
    fn end(
        self,
        program: Handle<Program>,
        result: ferrocl_runtime::Result<()>,
        [bad_options, failed]: [Code; 2],
    ) -> Result {
        let result = match result {
            Ok(()) => Ok(()),
            Err(error @ Error::BuildFailed) => Err(Code::from(error).into_code(failed)),
            Err(error @ Error::InvalidOptions) => {
                return Err(Code::from(error).into_code(bad_options));
            }
            Err(other) => return Err(other.into()),
        };
        if let Some(callback) = self.callback {
            callback(program, self.data);
        }
        result
    }
}

pub unsafe extern "system" fn build(
    handle: Handle<Program>,
    device_count: u32,
    devices: *const Handle<Device>,
    options: *const c_char,
    callback: Callback,
    data: UserData,
) -> i32 {
    status(|| {
        let program = handle.get()?;
        // SAFETY: the list and the options are as specified.
        let step = unsafe { Step::new(device_count, devices, options, callback, data) }?;
        let result = program.build(&step.devices, &step.options);
        step.end(handle, result, [cl::INVALID_BUILD_OPTIONS, cl::BUILD_PROGRAM_FAILURE])
    })
}

pub unsafe extern "system" fn compile(
    handle: Handle<Program>,
    device_count: u32,
    devices: *const Handle<Device>,
    options: *const c_char,
    header_count: u32,
    headers: *const Handle<Program>,
    header_names: *const *const c_char,
    callback: Callback,
    data: UserData,
) -> i32 {
    status(|| {
        let program = handle.get()?;
        // IL has no use for headers, and whatever is given for them is ignored.
        let (header_count, headers, header_names) = match program.il() {
            Some(_) => (0, std::ptr::null(), std::ptr::null()),
            None => (header_count, headers, header_names),
        };
        // SAFETY: the lists and the strings are as specified.
        let (step, headers, names) = unsafe {
            let names = optional_list(header_count, header_names)
                .about("num_input_headers, header_include_names")?
                .iter()
                .map(|&name| string(name));
            let names = present(names.collect::<Option<Vec<_>>>(), "header_include_names[i]")?;
            let step = Step::new(device_count, devices, options, callback, data)?;
            (
                step,
                optional_list(header_count, headers).about("num_input_headers, input_headers")?,
                names,
            )
        };
        let sources: Vec<_> = Handle::get_all(headers)?;
        let mut headers = Vec::new();
        for (name, source) in names.iter().zip(&sources) {
            program.context().check_same(source.context())?;
            let source = source.source().ok_or_else(|| {
                refusal!(cl::INVALID_OPERATION, "the header `{name}` is a program without source")
            })?;
            headers.push(Header { name, source });
        }
        let result = program.compile(&step.devices, &step.options, &headers);
        step.end(handle, result, [cl::INVALID_COMPILER_OPTIONS, cl::COMPILE_PROGRAM_FAILURE])
    })
}

pub unsafe extern "system" fn link(
    context: Handle<Context>,
    device_count: u32,
    devices: *const Handle<Device>,
    options: *const c_char,
    input_count: u32,
    inputs: *const Handle<Program>,
    callback: Callback,
    data: UserData,
    status: Out<i32>,
) -> Handle<Program> {
    // A link that fails still gives a program, so that its log can be read.
    let mut handle = Handle::default();
    produce(status, || {
        let context = context.get()?;
        // SAFETY: the lists and the options are as specified.
        let (step, inputs) = unsafe {
            (
                Step::new(device_count, devices, options, callback, data)?,
                list(input_count, inputs).about("num_input_programs, input_programs")?,
            )
        };
        let inputs: Vec<_> = Handle::get_all(inputs)?;
        inputs.iter().try_for_each(|input| context.check_same(input.context()))?;
        let (program, result) = Program::link(context, &step.devices, &step.options, &inputs)?;
        if result != Err(Error::InvalidOptions) {
            handle = Handle::new(program);
        }
        step.end(handle, result, [cl::INVALID_LINKER_OPTIONS, cl::LINK_PROGRAM_FAILURE])
    });
    handle
}

pub unsafe extern "system" fn get_info(
    handle: Handle<Program>,
    name: u32,
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
) -> i32 {
    if name != cl::PROGRAM_BINARIES {
        // SAFETY: the answer's room is as specified.
        return unsafe { answer(capacity, value, size, &|| query(handle, name)) };
    }
    // This query alone reads its value, which says where each binary is to go.
    status(|| {
        let binaries = binaries(&*handle.get()?)?;
        let needed = binaries.len() * size_of::<*mut u8>();
        ensure!(
            value.is_null() || needed <= capacity,
            cl::INVALID_VALUE,
            "`param_value_size` is {capacity}, and the answer has {needed} bytes"
        );
        for (index, binary) in binaries.iter().enumerate().filter(|_| !value.is_null()) {
            // SAFETY: the list has this entry, which is NULL or has room for the size we reported.
            unsafe {
                let target = value.cast::<*mut u8>().add(index).read_unaligned();
                if let Some(stored) =
                    binary.as_ref().map(Binary::to_bytes).filter(|_| !target.is_null())
                {
                    target.copy_from_nonoverlapping(stored.as_ptr(), stored.len());
                }
            }
        }
        size.put(needed);
        Ok(())
    })
}

fn binaries(program: &Program) -> Result<Vec<Option<Binary>>> {
    program.devices().iter().map(|device| Ok(program.last_build(device)?.binary)).collect()
}

fn query(handle: Handle<Program>, name: u32) -> Result<Info> {
    let program = handle.get()?;
    match name {
        cl::PROGRAM_REFERENCE_COUNT => info::<u32>(handle.references()?),
        cl::PROGRAM_CONTEXT => info::<Handle<Context>>(program.context()),
        cl::PROGRAM_NUM_DEVICES => info::<u32>(program.devices().len()),
        cl::PROGRAM_DEVICES => info::<[Handle<Device>]>(program.devices()),
        cl::PROGRAM_SOURCE => info::<str>(program.source().unwrap_or_default()),
        cl::PROGRAM_IL => info::<[u8]>(program.il().map_or(&[][..], |(bytes, _)| bytes)),
        cl::PROGRAM_BINARY_SIZES => {
            let size = |binary: Option<Binary>| binary.map_or(0, |binary| binary.to_bytes().len());
            info::<[usize]>(binaries(&program)?.into_iter().map(size))
        }
        cl::PROGRAM_NUM_KERNELS => info::<usize>(program.kernel_names()?.len()),
        cl::PROGRAM_KERNEL_NAMES => info::<str>(program.kernel_names()?.join(";")),
        cl::PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | cl::PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            program.kernel_names()?;
            info::<bool>(false)
        }
        _ => unknown_query(name),
    }
}

pub unsafe extern "system" fn get_build_info(
    program: Handle<Program>,
    device: Handle<Device>,
    name: u32,
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
) -> i32 {
    let query = || query_build(&program.get()?.last_build(&*device.get()?)?, name);
    // SAFETY: the answer's room is as specified.
    unsafe { answer(capacity, value, size, &query) }
}

fn query_build(build: &Build, name: u32) -> Result<Info> {
    match name {
        cl::PROGRAM_BUILD_STATUS => info::<i32>(match build.status {
            BuildStatus::None => cl::BUILD_NONE,
            BuildStatus::InProgress => cl::BUILD_IN_PROGRESS,
            BuildStatus::Failed => cl::BUILD_ERROR,
            BuildStatus::Succeeded => cl::BUILD_SUCCESS,
        }),
        cl::PROGRAM_BUILD_OPTIONS => info::<str>(to_bytes(&build.options)),
        cl::PROGRAM_BUILD_LOG => info::<str>(&*build.log),
        cl::PROGRAM_BINARY_TYPE => info::<u32>(match build.binary.as_ref().map(Binary::kind) {
            None => cl::PROGRAM_BINARY_TYPE_NONE,
            Some(BinaryKind::Object) => cl::PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(BinaryKind::Library) => cl::PROGRAM_BINARY_TYPE_LIBRARY,
            Some(BinaryKind::Executable) => cl::PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        cl::PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => info::<usize>(build.variables_size()),
        _ => unknown_query(name),
    }
}
