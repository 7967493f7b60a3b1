//! Makes kernel tests from seeds. A kernel's results are fully defined by OpenCL C, so any two
//! correct implementations agree on them:
//!
//! - signed arithmetic that could overflow is done unsigned, and no divisor is 0 or -1;
//! - every index is in range, or its access is guarded;
//! - a work-item has its own elements of the output, and each counter gets one kind of atomic;
//! - barriers and sub-group operations stand only where the whole group arrives;
//! - every loop has a counter or burns fuel;
//! - no NaN's bits can be seen, and a peer gets no contraction, inexact functions or sub-groups.
//!
//! Each statement has a line of its own, which the reducer relies on.

mod expression;
mod reduce;
mod statement;

use crate::harness::random::Random;
use expression::{Kind, Ty};
pub use reduce::reduce;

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
const OUTPUTS: u64 = 20;

const MAX_GROUP_SIZE: u64 = 80;

/// What every function is given.
const SHARED_PARAMS: &str = "global const uint *in, global const float *real, global uint *out, \
                             global uint *counters, local uint *tile, uint n";
const SHARED_ARGS: &str = "in, real, out, counters, tile, n";

const PRELUDE: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#ifdef PEER
#pragma OPENCL FP_CONTRACT OFF
#define INEXACT(f, x) (x)
#define ACROSS(f, x, ...) (x)
#else
#define INEXACT(f, x) f(x)
#define ACROSS(f, ...) sub_group_##f(__VA_ARGS__)
#endif
#define AXIS(d) (get_global_id(d) - get_global_offset(d))
#define items ((int)(get_global_size(0) * get_global_size(1) * get_global_size(2)))
#define lid ((uint)(LOCAL(0) + SIZE(0) * (LOCAL(1) + SIZE(1) * LOCAL(2))))
#define group ((uint)(SIZE(0) * SIZE(1) * SIZE(2)))
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
typedef struct { uchar tag; uint word; short pair[2]; ulong wide; } record;
constant uint table[8] = { 3, 0x80000000, 0, 77, 0xffffffff, 12345, 1, 0x7fffffff };
";

/// The work-group functions, and stand-ins for a kernel whose groups are the driver's to choose.
const GROUPED: &str = "#define LOCAL get_local_id
#define SIZE get_local_size
#define GROUP get_group_id
";
const UNGROUPED: &str = "#define LOCAL(d) (AXIS(d) & 3)
#define SIZE(d) 4
#define GROUP(d) get_global_offset(d)
";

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
    text: String,
    indent: usize,
    /// Whether it is OpenCL C 3.0, with generic pointers, sub-groups and uneven work-groups.
    is_modern: bool,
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
    let mut types = vec![Ty::UINT, Ty::INT];
    types.extend((0..random.below(5)).map(|_| Ty::random(&mut random)));
    let mut generator = Generator {
        is_modern: random.one_in(2),
        random,
        text: String::new(),
        indent: 0,
        types,
        helpers: Vec::new(),
        variables: Vec::new(),
        counters: Vec::new(),
        budget: 0,
        names: 0,
    };
    let has_barriers = generator.random.one_in(2);
    let grouped = has_barriers || generator.random.one_in(2);
    generator.script(grouped);
    generator.text += if grouped { GROUPED } else { UNGROUPED };
    generator.text += PRELUDE;
    for _ in 0..generator.random.below(4) {
        generator.helper(has_barriers);
    }
    generator.kernel(has_barriers);
    generator.text
}

impl Generator {
    fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.indent -= usize::from(line.starts_with('}'));
        self.text += &format!("{}{line}\n", "    ".repeat(self.indent));
        self.indent += usize::from(line.ends_with('{'));
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn script(&mut self, grouped: bool) {
        let random = &mut self.random;
        let dims = random.pick(&[1, 1, 1, 2, 2, 3]);
        let uneven = self.is_modern && random.one_in(2);
        let (mut local, mut global, mut offset) = (Vec::new(), Vec::new(), Vec::new());
        for dim in 0..dims {
            let room = MAX_GROUP_SIZE / local.iter().product::<u64>();
            let sizes: &[u64] =
                if dim == 0 { &[1, 2, 3, 4, 7, 8, 16, 17, 32, 37, 64] } else { &[1, 2, 3, 8] };
            let size = random.pick(sizes).min(room);
            let groups = 1 + random.below([3, 2, 1][dim]);
            local.push(size);
            global.push(size * groups - if uneven { random.below(size) } else { 0 });
            offset.push(random.pick(&[0, 0, 0, 1, 5, 1000, 0x7fff_fff0, 0xffff_fff8]));
        }
        let items: u64 = global.iter().product();
        let n = random.below(items + 2);
        let gid = match (dims, offset[0], random.one_in(2)) {
            (1, 0, _) => "get_global_id(0)",
            (2, _, true) => "AXIS(1) + get_global_size(1) * AXIS(0)",
            _ => "AXIS(0) + get_global_size(0) * (AXIS(1) + get_global_size(1) * AXIS(2))",
        };
        let chosen = grouped || random.one_in(2);
        let bound = random.pick(&[4, 100, 1 << 32, 1_u64 << 32]);
        let [global, local, offset] = [global, local, offset]
            .map(|sizes| sizes.iter().map(u64::to_string).collect::<Vec<_>>().join(","));
        let local = if chosen { format!(" local {local}") } else { String::new() };
        if self.is_modern {
            self.line("//! options -cl-std=CL3.0");
        }
        self.line(format!("//! buffer in uint[{INPUTS}] = random({bound})"));
        self.line(format!("//! buffer real float[{INPUTS}] = random(10)"));
        self.line(format!("//! buffer out uint[{}]", items * OUTPUTS));
        self.line("//! buffer counters uint[16]");
        self.line(format!("//! buffer hashes ulong[{items}]"));
        self.line(format!(
            "//! run test(in, real, out, counters, local {}, uint {n}, hashes) \
             global {global}{local} offset {offset}",
            4 * MAX_GROUP_SIZE
        ));
        self.line(format!("#define gid ((int)({gid}))"));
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
        self.line(format!("{hint}{result} {name}({SHARED_PARAMS}, {param} given, uint *spot) {{"));
        self.declarations(&[("given", param), ("spot[0]", Ty::UINT)]);
        self.budget = 2 + self.random.below(8);
        self.body(has_barriers, Some(result));
        let value = self.expression(result, 2);
        self.line(format!("return {value}; {KEEP}"));
        self.line("}");
        self.helpers.push(helper);
    }

    fn kernel(&mut self, has_barriers: bool) {
        self.line(format!("kernel void test({SHARED_PARAMS}, global ulong *hashes) {{"));
        self.declarations(&[]);
        self.budget = 3 + self.random.below(30);
        self.body(has_barriers, None);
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
        let extra = (0..self.random.below(3)).map(|_| self.random.pick(&self.types));
        for ty in self.types.clone().into_iter().chain(extra.collect::<Vec<_>>()) {
            let (name, value) = (self.fresh("v"), self.expression(ty, 1));
            self.line(format!("{ty} {name} = {value};"));
            self.variables.push((name, ty));
        }
    }
}
