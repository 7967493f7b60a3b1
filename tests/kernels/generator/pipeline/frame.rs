//! The ways in which work-items share out a plane.

use super::{KEEP, Pipeline};
use crate::harness::random::Random;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Frame {
    /// One place for each work-item, in two dimensions.
    Plane,
    /// The same, with `x` along the second.
    Turned,
    /// The same, and each group first copies its part into local memory.
    Tiled,
    /// One place for each work-item, by a flat id.
    Flat,
    /// A few work-items, which take every so many places.
    Striding,
    /// A run of places for each work-item.
    Chunks,
    Rows,
    Columns,
    /// A group for each row.
    Teams,
    /// One work-item.
    Task,
}

impl Frame {
    pub const ALL: [Frame; 12] = [
        Frame::Plane,
        Frame::Plane,
        Frame::Turned,
        Frame::Tiled,
        Frame::Flat,
        Frame::Flat,
        Frame::Striding,
        Frame::Chunks,
        Frame::Rows,
        Frame::Columns,
        Frame::Teams,
        Frame::Task,
    ];

    /// The sizes of a launch. Groups have at most 256 work-items, and their rows at most 64.
    pub fn range(self, random: &mut Random, [width, height]: [u64; 2]) -> String {
        let local = [random.pick(&[1, 4, 8, 12, 16, 16, 32, 64]), random.pick(&[1, 2, 4, 4])];
        let needed = match self {
            Frame::Plane | Frame::Tiled => vec![width, height],
            Frame::Turned => vec![height, width],
            Frame::Flat => vec![width * height],
            Frame::Striding => vec![random.pick(&[2, 16, 70])],
            Frame::Chunks => vec![(width * height).div_ceil(CHUNK)],
            Frame::Rows => vec![height],
            Frame::Columns => vec![width],
            Frame::Teams => vec![height * local[0]],
            Frame::Task => return "global 1".to_owned(),
        };
        let list = |sizes: &[u64]| sizes.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
        if !matches!(self, Frame::Tiled | Frame::Teams) && random.one_in(3) {
            return format!("global {}", list(&needed));
        }
        let global: Vec<u64> =
            needed.iter().zip(local).map(|(size, each)| size.next_multiple_of(each)).collect();
        format!("global {} local {}", list(&global), list(&local[..needed.len()]))
    }
}

const CHUNK: u64 = 40;

impl Pipeline {
    /// Declares `x`, `y` and `v`, and gives the number of blocks that it has opened.
    pub(super) fn open_frame(&mut self) -> usize {
        let outside = self.text.depth;
        let spelt_out = "(get_group_id(#) * get_local_size(#) + get_local_id(#))";
        let id = self.random.pick(&["get_global_id(#)", "get_global_id(#)", spelt_out]);
        let [first, second] = ["0", "1"].map(|dim| id.replace('#', dim));
        let split =
            self.random.pick(&["I y = id / W, x = id % W;", "I y = id / W, x = id - y * W;"]);
        let stride =
            self.random.pick(&["get_global_size(0)", "get_num_groups(0) * get_local_size(0)"]);
        let along = |name: &str, end: &str, random: &mut Random| match random.below(4) {
            0 => format!("for (int {name} = {end} - 1; {name} >= 0; {name}--) {{"),
            1 => format!("for (I {name} = 0; {name} != {end}; {name}++) {{"),
            _ => format!("for (I {name} = 0; {name} < {end}; {name}++) {{"),
        };
        let (row, column) = (along("x", "W", &mut self.random), along("y", "H", &mut self.random));
        let mut fixed = |line: String| self.text.line(format!("{line} {KEEP}"));
        match self.frame {
            Frame::Plane | Frame::Tiled => fixed(format!("I x = {first}, y = {second};")),
            Frame::Turned => fixed(format!("I x = {second}, y = {first};")),
            Frame::Flat => fixed(format!("I id = {first}; {split}")),
            Frame::Rows => fixed(format!("I y = {first};")),
            Frame::Columns => fixed(format!("I x = {first};")),
            Frame::Teams => fixed("I y = get_group_id(0);".into()),
            Frame::Striding | Frame::Chunks | Frame::Task => {}
        }
        match self.frame {
            Frame::Plane | Frame::Turned => self.guard("x < W && y < H", "x >= W || y >= H"),
            Frame::Tiled => {
                self.tile();
                self.guard("x < W && y < H", "x >= W || y >= H");
            }
            Frame::Flat => self.guard("id < W * H", "y >= H"),
            Frame::Striding => {
                self.text.line(format!("for (I id = {first}; id < W * H; id += {stride}) {{"));
                self.text.line(split);
            }
            Frame::Chunks => {
                let end = format!("min((int)({first} + 1) * {CHUNK}, W * H)");
                self.text.line(format!("for (I id = {first} * {CHUNK}; id < {end}; id++) {{"));
                self.text.line(split);
            }
            Frame::Rows => {
                self.guard("y < H", "y >= H");
                self.text.line(row);
            }
            Frame::Columns => {
                self.guard("x < W", "x >= W");
                self.text.line(column);
            }
            Frame::Teams => {
                self.text.line("for (I x = get_local_id(0); x < W; x += get_local_size(0)) {");
            }
            Frame::Task => [column, row].into_iter().for_each(|line| self.text.line(line)),
        }
        let start = self.random.pick(&["a[y * W + x]", "a[y * W + x]", "b[PLACE(x, y)]", "(T)0"]);
        let start = if self.frame == Frame::Tiled { "near" } else { start };
        self.text.line(format!("T v = {start}; {KEEP}"));
        self.text.depth - outside
    }

    fn guard(&mut self, inside: &str, outside: &str) {
        match self.random.one_in(2) {
            true => self.text.line(format!("if ({inside}) {{")),
            false => self.text.line(format!("if ({outside}) return; {KEEP}")),
        }
    }

    /// Declares `near`, from the neighbours in a tile with a margin.
    fn tile(&mut self) {
        self.text.line(format!(
            "local T tile[4 + 2][64 + 2]; int u = get_local_id(0), t = get_local_id(1), \
             across = get_local_size(0), down = get_local_size(1); {KEEP}"
        ));
        let fetch = "AT(min((int)x - u + i - 1, W), min((int)y - t + j - 1, H))";
        let fill = match self.random.one_in(2) {
            true => {
                "for (int j = t; j < down + 2; j += down) for (int i = u; i < across + 2; i += across) {"
            }
            false => {
                "for (int k = t * across + u; k < (across + 2) * (down + 2); k += across * down) { \
                 int j = k / (across + 2), i = k % (across + 2);"
            }
        };
        self.text.line(format!("{fill} tile[j][i] = {fetch}; }} SYNC; T near = 0; {KEEP}"));
        self.text.line(self.random.pick(&[
            "near = tile[t][u + 1] + tile[t + 1][u] + tile[t + 1][u + 2] + tile[t + 2][u + 1];",
            "for (int j = 0; j < 3; j++) for (int i = 0; i < 3; i++) near += tile[t + j][u + i];",
            "for (int k = 0; k < min(across, down); k++) near += tile[t][k] * tile[k][u];",
            "for (int k = 0; k < radius; k++) { near += tile[t + 2][across - u]; SYNC; \
             tile[t + 1][u + 1] = LEAST(near, (T)99); SYNC; }",
        ]));
    }

    /// Stores what the work-item has counted.
    pub(super) fn close_frame(&mut self) {
        const TREE: &str = "for (uint s = 32; s; s /= 2) { if (me < s && me + s < all) sums[me] += sums[me + s]; SYNC; }";
        const PAIRS: &str = "for (uint s = 1; s < all; s *= 2) { if (me % (2 * s) == 0 && me + s < all) sums[me] += sums[me + s]; SYNC; }";
        const SCAN: &str = "for (uint s = 1; s < all; s *= 2) { uint more = me >= s ? sums[me - s] : 0; SYNC; sums[me] += more; SYNC; }";
        const ALONE: &str =
            "if (!me) for (uint k = 1; k < all; k++) sums[0] = max(sums[0], sums[k]); SYNC;";
        const COPY: &str = "event_t e = async_work_group_copy(totals + 64 + y * all, sums, all, 0); wait_group_events(1, &e);";
        let own = "totals[get_global_id(0) + get_global_size(0) * get_global_id(1)] = total;";
        let line = match self.frame {
            Frame::Teams if self.is_modern && self.random.one_in(2) => {
                let function =
                    self.random.pick(&["reduce_add", "scan_exclusive_add", "scan_inclusive_max"]);
                format!(
                    "total = work_group_{function}(total + KEY(carry) + get_local_id(0)); {own}"
                )
            }
            Frame::Teams => format!(
                "local uint sums[64]; uint me = get_local_id(0), all = get_local_size(0); \
                 sums[me] = total + me; SYNC; {} if (me == 0) totals[y] = sums[0] + sums[all - 1];",
                self.random.pick(&[TREE, PAIRS, SCAN, ALONE, COPY])
            ),
            Frame::Plane | Frame::Turned | Frame::Tiled | Frame::Flat => {
                self.random.pick(&["", "", "if (total) atomic_add(bins + 2000, total);"]).into()
            }
            _ => self.random.pick(&["atomic_add(bins + 2000, total + KEY(carry));", own]).into(),
        };
        self.text.line(line);
    }
}
