//! Kernel `printf`: how its arguments are packed, and how they become text.
//!
//! Each argument after the format is a [`Header`] of 8 bytes, then its components back to back
//! (three for a 3-vector), padded to a multiple of 8 bytes. Scalars have had C's default
//! promotions; vectors have not.

mod conversion;
mod float;

use conversion::Conversion;

/// What kind of value an argument holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// An integer of either sign.
    Integer = 0,
    /// A `float` or `double`.
    Float = 1,
    /// An address, which `%s` follows.
    Pointer = 2,
}

/// Describes one packed argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The kind of value.
    pub class: Class,
    /// Bytes in one component.
    pub size: u8,
    /// The number of components.
    pub lanes: u8,
}

impl Header {
    /// The little-endian word that stands before the argument.
    pub fn to_word(self) -> u64 {
        self.class as u64 | u64::from(self.size) << 8 | u64::from(self.lanes) << 16
    }

    fn from_word(word: [u8; 8]) -> Option<Header> {
        let [class, size, lanes, ..] = word;
        let class = *[Class::Integer, Class::Float, Class::Pointer].get(usize::from(class))?;
        (matches!(size, 1 | 2 | 4 | 8) && lanes > 0).then_some(Header { class, size, lanes })
    }
}

/// Appends to `out` what `printf` prints for `format` and the packed `args`, and says whether they
/// were well-formed. `string_at` gives the bytes before the first NUL at an address.
///
/// The text is that of the "C" locale. After a fault, `out` holds what came before it.
pub fn format(
    format: &[u8],
    args: &[u8],
    string_at: &dyn Fn(u64) -> Vec<u8>,
    out: &mut Vec<u8>,
) -> bool {
    print_all(format, Arguments(args), string_at, out).is_some()
}

/// What a conversion of a format prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// A scalar or a vector.
    Number {
        /// Whether it is of a floating-point type.
        is_float: bool,
        /// Bytes in a component, if a length modifier says.
        size: Option<u8>,
        /// The number of components.
        lanes: u8,
    },
    /// A pointer to characters.
    String,
    /// Any pointer.
    Pointer,
}

/// What each argument after `format` must be, with the conversion that takes it. A malformed
/// conversion wants nothing, and ends the list.
pub fn wanted(mut format: &[u8]) -> Vec<(&[u8], Option<Wanted>)> {
    const INT: Wanted = Wanted::Number { is_float: false, size: None, lanes: 1 };
    let mut all = Vec::new();
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        let (start, mut stars) = (&format[percent..], 0);
        format = &start[1..];
        let conversion = Conversion::parse(&mut format, &mut || {
            stars += 1;
            Some(0)
        });
        let spelling = &start[..start.len() - format.len()];
        all.extend(std::iter::repeat_n((spelling, Some(INT)), stars));
        match conversion.map(|conversion| (conversion.letter, conversion.wanted())) {
            Some((b'%', _)) => {}
            Some((_, Some(wanted))) => all.push((spelling, Some(wanted))),
            _ => return [all, vec![(spelling, None)]].concat(),
        }
    }
    all
}

fn print_all(
    mut format: &[u8],
    mut args: Arguments<'_>,
    string_at: &dyn Fn(u64) -> Vec<u8>,
    out: &mut Vec<u8>,
) -> Option<()> {
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        out.extend_from_slice(&format[..percent]);
        format = &format[percent + 1..];
        let conversion = Conversion::parse(&mut format, &mut || args.next()?.components().next())?;
        if conversion.letter == b'%' {
            out.push(b'%');
            continue;
        }
        let argument = args.next()?;
        if argument.header.lanes != conversion.lanes {
            return None;
        }
        for (lane, bits) in argument.components().enumerate() {
            if lane > 0 {
                out.push(b',');
            }
            conversion.print(argument.header, bits, string_at, out)?;
        }
    }
    out.extend_from_slice(format);
    Some(())
}

/// The packed arguments that have not been printed yet.
struct Arguments<'a>(&'a [u8]);

struct Argument<'a> {
    header: Header,
    bytes: &'a [u8],
}

impl<'a> Iterator for Arguments<'a> {
    type Item = Argument<'a>;

    fn next(&mut self) -> Option<Argument<'a>> {
        let (word, rest) = self.0.split_first_chunk()?;
        let header = Header::from_word(*word)?;
        let length = usize::from(header.size) * usize::from(header.lanes);
        let bytes = rest.get(..length)?;
        self.0 = rest.get(length.next_multiple_of(8)..).unwrap_or_default();
        Some(Argument { header, bytes })
    }
}

impl Argument<'_> {
    /// The bits of each component, zero-extended.
    fn components(&self) -> impl Iterator<Item = u64> {
        self.bytes.chunks_exact(self.header.size.into()).map(|bytes| {
            let mut word = [0; 8];
            word[..bytes.len()].copy_from_slice(bytes);
            u64::from_le_bytes(word)
        })
    }
}

#[cfg(test)]
mod tests;
