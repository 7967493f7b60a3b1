//! Checked mode's reports about the memory that the host gives to a launch.

use ferrocl_abi::kernel::Access;
use ferrocl_check::{Kind, Report};
use ferrocl_compile::Kernel as Code;

use crate::{Finding, MapAccess, Memory, Trace};

/// An argument whose buffer, image or shared memory is gone.
pub(crate) fn released(code: &Code, index: usize, made: Option<&Trace>) -> Finding {
    let arg = &code.signature().args[index];
    let name = if arg.name.is_empty() { index.to_string() } else { format!("`{}`", arg.name) };
    let message = format!("argument {name} has been released");
    of_kernel(code.name(), Kind::Released, message).with("made", made)
}

/// The report, if the host has an argument's memory mapped in a way that forbids the launch.
pub(crate) fn mapped(code: &Code, index: usize, memory: &Memory) -> Option<Finding> {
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
    Some(of_kernel(kernel, Kind::Mapped, message).with("made", memory.made.as_ref()))
}

fn of_kernel(kernel: &str, kind: Kind, message: String) -> Finding {
    Finding::of_call(Report { kernel: Some(kernel.to_owned()), ..Report::new(kind, message) })
}
