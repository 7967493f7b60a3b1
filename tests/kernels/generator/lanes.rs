//! Statements on bytes, shorts and longs, as pixels, text and big numbers have them.

use super::{Generator, RECORDS};

/// An `int` of the source, and the bits that its magnitude fits.
type Small = (String, u32);

/// The records that are stored whole: the type and number of their fields, and where their array
/// starts, in bytes for each work-item.
const KINDS: [(&str, u64, u64); 6] = [
    ("uint", 3, 0),
    ("uchar", 4, 12),
    ("short", 3, 16),
    ("char", 2, 22),
    ("uchar", 3, 24),
    ("uchar", 1, 27),
];

impl Generator {
    pub(super) fn lanes_idiom(&mut self) {
        match self.random.below(10) {
            9 if self.is_modern => self.appended(),
            8 => self.summed_products(),
            6 => self.exponents(),
            7 => self.looked_up(),
            0 => self.long_numbers(),
            1 => self.products_of_fields(),
            2 => self.small_vectors(),
            _ => self.small_numbers(),
        }
    }

    /// Stores a record of values, after some declarations.
    fn store_record(&mut self, setup: &str, mut value: impl FnMut(&mut Self) -> String) {
        let (ty, count, start) = self.random.pick(&KINDS);
        let values: String =
            (0..count).map(|at| format!("{ty} f{at} = {}; ", value(self))).collect();
        let stores: String =
            (0..count).map(|at| format!("to[{count} * gid + {at}] = f{at}; ")).collect();
        let tests =
            ["", "", "", "if (gid < n) ", "if (in[gid] & 3) ", "if (gid != 0 && gid != n) "];
        let test = self.random.pick(&tests);
        self.line(format!(
            "{test}{{ {setup} {values}global {ty} *to = \
             (global {ty} *)((global char *)out + {} * items); {stores}}}",
            4 * RECORDS + start
        ));
    }

    fn small_numbers(&mut self) {
        let mut setup = String::new();
        for (name, ty) in
            [("a", "uchar"), ("b", "uchar"), ("c", "char"), ("u", "ushort"), ("s", "short")]
        {
            let (stride, first) =
                (self.random.pick(&[1, 1, 1, 1, 2, 3, 4, 7]), self.random.below(9));
            let at = match self.random.below(12) {
                0 => format!("clamp(gid - {first}, 0, (int)n)"),
                1 => format!("min((uint)gid + {first}, n)"),
                2 => format!("(gid + {first}) / {}", stride + 1),
                3 => self.random.pick(&["gid & ~1", "gid | 1", "999 - gid"]).into(),
                _ => format!("{stride} * gid + {first}"),
            };
            setup += &format!("{ty} {name} = ((global const {ty} *)in)[{at}]; ");
        }
        if self.random.one_in(3) {
            let (name, end) =
                (self.random.pick(&["a", "c", "s"]), self.random.pick(&["n % 5", "b % 4"]));
            setup += &format!("for (int k = 0; k < {end}; k++) {name} = {};", self.small(2).0);
        }
        self.store_record(&setup, |this| this.small(3).0);
    }

    /// No operation overflows.
    fn small(&mut self, depth: u32) -> Small {
        if depth == 0 {
            let leaves = [("a", 8), ("b", 8), ("c", 8), ("a", 8), ("b", 8), ("u", 16), ("s", 16)];
            let others =
                [("(uchar)n", 8), ("(short)n", 16), ("1", 1), ("9", 4), ("200", 8), ("-77", 7)];
            let is_usual = !self.random.one_in(4);
            let (text, bits) = self.random.pick(if is_usual { &leaves[..] } else { &others[..] });
            return (text.into(), bits);
        }
        let depths = [depth - 1, self.random.below(depth.into()) as u32];
        let [(x, own), (y, other)] = depths.map(|depth| self.small(depth));
        let (most, count) = (own.max(other), self.random.pick(&[1, 1, 2, 4, 7, 8, 15, 16]));
        let ty = self.random.pick(&["uchar", "char", "ushort", "short"]);
        let (text, bits) = match self.random.below(20) {
            0..=2 if most < 30 => (format!("{x} {} {y}", self.random.pick(&["+", "-"])), most + 1),
            3 | 4 if own + other < 31 => (format!("{x} * {y}"), own + other),
            5 if most < 30 => (format!("{x} {} {y}", self.random.pick(&["&", "|", "^"])), most + 1),
            6 => (format!("{x} >> {count}"), own),
            7 => (
                format!(
                    "{x} {} {}",
                    self.random.pick(&["/", "%"]),
                    self.random.pick(&[3, 7, 9, 16, 255])
                ),
                own,
            ),
            8 => (format!("{}((int){x}, (int){y})", self.random.pick(&["min", "max"])), most),
            9 => {
                let test = self.random.pick(&["<", "<=", "==", "!="]);
                (format!("{x} {test} {} ? {y} : {x}", self.small(0).0), most)
            }
            10 if most < 29 => (format!("(int)abs({x} - {y})"), most + 1),
            11 if most < 29 => {
                (format!("convert_{ty}_sat({x} {} {y})", self.random.pick(&["+", "-"])), 16)
            }
            12 if most < 29 => (format!("({x} + {y} + 1) >> 1"), most + 1),
            13 | 14 => {
                let names =
                    ["add_sat", "sub_sat", "rhadd", "hadd", "abs_diff", "mul_hi", "rotate", "min"];
                (format!("{}(({ty}){x}, ({ty}){y})", self.random.pick(&names)), 16)
            }
            15 => (format!("{}(({ty}){x})", self.random.pick(&["popcount", "clz", "abs"])), 16),
            16 => {
                let (ty, last) =
                    self.random.pick(&[("uchar", 15), ("char", 40), ("uchar", 255), ("short", 7)]);
                (format!("((global const {ty} *)in)[({x} & {last}) + n % 2 * 3900]"), 16)
            }
            17 => (format!("{x} >> ({} & 7)", self.random.pick(&["n", "b"])), own),
            18 => (format!("{x} / (({} & 63) + 1)", self.random.pick(&["(int)n", "b"])), own),
            _ => (format!("({ty})((uint){x} << {count})"), 16),
        };
        (format!("({text})"), bits)
    }

    /// Pixels and samples, in vectors that stay whole or are packed in words.
    fn small_vectors(&mut self) {
        let lanes = self.random.pick(&[4, 4, 8, 16]);
        let [small, large] =
            [["uchar", "char"], ["ushort", "short"]].map(|pair| self.random.pick(&pair));
        let mut setup = format!(
            "{small}{lanes} a = vload{lanes}(gid % 256, (global const {small} *)in), b = a.s{}; \
             {large}{lanes} s = vload{lanes}(gid % 128, (global const {large} *)in + 1);",
            (0..lanes).map(|_| format!("{:x}", self.random.below(lanes))).collect::<String>()
        );
        for _ in 0..1 + self.random.below(5) {
            let function = self
                .random
                .pick(&["add_sat", "sub_sat", "rhadd", "hadd", "max", "mul_hi", "rotate"]);
            let test = self.random.pick(&["<", "<=", "==", "!="]);
            setup += &self.random.pick(&[
                format!(" a = {function}(a, b);"),
                format!(" s = {function}(s, convert_{large}{lanes}(a));"),
                format!(" b = convert_{small}{lanes}_sat(s >> ({large})3) ^ ({small})n;"),
                format!(" b = convert_{small}{lanes}(s / ({large})9);"),
                format!(" a = select(a, ~b, (a {test} b) | (b > ({small})9));"),
                format!(" s = select(s, ({large}{lanes})(a.s1), convert_short{lanes}(a {test} b));"),
                format!(" b = as_{small}{lanes}(abs(a)); b.s2 = gid;"),
                format!(" for (int k = 0; k < gid % 3; k++) s = {function}(s, convert_{large}{lanes}(b));"),
            ]);
        }
        self.store_record(&setup, |this| {
            let [a, b, s] = [(); 3].map(|()| this.random.below(lanes));
            format!("a.s{a:x} + 3 * b.s{b:x} + s.s{s:x} / 5 + as_uint(a.s3210)")
        });
    }

    fn products_of_fields(&mut self) {
        let mut operand = |name: &str| {
            let at = self.random.pick(&["gid", "gid + 1", "n % 9"]);
            let ty = self.random.pick(&["char4", "uchar4"]);
            format!(
                "int4 {name} = convert_int4(as_{ty}(in[{at}])); short2 {name}s = as_short2(in[{at}]);"
            )
        };
        let setup = format!("{} {}", operand("a"), operand("b"));
        self.store_record(&setup, |this| {
            let sums = [
                "a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w",
                "a.x * 77 + a.y * -150 + a.z * 29 + b.w",
                "a.x * 77 + a.y * 150 + a.z * 29 + a.w * 255 + a.y * b.y",
                "a.w * -128 + a.y * (char)n + a.z * 127 + a.x * -1",
                "a.x * b.y + a.y * b.x + a.z * b.z + a.w * b.w + a.x * b.x + a.y * b.y",
                "(uint)(as.x * bs.x) + (uint)(as.y * bs.y) + n",
                "a.z * b.x + a.x * b.z + as.x * 3 + as.y * (char)n",
            ];
            format!("({}) >> {}", this.random.pick(&sums), this.random.pick(&[0, 8]))
        });
    }

    /// Work-items append to a list in any order. Each then finds its own entry there.
    fn appended(&mut self) {
        let ty = self.random.pick(&["uint", "float", "uchar", "short", "ulong", "double"]);
        let test = self.random.pick(&["in[gid] & 1", "gid % 3", "gid < n", "in[gid + 1] % 8 == 0"]);
        let step = self.random.pick(&["1", "1", "1", "n % 2 + 1", "gid % 2 + 1"]);
        let room = self.random.pick(&[9, 70, 2000]);
        let setup = format!(
            "static global uint count; static global {ty} list[{room}]; {ty} own = gid % 99 + 1; \
             if ({test}) {{ uint at = atomic_add(&count, {step}); \
             if (at < {room}) {{ list[at] = own; own = ((volatile global {ty} *)list)[at]; }} }}"
        );
        self.store_record(&setup, |_| "own".into());
    }

    /// Products in a long vector that is added up at the end, or nearly.
    fn summed_products(&mut self) {
        let [a, b] = [(); 2].map(|()| self.random.pick(&["char", "uchar", "short"]));
        let setup = format!(
            "uint16 s = n; for (int k = 0; k < n % 4; k++) \
             s += as_uint16(convert_int16(vload16(gid % 64 + k, (global const {a} *)in)) \
             * convert_int16(vload16(k, (global const {b} *)in))); \
             uint8 e = s.lo + s.hi; uint4 f = e.even + e.odd; uint all = {};",
            self.random.pick(&[
                "f.x + f.y + f.z + f.w",
                "f.x + f.y + f.z + f.w + gid",
                "f.x + f.y + f.z",
                "f.x + f.y + f.z + f.w + s.s3",
                "(f.x + f.y) ^ (f.z + f.w)",
            ])
        );
        self.store_record(&setup, |this| format!("all >> {}", this.random.below(12)));
    }

    /// Tables of every size, and fields of records of words and longs.
    fn looked_up(&mut self) {
        self.store_record("", |this| {
            let ty = this.random.pick(&["uchar", "char", "ushort", "short", "uint", "ulong"]);
            let (count, first) = (
                this.random.pick(&[5, 17, 32, 50, 64, 100, 128, 200, 256]),
                this.random.below(600),
            );
            let at = match this.random.one_in(3) {
                true => format!(
                    "{} * gid + {}",
                    1 + this.random.below(if ty == "ulong" { 1 } else { 3 }),
                    first / 4
                ),
                false => format!("in[gid + {first}] % {count}"),
            };
            format!("((global const {ty} *)in + n % 2 * 77)[{at}]")
        });
    }

    /// Numbers that are taken apart and scaled, also to and from subnormal ones. None is a NaN.
    fn exponents(&mut self) {
        let (ty, bits, any) = self.random.pick(&[
            ("float", "as_uint", "as_float(in[gid] & 0xfeffffff)"),
            ("double", "as_ulong", "as_double(upsample(in[gid] & 0xffefffff, in[gid + 1]))"),
        ]);
        let setup = format!("{ty} x = {any}; int e = in[gid + 2] % 2400 - 1200;");
        self.store_record(&setup, |this| {
            let value = this.random.pick(&[
                "ldexp(x, e)",
                "ldexp(x, e / 8)",
                "logb(x)",
                "frexp(x, (int[]){0})",
                "x + ilogb(x) % 2000",
                "INEXACT(exp, x * 0 + e / 1.6f)",
                "INEXACT(exp2, x * 0 + e / 7.7f)",
                "INEXACT(cosh, x)",
            ]);
            format!("{bits}({value}) * 0x9e3779b97f4a7c15 >> 32")
        });
    }

    fn long_numbers(&mut self) {
        let mut setup = "uint x = in[gid], y = in[gid + 7]; ulong carry = 0;".to_owned();
        for name in ["a", "b"] {
            let high = self.random.pick(&["in[gid + 1]", "~in[gid + 2]", "n", "0u"]);
            let count = self.random.pick(&["0", "0", "in[gid + 3] % 64", "33"]);
            setup += &format!(" ulong {name} = upsample({high}, in[gid + 4] * x) >> {count};");
        }
        setup += " for (int k = 0; k < n % 4; k++) \
                  { carry += (ulong)x * y + (x ^ n); x = carry; y = y * x + (carry >>= 32); }";
        self.store_record(&setup, |this| {
            let value = this.random.pick(&[
                "mul_hi(a, b) + a * b",
                "mul_hi((long)a, (long)b)",
                "a / (b | 1) + a % (b | 2)",
                "(ulong)((long)a / (long)(b & ~2ul | 1)) ^ (long)a % (long)(b & ~2ul | 1)",
                "a % 1000000007 + (long)b / -7 + ((long)a >> 9)",
                "(ulong)x * y % (y | 1) + carry",
                "(long)(int)x * (int)y",
                "x / (n | 1) + mul_hi(x, y) + mul_hi((int)x, (int)n) + (int)y % (int)(n + 3)",
                "as_uint((float)a) + as_uint((float)(long)b)",
                "as_ulong((double)a) ^ as_ulong((double)(long)b)",
                "convert_ulong_sat(as_double(a >> 12 | (ulong)(1020 + x % 72) << 52))",
                "convert_long_sat(as_float(x)) ^ convert_ulong_sat(as_float(y))",
                "popcount(a) + clz(b) + popcount(x)",
                "mul_hi(a >> 12, b >> 12) + mul_hi(a, b >> 13) + mul_hi((long)a, (long)(b >> 12))",
                "(a >> 30) * (b >> 46) + (a >> 12) * (b & 1) + (b >> 14) % 1000000000039",
            ]);
            format!("(ulong)({value}) * 0x9e3779b97f4a7c15 >> 32")
        });
    }
}
