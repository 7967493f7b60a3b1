//! Checked mode's reports about the memory that the host gives to a launch.

use ferrocl_abi::kernel::{Access, ArgInfo, ArgKind};
use ferrocl_check::{Kind, Report};

use crate::{MapAccess, Memory};

/// An argument whose buffer, image or shared memory is gone.
pub(crate) fn released(kernel: &str, index: usize, arg: &ArgInfo) -> Report {
    let name = if arg.name.is_empty() { index.to_string() } else { format!("`{}`", arg.name) };
    of_kernel(kernel, Kind::Released, format!("argument {name} has been released"))
}

/// The report, if the host has an argument's memory mapped in a way that forbids the launch.
pub(crate) fn mapped(kernel: &str, arg: &ArgInfo, memory: &Memory) -> Option<Report> {
    let only_reads = arg.is_const
        || matches!(arg.kind, ArgKind::Image(_, Access::Read))
        || memory.attributes().kernel_access() == Access::Read;
    let fault = match memory.mapped_access()? {
        MapAccess::Read if only_reads => return None,
        MapAccess::Read => "may be written by the kernel while the host has it mapped for reading",
        _ => "is used by the kernel while the host has it mapped for writing",
    };
    let message = format!("argument `{}` ({} bytes) {fault}", arg.name, memory.size());
    Some(of_kernel(kernel, Kind::Mapped, message))
}

fn of_kernel(kernel: &str, kind: Kind, message: String) -> Report {
    Report { kernel: Some(kernel.to_owned()), ..Report::new(kind, message) }
}
