//! Shows x86-64 code as text.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

use crate::{Object, Routine};

/// Appends a routine's instructions, with the source line that each run of them comes from.
pub fn disassemble(object: &Object, routine: &Routine, text: &mut String) {
    let mut formatter = IntelFormatter::new();
    formatter.options_mut().set_branch_leading_zeros(false);
    let (start, mut lines) = (routine.bytes.start, routine.lines.iter().peekable());
    let bytes = &object.bytes[start as usize..routine.bytes.end as usize];
    *text += &format!("{}:\n", routine.name);
    for instruction in Decoder::with_ip(64, bytes, start.into(), DecoderOptions::NONE) {
        *text += &format!("{:6X}  ", instruction.ip());
        formatter.format(&instruction, text);
        if let Some((_, loc)) = lines.next_if(|&&(at, _)| u64::from(at) <= instruction.ip()) {
            *text += &format!("  ; line {}", loc.line);
        }
        text.push('\n');
    }
}
