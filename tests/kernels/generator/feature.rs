//! Statements with what OpenCL C 3.0 and the extensions add, and with the rarer forms of the rest.
//!
//! Each of the words from `counters + 32` on gets one kind of atomic operation.

use super::Generator;

impl Generator {
    /// A statement that any work-item may run on its own.
    pub(super) fn feature_idiom(&mut self) {
        match self.random.below(6) {
            0 | 1 if self.is_modern => self.modern_atomic(),
            2 | 3 if self.is_modern => self.generic_pointers(),
            4 => self.old_atomic(),
            _ => self.odd_spelling(),
        }
    }

    fn old_atomic(&mut self) {
        let value = self.random.pick(&["in[gid]", "gid - 9", "n", "~lid"]);
        let (which, call) = self.random.pick(&[
            (0, "atomic_and(AT, VALUE)"),
            (1, "atomic_min(AT, VALUE)"),
            (2, "atomic_min((global int *)AT, VALUE)"),
            (3, "atomic_max((global int *)AT, VALUE)"),
            (4, "atomic_dec(AT)"),
            (5, "atomic_xchg(AT, 5)"),
            (6, "atom_add((global ulong *)AT, (ulong)(VALUE) << 9)"),
            (7, "atom_max((global long *)AT, (int)(VALUE) * 0x1001l)"),
        ]);
        let at = self.counter_word(which);
        self.line(format!("{};", call.replace("AT", &at).replace("VALUE", value)));
    }

    /// One of the two pairs of words that a kind of operation has.
    fn counter_word(&mut self, kind: u64) -> String {
        let own = self.random.pick(&["0", "(gid & 2)", "(n & 2)", "(in[gid] & 2)"]);
        format!("(counters + {} + {own})", 32 + 4 * kind)
    }

    fn modern_atomic(&mut self) {
        let order = self.random.pick(&["relaxed", "acq_rel", "seq_cst"]);
        // Small whole numbers add up exactly.
        let (which, ty, operation, value) = self.random.pick(&[
            (8, "float", "fetch_add", "gid & 1"),
            (9, "float", "fetch_max", "real[gid]"),
            (10, "double", "fetch_min", "real[gid] - 9"),
            (11, "half", "fetch_max", "real[gid]"),
            (12, "uint", "fetch_or", "1u << gid % 32"),
            (13, "ulong", "exchange", "77"),
        ]);
        let (at, odd) = (self.counter_word(which), if ty == "half" { "gid % 2" } else { "0" });
        let line = match self.random.below(4) {
            // What a work-item alone touches, in any order.
            0 => {
                let ty = self.random.pick(&["uint", "float", "half"]);
                format!(
                    "{{ global atomic_{ty} *own = (global atomic_{ty} *)(rows + gid * ROW + 82); \
                     atomic_store(own, lid); {ty} was = atomic_exchange(own, 3); \
                     rows[gid * ROW + 83] = was + atomic_load(own); }}"
                )
            }
            _ => format!(
                "atomic_{operation}_explicit((global atomic_{ty} *){at} + {odd}, {value}, memory_order_{order});"
            ),
        };
        self.line(format!("FULL({line})"));
    }

    /// Pointers whose space is known at once, after inlining, or only at run time.
    fn generic_pointers(&mut self) {
        let pointers =
            ["(uint *)array", "(uint *)(rows + gid * ROW)", "(uint *)&left.word", "(uint *)0"];
        let [first, second] = [3, 4].map(|end| self.random.pick(&pointers[..end]));
        let test = self.random.pick(&["1", "n & 1", "gid & 1"]);
        let value = self.random.pick(&[
            "(to_global(g) != 0) + 2 * (to_private(g) != 0) + 4 * (to_local(g) != 0)",
            "to_private(g) ? *to_private(g) : to_global(g) ? *to_global(g) + 1 : 2",
            "(g == (uint *)array) + 2 * (g != (uint *)&left.word)",
            "g ? (bump(g, 3), *g) : 9",
        ]);
        // Peers take `to_private` and the like for plain casts.
        self.fold_in(
            &format!("uint *g = {test} ? {first} : {second};"),
            &format!("FULL(({value}) +) 0"),
        );
    }

    fn odd_spelling(&mut self) {
        let (setup, value) = self.random.pick(&[
            ("bool a = in[gid] & 1, b = gid & 2;", "(a == b) + 2 * (a != flag)"),
            (
                "ulong k = get_global_id(0) - get_global_offset(0) + (n + 1ul << 32);",
                "in[k & 0xffffffff]",
            ),
            ("uint a = in[gid] ^ n;", "TRAILING(a) + TRAILING((ulong)a << 9) + TRAILING((uchar)a)"),
            (
                "float f = real[gid] * 9000 - 9;",
                "convert_uchar_sat(f) + convert_ushort_sat(f) + (uint)(float)(char)gid",
            ),
            ("float f = real[gid] * 1e18f;", "convert_long_sat(f) >> 50"),
            (
                "global const block *b = (global const block *)in;",
                "b[n % 9].words[3] + b[lid % 9].words[n % 40]",
            ),
            (
                "uint a = vload_half(n % 9 + 1, (global const half *)real) > 1;",
                "a + (vload_half(n, (global const half *)real) < real[gid])",
            ),
            (
                "global const uint *from = n & 1 ? in : (global const uint *)real;",
                "from[(ulong)in[gid] % 999 * (n & 2)]",
            ),
            (
                "uint own[8]; for (int k = 0; k < 8; k++) own[k] = k * gid;",
                "pick(own, real[gid] / 2)",
            ),
            ("CHECK(real[gid] < 11);", "GROUPS(0) + GROUPS(1) * GROUP(0)"),
        ]);
        self.fold_in(setup, value);
    }

    /// Atomic operations on local memory, and generic pointers to it, where the whole group is.
    pub(super) fn local_features(&mut self) {
        let work = self.random.pick(&[
            "atomic_fetch_add((local atomic_float *)tile + lid / 4, gid & 3);",
            "atomic_fetch_max((local atomic_float *)tile, real[gid]);",
            "left.word += atomic_load((local atomic_uint *)tile + lid / 2);",
            "uint *g = gid & 1 ? (uint *)(tile + lid) : (uint *)array; *g += to_local(g) ? 5 : 9;",
        ]);
        self.fold_in(
            &format!("tile[lid] = 0; SYNC; FULL({work}) SYNC; uint got = tile[lid]; SYNC;"),
            "got",
        );
    }

    /// A lock or a flag in a kernel that sees its sub-groups, where the whole group is.
    pub(super) fn waiting_sub_group(&mut self) {
        let wait = self.random.pick(&[
            "while (atomic_cmpxchg(counters + 16, 0, 1)) {} counters[17] += gid; \
             mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_xchg(counters + 16, 0);",
            "tile[lid] = 0; SYNC; if (lid == group - 1) atomic_xchg(tile, 7); \
             if (lid % 3 == 0) while (!atomic_or(tile, 0)) {} SYNC;",
            "tile[lid] = 0; SYNC; while (atomic_or(tile, 0) != group - 1 - lid) {} atomic_inc(tile); SYNC;",
            "tile[lid] = gid; sub_group_barrier(CLK_LOCAL_MEM_FENCE); \
             left.word += tile[lid - get_sub_group_local_id()]; SYNC;",
        ]);
        self.fold_in(&format!("FULL({wait})"), "ACROSS(reduce_add, lid)");
    }
}
