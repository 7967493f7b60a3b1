//! Checked mode's reports about the memory that the host gives to a launch.

use ferrocl_abi::kernel::{Access, ArgInfo};
use ferrocl_check::{Kind, Report};
use ferrocl_compile::Kernel as Code;

use crate::{MapAccess, Memory};

/// An argument whose buffer, image or shared memory is gone.
pub(crate) fn released(kernel: &str, index: usize, arg: &ArgInfo) -> Report {
    let name = if arg.name.is_empty() { index.to_string() } else { format!("`{}`", arg.name) };
    of_kernel(kernel, Kind::Released, format!("argument {name} has been released"))
}

/// The report, if the host has an argument's memory mapped in a way that forbids the launch.
pub(crate) fn mapped(code: &Code, index: usize, memory: &Memory) -> Option<Report> {
    let (access, [reads, writes]) = (memory.mapped_access()?, code.uses(index));
    let (kernel, arg) = (code.name(), &code.signature().args[index]);
    let fault = match access {
        _ if !reads && !writes => return None,
        MapAccess::Read if !writes || memory.attributes().kernel_access() == Access::Read => {
            return None;
        }
        MapAccess::Read => "may be written by the kernel while the host has it mapped for reading",
        _ => "is used by the kernel while the host has it mapped for writing",
    };
    let message = format!("argument `{}` ({} bytes) {fault}", arg.name, memory.size());
    Some(of_kernel(kernel, Kind::Mapped, message))
}

fn of_kernel(kernel: &str, kind: Kind, message: String) -> Report {
    Report { kernel: Some(kernel.to_owned()), ..Report::new(kind, message) }
}
