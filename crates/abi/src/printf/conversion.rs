//! One conversion specification: `%[flags][width][.precision][vector][length]letter`.

use super::{Class, Header, Wanted, float};

/// The largest width or precision. C asks for 4,095; the bound keeps one call's output small.
const FIELD_LIMIT: usize = 0x7fff;

/// Gives the next argument, for a `*`.
type Star<'a> = &'a mut dyn FnMut() -> Option<u64>;

#[derive(Default)]
pub(super) struct Conversion {
    pub letter: u8,
    pub lanes: u8,
    left: bool,
    plus: bool,
    space: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    /// Bytes in the type that the length modifier names.
    length: Option<u8>,
}

impl Conversion {
    /// Reads what follows a `%`. A `*` takes its value from `args`.
    pub fn parse(text: &mut &[u8], args: Star<'_>) -> Option<Conversion> {
        let mut this = Conversion { lanes: 1, ..Conversion::default() };
        loop {
            match text.first()? {
                b'-' => this.left = true,
                b'+' => this.plus = true,
                b' ' => this.space = true,
                b'#' => this.alternate = true,
                b'0' => this.zeros = true,
                _ => break,
            }
            *text = &text[1..];
        }
        let width = field(text, args)?;
        this.left |= width < 0;
        this.width = width.unsigned_abs();
        if eat(text, ".") {
            this.precision = usize::try_from(field(text, args)?).ok();
        }
        if eat(text, "v") {
            this.lanes = u8::try_from(number(text)).ok().filter(|n| matches!(n, 2..=4 | 8 | 16))?;
        }
        let lengths =
            [("hh", 1), ("hl", 4), ("h", 2), ("ll", 8), ("l", 8), ("z", 8), ("t", 8), ("j", 8)];
        this.length = lengths.into_iter().find(|(name, _)| eat(text, name)).map(|(_, size)| size);
        this.letter = *text.split_off_first()?;
        Some(this)
    }

    /// What it prints, if the letter is one that prints an argument.
    pub fn wanted(&self) -> Option<Wanted> {
        let number = |is_float| Wanted::Number { is_float, size: self.length, lanes: self.lanes };
        Some(match self.letter {
            b'a' | b'e' | b'f' | b'g' | b'A' | b'E' | b'F' | b'G' => number(true),
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c' => number(false),
            b's' => Wanted::String,
            b'p' => Wanted::Pointer,
            _ => return None,
        })
    }

    /// Prints one component of an argument, unless its type does not suit the letter.
    pub fn print(
        &self,
        header: Header,
        bits: u64,
        string_at: &dyn Fn(u64) -> Vec<u8>,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        match (self.letter, header.class) {
            (b'a' | b'e' | b'f' | b'g' | b'A' | b'E' | b'F' | b'G', Class::Float) => {
                let value = match header.size {
                    4 => f32::from_bits(bits as u32).into(),
                    8 => f64::from_bits(bits),
                    _ => return None,
                };
                self.print_float(value, out);
            }
            (_, Class::Float) => return None,
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', _) => self.print_integer(header, bits, out),
            (b'c', _) => self.pad("", &[bits as u8], false, out),
            (b'p', _) => self.pad("0x", format!("{bits:x}").as_bytes(), false, out),
            (b's', _) if bits == 0 => self.pad("", b"(null)", false, out),
            (b's', Class::Pointer) => {
                let mut text = string_at(bits);
                text.truncate(self.precision.unwrap_or(usize::MAX));
                self.pad("", &text, false, out);
            }
            _ => return None,
        }
        Some(())
    }

    fn print_integer(&self, header: Header, bits: u64, out: &mut Vec<u8>) {
        let named = self.length.unwrap_or(if self.lanes == 1 { 4 } else { header.size });
        let unused = 64 - 8 * u32::from(named.min(header.size));
        let (signed, unsigned) = ((bits << unused) as i64 >> unused, bits << unused >> unused);
        let (prefix, mut digits) = match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            _ => (if self.alternate && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
        };
        if let Some(precision) = self.precision {
            digits = format!("{:0>precision$}", digits.trim_start_matches('0'));
        }
        if self.letter == b'o' && self.alternate && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        self.pad_number(prefix, &digits, self.precision.is_none(), out);
    }

    fn print_float(&self, value: f64, out: &mut Vec<u8>) {
        let letter = self.letter.to_ascii_lowercase();
        let sign = self.sign(value.is_sign_negative() && !value.is_nan());
        let base = if letter == b'a' && value.is_finite() { "0x" } else { "" };
        let digits = float::digits(letter, value.abs(), self.precision, self.alternate);
        self.pad_number(&format!("{sign}{base}"), &digits, value.is_finite(), out);
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    fn pad_number(&self, prefix: &str, digits: &str, may_zero_fill: bool, out: &mut Vec<u8>) {
        let start = out.len();
        self.pad(prefix, digits.as_bytes(), self.zeros && may_zero_fill, out);
        if self.letter.is_ascii_uppercase() {
            out[start..].make_ascii_uppercase();
        }
    }

    fn pad(&self, prefix: &str, body: &[u8], zero_fill: bool, out: &mut Vec<u8>) {
        let padding = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = match (self.left, zero_fill) {
            (true, _) => (0, 0, padding),
            (false, true) => (0, padding, 0),
            (false, false) => (padding, 0, 0),
        };
        out.resize(out.len() + before, b' ');
        out.extend_from_slice(prefix.as_bytes());
        out.resize(out.len() + zeros, b'0');
        out.extend_from_slice(body);
        out.resize(out.len() + after, b' ');
    }
}

/// Reads a width or a precision.
fn field(text: &mut &[u8], args: Star<'_>) -> Option<isize> {
    let value = match eat(text, "*") {
        true => args()? as i32 as isize,
        false => number(text),
    };
    (value.unsigned_abs() <= FIELD_LIMIT).then_some(value)
}

fn number(text: &mut &[u8]) -> isize {
    let mut value = 0isize;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        value = value.saturating_mul(10).saturating_add(isize::from(digit - b'0'));
        *text = rest;
    }
    value
}

fn eat(text: &mut &[u8], prefix: &str) -> bool {
    text.strip_prefix(prefix.as_bytes()).map(|rest| *text = rest).is_some()
}
