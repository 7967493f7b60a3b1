//! Statements as people write them every day, and the shapes that the optimiser's rewrites look for.
//!
//! They are short, as most rewrites give up on long code. `p` and `q` are arrays of the kernel's own
//! element type, `T`, and may overlap. A work-item has two elements of each.

use super::expression::{Kind, Ty};
use super::{Generator, INPUTS};

/// Helpers that give their results through pointers. `HINT` keeps them out of line or not.
pub(super) const HELPERS: &str = "typedef struct { T first; int count; T second; } duo;
typedef struct { uint words[40]; } block;
typedef struct { uint x, y, z; } point;
HINT void order(T a, T b, int swap, T *low, T *high) { if (swap) { *low = b; *high = a; } else { *low = a; *high = b; } }
HINT void put(global T *to, T value, int wanted) { if (wanted) *to = value; else *to = (T)0; }
HINT duo turned(duo from) { duo to = { from.second, from.count + 1, from.first }; return to; }
HINT uint attempt(global uint *lock, uint *taken) { return *taken = atomic_cmpxchg(lock, 0, 1) == 0; }
HINT uint pick(private uint *from, uint at) { return from[at]; }
HINT uint fan(uint x) { uint16 all = x * (uint16)((uint8)(1, 2, 3, 4, 5, 6, 7, 8), (uint8)9); all *= all.sfedcba9876543210 >> 3; return all.s0 ^ all.s9; }
#ifdef MODERN
HINT void bump(uint *total, uint by) { *total += by; }
#else
#define bump(total, by) (*(total) += (by))
#endif
";

impl Generator {
    /// A statement that any work-item may run on its own.
    pub(super) fn idiom(&mut self) {
        let kind = if self.random.one_in(2) { self.favourite } else { self.random.bits() };
        match kind % 52 {
            0..=4 => self.twin_arms(),
            5 => self.twin_cases(),
            6 | 7 => self.swizzled_store(),
            8 | 9 => self.repeated_address(),
            10 | 11 => self.out_parameters(),
            12 | 13 => self.accumulation(),
            14 | 15 => self.strange_address(),
            16 | 17 => self.known_shape(),
            18 => self.aggregate(),
            19 => self.reinterpretation(),
            20 => self.contention(),
            21 => self.division(),
            22..=26 => self.counted_loop(),
            27 | 28 => self.neighbours(),
            29 | 30 => self.flat_id(),
            31 => self.shared_loop(),
            32 => self.folded_id(),
            33..=44 => self.lanes_idiom(),
            45..=49 => self.feature_idiom(),
            _ => {
                let (place, value) = (self.element(), self.expression(self.element, 2));
                self.line(format!("{place} = {value};"));
            }
        }
    }

    /// A `T` that this work-item alone touches.
    fn element(&mut self) -> String {
        let counter = self.counter();
        match self.random.below(10) {
            0..=3 => "p[gid]".into(),
            4 | 5 => "q[gid]".into(),
            6 => format!("{}[gid + items]", self.random.pick(&["p", "q"])),
            7 => format!("few[{}]", self.random.pick(&["0", "2", "gid % 3", "n % 3"])),
            8 => format!("few[{counter} % 3]"),
            _ => format!("both.{}", self.random.pick(&["first", "second"])),
        }
    }

    /// A `T` that takes an instruction or two.
    fn cheap(&mut self) -> String {
        let (ty, element) = (self.element, self.element());
        let operator = if ty.kind == Kind::Float { "*" } else { "|" };
        match self.random.below(6) {
            0 => format!("(T){}", self.random.below(3)),
            1 => element,
            2 => format!("(T)(held {operator} (T)2)"),
            3 => "held".into(),
            _ => self.expression(ty, 0),
        }
    }

    fn cheap_test(&mut self) -> String {
        let simple = ["(gid != 0)", "(gid & 1)", "(in[gid] & 2)", "(gid < n)", "(n & 1)"];
        if self.random.one_in(4) {
            format!("({})", self.condition(1))
        } else {
            self.random.pick(&simple).into()
        }
    }

    pub(super) fn update(&mut self) -> &'static str {
        if self.element.kind == Kind::Signed { "^=" } else { "+=" }
    }

    fn twin_arms(&mut self) {
        let (test, place, update) = (self.cheap_test(), self.element(), self.update());
        let (operator, a, b) = (self.random.pick(&["=", "=", update]), self.cheap(), self.cheap());
        let (first, second) = match self.random.below(4) {
            0 => (format!(" held = {place};"), format!(" held = {};", self.cheap())),
            1 => (format!(" q[gid] = {b};"), format!(" q[gid] = {a};")),
            _ => Default::default(),
        };
        self.line(format!(
            "if {test} {{ {place} {operator} {a};{first} }} else {{ {place} {operator} {b};{second} }}"
        ));
    }

    fn twin_cases(&mut self) {
        let (selector, place) = (self.random.pick(&["gid", "in[gid]", "n"]), self.element());
        let count = self.random.pick(&[1, 2, 6]);
        let cases: String = (0..count)
            .map(|case| format!("case {case}: {place} = {}; break; ", self.cheap()))
            .collect();
        let otherwise = self.cheap();
        self.line(format!("switch ({selector} % 7) {{ {cases}default: {place} = {otherwise}; }}"));
    }

    fn swizzled_store(&mut self) {
        let (lanes, test, place) = (self.element.lanes, self.cheap_test(), self.element());
        if lanes == 1 {
            return self.twin_arms();
        }
        let (a, b) = (self.random.below(lanes), 1 + self.random.below(lanes - 1));
        let halves = self.random.pick(&[("lo", "hi"), ("odd", "even"), ("hi", "odd")]);
        let (to, from) = match self.random.below(3) {
            0 if lanes != 3 => (halves.0.into(), halves.1.into()),
            1 => (format!("s{a:x}{:x}", (a + b) % lanes), format!("s{b:x}{a:x}")),
            _ => (format!("s{a:x}"), format!("s{b:x}")),
        };
        let (value, other) = (self.cheap(), self.cheap());
        let otherwise = format!(" else {place}.{to} = ({other}).{to};");
        let otherwise = self.random.pick(&["", &otherwise]).to_owned();
        self.line(format!("if {test} {place}.{to} = ({value}).{from};{otherwise}"));
    }

    /// Stores and loads that may or may not meet.
    fn repeated_address(&mut self) {
        let [place, other] = [(); 2].map(|()| self.element());
        let ([a, b], update) = ([(); 2].map(|()| self.cheap()), self.update());
        let line = match self.random.below(3) {
            0 => format!("{place} = {a}; held = {other}; {place} = {b};"),
            1 => format!("held = {place}; {other} = {a}; held {update} {place};"),
            _ => format!("{place} = {a}; {other} {update} {b}; {place} {update} {other};"),
        };
        self.line(line);
    }

    fn out_parameters(&mut self) {
        let (test, [a, b]) = (self.cheap_test(), [(); 2].map(|()| self.cheap()));
        let line = match self.random.below(4) {
            0 => format!(
                "order({a}, {b}, !{test}, &held, few + {});",
                self.random.pick(&["1", "gid % 3"])
            ),
            1 => format!("order({a}, {b}, !{test}, &both.first, &both.second);"),
            2 => format!("put({} + gid, {a}, !{test});", self.random.pick(&["p", "q"])),
            _ => format!("if {test} both = turned(both);"),
        };
        self.line(line);
    }

    /// Loops that add into memory or share their loads, and pointers that walk.
    fn accumulation(&mut self) {
        let (place, other, update) = (self.element(), self.element(), self.update());
        let end = self.random.pick(&["n % 9", "4", "33", "gid % 5"]);
        let line = match self.random.below(5) {
            0 => format!("for (int k = 0; k < {end}; k++) {place} {update} (T)(in[k + gid] & 7);"),
            1 => format!(
                "for (int k = 0; k < {end}; k++) {{ {place} {update} (T)1; held {update} {other}; }}"
            ),
            2 => format!(
                "for (global T *w = p + gid; w < p + 2 * items; w += items) *w {update} held;"
            ),
            3 => format!("for (size_t k = gid; k < 2 * items; k += items) held {update} q[k];"),
            _ => format!(
                "for (int k = 0; k < {end}; k++) \
                 held {update} (T)(in[k * 40 + AXIS(0)] * in[AXIS(1) * 40 + AXIS(2) + k] & 7);"
            ),
        };
        self.line(line);
    }

    /// Reads through pointers that lie far outside their buffer on the way.
    fn strange_address(&mut self) {
        let far =
            self.random.pick(&["(n * 0x10000001ul + 0x7ffffff0u)", "900000000ul", "0xc0000000u"]);
        let (index, test) =
            (self.random.pick(&["(in[gid] & 255)", "gid", "(gid ^ 5)"]), self.cheap_test());
        let read = match self.random.below(8) {
            0 => format!("(in - {far})[{far} + {index} + 1]"),
            1 => format!("((global const point *)in - {far})[(ulong){far} + {index}].y"),
            2 => format!("(in + {index} + {far} - {far})[n % 8]"),
            3 => format!("(lid == 3 ? (in + (lid - 3ul) * 750000000)[{index}] : 1)"),
            4 => format!("({test} ? in : in + 7)[(ulong){index} * 3 + n % 4]"),
            5 => format!("((global const uint *)((uintptr_t)in + 4 * (n % 4)))[{index} + 1]"),
            // Where a group is one vector, these indices and masks are constants.
            6 => {
                let (half, step) = (self.random.pick(&[4, 8, 16]), self.random.pick(&[1, 1, 3]));
                let own = format!("(x < {half} ? x : x - {half}) * {step}");
                let setup = format!(
                    "int x = LOCAL(0); global uint *own = rows + gid * ROW + 83; \
                     if (x >= {half} && x != 19) *own = in[{own}];"
                );
                return self.fold_in(&setup, &format!("x < {half} ? in[{own}] : *own"));
            }
            _ => format!("(in + {})[-(long){index} - 1]", INPUTS / 2),
        };
        self.fold_in("", &read);
    }

    /// Spellings of what has an instruction or a rule of its own.
    fn known_shape(&mut self) {
        let [a, b] = [(); 2].map(|()| self.expression(Ty::UINT, 1));
        let shift = 1 + self.random.below(31);
        let value = self.random.pick(&[
            format!("a << {shift} | a >> {}", 32 - shift),
            "(a < b ? a : b) + ((int)a > (int)b ? a : b)".into(),
            "(uint)(real[gid] < real[gid + 1] ? real[gid] : real[gid + 1])".into(),
            "(a < b) & (b < 9) | (a == 3)".into(),
            "(a + b) - a + (a ^ ~a) + (b & ~b) + (a - a)".into(),
            "(long)((ulong)a * (3ul << 32) + (5ul << 32)) >> 32".into(),
            "((ulong)a & 0xffffffff) < ((ulong)b + 1)".into(),
            "(long)(int)a < (long)(int)b ? -1 : 0".into(),
            "abs((int)(a & 0xffff)) + abs((int)b) + abs((short)a) + abs((long)(int)a)".into(),
            "(uint)((float)(ulong)(a & 0xffff) / 4.0f + -(-real[gid]) * 1.0f)".into(),
            "(uint)(float)(double)fabs(-real[gid]) + (uchar)(ulong)a".into(),
            "(uint)fma(1.0f, real[gid], real[n % 9] - -real[gid])".into(),
            format!("in[(a % 99 + 3) * 4 + (b & 7) + {shift}] + (a + 5) * 3"),
            "SIZE(1) + get_work_dim() + get_global_offset(0)".into(),
            "vload_half(gid, (global const half *)real) > 0.5f".into(),
            "min(a & 3, 4u + (b & 3)) + max((int)(a & 3), 9) + (a & 7) % (8 + (b & 7))".into(),
        ]);
        self.fold_in(&format!("uint a = {a}, b = {b};"), &value);
    }

    /// Whole structs and arrays that are cleared, copied and picked apart.
    fn aggregate(&mut self) {
        let index = self.random.pick(&["3", "gid % 8", "n % 8"]);
        let (setup, read) = self.random.pick(&[
            ("block b = ((global const block *)in)[gid % 8];", format!("b.words[{index} * 5]")),
            ("block a = {{ 0 }}, b; a.words[lid % 40] = n; b = a;", format!("b.words[{index}]")),
            ("point a = ((global const point *)in)[gid];", "a.x + a.y * 3 + a.z".into()),
            ("uint a[8] = { 3, 1, 4, 1, 5, 9, 2, 6 };", format!("a[{index}]")),
            (
                "union { ulong l; ushort s[4]; uint2 v; } u = { n }; u.s[1] = gid;",
                "u.l + u.v.x".into(),
            ),
            ("uint4 a[2] = { 0 }; a[gid & 1] = vload4(gid, in);", "a[0].y + a[n & 1].w".into()),
        ]);
        self.fold_in(setup, &read);
    }

    fn reinterpretation(&mut self) {
        let value = self.random.pick(&[
            "as_uchar4(in[gid]).z",
            "as_uint(convert_uchar4(vload4(gid, in)))",
            "as_ulong(vload2(gid, in)) >> 29",
            "as_short8(vload4(gid, in)).s5",
            "as_uint4(as_ulong2(vload4(gid, in)) + 1).y",
            "shuffle(vload4(gid, in), (uint4)(n, gid, 1, 2)).y",
        ]);
        self.fold_in("", value);
    }

    /// Locks and retries, around sums that come out the same in any order.
    fn contention(&mut self) {
        const RELEASE: &str =
            "counters[17] += gid; mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_xchg(counters + 16, 0);";
        let at = self.random.pick(&["counters + 18", "counters + 18 + gid % 2"]);
        let sum = self.random.pick(&["counters + 20", "counters + 20 + (in[gid] & 1)"]);
        let choice = self.random.below(7);
        if choice == 4 {
            // As users write it, the first read is no atomic one.
            self.text.exempt("race");
        }
        let line = match choice {
            // Small whole numbers add up exactly.
            4 => format!(
                "{{ volatile global uint *at = {sum}; float by = gid & 3; uint was; do was = *at; \
                 while (atomic_cmpxchg(at, was, as_uint(as_float(was) + by)) != was); }}"
            ),
            5 => format!(
                "{{ global uint *at = {sum}; float by = n & 3; uint seen = 0, was; do {{ was = seen; \
                 seen = atomic_cmpxchg(at, was, as_uint(by + as_float(was))); }} while (seen != was); }}"
            ),
            // Just one claims a place.
            6 => "if (!atomic_cmpxchg(counters + 22 + (gid & 1), 0, 9)) atomic_inc(counters + 19);"
                .into(),
            0 => format!("while (atomic_cmpxchg(counters + 16, 0, 1)) {{}} {RELEASE}"),
            1 => format!(
                "{{ uint taken = 0; while (!taken) attempt(counters + 16, &taken); {RELEASE} }}"
            ),
            _ => format!(
                "{{ uint seen = 0, was; do {{ was = seen; seen = atomic_cmpxchg({at}, was, was + lid); }} \
                 while (seen != was); }}"
            ),
        };
        self.line(line);
    }

    /// The divisor may be zero, for which FerroCL defines the results.
    fn division(&mut self) {
        let (kind, operator) =
            (self.random.pick(&["int", "uint", "ulong", "long"]), self.random.pick(&["/", "%"]));
        let dividend = self.random.pick(&["gid", "in[gid]", "(int)in[gid]", "get_global_id(0)"]);
        let divisor = self.random.pick(&["(n % 3)", "(gid & 3)", "(in[gid] & 1)", "(lid * 0)"]);
        self.text.exempt("division");
        self.fold_in("", &format!("({kind}){dividend} {operator} DIVISOR(({kind}){divisor})"));
    }

    /// A statement for the whole group, which leaves the tile free.
    pub(super) fn group_idiom(&mut self) {
        let (update, is_outermost) = (self.update(), self.counters.is_empty());
        let line = match self.random.below(4) {
            0 if is_outermost && self.is_modern => return self.waiting_sub_group(),
            0 if is_outermost => {
                // The first work-item waits for the last.
                "tile[lid] = 0; SYNC; if (lid == group - 1) atomic_xchg(tile, 7); \
                 if (lid == 0) while (!atomic_or(tile, 0)) {} SYNC; common = tile[0]; SYNC;"
                    .to_owned()
            }
            2 if self.is_modern => return self.local_features(),
            1 => format!(
                "tile[lid] = gid; bump(tile + lid, n); held {update} DIGEST(tile[lid]); SYNC;"
            ),
            // Each work-item draws a ticket of its own, whichever it is.
            _ => format!(
                "tile[lid] = 0; SYNC; {{ uint ticket = atomic_inc(tile); SYNC; tile[ticket] = ticket; }} \
                 SYNC; held {update} DIGEST(tile[lid]); SYNC;"
            ),
        };
        self.line(line);
    }
}
