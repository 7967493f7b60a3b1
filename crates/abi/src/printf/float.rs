//! The digits of a floating-point number. Rust's formatting is exact and rounds ties to even, as
//! C's does in the default rounding mode.

/// Spells a value with no sign for `%a` (less its `0x`), `%e`, `%f` or `%g`.
pub(super) fn digits(letter: u8, value: f64, precision: Option<usize>, alternate: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.to_owned();
    }
    let places = precision.unwrap_or(6);
    let (mut mantissa, exponent) = match letter {
        b'a' => hexadecimal(value, precision),
        b'f' => (format!("{value:.places$}"), String::new()),
        b'e' => {
            let (mantissa, exponent) = scientific(value, places);
            (mantissa, format!("e{exponent:+03}"))
        }
        _ => shortest(value, places.max(1), alternate),
    };
    if alternate && !mantissa.contains('.') {
        mantissa.push('.');
    }
    mantissa + &exponent
}

fn scientific(value: f64, places: usize) -> (String, i32) {
    let text = format!("{value:.places$e}");
    let (mantissa, exponent) = text.split_once('e').expect("`e` formatting has an exponent");
    (mantissa.to_owned(), exponent.parse().expect("an exponent is a small integer"))
}

fn shortest(value: f64, significant: usize, keep_zeros: bool) -> (String, String) {
    let (mantissa, exponent) = scientific(value, significant - 1);
    let (mut mantissa, exponent) = match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(places) if exponent >= -4 => (format!("{value:.places$}"), String::new()),
        _ => (mantissa, format!("e{exponent:+03}")),
    };
    if !keep_zeros && mantissa.contains('.') {
        mantissa.truncate(mantissa.trim_end_matches('0').trim_end_matches('.').len());
    }
    (mantissa, exponent)
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let (biased, fraction) = ((value.to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
    let (significand, exponent) = match (biased, fraction) {
        (0, 0) => (0, 0),
        (0, _) => (fraction, -1022),
        _ => (fraction | 1 << 52, biased - 1023),
    };
    let needed = DIGITS.saturating_sub(fraction.trailing_zeros() as usize / 4);
    let places = precision.unwrap_or(needed);
    let kept = places.min(DIGITS);
    let unit = 1u64 << (4 * (DIGITS - kept));
    let (whole, twice_rest) = (significand / unit, significand % unit * 2);
    let rounded = whole + u64::from(twice_rest > unit || twice_rest == unit && whole % 2 == 1);
    let mut mantissa = format!("{rounded:0width$x}{}", "0".repeat(places - kept), width = kept + 1);
    if places > 0 {
        mantissa.insert(1, '.');
    }
    (mantissa, format!("p{exponent:+}"))
}
