//! Expressions, which have no side effects. Each is a postfix expression or a cast.

use std::fmt;

use super::{Generator, INPUTS, PLANES, SHARE};
use crate::harness::random::Random;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// A scalar or vector type.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Ty {
    pub kind: Kind,
    pub bits: u32,
    pub lanes: u64,
}

impl Ty {
    pub const INT: Ty = Ty { kind: Kind::Signed, bits: 32, lanes: 1 };
    pub const UINT: Ty = Ty { kind: Kind::Unsigned, ..Ty::INT };

    pub fn random(random: &mut Random) -> Ty {
        let kind = random.pick(&[Kind::Signed, Kind::Unsigned, Kind::Float]);
        let bits =
            random.pick(if kind == Kind::Float { &[16, 32, 32, 64] } else { &[8, 16, 32, 64] });
        Ty { kind, bits, lanes: random.pick(&[1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 4, 4, 8, 16]) }
    }

    pub fn lane(self) -> Ty {
        Ty { lanes: 1, ..self }
    }

    fn convert(self, value: String) -> String {
        if self.lanes == 1 {
            format!("({self})({value})")
        } else {
            format!("convert_{self}({value})")
        }
    }

    /// The unsigned type in which arithmetic on this one wraps, even after C's promotions.
    fn wrapping(self) -> Ty {
        let bits = if self.lanes == 1 { self.bits.max(32) } else { self.bits };
        Ty { kind: Kind::Unsigned, bits, ..self }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = match (self.kind, self.bits) {
            (Kind::Float, 16) => "half",
            (Kind::Float, 32) => "float",
            (Kind::Float, _) => "double",
            (_, 8) => "char",
            (_, 16) => "short",
            (_, 32) => "int",
            _ => "long",
        };
        write!(f, "{}{name}", if self.kind == Kind::Unsigned { "u" } else { "" })?;
        if self.lanes == 1 { Ok(()) } else { write!(f, "{}", self.lanes) }
    }
}

impl Generator {
    pub(super) fn expression(&mut self, ty: Ty, depth: u64) -> String {
        if depth == 0 || self.random.one_in(8) {
            return self.leaf(ty);
        }
        let depth = depth - 1;
        match self.random.below(10) {
            0 => {
                let (a, b) = (self.expression(ty, depth), self.expression(ty, depth));
                format!("({ty})({} ? {a} : {b})", self.condition(depth))
            }
            1 => self.conversion(ty, depth),
            2 | 3 if ty.lanes > 1 => self.vector(ty, depth),
            2 | 3 => format!("({ty}){}", self.load(depth)),
            _ if ty.kind == Kind::Float => self.real(ty, depth),
            _ => self.integer(ty, depth),
        }
    }

    fn leaf(&mut self, ty: Ty) -> String {
        let fits = |other: Ty| other == ty || (ty.lanes == 1 && other.lane() == ty);
        let suitable: Vec<_> = self.variables.iter().filter(|v| fits(v.1)).cloned().collect();
        if !suitable.is_empty() && !self.random.one_in(3) {
            let (name, own) = self.random.pick(&suitable);
            return if own == ty {
                name
            } else {
                format!("{name}.s{:x}", self.random.below(own.lanes))
            };
        }
        if ty.lanes > 1 {
            return format!("({ty})({})", self.leaf(ty.lane()));
        }
        let value = match self.random.below(6) {
            0 | 1 if ty.kind == Kind::Float => self
                .random
                .pick(&["0.0f", "-0.0f", "1.0f", "-2.5f", "0.1f", "1e30f", "1e-3f"])
                .into(),
            0 => self.random.below(10).to_string(),
            1 => {
                let edge = 1u64 << self.random.pick(&[1, 4, 7, 8, 15, 16, 31, 32, 63]);
                let any = self.random.bits();
                format!("{:#x}ul", self.random.pick(&[edge, edge - 1, u64::MAX, any]))
            }
            2 if ty.kind == Kind::Float => format!("real[{}]", self.small_index()),
            2 => format!("in[{}]", self.small_index()),
            3 => self.uniform(),
            _ => self.varying(),
        };
        format!("({ty}){value}")
    }

    /// An unsigned value that is the same for the whole group, where the whole group is.
    pub(super) fn uniform(&mut self) -> String {
        let counters = self.counters.iter().filter(|counter| counter.1).map(|c| c.0.clone());
        let fixed = ["n", "common", "group", "in[n]", "(uint)GROUP(0)", "(uint)get_global_size(1)"];
        let choices: Vec<String> = fixed.map(String::from).into_iter().chain(counters).collect();
        self.random.pick(&choices)
    }

    fn varying(&mut self) -> String {
        let dim = self.random.pick(&[0, 0, 1, 2]);
        match self.random.below(6) {
            0 => format!("get_global_id({dim})"),
            1 => format!("LOCAL({dim})"),
            2 => "lid".to_owned(),
            3 => "gid".to_owned(),
            _ => self.counter(),
        }
    }

    /// A signed value from 0 to 7.
    pub(super) fn counter(&mut self) -> String {
        match self.counters.is_empty() {
            true => self.random.below(8).to_string(),
            false => self.random.pick(&self.counters).0,
        }
    }

    /// An index into an input, of the regular kinds that a vectoriser looks for.
    fn small_index(&mut self) -> String {
        let (counter, stride) = (self.counter(), 1 + self.random.below(4));
        let mask = INPUTS - 1;
        match self.random.below(9) {
            0 => format!("gid * {stride} + {counter}"),
            1 => format!("items - gid + {counter}"),
            2 => format!("{counter} * 64 + lid"),
            3 => format!("(uchar)(gid + {})", 200 + self.random.below(56)),
            4 => format!("(uint)(gid + 0xfffffff9u) + 9u + {counter}"),
            5 => format!("(uint)get_global_id(0) + {counter} & {mask}"),
            6 => format!("LOCAL(0) * {stride} + LOCAL(1) * 32"),
            7 => format!("gid / {stride}"),
            _ => "gid".to_owned(),
        }
    }

    /// An integer from memory.
    fn load(&mut self, depth: u64) -> String {
        let index = self.expression(Ty::UINT, depth);
        match self.random.below(8) {
            0 => format!("in[{index} % {INPUTS}]"),
            1 => format!("table[{index} & 7]"),
            2 => format!("(gid < n ? in[gid + (gid >= n) * 0x10000000] : {index})"),
            3 => format!("({index} < {INPUTS} ? in[{index}] : 5)"),
            4 => {
                let narrow = self.random.pick(&["char", "uchar", "short", "ushort"]);
                format!("((global const {narrow} *)in)[{}]", self.small_index())
            }
            _ => self.place(&index),
        }
    }

    /// An integer in the memory of this work-item.
    pub(super) fn place(&mut self, index: &str) -> String {
        let record = self.random.pick(&["left", "right"]);
        match self.random.below(13) {
            0 if self.is_modern => {
                format!("({index} & 2 ? (uint *)(out + gid * {SHARE}) : (uint *)array)[1]")
            }
            0 | 1 => format!("array[{index} & 7]"),
            2 => format!("array[{}]", self.counter()),
            3 => format!("{record}.{}", self.random.pick(&["tag", "word", "wide"])),
            4 => format!("{record}.pair[{index} & 1]"),
            5 => format!("out[gid * {SHARE} + {}]", self.counter()),
            6 => format!("out[gid * {SHARE} + {index} % {SHARE}]"),
            7..=10 => {
                let (ty, count, start) = self.random.pick(&PLANES);
                let plane = self.counter();
                format!("((global {ty} *)(out + {start} * items))[{plane} % {count} * items + gid]")
            }
            11 => {
                format!("(({} *)array)[{index} % 32]", self.random.pick(&["uchar", "char"]))
            }
            _ => format!("({index} & 1 ? &left.word : array + 2)[0]"),
        }
    }

    pub(super) fn condition(&mut self, depth: u64) -> String {
        let relation = self.random.pick(&["<", "<=", ">", ">=", "==", "!="]);
        let ty = self.random.pick(&self.types);
        match self.random.below(11) {
            10 => self.random.pick(&["flag", "odd", "(flag == odd)"]).to_owned(),
            0 if depth > 0 => {
                let (a, b) = (self.condition(depth - 1), self.condition(depth - 1));
                format!("({a} {} {b})", self.random.pick(&["&&", "||", "^", "&& !"]))
            }
            1 => format!(
                "({} {relation} {} % 40)",
                self.random.pick(&["lid", "gid"]),
                self.uniform()
            ),
            2 => format!("(LOCAL(0) {relation} {})", self.random.below(20)),
            3 => format!("({} % 3 {relation} 1)", self.uniform()),
            4..=6 => format!(
                "({} % {} == 1)",
                self.expression(Ty::UINT, depth),
                2 + self.random.below(3)
            ),
            _ => {
                let test = if ty.lanes == 1 { "" } else { self.random.pick(&["any", "all"]) };
                let (a, b) = (self.expression(ty, depth), self.expression(ty, depth));
                format!("{test}({a} {relation} {b})")
            }
        }
    }

    fn conversion(&mut self, to: Ty, depth: u64) -> String {
        let from = Ty { lanes: to.lanes, ..self.random.pick(&self.types) };
        let value = self.expression(from, depth);
        match (from.kind, to.kind) {
            (_, Kind::Float) => to.convert(value),
            (Kind::Float, _) => format!("convert_{to}_sat({value})"),
            _ if self.random.one_in(4) => format!("convert_{to}_sat({value})"),
            _ => to.convert(value),
        }
    }

    fn vector(&mut self, ty: Ty, depth: u64) -> String {
        let lanes = 0..ty.lanes;
        match self.random.below(4) {
            0 => {
                let parts: Vec<_> = lanes.map(|_| self.leaf(ty.lane())).collect();
                format!("({ty})({})", parts.join(", "))
            }
            1 => {
                let picks: String =
                    lanes.map(|_| format!("{:x}", self.random.below(ty.lanes))).collect();
                format!("({}).s{picks}", self.expression(ty, depth))
            }
            2 => {
                let input = if ty.kind == Kind::Float { "real" } else { "in" };
                ty.convert(format!("vload{}(gid % {}, {input})", ty.lanes, INPUTS / ty.lanes))
            }
            _ => {
                let [a, b, c] = [(); 3].map(|()| self.expression(ty, depth));
                format!("({a} < {b} ? {c} : {a})")
            }
        }
    }

    fn real(&mut self, ty: Ty, depth: u64) -> String {
        let [a, b] = [(); 2].map(|()| self.expression(ty, depth));
        match self.random.below(8) {
            0 => format!(
                "{}({a})",
                self.random.pick(&["fabs", "floor", "ceil", "trunc", "rint", "sqrt"])
            ),
            1 => format!("fma({a}, {b}, {})", self.leaf(ty)),
            2 => format!("(-{a})"),
            3 if self.random.one_in(2) => {
                format!(
                    "INEXACT({}, {a})",
                    self.random.pick(&["sin", "exp", "log", "atan", "cbrt"])
                )
            }
            _ => format!("({a} {} {b})", self.random.pick(&["+", "-", "*", "+", "-", "*", "/"])),
        }
    }

    fn integer(&mut self, ty: Ty, depth: u64) -> String {
        let [a, b] = [(); 2].map(|()| self.expression(ty, depth));
        let wide = ty.wrapping();
        let widened = |value: String| if wide == ty { value } else { wide.convert(value) };
        let constant = format!("({ty}){}", self.random.pick(&[2, 3, 7, 8, 10, 64, 127]));
        ty.convert(match self.random.below(12) {
            0..=3 => {
                format!("{} {} {}", widened(a), self.random.pick(&["+", "-", "*"]), widened(b))
            }
            4 | 5 => format!("{a} {} {b}", self.random.pick(&["&", "|", "^", "& ~"])),
            6 => format!("{} << {}", widened(a), widened(self.random.pick(&[b, constant]))),
            7 => format!("{a} >> {}", self.random.pick(&[b, constant])),
            8 => {
                let divisor = format!("({b} & ({ty})63 | ({ty})2)");
                format!(
                    "{a} {} {}",
                    self.random.pick(&["/", "%"]),
                    self.random.pick(&[divisor, constant])
                )
            }
            9 => format!("{}({a})", self.random.pick(&["clz", "popcount", "~"])),
            10 => format!("{a} {} {b}", self.random.pick(&["<", "==", ">=", "&&"])),
            _ => {
                let names =
                    ["min", "max", "rotate", "mul_hi", "add_sat", "sub_sat", "hadd", "abs_diff"];
                format!("{}({a}, {b})", self.random.pick(&names))
            }
        })
    }
}
