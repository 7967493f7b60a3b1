//! The lines of source that locations in a program's IR stand for.

use std::sync::Arc;

use super::unit::Unit;
use crate::build::file_name_in;

/// A line as it was written if that text is at hand, and else as it was preprocessed.
pub(super) fn line(units: &[Arc<Unit>], file: &str, number: u32) -> Option<String> {
    let text = units.iter().enumerate().find_map(|(index, unit)| {
        let own = unit.module.files.iter().find(|own| file_name_in(index, own) == file)?;
        let (preprocessed, written) = unit.texts()?;
        // `#line` may have given the number to another line of the written text.
        let renumbers = |text: &[u8]| text.windows(5).any(|word| word == b"#line");
        match written.filter(|written| written.name == *own && !renumbers(&written.text)) {
            Some(written) => lines(&written.text).nth((number as usize).checked_sub(1)?),
            None => preprocessed_line(preprocessed, own, number),
        }
    })?;
    Some(String::from_utf8_lossy(text.trim_ascii_end()).into_owned())
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n')
}

fn preprocessed_line<'a>(text: &'a [u8], file: &str, wanted: u32) -> Option<&'a [u8]> {
    let quoted = format!("\"{}\"", file.replace('\\', "\\\\"));
    let (mut is_in_file, mut number) = (false, 0u32);
    lines(text).find(|line| {
        let Some(marker) = line.strip_prefix(b"#line ") else {
            number = number.wrapping_add(1);
            return is_in_file && number.wrapping_sub(1) == wanted && !line.starts_with(b"#");
        };
        let marker = String::from_utf8_lossy(marker);
        let (digits, name) = marker.split_once(' ').unwrap_or((&marker, ""));
        number = digits.parse().unwrap_or(0);
        is_in_file = if name.is_empty() { is_in_file } else { name == quoted };
        false
    })
}
