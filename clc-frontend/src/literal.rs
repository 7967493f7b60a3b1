//! The values of numbers, characters and strings.

use thiserror::Error;

/// What a number's spelling says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer {
        value: u64,
        decimal: bool,
        unsigned: bool,
        long: bool,
    },
    /// The bits of a `half`.
    Half(u16),
    Float(f32),
    Double(f64),
}

#[derive(Clone, Debug, Error, PartialEq)]
pub enum LiteralError {
    #[error("invalid number `{0}`")]
    Malformed(String),
    #[error("integer `{0}` is too large for any type")]
    TooLarge(String),

    #[error("empty character constant")]
    EmptyChar,
    #[error("escape sequence is incomplete or out of range")]
    Escape,
}

/// Reads a preprocessing number. With `single`, a number with no suffix is a `float`.
pub fn number(text: &str, single: bool) -> Result<Number, LiteralError> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let exponent = if radix == 16 { b'p' } else { b'e' };
    if digits.bytes().any(|byte| byte == b'.' || byte.to_ascii_lowercase() == exponent) {
        return float(text, radix == 16, single);
    }
    let end = digits.find(|c: char| !c.is_digit(radix)).unwrap_or(digits.len());
    let (digits, suffix) = digits.split_at(end);
    let size = suffix.strip_prefix(['u', 'U']).or(suffix.strip_suffix(['u', 'U']));
    let long = match size.unwrap_or(suffix) {
        "" if !digits.is_empty() => false,
        "l" | "L" | "ll" | "LL" if !digits.is_empty() => true,
        _ => return Err(LiteralError::Malformed(text.to_owned())),
    };
    let value =
        u64::from_str_radix(digits, radix).map_err(|_| LiteralError::TooLarge(text.to_owned()))?;
    Ok(Number::Integer { value, decimal: radix == 10, unsigned: size.is_some(), long })
}

fn float(text: &str, hex: bool, single: bool) -> Result<Number, LiteralError> {
    let (digits, single) = match text.as_bytes() {
        [.., b'f' | b'F'] => (&text[..text.len() - 1], true),
        [.., b'l' | b'L'] => (&text[..text.len() - 1], false),
        [.., b'h' | b'H'] => {
            let bits = half(&text[..text.len() - 1], hex);
            return bits.map(Number::Half).ok_or_else(|| LiteralError::Malformed(text.to_owned()));
        }
        _ => (text, single),
    };
    let number = match (hex, single) {
        (false, true) => digits.parse().ok().map(Number::Float),
        (false, false) => digits.parse().ok().map(Number::Double),
        (true, true) => {
            hex_float(&digits[2..], 24, 8).map(|bits| Number::Float(f32::from_bits(bits as u32)))
        }
        (true, false) => {
            hex_float(&digits[2..], 53, 11).map(|bits| Number::Double(f64::from_bits(bits)))
        }
    };
    number.ok_or_else(|| LiteralError::Malformed(text.to_owned()))
}

fn half(digits: &str, hex: bool) -> Option<u16> {
    if hex {
        return hex_float(&digits[2..], 11, 5).map(|bits| bits as u16);
    }
    let value: f64 = digits.parse().ok()?;
    // The `f64` may be a tie between two halves where the decimal is not, so their digits decide.
    // Such a tie has far fewer than 60.
    let significant = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or(text).replace('.', "");
        mantissa.trim_matches('0').to_owned()
    };
    let bias = significant(digits).cmp(&significant(&format!("{value:.60e}"))) as i64;
    let (exponent, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let mantissa = (4 * (1 << 52 | fraction)).wrapping_add_signed(bias);
    Some(nearest(mantissa, exponent as i64 - 1077, 11, 5) as u16)
}

/// The bits of the nearest number that has `precision` significant bits.
fn hex_float(text: &str, precision: i64, exponent_bits: u32) -> Option<u64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let magnitude = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    if magnitude.is_empty() || whole.len() + fraction.len() == 0 {
        return None;
    }
    let magnitude = magnitude
        .chars()
        .try_fold(0, |sum: i64, c| Some((sum * 10 + i64::from(c.to_digit(10)?)).min(1 << 40)))?;
    let sign = if exponent.starts_with('-') { -1 } else { 1 };
    let mut exponent = sign * magnitude - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits this far down can only break a tie.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    Some(nearest(mantissa, exponent, precision, exponent_bits))
}

/// The bits of `mantissa * 2^exponent`, rounded to even.
fn nearest(mantissa: u64, exponent: i64, precision: i64, exponent_bits: u32) -> u64 {
    if mantissa == 0 {
        return 0;
    }
    let bias = (1 << (exponent_bits - 1)) - 1;
    let top = (exponent + i64::from(mantissa.ilog2())).max(1 - bias);
    if top > bias {
        return ((1 << exponent_bits) - 1) << (precision - 1);
    }
    let wide = u128::from(mantissa);
    let rounded = match top - (precision - 1) - exponent {
        dropped @ ..=0 => wide << -dropped,
        dropped @ 1..=100 => (wide + (1 << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped,
        _ => 0,
    };
    // The leading bit, and any carry from rounding, add to the exponent field.
    (((top + bias - 1) as u64) << (precision - 1)) + rounded as u64
}

/// The value of a character constant, which is an `int`.
pub fn character(spelling: &[u8]) -> Result<i32, LiteralError> {
    match string(spelling.strip_prefix(b"L").unwrap_or(spelling))?[..] {
        [] => Err(LiteralError::EmptyChar),
        [only] => Ok((only as i8).into()),
        ref several => Ok(several.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// The bytes between the quotes, with escapes replaced.
pub fn string(spelling: &[u8]) -> Result<Vec<u8>, LiteralError> {
    let mut rest = &spelling[1..spelling.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    while let [first, after @ ..] = rest {
        rest = after;
        let (b'\\', [escape, after @ ..]) = (first, rest) else {
            bytes.push(*first);
            continue;
        };
        if !escape.is_ascii_digit() || *escape > b'7' {
            rest = after;
        }
        let narrow = |code: u32| u8::try_from(code).map_err(|_| LiteralError::Escape);
        match escape {
            b'0'..=b'7' => bytes.push(narrow(digits(&mut rest, 8, 3)?)?),
            b'x' => bytes.push(narrow(digits(&mut rest, 16, usize::MAX)?)?),
            b'u' | b'U' => {
                let code = digits(&mut rest, 16, if *escape == b'u' { 4 } else { 8 })?;
                let c = char::from_u32(code).ok_or(LiteralError::Escape)?;
                bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
            }
            _ => {
                let control = b"abefnrtv".iter().position(|letter| letter == escape);
                bytes.push(control.map_or(*escape, |index| b"\x07\x08\x1b\x0c\n\r\t\x0b"[index]));
            }
        }
    }
    Ok(bytes)
}

fn digits(rest: &mut &[u8], radix: u32, most: usize) -> Result<u32, LiteralError> {
    let count = rest.iter().take(most).take_while(|&&b| char::from(b).is_digit(radix)).count();
    let (digits, after) = rest.split_at(count);
    *rest = after;
    u32::from_str_radix(&String::from_utf8_lossy(digits), radix).map_err(|_| LiteralError::Escape)
}

/// A string literal whose value is `bytes`.
pub fn quote(bytes: &[u8]) -> Vec<u8> {
    let mut spelling = vec![b'"'];
    for &byte in bytes {
        match byte {
            b'"' | b'\\' | b'?' => spelling.extend([b'\\', byte]),
            0..32 => spelling.extend(format!("\\{byte:03o}").bytes()),
            _ => spelling.push(byte),
        }
    }
    spelling.push(b'"');
    spelling
}

#[cfg(test)]
mod tests {
    use super::{Number, number};

    #[test]
    fn hex_floats_round_to_nearest_even() {
        for (text, bits) in [
            ("0x1p0f", 0x3f80_0000),
            ("0x1.000001p0f", 0x3f80_0000),
            ("0x1.000003p0f", 0x3f80_0002),
            ("0x1.00000100000000000001p0f", 0x3f80_0001),
            ("0x1p-149f", 1),
            ("0x1p-150f", 0),
            ("0x1.8p-150f", 1),
            ("0x0.ffffffp-126f", 0x0080_0000),
            ("0x1.ffffffp127f", 0x7f80_0000),
            ("0x1p-99999999999999999999f", 0),
        ] {
            assert_eq!(number(text, false), Ok(Number::Float(f32::from_bits(bits))), "{text}");
        }
        assert_eq!(number("0x1.fffffffffffffp1023", false), Ok(Number::Double(f64::MAX)));
        assert_eq!(number("0x.8p-1073", false), Ok(Number::Double(f64::from_bits(1))));
    }

    #[test]
    fn halves_round_once() {
        for (text, bits) in [
            ("0.0h", 0),
            ("1.0H", 0x3c00),
            ("0x1.ffcp15h", 0x7bff),
            ("65519.9h", 0x7bff),
            ("65520.0h", 0x7c00),
            ("1e999h", 0x7c00),
            ("2049.0h", 0x6800),
            ("2049.00000000000000000001h", 0x6801),
            ("2051.0h", 0x6802),
            ("2050.99999999999999999999h", 0x6801),
            ("6e-8h", 1),
        ] {
            assert_eq!(number(text, false), Ok(Number::Half(bits)), "{text}");
        }
    }

    #[test]
    fn malformed_numbers() {
        for text in ["0x", "08", "1f", "1e", "1.0q", "0x1.0", "1uu", "1lul", "1.2.3", "0xp1"] {
            assert!(number(text, false).is_err(), "{text}");
        }
    }
}
