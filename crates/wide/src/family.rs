//! The encodings of one operation.
//!
//! VEX is the shorter, and is all that AVX2 has. EVEX adds 512 bits, registers 16 to 31 and write
//! masks. Which of the two an instruction gets is settled once it has its registers.

use iced_x86::Code;

use crate::machine::Size;

/// An operation's encodings. [`Code::INVALID`] stands for one that it lacks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Family {
    /// The encoding for AVX2, or the only one of an instruction on general or mask registers.
    pub(crate) short: Code,
    pub(crate) evex: Code,
    /// Whether those are the forms for 256 and 512 bits, and stand for the narrower ones too.
    pub(crate) is_sized: bool,
}

impl Family {
    /// The operation that no CPU has.
    pub(crate) const NONE: Family =
        Family { short: Code::INVALID, evex: Code::INVALID, is_sized: false };

    /// The forms whose widest vector has this size. iced-x86 numbers an operation's forms in the
    /// order of their sizes.
    pub(crate) fn at(self, size: Size) -> Family {
        if !self.is_sized {
            return self;
        }
        let halved = |widest: Code, times: usize| {
            let code = (widest as usize).checked_sub(times).and_then(|it| Code::try_from(it).ok());
            code.filter(|code| code.mnemonic() == widest.mnemonic()).unwrap_or(Code::INVALID)
        };
        let (short, evex) = match size {
            Size::Zmm => (Code::INVALID, self.evex),
            Size::Ymm => (self.short, halved(self.evex, 1)),
            _ => (halved(self.short, 1), halved(self.evex, 2)),
        };
        Family { short, evex, is_sized: false }
    }
}

impl From<Code> for Family {
    fn from(short: Code) -> Family {
        Family { short, ..Family::NONE }
    }
}
