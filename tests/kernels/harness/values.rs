//! The numbers in a script, and their comparison with results.

use ferrocl_ir::{Scalar, eval};

use super::random::Random;

/// The scalar type of a buffer or argument.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub size: usize,
    class: Class,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Signed,
    Unsigned,
    Float,
}

/// The bits of each element, where they matter.
pub(super) type Pattern = Vec<Option<u64>>;

impl Element {
    pub fn named(name: &str) -> Result<Element, String> {
        let (size, class) = match name {
            "char" => (1, Class::Signed),
            "uchar" => (1, Class::Unsigned),
            "short" => (2, Class::Signed),
            "ushort" => (2, Class::Unsigned),
            "int" => (4, Class::Signed),
            "uint" => (4, Class::Unsigned),
            "long" => (8, Class::Signed),
            "ulong" => (8, Class::Unsigned),
            "half" => (2, Class::Float),
            "float" => (4, Class::Float),
            "double" => (8, Class::Float),
            _ => return Err(format!("`{name}` is no buffer and no scalar type")),
        };
        Ok(Element { size, class })
    }

    /// Reads values, and repeats them up to `count` if there is one.
    pub fn parse(self, text: &str, count: Option<usize>) -> Result<Pattern, String> {
        let bound = text.trim().strip_prefix("random(").and_then(|rest| rest.strip_suffix(')'));
        let mut values = Pattern::new();
        if let (Some(bound), Some(count)) = (bound, count) {
            let bound = integer(bound).filter(|&n| n > 0).ok_or("`random` needs a bound")?;
            let mut random = Random(count as u64 ^ bound as u64);
            values.extend((0..count).map(|_| match (self.class, random.bits()) {
                (Class::Float, bits) => {
                    Some(self.float(bits as f64 / 2f64.powi(64) * bound as f64))
                }
                (_, bits) => Some(self.whole(i128::from(bits) % bound)),
            }));
        } else {
            for word in text.split_whitespace() {
                values.extend(self.word(word).ok_or_else(|| format!("`{word}` is no value"))?);
            }
        }
        match count {
            _ if values.is_empty() => Err("values are missing".to_owned()),
            Some(count) if values.len() > count => Err(format!("there are over {count} values")),
            _ => Ok(values.iter().copied().cycle().take(count.unwrap_or(values.len())).collect()),
        }
    }

    fn word(self, word: &str) -> Option<Pattern> {
        if let Some((value, count)) = word.split_once('*') {
            Some(self.word(value)?.repeat(count.parse().ok()?))
        } else if let Some((first, end)) = word.split_once("..") {
            Some((integer(first)?..integer(end)?).map(|n| Some(self.whole(n))).collect())
        } else if word == "_" {
            Some(vec![None])
        } else if self.class != Class::Float || word.starts_with("0x") {
            Some(vec![Some(integer(word)? as u64 & self.ones())])
        } else if self.size == 4 {
            Some(vec![Some(word.parse::<f32>().ok()?.to_bits().into())])
        } else {
            Some(vec![Some(self.float(word.parse().ok()?))])
        }
    }

    fn ones(self) -> u64 {
        u64::MAX >> (64 - 8 * self.size)
    }

    fn whole(self, n: i128) -> u64 {
        if self.class == Class::Float { self.float(n as f64) } else { n as u64 & self.ones() }
    }

    fn scalar(self) -> Scalar {
        [Scalar::F16, Scalar::F32, Scalar::F64][self.size / 4]
    }

    fn float(self, value: f64) -> u64 {
        eval::round(self.scalar(), value)
    }

    fn value(self, bits: u64) -> f64 {
        eval::float(self.scalar(), bits)
    }

    pub fn encode(self, values: &Pattern) -> Vec<u8> {
        let bytes =
            |bits: &Option<u64>| bits.unwrap_or(0).to_le_bytes().into_iter().take(self.size);
        values.iter().flat_map(bytes).collect()
    }

    pub fn decode(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        let join = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &b| bits << 8 | u64::from(b));
        bytes.chunks(self.size).map(join)
    }

    /// Whether the two are equal, or are floats at most `tolerance` representable numbers apart.
    pub fn matches(self, a: u64, b: u64, tolerance: u64) -> bool {
        if self.class != Class::Float {
            return a == b;
        }
        let magnitude = self.ones() >> 1;
        let rank = |bits: u64| (bits & magnitude) as i64 * if bits > magnitude { -1 } else { 1 };
        match (self.value(a).is_nan(), self.value(b).is_nan()) {
            (false, false) => a == b || (tolerance > 0 && rank(a).abs_diff(rank(b)) <= tolerance),
            (a, b) => a && b,
        }
    }

    pub fn show(self, bits: u64) -> String {
        let spare = 64 - 8 * self.size;
        match self.class {
            Class::Signed => ((bits << spare) as i64 >> spare).to_string(),
            Class::Unsigned => bits.to_string(),
            Class::Float => format!("{:?} ({bits:#x})", self.value(bits)),
        }
    }
}

pub(super) fn integer(text: &str) -> Option<i128> {
    match (text.strip_prefix('-'), text.strip_prefix("0x")) {
        (Some(magnitude), _) => integer(magnitude).map(|n| -n),
        (_, Some(digits)) => i128::from_str_radix(digits, 16).ok(),
        _ => text.parse().ok(),
    }
}
