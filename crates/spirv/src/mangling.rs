//! The names of OpenCL C's built-in functions, as Clang mangles them (Itanium's scheme).
//!
//! A name says what a module's types cannot: the signs of integers, and what pointers point to.

use clc_frontend::builtin::{Number, Pointee};

/// No built-in's is longer, and this bounds the nesting of types.
const MAX_LENGTH: usize = 256;

/// A parameter's type, without its qualifiers and address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mangled {
    Value(Pointee),
    Pointer(Pointee),
}

/// The function's own name and its parameters, if the symbol is of the kind that built-ins have.
pub(crate) fn parse(symbol: &str) -> Option<(&str, Vec<Mangled>)> {
    let rest = symbol.strip_prefix("_Z").filter(|_| symbol.len() <= MAX_LENGTH)?;
    let mut reader = Reader { rest, seen: Vec::new() };
    let (name, mut params) = (reader.name()?, Vec::new());
    while !matches!(reader.rest, "" | "v") {
        params.push(reader.ty()?);
    }
    Some((name, params))
}

struct Reader<'a> {
    rest: &'a str,
    /// The types that a later one can refer back to.
    seen: Vec<Mangled>,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let digits;
        (digits, self.rest) = self.rest.split_at(self.rest.find(|c: char| !c.is_ascii_digit())?);
        digits.parse().ok()
    }

    fn name(&mut self) -> Option<&'a str> {
        let (length, name);
        length = self.number()?;
        (name, self.rest) = self.rest.split_at_checked(length)?;
        Some(name)
    }

    fn ty(&mut self) -> Option<Mangled> {
        if let Some(number) = self.scalar() {
            return Some(Mangled::Value(Pointee::Number(number, 1)));
        } else if self.eat("v") {
            return Some(Mangled::Value(Pointee::Void));
        } else if self.eat("S") {
            let index;
            (index, self.rest) = self.rest.split_once('_')?;
            let index = if index.is_empty() {
                0
            } else {
                u16::from_str_radix(index, 36).ok()? as usize + 1
            };
            return self.seen.get(index).copied();
        }
        let ty = self.compound()?;
        self.seen.push(ty);
        Some(ty)
    }

    fn compound(&mut self) -> Option<Mangled> {
        Some(if self.eat("P") {
            Mangled::Pointer(match self.ty()? {
                Mangled::Value(pointee) => pointee,
                Mangled::Pointer(_) => Pointee::Other,
            })
        } else if self.eat("Dv") {
            let lanes = self.number().filter(|lanes| matches!(lanes, 2 | 3 | 4 | 8 | 16))?;
            self.eat("_");
            Mangled::Value(Pointee::Number(self.scalar()?, lanes as u16))
        } else if self.eat("U7_Atomic") {
            Mangled::Value(Pointee::Atomic(self.scalar()?))
        } else if self.rest.starts_with(['U', 'r', 'V', 'K']) {
            if self.eat("U") {
                self.name()?;
            }
            self.rest = self.rest.trim_start_matches(['r', 'V', 'K']);
            self.ty()?
        } else {
            Mangled::Value(match self.name()? {
                "ocl_event" => Pointee::Event,
                "ocl_clkevent" => Pointee::ClkEvent,
                "memory_order" | "memory_scope" => Pointee::Number(Number::Int, 1),
                name if name.starts_with("ocl_") => Pointee::Other,
                _ => return None,
            })
        })
    }

    fn scalar(&mut self) -> Option<Number> {
        const CODES: [(&str, Number); 16] = [
            ("b", Number::Bool),
            ("a", Number::Char),
            ("c", Number::Char),
            ("h", Number::UChar),
            ("s", Number::Short),
            ("t", Number::UShort),
            ("i", Number::Int),
            ("j", Number::UInt),
            ("l", Number::Long),
            ("x", Number::Long),
            ("m", Number::ULong),
            ("y", Number::ULong),
            ("Dh", Number::Half),
            ("DF16_", Number::Half),
            ("f", Number::Float),
            ("d", Number::Double),
        ];
        CODES.iter().find(|(code, _)| self.eat(code)).map(|&(_, number)| number)
    }
}

#[cfg(test)]
mod tests {
    use super::Mangled::{Pointer, Value};
    use super::{Number, Pointee, parse};

    #[test]
    fn later_parameters_refer_back() {
        let (quad, uint) = (Pointee::Number(Number::Float, 4), Pointee::Number(Number::UInt, 1));
        assert_eq!(
            parse("_Z5fractDv4_fPU3AS1S_"),
            Some(("fract", vec![Value(quad), Pointer(quad)]))
        );
        let order = Value(Pointee::Number(Number::Int, 1));
        assert_eq!(
            parse("_Z1fPU3AS4VU7_AtomicjPU3AS4jj12memory_orderS4_").unwrap().1,
            [Pointer(Pointee::Atomic(Number::UInt)), Pointer(uint), Value(uint), order, order]
        );
        assert_eq!(parse("_Z12get_work_dimv"), Some(("get_work_dim", Vec::new())));
    }

    #[test]
    fn other_names_are_no_built_ins() {
        for name in ["max", "_ZN4sycl3maxEii", "_Z3max5Thing", "_Z9max", "_Z1fS_", "_Z2\u{20ac}i"] {
            assert_eq!(parse(name), None, "{name}");
        }
    }
}
