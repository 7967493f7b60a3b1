//! The values of a profile file, with messages that say what a wrong one should be.

use std::ops::RangeInclusive;

use toml::Spanned;
use toml::de::DeValue;

use super::file::Fault;

const UNITS: [(&str, u64); 5] =
    [("B", 1), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("TiB", 1 << 40)];

/// A value, its key, and the text of the whole file.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub key: &'a str,
    pub value: &'a Spanned<DeValue<'a>>,
    pub source: &'a str,
}

impl<'a> Value<'a> {
    /// A mistake at this value.
    pub fn fault(self, message: String) -> Fault {
        Fault { at: self.value.span().start, message }
    }

    /// The fault of a value that is not what it must be.
    pub fn must_be(self, expected: &str) -> Fault {
        let written = self.source.get(self.value.span()).and_then(|text| text.lines().next());
        let written: String = written.unwrap_or_default().chars().take(80).collect();
        self.fault(format!("`{}` must be {expected}, not {written}", self.key))
    }

    pub fn text(self) -> Result<&'a str, Fault> {
        self.value.get_ref().as_str().ok_or_else(|| self.must_be("text in quotes"))
    }

    pub fn flag(self) -> Result<bool, Fault> {
        self.value.get_ref().as_bool().ok_or_else(|| self.must_be("true or false"))
    }

    pub fn items(self) -> Result<impl Iterator<Item = Value<'a>>, Fault> {
        let items = self.value.get_ref().as_array().ok_or_else(|| self.must_be("a list in [ ]"))?;
        Ok(items.iter().map(move |value| Value { value, ..self }))
    }

    /// The values of a table, each with its own key.
    pub fn entries(self) -> Result<impl Iterator<Item = Value<'a>>, Fault> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.must_be("a table"))?;
        Ok(table.iter().map(move |(key, value)| Value { key: key.get_ref(), value, ..self }))
    }

    /// One of some words, in any case. Those that look like numbers need no quotes.
    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T, Fault> {
        let word = match self.value.get_ref() {
            DeValue::String(text) => text.trim(),
            _ => self.source.get(self.value.span()).unwrap_or_default(),
        };
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        chosen.map(|(_, meaning)| *meaning).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            self.must_be(&format!("one of {}", names.join(", ")))
        })
    }

    pub fn count(self, range: RangeInclusive<u64>) -> Result<u64, Fault> {
        self.integer().filter(|count| range.contains(count)).ok_or_else(|| {
            self.must_be(&format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    /// A number of bytes, or text with a unit. "KB" is refused, as people mean two things by it.
    pub fn bytes(self, limit: u64) -> Result<u64, Fault> {
        let with_unit = || {
            let text = self.value.get_ref().as_str()?.trim();
            let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
            let (_, scale) = UNITS.iter().find(|it| it.0.eq_ignore_ascii_case(unit.trim()))?;
            Some(digits.parse::<u64>().ok()?.saturating_mul(*scale))
        };
        let bytes = self.integer().or_else(with_unit).ok_or_else(|| {
            self.must_be(
                "a number of bytes, or a whole number of KiB, MiB or GiB such as \"48 KiB\"",
            )
        })?;
        if !(1..=limit).contains(&bytes) {
            let whole = UNITS.iter().rfind(|(_, scale)| limit.is_multiple_of(*scale));
            let (unit, scale) = whole.unwrap_or(&UNITS[0]);
            return Err(self.must_be(&format!("from 1 byte to {} {unit}", limit / scale)));
        }
        Ok(bytes)
    }

    fn integer(self) -> Option<u64> {
        match self.value.get_ref() {
            DeValue::Integer(integer) => {
                u64::from_str_radix(integer.as_str(), integer.radix()).ok()
            }
            DeValue::String(text) => text.trim().parse().ok(),
            _ => None,
        }
    }
}
