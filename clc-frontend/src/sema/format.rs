//! Checks the arguments of `printf` against its format.

use ferrocl_abi::printf::{self, Wanted};

use super::Sema;
use super::tree::{Kind, Node};
use super::types::Ty;
use crate::builtins::Number;
use crate::policy::Rule;
use crate::warning::Warning;

impl<'a> Sema<'a, '_> {
    pub(super) fn check_format(&mut self, format: Node<'a>, args: &[Node<'a>]) {
        let Some(text) = self.literal_of(format) else {
            return self.broken(
                Rule::ComputedFormat,
                format.at,
                "a format must be a string literal",
            );
        };
        let mut args = args.iter();
        for (spelling, wanted) in printf::wanted(&text) {
            let spelling = String::from_utf8_lossy(spelling);
            let Some(wanted) = wanted else {
                let text = format!("`{}` is no conversion of `printf`", spelling.escape_debug());
                return self.warn(Warning::FormatInvalidSpecifier, format.at, text);
            };
            let Some(arg) = args.next() else {
                let text = format!("`{spelling}` has no argument");
                return self.warn(Warning::FormatInsufficientArgs, format.at, text);
            };
            if !fits(arg.ty, wanted) {
                let advice = conversion_for(arg.ty).map(|right| format!("; use `{right}`"));
                let text = format!("`{spelling}` does not fit `{}`", arg.ty);
                self.warn(Warning::Format, arg.at, text + &advice.unwrap_or_default());
            }
        }
        if let Some(extra) = args.next() {
            self.warn(
                Warning::FormatExtraArgs,
                extra.at,
                "the format does not print this argument",
            );
        }
    }

    /// The text of a constant array, up to its NUL.
    fn literal_of(&self, pointer: Node<'a>) -> Option<Vec<u8>> {
        let Kind::Address(place) = pointer.kind else { return None };
        let Kind::Global(index) = place.kind else { return None };
        let global = Some(&self.program.globals[index]).filter(|global| global.is_fixed)?;
        Some(global.data.bytes.iter().copied().take_while(|&byte| byte != 0).collect())
    }
}

fn fits(ty: Ty<'_>, wanted: Wanted) -> bool {
    let (is_float, size, lanes) = match wanted {
        Wanted::Pointer => return ty.pointee().is_some(),
        Wanted::String => {
            let is_char = |to: Ty| matches!(to.shape(), Some((Number::Char | Number::UChar, 1)));
            return ty.pointee().is_some_and(|to| is_char(to) || to.is_void());
        }
        Wanted::Number { is_float, size, lanes } => (is_float, size.map(u64::from), lanes.into()),
    };
    ty.shape().is_some_and(|(number, given)| {
        let bytes = number.scalar().bytes();
        (number.is_float(), given) == (is_float, lanes)
            && match lanes {
                1 => is_float || (bytes == 8) == (size == Some(8)),
                // Without a length, the components are taken to be as wide as a scalar would be.
                _ => bytes == size.unwrap_or(if is_float { 8 } else { 4 }),
            }
    })
}

fn conversion_for(ty: Ty<'_>) -> Option<String> {
    let (number, lanes) = ty.shape()?;
    let letter = match number {
        _ if number.is_float() => 'f',
        _ if number.is_signed() => 'd',
        _ => 'u',
    };
    Some(match (lanes, number.bits()) {
        (1, 64) if !number.is_float() => format!("%l{letter}"),
        (1, _) => format!("%{letter}"),
        (_, bits) => {
            format!("%v{lanes}{}{letter}", ["hh", "h", "hl", "l"][bits.ilog2() as usize - 3])
        }
    })
}
