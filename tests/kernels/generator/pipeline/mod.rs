//! Whole kernels as applications have them: a *frame* walks over a plane of `W` by `H` elements, *steps*
//! compute a value `v` for each place `x`, `y`, and a *sink* stores it.
//!
//! They have no prelude, and more work-items than the other kernels, so they reach what the optimiser
//! does only to a kernel as a whole. `a` is only read. `b` may be `out`, and is then read just where the
//! sink writes. The numbers are small enough for no signed one to overflow.

mod frame;
mod step;

use super::KEEP;
use super::expression::{Kind, Ty};
use super::text::Text;
use crate::harness::random::Random;
use frame::Frame;

/// The elements of each array of `T`; twice the largest plane.
const ELEMENTS: u64 = 2 * 1400;

/// Channel orders with their numbers of channels, and channel types with what holds one.
const ORDERS: [(&str, u64); 4] = [("R", 1), ("RG", 2), ("RGBA", 4), ("RGBA", 4)];
const CHANNELS: [(&str, &str); 5] = [
    ("UNORM_INT8", "uchar"),
    ("SNORM_INT8", "char"),
    ("UNORM_INT16", "ushort"),
    ("HALF_FLOAT", "half"),
    ("FLOAT", "float"),
];

/// What `AT` gives for a place that may be up to 3 outside the plane, which is no smaller than that.
const BORDERS: [&str; 7] = [
    "a[clamp(y, 0, H - 1) * W + clamp(x, 0, W - 1)]",
    "a[min(max(y, 0), H - 1) * W + min(max(x, 0), W - 1)]",
    "a[(y < 0 ? 0 : y >= H ? H - 1 : y) * W + (x < 0 ? -x : x >= W ? 2 * W - 1 - x : x)]",
    "a[(y + H) % H * W + (x + W) % W]",
    "x >= 0 && x < W && y >= 0 && y < H ? a[y * W + x] : (T)0",
    "(uint)x < W & (uint)y < H ? a[mad24(y, W, x)] : (T)1",
    "a[min(max((uint)(y * W + x + 3), 3u), (uint)(W * H))]",
];

struct Pipeline {
    random: Random,
    text: Text,
    ty: Ty,
    frame: Frame,
    has_images: bool,
    is_modern: bool,
}

pub(super) fn generate(mut random: Random) -> String {
    let lanes = random.pick(&[1, 1, 1, 1, 2, 3, 4, 4, 4, 8, 16]);
    let mut ty = Ty { lanes, ..Ty::random(&mut random) };
    if random.one_in(3) {
        ty = Ty { kind: Kind::Float, bits: 32, lanes };
    } else if ty.kind == Kind::Signed && ty.bits < 32 && lanes > 1 {
        ty.kind = Kind::Unsigned;
    }
    let (frame, has_images) = (random.pick(&Frame::ALL), random.one_in(6));
    let is_modern = random.one_in(3);
    let mut pipeline = Pipeline { random, text: Text::default(), ty, frame, has_images, is_modern };
    pipeline.launches();
    pipeline.definitions();
    pipeline.kernel();
    pipeline.text.into()
}

impl Pipeline {
    /// A width and a height.
    fn plane(&mut self) -> [u64; 2] {
        let width = self.random.pick(&[3, 5, 8, 16, 20, 32, 32, 33, 48, 50, 64, 64, 100, 128, 257]);
        [width, self.random.pick(&[3, 4, 4, 5, 8, 9, 16, 32]).min(ELEMENTS / 2 / width)]
    }

    fn launches(&mut self) {
        let (lane, lanes) = (self.ty.lane(), self.ty.lanes.next_power_of_two());
        let (is_fixed, mut plane) = (self.random.one_in(4), self.plane());
        if self.is_modern {
            self.text.line("//! options -cl-std=CL3.0");
        }
        let arrays = [("a", ELEMENTS, 100), ("b", ELEMENTS, 50), ("out", ELEMENTS, 9)];
        for (name, count, bound) in arrays.into_iter().chain([("weights", 64, 4)]) {
            self.text
                .line(format!("//! buffer {name} {lane}[{}] = random({bound})", count * lanes));
        }
        if self.ty.lanes == 3 {
            self.text.line("//! padded b out");
        }
        self.text.line(format!(
            "//! buffer totals uint[{}]\n//! buffer bins uint[2048]",
            ELEMENTS * 11 / 8
        ));
        for (name, [width, height]) in [("picture", plane), ("canvas", [257, 32])] {
            let ((order, count), (channel, holder)) =
                (self.random.pick(&ORDERS), self.random.pick(&CHANNELS));
            if self.has_images {
                self.text.line(format!(
                    "//! image {name} {holder}[{}] size {width},{height},1 format {order},{channel} \
                     = random(99)",
                    width * height * count
                ));
            }
        }
        let names =
            if is_fixed { plane.map(|it| it.to_string()) } else { ["w", "h"].map(Into::into) };
        let images = if self.has_images { ", picture, canvas" } else { "" };
        for _ in 0..self.random.pick(&[1, 1, 2]) {
            let (b, radius) = (self.random.pick(&["b", "b", "out"]), self.random.below(3));
            let scale: String = (0..lanes).map(|_| format!(" {}", self.random.below(4))).collect();
            let ([w, h], range) = (plane, self.frame.range(&mut self.random, plane));
            self.text.line(format!(
                "//! run test(a, {b}, out, weights, totals, bins, {lane}{scale}, int {w}, int {h}, \
                 int {radius}{images}) {range}"
            ));
            if !is_fixed && self.random.one_in(2) {
                plane = self.plane();
            }
        }
        self.text.line(format!("#define W {}\n#define H {}", names[0], names[1]));
    }

    fn definitions(&mut self) {
        let (ty, border) = (self.ty, self.random.pick(&BORDERS));
        let index = self.random.pick(&["int", "int", "int", "uint", "size_t", "long", "ushort"]);
        let last = if ty.lanes == 1 { String::new() } else { format!(".s{:x}", ty.lanes - 1) };
        let (key, extreme) = match ty.kind {
            Kind::Float => ("convert_uint_sat", "f"),
            Kind::Signed | Kind::Unsigned => ("convert_uint", ""),
        };
        let hint = self.random.pick(&["", "", "static inline ", "__attribute__((noinline)) "]);
        let place = self.random.pick(&["Y * W + X", "Y * W + X", "X * H + Y", "Y * (W + 1) + X"]);
        self.text.line(format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#ifdef PEER
#pragma OPENCL FP_CONTRACT OFF
#endif
#define T {ty}
#define S {}
#define I {index}
#define KEY(v) {key}((v){last})
#define LEAST {extreme}min
#define MOST {extreme}max
#define AT(x, y) at(a, x, y, w, h)
#define PLACE(X, Y) ({place})
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
{hint}T at(global const T *a, int x, int y, int w, int h) {{ return {border}; }} {KEEP}",
            ty.lane()
        ));
    }

    fn kernel(&mut self) {
        let space = self.random.pick(&["constant", "global const"]);
        let images = ", read_only image2d_t picture, write_only image2d_t canvas";
        self.text.line(format!(
            "kernel void test(global const T *a, global T *b, global T *out, {space} T *weights, \
             global uint *totals, global uint *bins, T scale, int w, int h, int radius{}) {{",
            if self.has_images { images } else { "" }
        ));
        self.text.line(format!("uint total = 0; T carry = 0; {KEEP}"));
        let depth = self.open_frame();
        for _ in 0..1 + self.random.below(3) {
            self.step();
        }
        self.sink();
        (0..depth).for_each(|_| self.text.line("}"));
        self.close_frame();
        self.text.line("}");
    }

    fn sink(&mut self) {
        let lanes = self.ty.lanes;
        let whole = match lanes {
            1 => "*(out + PLACE(x, y)) = v;".to_owned(),
            3 => "vstore3(v, 0, (global S *)&out[PLACE(x, y)]);".to_owned(),
            _ => format!("vstore{lanes}(v, PLACE(x, y), (global S *)out);"),
        };
        for _ in 0..self.random.pick(&[1, 1, 1, 2]) {
            let sinks = [
                "out[PLACE(x, y)] = v;",
                "out[PLACE(x, y)] = v;",
                "out[PLACE(x, y)] += v;",
                &whole,
                "if (KEY(v) & 1) out[PLACE(x, y)] = v;",
                "if (x > 0 && y > 0 && x < W - 1 && y < H - 1) out[PLACE(x, y)] = v;",
                "if (KEY(v) % 3) out[PLACE(x, y)] = v; else out[PLACE(x, y)] = scale;",
                "{ T old = b[PLACE(x, y)]; b[PLACE(x, y)] = v; out[PLACE(x, y)] += old; }",
                "atomic_inc(bins + KEY(v) % 16);",
                "atomic_add(bins + (KEY(v) * 1021 + x) % 1500, y);",
                "atomic_max(bins + 1500 + y, KEY(v));",
                "total += KEY(v);",
            ];
            let line = match self.has_images && self.random.one_in(2) {
                true => {
                    "write_imagef(canvas, (int2)(x, y), (float4)(KEY(v) % 300, x, y, 1) / 256);"
                }
                false => self.random.pick(&sinks),
            };
            self.text.line(line);
        }
    }
}
