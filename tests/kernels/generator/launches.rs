//! The buffers and the launches of a test. Later launches have other sizes, and other overlaps.

use super::rows::{ROW, SHIFT};
use super::{Generator, INPUTS, MAX_GROUP_SIZE, OUTPUTS};

/// The arrays of `T` that a work-item has one element of: two for `p`, one more for a `q` that starts
/// at the second, and three for results.
const ELEMENTS: u64 = 6;

/// The most work-items in a launch.
const MAX_ITEMS: u64 = INPUTS / 4 - 32;

/// One size for each dimension.
type Sizes = Vec<u64>;

impl Generator {
    pub(super) fn launches(&mut self, grouped: bool, takes_tile: bool) {
        let dims = self.random.pick(&[1, 1, 1, 2, 2, 3]);
        let offsets = [0, 0, 0, 0, 0, 1, 5, 1000, 0x7fff_fff0, 0xffff_fff8];
        let offset: Sizes = (0..dims).map(|_| self.random.pick(&offsets)).collect();
        let mut shapes = vec![self.shape(dims)];
        for _ in 0..self.random.pick(&[0, 0, 1, if self.is_short { 2 } else { 0 }]) {
            shapes.push(if self.random.one_in(2) { shapes[0].clone() } else { self.shape(dims) });
        }
        let most = shapes.iter().map(|(global, _)| global.iter().product()).max().unwrap_or(1u64);

        if self.is_modern {
            self.line("//! options -cl-std=CL3.0 -DMODERN");
        }
        let (lane, lanes) = (self.element.lane(), self.element.lanes.next_power_of_two());
        let bound = self.random.pick(&[4, 100, 1 << 32, 1_u64 << 32]);
        self.line(format!("//! buffer in uint[{INPUTS}] = random({bound})"));
        self.line(format!("//! buffer real float[{INPUTS}] = random(10)"));
        self.line(format!("//! buffer out uint[{}]", most * OUTPUTS));
        self.line("//! buffer counters uint[96] = 0*32 0xfff0ff0f*8 0*56");
        self.line(format!("//! buffer p {lane}[{}] = random(100)", most * ELEMENTS * lanes));
        self.line(format!("//! buffer q {lane}[{}] = random(50)", most * 2 * lanes));
        if self.element.lanes == 3 {
            self.line("//! padded p q");
        }
        self.line(format!("//! buffer rows uint[{}] = random({bound})", most * ROW + SHIFT));
        self.line(format!("//! buffer others uint[{}] = random(9)", most * ROW));
        self.line(format!("//! buffer hashes ulong[{most}]"));
        for (global, local) in &shapes {
            let items: u64 = global.iter().product();
            let inside_p = format!("p+{}", items * lanes * u64::from(lane.bits) / 8);
            let (q, n) =
                (self.random.pick(&["q", "q", "p", &inside_p]), self.random.below(items + 2));
            let inside_rows = format!("rows+{}", 4 * self.random.below(SHIFT + 1));
            let others = self.random.pick(&["others", &inside_rows]);
            let tile =
                if takes_tile { format!(", local {}", 4 * MAX_GROUP_SIZE) } else { String::new() };
            let [global, local, offset] = [global, local, &offset]
                .map(|sizes| sizes.iter().map(u64::to_string).collect::<Vec<_>>().join(","));
            let is_chosen = grouped || self.random.one_in(2);
            let local = if is_chosen { format!(" local {local}") } else { String::new() };
            let mut pointers = format!("in, real, out, counters, p, {q}, rows");
            if self.is_packed {
                pointers = format!("{{{}}}", pointers.replace(',', ";"));
            }
            self.line(format!(
                "//! run test({pointers}, {others}, uint {n}, hashes{tile}) \
                 global {global}{local} offset {offset}"
            ));
        }
        let gid = match (dims, offset[0], self.random.one_in(2)) {
            (1, 0, _) => "get_global_id(0)",
            (2, _, true) => "AXIS(1) + get_global_size(1) * AXIS(0)",
            _ => "AXIS(0) + get_global_size(0) * (AXIS(1) + get_global_size(1) * AXIS(2))",
        };
        self.line(format!("#define gid ((int)({gid}))"));
    }

    /// The global and the local size of a launch.
    fn shape(&mut self, dims: usize) -> (Sizes, Sizes) {
        let random = &mut self.random;
        let (is_uneven, is_solo) = (self.is_modern && random.one_in(2), random.one_in(8));
        let (mut global, mut local) = (Sizes::new(), Sizes::new());
        for dim in 0..dims {
            let room = MAX_GROUP_SIZE / local.iter().product::<u64>();
            let sizes: &[u64] = if dim == 0 {
                &[1, 2, 3, 4, 7, 8, 16, 16, 17, 32, 37, 64]
            } else {
                &[1, 2, 3, 4, 8]
            };
            let (size, groups) = match is_solo {
                true => (1, [48, 1, 1][dim] + random.below([17, 3, 2][dim])),
                false => (random.pick(sizes).min(room), 1 + random.below([3, 2, 1][dim])),
            };
            let whole = size * groups - if is_uneven { random.below(size) } else { 0 };
            local.push(size);
            global.push(whole);
        }
        assert!(global.iter().product::<u64>() <= MAX_ITEMS);
        (global, local)
    }
}
