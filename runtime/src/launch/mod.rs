//! Readying a launch, if it is within what the device has.

mod recent;
mod watch;
mod work_size;

use std::sync::Arc;

use ferrocl_abi::kernel::{Access, ArgKind};
use ferrocl_compile::{Arg, Kernel as Code, Launch, Watch};

pub(crate) use self::recent::Recent;
pub(crate) use self::watch::{Given, watch};
pub use self::work_size::WorkSize;
pub(crate) use self::work_size::suggest;
use crate::scheduler::KERNEL_STACK;
use crate::{Device, Error, Profile, Result, refusal};

/// What the device has too little of, in words for the context's callback.
pub(crate) type Lack = String;

/// Checks sizes and limits, and makes or finds the code. An empty range gives no launch. With
/// [`Error::OutOfResources`], `lack` is set.
pub(crate) fn prepare(
    device: &Device,
    code: &Arc<Code>,
    size: &WorkSize,
    values: &[Arg],
    watch: Option<Watch>,
    lack: &mut Option<Lack>,
) -> Result<Option<Launch>> {
    let Some(range) = size.check(code, device)? else { return Ok(None) };
    let launch = check_arguments(code, values, device.profile()).and_then(|()| {
        let launch = match watch {
            Some(watch) => code.prepare_checked(&range, values, device.compute_units(), watch),
            None => code.prepare(&range, values, device.compute_units()),
        };
        let mut launch = launch.map_err(|error| error.to_string())?;
        launch.print_with(crate::system::print);
        within(code, "bytes of stack", launch.stack_size() as u64, KERNEL_STACK as u64)?;
        Ok(Some(launch))
    });
    launch.map_err(|words| refusal!(Error::OutOfResources, "{}", lack.insert(words)))
}

/// Bytes of local memory for a work-group.
pub(crate) fn local_memory(code: &Code, values: &[Arg]) -> u64 {
    values.iter().fold(code.local_memory(), |total, value| match value {
        Arg::Local(size) => total.saturating_add(*size),
        _ => total,
    })
}

fn check_arguments(
    code: &Code,
    values: &[Arg],
    profile: &Profile,
) -> std::result::Result<(), Lack> {
    within(code, "bytes of local memory", local_memory(code, values), profile.local_memory)?;
    if profile.emulates.is_none() {
        return Ok(());
    }
    let (mut parameters, mut constants) = (0, 0);
    for (info, value) in code.signature().args.iter().zip(values) {
        parameters += match info.kind {
            ArgKind::Value(size) | ArgKind::Aggregate(size) => size,
            _ => size_of::<usize>() as u64,
        };
        if let (ArgKind::Constant, &Arg::Memory { size, .. }) = (info.kind, value) {
            constants += 1;
            let size = if value.is_anywhere() { 0 } else { size };
            within(code, "bytes in a constant buffer", size, profile.constant_memory)?;
        }
    }
    within(code, "bytes in a constant variable", code.largest_constant(), profile.constant_memory)?;
    within(code, "constant arguments", constants, profile.constant_args.into())?;
    let count = |is_kind: fn(ArgKind) -> bool| {
        code.signature().args.iter().filter(|info| is_kind(info.kind)).count() as u64
    };
    let read = count(|kind| matches!(kind, ArgKind::Image(_, Access::Read)));
    let written =
        count(|kind| matches!(kind, ArgKind::Image(_, Access::Write | Access::ReadWrite)));
    within(code, "images to read", read, profile.read_image_args.into())?;
    within(code, "images to write", written, profile.write_image_args.into())?;
    within(code, "samplers", count(|kind| kind == ArgKind::Sampler), profile.samplers.into())?;
    within(code, "bytes of arguments", parameters, profile.parameter_size)
}

fn within(code: &Code, what: &str, needed: u64, limit: u64) -> std::result::Result<(), Lack> {
    if needed <= limit {
        return Ok(());
    }
    Err(format!("kernel `{}` needs {needed} {what}, and the device has {limit}", code.name()))
}
