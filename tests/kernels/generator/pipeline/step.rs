//! What a kernel computes for one place.

use super::super::expression::{Kind, Ty};
use super::{ELEMENTS, Frame, Pipeline};

impl Pipeline {
    pub(super) fn step(&mut self) {
        let line = match self.random.below(14) {
            _ if self.has_images && self.random.one_in(2) => self.sample(),
            0 | 1 => self.stencil(),
            2 => self.window(),
            3 => self.product(),
            4 => self.sorted(),
            5 | 6 => self.uneven().into(),
            7 => self.converted(),
            8 | 9 if self.ty.lanes > 1 => self.swizzled(),
            _ => self.pointwise().into(),
        };
        self.text.line(line);
    }

    fn stencil(&mut self) -> String {
        let taps = (0..1 + self.random.below(5)).map(|at| {
            let [dx, dy] = [5, 3].map(|span| self.random.below(span) as i64 - span as i64 / 2);
            let factor =
                self.random.pick(&["", "", " * (S)2", &format!(" * weights[{at}]")]).to_owned();
            format!("AT(x + {dx}, y + {dy}){factor}")
        });
        format!("v += {};", taps.collect::<Vec<_>>().join(" + "))
    }

    fn window(&mut self) -> String {
        let radius = self.random.pick(&["1", "radius"]);
        let update = self.random.pick(&[
            "v += AT(x + i, y + j) * weights[(j + 2) * 5 + i + 2];",
            "v = MOST(v, AT(x + i, y + j));",
            "if (i || j) total += KEY(AT(x + i, y + j)) > KEY(v);",
            "{ int s = x + i, t = y + j; if (s < 0 || t < 0 || s >= W || t >= H) continue; v += a[t * W + s]; }",
        ]);
        let rows = self.random.pick(&["0", radius]);
        format!(
            "for (int j = -{rows}; j <= {rows}; j++) for (int i = -{radius}; i <= {radius}; i++) {update}"
        )
    }

    fn product(&mut self) -> String {
        let count = self.random.pick(&["min(W, H)", "3", "radius + 1", "min(H, 8)"]);
        let counter = self.random.pick(&["int", "uint", "size_t"]);
        match self.random.below(5) {
            0 => format!(
                "{{ global const T *p = a + y * W, *q = a + x; \
                 for (int k = {count}; k > 0; k--, q += W) v += *p++ * *q; }}"
            ),
            1 => format!(
                "for ({counter} k = 0; k < {count}; k++) out[PLACE(x, y)] += a[y * W + k] * weights[k];"
            ),
            choice => {
                let other = ["a[k * W + x]", "a[x * H + k]", "weights[k]"][choice as usize - 2];
                format!("for ({counter} k = 0; k < {count}; k++) v += a[y * W + k] * {other};")
            }
        }
    }

    /// Private arrays, which become registers or stay in memory.
    fn sorted(&mut self) -> String {
        let sort = self.random.pick(&[
            "for (int i = 0; i < N; i++) for (int j = 0; j + 1 < N - i; j++) \
             { T low = LEAST(s[j], s[j + 1]); s[j + 1] = MOST(s[j], s[j + 1]); s[j] = low; }",
            "for (int i = 1; i < N; i++) { T next = s[i]; int j = i; \
             for (; j > 0 && KEY(s[j - 1]) > KEY(next); j--) s[j] = s[j - 1]; s[j] = next; }",
            "for (T *p = s, *q = s + N - 1; p < q; p++, q--) { T t = *p; *p = *q; *q = t; }",
            "s[KEY(v) % N] += v;",
        ]);
        let (count, pick) = (self.random.pick(&["3", "4", "5"]), self.random.pick(&["1", "x % N"]));
        format!("{{ T s[N]; for (int i = 0; i < N; i++) s[i] = AT(x + i - 2, y); {sort} v = s[{pick}]; }}")
            .replace('N', count)
    }

    /// Work that differs from place to place.
    fn uneven(&mut self) -> &'static str {
        self.random.pick(&[
            "for (int k = 0; k < 9 && KEY(v) < 60; k++, total++) v = v * (S)2 + (S)1;",
            "{ uint low = 0, high = 64; while (low < high) { uint half_way = (low + high) / 2; \
             if (KEY(weights[half_way]) + half_way < KEY(v)) low = half_way + 1; else high = half_way; } \
             v = weights[low & 63] + (S)low; }",
            "for (int k = KEY(v) % 7, end = k + KEY(a[x]) % 6; k < end; k++) v += a[KEY(a[k + y]) + k];",
            "v += a[KEY(v) % (W * H)];",
            "{ int k = x; while (k < W && KEY(a[y * W + k]) % 5) k++; total += k; v += (S)(k & 7); }",
            "{ uint best = -1, at = 0; for (int k = 0; k < 9; k++) { uint d = abs_diff(KEY(v), KEY(a[k])); \
             if (d < best) { best = d; at = k; } } v = a[at]; total += at; }",
            "switch (KEY(v) % 4) { case 0: v = scale; break; case 1: v += scale; case 2: v += a[x]; }",
            "if (KEY(v) > 90) { v = weights[y]; total++; }",
        ])
    }

    fn pointwise(&mut self) -> &'static str {
        let is_float = self.ty.kind == Kind::Float;
        let has_loop =
            !matches!(self.frame, Frame::Plane | Frame::Turned | Frame::Tiled | Frame::Flat);
        match self.random.below(3) {
            0 if has_loop => self.random.pick(&[
                "carry = LEAST((T)(carry + v), (T)100); v = carry;",
                "{ T now = v; v += carry; carry = LEAST(now, (T)99); }",
                "carry = MOST(carry, v);",
            ]),
            1 if is_float => self.random.pick(&[
                "v = fma(v, scale, a[x]) / (T)4;",
                "v = fabs(v - a[y]) + floor(v / (T)3);",
                "v = v < (T)40 ? -v : v * scale;",
                "v = trunc(v) + step((T)50, v) + sign(v - (T)9);",
            ]),
            1 => self.random.pick(&[
                "v = add_sat(v, b[PLACE(x, y)]);",
                "v = rhadd(v, a[x]) ^ scale;",
                "v = v >> (S)2 | clz(v) | rotate(scale, (T)3);",
                "v = v / (S)9 + v % (T)(scale + (S)3);",
            ]),
            _ => self.random.pick(&[
                "v = v * scale + b[PLACE(x, y)];",
                "v = LEAST(MOST(v, (T)20), (T)70);",
                "v = v > (T)50 ? v - (T)50 : scale;",
                "v += (S)((x & 7) * (y & 3));",
                "v += weights[radius] + a[y];",
                "v += (S)((get_global_size(0) + get_global_offset(0) + get_work_dim()) % 7);",
            ]),
        }
    }

    /// Works in another type, as pixels and samples do.
    fn converted(&mut self) -> String {
        let own = self.ty;
        let with = |kind, bits| Ty { kind, bits, ..own };
        let back = if own.kind == Kind::Float { "" } else { "_sat" };
        let rounding = self.random.pick(&["", "", "_rte", "_rtn", "_rtp"]);
        let (real, small) =
            (with(Kind::Float, 32), with(Kind::Unsigned, self.random.pick(&[8, 16])));
        let (word, sample) =
            (with(Kind::Signed, 32), with(Kind::Signed, self.random.pick(&[8, 16])));
        match self.random.below(4) {
            3 => {
                let (ty, value) = self.random.pick(&[
                    ("char", "convert_char_sat(s[0] + s[3])"),
                    ("uchar", "max(s[0] - 9, 0)"),
                    ("short", "clamp(s[0] - s[W], -32768, 32767)"),
                ]);
                // Bytes and shorts each have a plane, or work-items would race.
                let plane = ELEMENTS + if ty == "short" { ELEMENTS / 8 } else { 0 };
                format!(
                    "{{ global const {ty} *s = (global const {ty} *)a + y * W / 2 + x; \
                     ((global {ty} *)(totals + {plane}))[y * W + x] = {value}; }}"
                )
            }
            0 => format!("v = convert_{own}{back}{rounding}(convert_{real}(v) * 0.75f + 0.25f);"),
            1 => format!(
                "v = convert_{own}{back}(convert_{small}_sat{rounding}(convert_{real}(v) * 1.5f - 9));"
            ),
            _ => format!(
                "v = convert_{own}{back}(convert_{sample}_sat(convert_{word}(convert_{sample}_sat(v)) \
                 + convert_{word}(convert_{sample}_sat(a[x]))));"
            ),
        }
    }

    fn swizzled(&mut self) -> String {
        let lanes = self.ty.lanes;
        let order: String = (0..lanes).map(|_| format!("{:x}", self.random.below(lanes))).collect();
        let [one, other] = [(); 2].map(|()| self.random.below(lanes));
        self.random.pick(&[
            format!("v = v.s{order} + v;"),
            format!("v.s{one:x} = v.s{other:x} + scale.s0;"),
            format!("v = scale * v.s{one:x} + a[x].s{order};"),
            format!("if (v.s{one:x} < v.s{other:x}) v = a[y].s{order};"),
            "total += any(v > (T)60) + 2 * all(v > scale);".to_owned(),
        ])
    }

    fn sample(&mut self) -> String {
        let filter = self.random.pick(&["NEAREST", "NEAREST", "LINEAR"]);
        let (normalised, address, place) = match self.random.below(3) {
            0 => (
                "TRUE",
                self.random.pick(&["REPEAT", "MIRRORED_REPEAT"]),
                "(float2)(x, y) / 13 - 1",
            ),
            1 if filter == "NEAREST" => ("FALSE", "CLAMP", "(int2)(x - 1, y + radius)"),
            _ => (
                "FALSE",
                self.random.pick(&["CLAMP", "CLAMP_TO_EDGE"]),
                "(float2)(x, y) * 0.75f - 1",
            ),
        };
        format!(
            "{{ const sampler_t how = CLK_NORMALIZED_COORDS_{normalised} | CLK_ADDRESS_{address} | \
             CLK_FILTER_{filter}; float4 p = read_imagef(picture, how, {place}); \
             v += (S)(convert_uint_sat((p.x + 2 * p.y + p.w) * 1000 + get_image_width(picture)) % 61); }}"
        )
    }
}
