//! Makes kernel tests from seeds. A kernel's results are fully defined by OpenCL C, so any two
//! correct implementations agree on them:
//!
//! - signed arithmetic that could overflow is done unsigned, and no divisor is -1, or 0 for a peer;
//! - every index is in range, or its access is guarded;
//! - a work-item has its own elements of the output, and each counter gets one kind of atomic;
//! - barriers and sub-group operations stand only where the whole group arrives;
//! - every loop has a counter or burns fuel;
//! - no NaN's bits can be seen, and a peer gets no contraction, inexact functions or sub-groups.
//!
//! Of four seeds, one gives a long kernel, two give short ones of everyday idioms, and one a [`pipeline`]. Each
//! statement has a line of its own, which the reducer relies on.

mod expression;
mod feature;
mod idiom;
mod lanes;
mod launches;
mod pipeline;
mod reduce;
mod rows;
mod statement;
mod text;

use crate::harness::random::Random;
use expression::{Kind, Ty};
use idiom::HELPERS;
pub use reduce::reduce;
use rows::ROW;
use text::Text;

/// Ends a line that the reducer must leave alone.
const KEEP: &str = "// keep";

/// The elements of the input buffers; a power of two, above four times the most work-items.
const INPUTS: u64 = 2048;

/// The elements at the start of `out` that each work-item has side by side.
const SHARE: u64 = 8;

/// The arrays after those, of which each work-item has one element: their types and numbers, and
/// where they start in multiples of the number of work-items.
const PLANES: [(&str, u64, u64); 4] =
    [("uint", 8, 8), ("ulong", 1, 16), ("ushort", 2, 18), ("uchar", 4, 19)];
/// Where the arrays of small records start, and where all end.
const RECORDS: u64 = 20;
const OUTPUTS: u64 = 27;

const MAX_GROUP_SIZE: u64 = 80;

/// What every function is given.
const SHARED_PARAMS: &str = "global const uint *in, global const float *real, global uint *out, \
                             global uint *counters, global T *p, global T *q, \
                             global uint *rows, global uint *others, uint n";
const SHARED_ARGS: &str = "in, real, out, counters, p, q, rows, others, n, tile";

const PRELUDE: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#ifdef PEER
#pragma OPENCL FP_CONTRACT OFF
#define INEXACT(f, x) (x)
#define ACROSS(f, x, ...) (x)
#define DIVISOR(x) ((x) + 1)
#define FULL(...)
#else
#define DIVISOR(x) (x)
#define FULL(...) __VA_ARGS__
#define INEXACT(f, x) f(x)
#define ACROSS(f, ...) sub_group_##f(__VA_ARGS__)
#endif
#define AXIS(d) (get_global_id(d) - get_global_offset(d))
#define items ((int)(get_global_size(0) * get_global_size(1) * get_global_size(2)))
#define lid ((uint)(LOCAL(0) + SIZE(0) * (LOCAL(1) + SIZE(1) * LOCAL(2))))
#define group ((uint)(SIZE(0) * SIZE(1) * SIZE(2)))
#ifdef MODERN
#define TRAILING ctz
#else
#define TRAILING clz
#endif
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
typedef struct { uchar tag; uint word; short pair[2]; ulong wide; } record;
constant uint table[8] = { 3, 0x80000000, 0, 77, 0xffffffff, 12345, 1, 0x7fffffff };
";

/// The work-group functions, and stand-ins for a kernel whose groups are the driver's to choose.
const GROUPED: &str = "#define LOCAL get_local_id
#define SIZE get_local_size
#define GROUP get_group_id
#define GROUPS get_num_groups";
const UNGROUPED: &str = "#define LOCAL(d) (AXIS(d) & 3)
#define SIZE(d) 4
#define GROUP(d) get_global_offset(d)
#define GROUPS(d) 2";

/// A function that later ones can call. It takes a value and a pointer to a private `uint`.
#[derive(Clone)]
struct Helper {
    name: String,
    param: Ty,
    result: Ty,
    has_barriers: bool,
}

struct Generator {
    random: Random,
    text: Text,
    /// Whether it is OpenCL C 3.0, with generic pointers, sub-groups and uneven work-groups.
    is_modern: bool,
    /// Whether it has few statements, most of them idioms.
    is_short: bool,
    /// The kind of idiom that half of its idioms are, so that they meet each other.
    favourite: u64,
    /// Whether the kernel gets most of its pointers in a struct.
    is_packed: bool,
    /// The type of the arrays that idioms work on.
    element: Ty,
    /// The types that this program works with.
    types: Vec<Ty>,
    helpers: Vec<Helper>,
    /// The assignable variables of the function that is being written.
    variables: Vec<(String, Ty)>,
    /// The enclosing loops' counters, which stay below 8, and whether each is the same for the group.
    counters: Vec<(String, bool)>,
    /// Statements that the function may still get.
    budget: u64,
    names: u64,
}

/// The text of a kernel test.
pub fn generate(seed: u64) -> String {
    let mut random = Random(seed);
    if seed % 4 == 2 {
        return pipeline::generate(random);
    }
    let (is_short, favourite) = (seed % 2 == 1, random.bits());
    let element =
        Ty { lanes: random.pick(&[1, 1, 2, 2, 3, 4, 4, 8, 16]), ..Ty::random(&mut random) };
    let mut types = vec![Ty::UINT, Ty::INT];
    types.extend((0..random.below(if is_short { 1 } else { 5 })).map(|_| Ty::random(&mut random)));
    let mut generator = Generator {
        is_modern: random.one_in(2),
        is_short,
        is_packed: false,
        element,
        random,
        text: Text::default(),
        favourite,
        types,
        helpers: Vec::new(),
        variables: Vec::new(),
        counters: Vec::new(),
        budget: 0,
        names: 0,
    };
    let has_barriers = generator.random.one_in(if is_short { 4 } else { 2 });
    let grouped = has_barriers || generator.random.one_in(2);
    let takes_tile = grouped && generator.random.one_in(2);
    generator.is_packed = generator.is_modern && generator.random.one_in(3);
    generator.launches(grouped, takes_tile);
    let hint = generator.random.pick(&["", "", "__attribute__((noinline))"]);
    // A mask lets the optimiser drop the upper bits, and a remainder shows faults in them.
    let digest = generator.random.pick(&["((x) & 63)", "((ulong)(x) % 61)", "((ulong)(x) % 61)"]);
    generator.line(if grouped { GROUPED } else { UNGROUPED });
    generator.line(format!(
        "{PRELUDE}#define T {element}\n#define HINT {hint}\n#define ROW {ROW}\n\
         #define DIGEST(x) (T){digest}\n{HELPERS}"
    ));
    for _ in 0..generator.random.below(if is_short { 1 } else { 4 }) {
        generator.helper(has_barriers);
    }
    generator.kernel(has_barriers, grouped, takes_tile);
    generator.text.into()
}

impl Generator {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.line(line);
    }

    /// A block in which an integer goes into the results, after some statements.
    fn fold_in(&mut self, setup: &str, value: &str) {
        let update = self.update();
        self.line(format!("{{ {setup} held {update} DIGEST({value}); }}"));
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn helper(&mut self, barriers_allowed: bool) {
        let helper = Helper {
            name: self.fresh("helper"),
            param: self.random.pick(&self.types),
            result: self.random.pick(&self.types),
            has_barriers: barriers_allowed && self.random.one_in(2),
        };
        let Helper { name, param, result, has_barriers } = helper.clone();
        let hint = self.random.pick(&["", "static ", "__attribute__((noinline)) "]);
        self.line(format!(
            "{hint}{result} {name}({SHARED_PARAMS}, local uint *tile, {param} given, uint *spot) {{"
        ));
        self.declarations(&[("given", param), ("spot[0]", Ty::UINT)]);
        self.budget = 2 + self.random.below(8);
        self.body(has_barriers, Some(result));
        let value = self.expression(result, 2);
        self.line(format!("return {value}; {KEEP}"));
        self.line("}");
        self.helpers.push(helper);
    }

    fn kernel(&mut self, has_barriers: bool, grouped: bool, takes_tile: bool) {
        let tile = if takes_tile { ", local uint *tile" } else { "" };
        let (packed, _) = SHARED_PARAMS.rsplit_once(", global uint *others").unwrap_or_default();
        let mut params = SHARED_PARAMS.to_owned();
        if self.is_packed {
            self.line(format!("typedef struct {{ {}; }} pack; {KEEP}", packed.replace(',', ";")));
            params = params.replace(packed, "pack bundle");
        }
        self.line(format!("kernel void test({params}, global ulong *hashes{tile}) {{"));
        for member in packed.split(", ").filter(|_| self.is_packed).collect::<Vec<_>>() {
            let (_, name) = member.split_once('*').unwrap_or_default();
            self.line(format!("{member} = bundle.{name};"));
        }
        match (takes_tile, grouped) {
            (true, _) => {}
            (false, true) => self.line(format!("local uint tile[{MAX_GROUP_SIZE}];")),
            (false, false) => self.line("local uint *tile = 0;"),
        }
        self.declarations(&[]);
        self.budget =
            if self.is_short { 1 + self.random.below(4) } else { 3 + self.random.below(30) };
        self.body(has_barriers, None);
        for (index, part) in ["held", "few[gid % 3]", "both.first"].into_iter().enumerate() {
            if index == 0 || self.random.one_in(2) {
                self.line(format!("p[gid + {} * items] = {part};", 3 + index));
            }
        }
        if self.is_short && !self.random.one_in(4) {
            return self.line("}");
        }
        self.line("ulong hash = flag + 2 * odd;");
        for (name, ty) in self.variables.clone() {
            for lane in 0..ty.lanes {
                let value = if ty.lanes == 1 { name.clone() } else { format!("{name}.s{lane:x}") };
                let bits = match ty.kind {
                    Kind::Float => format!("isnan({value}) ? 1 : as_uint((float){value})"),
                    _ => value,
                };
                self.line(format!("hash = hash * 1000003 + ({bits});"));
            }
        }
        self.line("for (int k = 0; k < 8; k++) hash = hash * 31 + array[k];");
        self.line("hash += left.tag + left.word + left.pair[0] * 3 + left.pair[1] + left.wide;");
        self.line(format!("hashes[gid] = hash; {KEEP}"));
        self.line("}");
    }

    /// Declares all that a function's statements use, so that no `goto` passes a declaration.
    fn declarations(&mut self, params: &[(&str, Ty)]) {
        self.variables = params.iter().map(|&(name, ty)| (name.to_owned(), ty)).collect();
        self.line("uint fuel = 12, common = n, array[8] = { 1, lid, 3, n };");
        self.line("bool flag = lid & 2, odd = n & 1;");
        self.line("record left = { 1, gid, { -2, 3 }, n }, right = { lid };");
        self.line("T held = q[gid], few[3] = { held, (T)1 };");
        self.line("duo both = { (T)2, gid, p[gid] };");
        self.variables.push(("held".to_owned(), self.element));
        let extra = (0..self.random.below(3)).map(|_| self.random.pick(&self.types));
        for ty in self.types.clone().into_iter().chain(extra.collect::<Vec<_>>()) {
            let (name, value) = (self.fresh("v"), self.expression(ty, 1));
            self.line(format!("{ty} {name} = {value};"));
            self.variables.push((name, ty));
        }
    }
}
