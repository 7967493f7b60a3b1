//! Statements on rows: a work-item's own loops, its neighbouring accesses, and flat ids.
//!
//! A work-item has [`ROW`] elements of `rows` and of `others`, and keeps to the first `ROW - SHIFT` of
//! them. `others` may be `rows`, moved on by up to [`SHIFT`] elements.

use super::Generator;

pub(super) const ROW: u64 = 96;
pub(super) const SHIFT: u64 = 12;

const OWN_ROWS: &str = "global uint *a = rows + gid * ROW, *b = others + gid * ROW;";

impl Generator {
    /// A loop that counts, with the things that may or may not let its passes run together.
    pub(super) fn counted_loop(&mut self) {
        let end = self.random.pick(&["37", "64", "(n % 40 + 30)", "(gid % 60 + 9)"]);
        let (before, after) = self.loop_frame(end);
        let mut body: String =
            (0..1 + self.random.below(3)).map(|_| self.pass_statement()).collect();
        if self.random.one_in(5) {
            let tested = self.random.pick(&["in[gid + k]", "b[70 - k]", "((global uchar *)a)[k]"]);
            let second = self.random.pick(&["", "if (in[2 * k] % 61 == 7) break;"]);
            body = format!("if ({tested} % 47 == 3) break; s += in[k] ^ k; {second}");
        }
        if self.random.one_in(5) {
            body = self.filter(&body);
        }
        let start = self.random.pick(&["-1.0f", "0.0f", "real[gid]", "-INFINITY", "NAN"]);
        let update = self.update();
        self.line(format!(
            "{{ {OWN_ROWS} uint s = n, t = 7, own[80] = {{ 0 }}; int at = -1; ulong big = 0; bool any = 0; \
             float f = {start}, g = 0.5f; int top = -9; global uint *walker = n & 1 ? a : b, *last = a; \
             {before} {body} {after} \
             a[80] ^= s + t * 3 + at * 5 + (big >> 7) + any + own[n % 72] + top + (last - a) \
             + (isnan(f) ? 1 : as_uint(f)) + as_uint(g); held {update} DIGEST(a[80]); }}"
        ));
    }

    /// A body that only some passes run, with steps that depend on the passes before.
    fn filter(&mut self, body: &str) -> String {
        let tested = self.random.pick(&["in[gid + k]", "b[k]", "a[k + 1]", "in[k] + t", "k"]);
        let step =
            self.random.pick(&["a[++at & 63] = k;", "own[s++ % 80] += k;", "s = s * 5 + k;"]);
        let (rarity, other) = (self.random.pick(&[1, 2, 9]), self.random.pick(&["", "", "t++;"]));
        match self.random.one_in(2) {
            true => format!("if (({tested}) % {rarity} == 0) {{ {step} {body} }} {other}"),
            false => format!("{other} if (({tested}) % {rarity}) continue; {body} {step}"),
        }
    }

    /// The code before and after a body, in which `k` is below `end`.
    fn loop_frame(&mut self, end: &str) -> (String, String) {
        let counter = self.random.pick(&["int", "uint", "long", "size_t"]);
        let step = self.random.pick(&[1, 1, 1, 1, 2, 3]);
        let head = match self.random.below(13) {
            0 => format!("for (int k = {end} - 1; k >= 0; k -= {step}) {{"),
            1 => format!("for ({counter} k = 1; k + 2 <= {end}; k += {step}) {{"),
            2 => format!("for (global uint *w = a; w != a + {end}; w++) {{ int k = w - a;"),
            3 => format!("for (int k = 0; k < (size_t){end} && k < 50; k++) {{"),
            // The counter wraps on the way.
            4 => format!("for (uint c = -20; c != {end} - 20u; c++) {{ uint k = c + 20;"),
            // The test is on the extension of the counter, or on a pointer that walks.
            6 => format!("for (uint k = {end}; k > (ulong)real[n] / 10; k--) {{"),
            7 => format!("for (int k = 0; k < (long)real[gid] / 10 + {end}; k += {step}) {{"),
            8 => format!("for (uint k = 0; ; k++, walker++) {{ if ({end} < k + 1) break;"),
            9 => format!("for (int j = {end}; j - (int)n > -(int)n; j--) {{ int k = j - 1;"),
            5 => return ("int k = 0; do {".into(), format!("}} while (++k < {end});")),
            _ => format!("for ({counter} k = 0; k < {end}; k += {step}) {{"),
        };
        (head, "}".into())
    }

    fn pass_statement(&mut self) -> String {
        let near = self.random.pick(&["k", "k", "k + 1", "k + 9", "70 - k", "3"]);
        let word = self.random.pick(&[
            format!("a[{near}]"),
            format!("b[{near}]"),
            "in[gid + k]".into(),
            "in[k]".into(),
            "((global uchar *)b)[k]".into(),
            "((global const short *)in)[gid * 3 + k]".into(),
            "in[in[k] & 255]".into(),
        ]);
        // Small whole numbers make ties, and both zeros.
        let real = self.random.pick(&[
            "real[gid + k]",
            "trunc(real[k] / 4)",
            "(in[k] & 6 ? trunc(real[k] / 8) * (in[k + 1] & 1 ? -1 : 1) : NAN)",
        ]);
        let [operator, order] = [&["+", "-", "^", "|", "&", "*"][..], &["<", "<=", ">", ">="]]
            .map(|all| self.random.pick(all));
        let (extreme, test) = (self.random.pick(&["min", "max"]), "in[k + gid] & 2");
        match self.random.below(31) {
            0..=2 => format!("a[k] = {word} * 3 + k;"),
            3 => format!("b[{near}] {operator}= {word};"),
            4 => format!("if ({test}) a[k] = {word}; else b[k + 1] += 2;"),
            5 => format!("((global ushort *)a)[k] = {word} + 1;"),
            6 => format!("own[k] = {word} + own[{near}];"),
            7 => format!("s {operator}= {word};"),
            8 => format!("if ({test}) {{ s += {word}; t = {extreme}(t, (uint){word}); }}"),
            9 => format!("big += (ulong){word} * k; any |= {word} == 3;"),
            10 => format!(
                "f = f{extreme}({});",
                self.random.pick(&["f, x", "x, f"]).replace('x', real)
            ),
            11 | 12 => format!("{{ float x = {real}; if (x {order} f) {{ f = x; at = k; }} }}"),
            13 => format!("{{ uint x = {word} & 7; if (x {order} t) {{ t = x; at = k; }} }}"),
            14 => format!("{{ float x = {real}; if (x {order} f & k != 5) f = x; }}"),
            15 => format!("if (({word} & 7) == 1) at = k;"),
            16 => format!(
                "g += ({word} & 15) / (fabs(real[k]) + 1) / (k + 1) + INEXACT(sin, real[k]);"
            ),
            17 => "{ uint x = 0; for (int j = 0; j < n % 5; j++) x += in[j * 70 + k]; a[k] = x; }"
                .into(),
            20 => format!("{{ uint x = {word}; s += x ^ t; t = x; }}"),
            21 => format!("{{ uint x = {word} + 1; a[k] = x - t; t = x; }}"),
            22 => format!("atomic_sub(counters + 24 + ({word} & 7), k);"),
            23 => format!("{{ int x = (char){word}; if (x {order} top) {{ top = x; at = k; }} }}"),
            24 => format!(
                "{{ int x = (char){word}; if (top {order} x) at = k; top = {extreme}(top, x); }}"
            ),
            25 => format!("*walker {operator}= {word};"),
            26 => format!("t += *last; last = a + ({near});"),
            27 => format!("({test} ? a : b)[k] = {word};"),
            28 => format!(
                "{{ int x = (char){word}; at = x == top ? k : at; top = x < top ? top : x; }}"
            ),
            29 => {
                let ty = self.random.pick(&["uchar", "ushort", "uint"]);
                format!(
                    "for (int j = 0; j < 16; j++) s += ((global const {ty} *)in)[16 * k + j] * (t ^ j);"
                )
            }
            30 => format!("s {operator}= fan({word});"),
            18 => format!("s = s * 31 + {word} / (in[k] | 1);"),
            _ => format!("a[2 * (k & 31)] = s; s += {word};"),
        }
    }

    /// Accesses of several sizes at neighbouring places.
    pub(super) fn neighbours(&mut self) {
        let types = [("uchar", 1), ("ushort", 2), ("uint", 4), ("uint", 4), ("ulong", 8)];
        let (usual, mut place) = (self.random.pick(&types), 0_u64);
        let mut text = String::new();
        for _ in 0..3 + self.random.below(8) {
            let (ty, size) = if self.random.one_in(4) { self.random.pick(&types) } else { usual };
            place = if self.random.one_in(4) { self.random.below(24) } else { place };
            place = place.next_multiple_of(size);
            // `b` may lie on an odd word.
            let row = if size < 8 && self.random.one_in(5) { "b" } else { "a" };
            let element = format!("((global {ty} *){row})[{}]", place / size);
            text += &match self.random.below(4) {
                0 | 1 => format!("s = s * 3 + {element}; "),
                2 => format!("{element} = s + {place}; "),
                _ => format!("{element} += s; "),
            };
            place += size;
        }
        let (test, update) = (self.random.pick(&["1", "gid % 3"]), self.update());
        self.line(format!(
            "if ({test}) {{ {OWN_ROWS} ulong s = n; {text}held {update} DIGEST(s); }}"
        ));
    }

    /// A flat id that is taken apart.
    pub(super) fn flat_id(&mut self) {
        let id = self.random.pick(&[
            "gid",
            "(uint)gid",
            "get_global_id(0)",
            "(gid - 20)",
            "(long)(gid + 5)",
            "(2u * gid - 50)",
            "LOCAL(0)",
        ]);
        let length = self.random.pick(&["16", "32", "48", "50", "(n + 1)", "((int)n + 30)"]);
        let (end, update) = (self.random.pick(&["1", "n % 4"]), self.update());
        self.line(format!(
            "for (int k = 0; k < {end}; k++) held {update} (T)((in[(({id} / {length}) & 63) + k] \
             * (in + 1000)[{id} % {length} + k * 7] + in[({id} / {length} & 63) + 1]) & 63);"
        ));
    }

    /// A global id that a whole launch can be folded by.
    pub(super) fn folded_id(&mut self) {
        let id = self.random.pick(&["get_global_id(0)", "(int)get_global_id(0)"]);
        let (length, update) = (self.random.pick(&["32", "37", "n"]), self.update());
        let column = self.random.pick(&["id % LENGTH", "id - id / LENGTH * LENGTH"]);
        self.line(
            format!(
                "if (n) {{ uint id = {id}; for (int k = 0; k < 3; k++) held {update} \
             (T)((in[id / LENGTH % 64 + k] * in[({column}) + 40 * k] + get_work_dim()) & 63); }}"
            )
            .replace("LENGTH", length),
        );
    }

    /// A loop in which neighbours share loads, and a branch in it that they may take differently.
    pub(super) fn shared_loop(&mut self) {
        let rare = self.random.pick(&[
            "if (s % 5 == 1) rows[gid * ROW + k] = s;",
            "if (s & 4) s += in[s & 255]; else if (s & 1) continue;",
            "if (s % 7 == 0) atomic_add(counters + 19, s);",
            "for (uint j = s & 3; j; j--) s += j;",
            "",
        ]);
        let update = self.update();
        self.line(format!(
            "{{ uint s = 0; for (int k = 0; k < n % 9; k++) {{ \
             s += in[k * 40 + AXIS(0)] * in[AXIS(1) * 40 + AXIS(2) + k]; {rare} }} \
             if (s & 2) rows[gid * ROW + 81] = s; held {update} DIGEST(s); }}"
        ));
    }
}
