//! Programs. Builds run on the caller, so a build's callback has been called when it returns.

use std::ffi::{CStr, c_char};
use std::sync::Arc;

use ferrocl_runtime::{
    Binary, BinaryKind, Build, BuildStatus, Context, Device, Error, Header, Program,
};

use crate::args::{Out, UserData, bytes, list, optional_list, put_list, string};
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, answer, info};
use crate::status::{Code, Result, code_of, create, produce, require, status};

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
        let (pieces, lengths) =
            unsafe { (list(count, pieces)?, list(count, lengths).unwrap_or_default()) };
        let mut source = Vec::new();
        for (index, &piece) in pieces.iter().enumerate() {
            require(!piece.is_null(), cl::INVALID_VALUE)?;
            let text = match lengths.get(index) {
                // SAFETY: a piece without a length is a C string, as specified.
                None | Some(0) => unsafe { CStr::from_ptr(piece) }.to_bytes(),
                // SAFETY: the piece has this length, as specified.
                Some(&length) => unsafe { bytes(piece.cast(), length) }.ok_or(cl::INVALID_VALUE)?,
            };
            // A length that was taken with `sizeof` counts the string's terminator.
            let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            source.try_reserve(end).map_err(|_| cl::OUT_OF_HOST_MEMORY)?;
            source.extend_from_slice(&text[..end]);
        }
        Ok(Program::from_source(context, source))
    })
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
        let (devices, lengths, binaries) =
            unsafe { (list(count, devices)?, list(count, lengths)?, list(count, binaries)?) };
        let devices: Vec<_> = Handle::get_all(devices)?;
        context.check_devices(&devices)?;
        let read = |(&binary, &length)| {
            // SAFETY: each binary has its length, as specified.
            let stored = unsafe { bytes(binary, length) }.filter(|stored| !stored.is_empty());
            Binary::from_bytes(stored.ok_or(cl::INVALID_VALUE)?).map_err(|_| cl::INVALID_BINARY)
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
        let (context, devices) = (context.get()?, unsafe { list(count, devices) }?);
        context.check_devices(&Handle::get_all::<Vec<_>>(devices)?)?;
        Err(cl::INVALID_VALUE)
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
        let (devices, options) = unsafe { (optional_list(count, devices)?, string(options)) };
        data.check(&callback)?;
        let options = options.unwrap_or_default().into_owned();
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
            Err(Error::BuildFailed) => Err(failed),
            Err(Error::InvalidOptions) => return Err(bad_options),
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
        // SAFETY: the lists and the strings are as specified.
        let (step, headers, names) = unsafe {
            let names = optional_list(header_count, header_names)?.iter().map(|&name| string(name));
            let names = names.collect::<Option<Vec<_>>>().ok_or(cl::INVALID_VALUE)?;
            let step = Step::new(device_count, devices, options, callback, data)?;
            (step, optional_list(header_count, headers)?, names)
        };
        let sources: Vec<_> = Handle::get_all(headers)?;
        let mut headers = Vec::new();
        for (name, source) in names.iter().zip(&sources) {
            program.context().check_same(source.context())?;
            headers.push(Header { name, source: source.source().ok_or(cl::INVALID_OPERATION)? });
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
            (Step::new(device_count, devices, options, callback, data)?, list(input_count, inputs)?)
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
        require(value.is_null() || needed <= capacity, cl::INVALID_VALUE)?;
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
        cl::PROGRAM_REFERENCE_COUNT => info(handle.references()?),
        cl::PROGRAM_CONTEXT => info(program.context()),
        cl::PROGRAM_NUM_DEVICES => info(program.devices().len() as u32),
        cl::PROGRAM_DEVICES => info(program.devices()),
        cl::PROGRAM_SOURCE => info([program.source().unwrap_or_default(), &[0]]),
        cl::PROGRAM_IL => info([0u8; 0]),
        cl::PROGRAM_BINARY_SIZES => {
            let size = |binary: Option<Binary>| binary.map_or(0, |binary| binary.to_bytes().len());
            info(binaries(&program)?.into_iter().map(size).collect::<Vec<_>>())
        }
        cl::PROGRAM_NUM_KERNELS => info(program.kernel_names()?.len()),
        cl::PROGRAM_KERNEL_NAMES => info(program.kernel_names()?.join(";")),
        cl::PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | cl::PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            info(false)
        }
        _ => Err(cl::INVALID_VALUE),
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
        cl::PROGRAM_BUILD_STATUS => info(match build.status {
            BuildStatus::None => cl::BUILD_NONE,
            BuildStatus::InProgress => cl::BUILD_IN_PROGRESS,
            BuildStatus::Failed => cl::BUILD_ERROR,
            BuildStatus::Succeeded => cl::BUILD_SUCCESS,
        }),
        cl::PROGRAM_BUILD_OPTIONS => info(&*build.options),
        cl::PROGRAM_BUILD_LOG => info(&*build.log),
        cl::PROGRAM_BINARY_TYPE => info(match build.binary.as_ref().map(Binary::kind) {
            None => cl::PROGRAM_BINARY_TYPE_NONE,
            Some(BinaryKind::Object) => cl::PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(BinaryKind::Library) => cl::PROGRAM_BINARY_TYPE_LIBRARY,
            Some(BinaryKind::Executable) => cl::PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        cl::PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => info(build.variables_size() as usize),
        _ => Err(cl::INVALID_VALUE),
    }
}
