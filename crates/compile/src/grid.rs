//! Cuts a launch into work-groups.

use std::array;
use std::ops::Range;

use ferrocl_abi::kernel::ArgKind;
use ferrocl_abi::limits::WORK_GROUP_SIZE;
use ferrocl_opt::SMALL_ID;
use ferrocl_spmd::RowLength;

use crate::argument::little_endian;
use crate::summary::Summary;
use crate::switches::Freedom;
use crate::{Arg, Kernel, NdRange};

/// The most work-items that we put in a group if they loop, as they may take long, and unequally so.
const TILE: u64 = 1024;

/// The fewest work-items that we put in a group, unless they run one at a time anyway.
const FULL_VECTORS: u64 = 32;

/// The work-groups of a launch. The last in each dimension may be smaller.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub(crate) range: NdRange,
    pub(crate) local: [u64; 3],
    pub(crate) groups: [u64; 3],
    /// Whether the kernel is to see groups of one work-item in the place of these.
    pub(crate) is_solo: bool,
    /// Whether the range is not the launch's, but that folded into rows.
    pub(crate) is_folded: bool,
    origin: Origin,
}

/// Who chose the size of the groups.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// The launch did, or they must be as they are for another reason.
    Fixed,
    /// We did.
    Free,
    /// We did, after the code was chosen for larger ones.
    Refined,
}

impl Grid {
    pub(crate) fn new(range: &NdRange, local: [u64; 3]) -> Grid {
        Grid {
            range: *range,
            local,
            is_solo: false,
            is_folded: false,
            origin: Origin::Fixed,
            groups: array::from_fn(|dim| range.global[dim].div_ceil(local[dim])),
        }
    }

    /// The groups that a launch is run in. They are those that it names only if the kernel can tell.
    pub(crate) fn of(kernel: &Kernel, range: &NdRange, threads: usize) -> Grid {
        /// Each lane gets a copy of the local variables.
        const SMALL: u64 = 16 << 10;
        let summary = &kernel.summary;
        let settings = &kernel.program.settings;
        if settings.plain || settings.disabled.forbids(Freedom::Regroup) {
            return Grid::named(kernel, range, threads);
        }
        let free = || match summary.may_wait {
            true => Grid::new(range, joined_size(range, kernel.max_group_size(), threads)),
            false => {
                let share = fair_share(range.global, threads, FULL_VECTORS);
                let local = free_size(range.global, summary, share);
                Grid { origin: Origin::Free, ..Grid::new(range, local) }
            }
        };
        if !(summary.sees_groups || settings.warps) {
            return free();
        }
        let named = Grid::named(kernel, range, threads);
        let is_solo = named.local == [1; 3]
            && product(range.global) >= 16 * threads as u64
            && !(summary.sees_sub_groups || summary.needs_local_space)
            && kernel.local_memory() <= SMALL
            && kernel.signature().args.iter().all(|arg| arg.kind != ArgKind::Local);
        if is_solo { Grid { is_solo, ..free() } } else { named }
    }

    /// As [`Grid::of`], but the range may be folded too; see [`ferrocl_spmd::fold_launch`].
    pub(crate) fn best(kernel: &Kernel, range: &NdRange, args: &[Arg], threads: usize) -> Grid {
        const LEAST_LENGTH: u64 = 32;
        const LEAST_ROWS: u64 = 4;
        let grid = Grid::of(kernel, range, threads);
        let length = match kernel.summary.row_length {
            Some(RowLength::Constant(length)) => length,
            Some(RowLength::Argument(at)) if let Arg::Bytes(bytes) = &args[at] => {
                little_endian(bytes)
            }
            _ => return grid,
        };
        let size = range.global[0];
        let is_flat = range.dims == 1 && range.offset[0] == 0 && size < SMALL_ID / 2;
        let may_fold = grid.origin == Origin::Free
            && !grid.is_solo
            && !kernel.program.settings.disabled.forbids(Freedom::Split);
        if !(may_fold && is_flat && (LEAST_LENGTH..=size / LEAST_ROWS).contains(&length)) {
            return grid;
        }
        // Whole bands of rows can be interleaved. Work-items past the end return at once.
        let global = [length, size.div_ceil(length).next_multiple_of(LEAST_ROWS), 1];
        let folded = NdRange { dims: 3, offset: [0, 0, size], global, local: None };
        Grid { is_folded: true, ..Grid::of(kernel, &folded, threads) }
    }

    /// Smaller groups for code that needs no full vectors, so that a few long work-items can be shared
    /// out and stolen one by one.
    pub(crate) fn refined(self, kernel: &Kernel, threads: usize) -> Grid {
        if self.origin != Origin::Free || !kernel.summary.has_loops || threads == 1 {
            return self;
        }
        let share = fair_share(self.range.global, threads, 1);
        if share >= product(self.local) {
            return self;
        }
        let finest = free_size(self.range.global, &kernel.summary, share);
        let local = array::from_fn(|dim| finest[dim].min(self.local[dim]));
        Grid {
            origin: Origin::Refined,
            local,
            groups: Grid::new(&self.range, local).groups,
            ..self
        }
    }

    pub(crate) fn is_refined(&self) -> bool {
        self.origin == Origin::Refined
    }

    /// The groups that a launch names, or that the kernel suggests for it.
    pub(crate) fn named(kernel: &Kernel, range: &NdRange, threads: usize) -> Grid {
        let suggested = || kernel.suggested_local_size(range.global, threads);
        Grid::new(range, range.local.unwrap_or_else(suggested))
    }

    pub(crate) fn count(&self) -> u64 {
        product(self.groups)
    }

    pub(crate) fn work_items(&self) -> u64 {
        product(self.range.global)
    }

    /// The size of the last work-group in a dimension.
    pub(crate) fn last_size(&self, dim: usize) -> u64 {
        self.range.global[dim] - (self.groups[dim] - 1) * self.local[dim]
    }

    /// Splits a range of work-groups, numbered with dimension 0 fastest, into runs of one size along
    /// that dimension. `run` gets the first one's id, the id that the run ends before, and the size.
    pub(crate) fn for_each_row(
        &self,
        units: Range<u64>,
        mut run: impl FnMut([u64; 3], u64, [u64; 3]),
    ) {
        let [columns, rows, _] = self.groups;
        let full_columns = columns - u64::from(self.last_size(0) != self.local[0]);
        let mut next = units.start;
        while next < units.end {
            let id = match next < columns {
                true => [next, 0, 0],
                false => [next % columns, next / columns % rows, next / columns / rows],
            };
            let limit = if id[0] < full_columns { full_columns } else { columns };
            let length = (limit - id[0]).min(units.end - next);
            let size = |dim| {
                if id[dim] + 1 == self.groups[dim] { self.last_size(dim) } else { self.local[dim] }
            };
            run(id, id[0] + length, array::from_fn(size));
            next += length;
        }
    }
}

fn product(sizes: [u64; 3]) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}

/// The most work-items that a group should have, for each thread to get several groups. It is no less
/// than `least`, unless a thread would then get none.
fn fair_share(global: [u64; 3], threads: usize, least: u64) -> u64 {
    const GROUPS_PER_THREAD: u64 = 16;
    let each = product(global).div_ceil(threads as u64);
    (each / GROUPS_PER_THREAD).max(each.min(least)).next_power_of_two()
}

/// A local size that divides `global` and has at most `limit` work-items.
pub(crate) fn dividing_size(global: [u64; 3], limit: u64, threads: usize) -> [u64; 3] {
    const PLENTY: u64 = 256;
    let mut room = fair_share(global, threads, FULL_VECTORS).min(PLENTY).min(limit);
    global.map(|size| {
        let divisors = (1..=room.min(size)).filter(|&divisor| size.is_multiple_of(divisor));
        // Whole vectors are worth more than a larger group.
        let best = divisors
            .max_by_key(|&divisor| (divisor.trailing_zeros().clamp(2, 4), divisor))
            .unwrap_or(1);
        room /= best;
        best
    })
}

/// The local size for a kernel that may wait, and cannot tell which group it is in. Whole groups are
/// joined in the order in which they would start, so every work-item that another could wait for
/// before is still in its group or in an earlier one.
fn joined_size(range: &NdRange, limit: u64, threads: usize) -> [u64; 3] {
    let mut local = range.local.unwrap_or([1; 3]);
    for (dim, whole) in range.global.into_iter().enumerate() {
        let room =
            fair_share(range.global, threads, FULL_VECTORS).min(TILE).min(limit) / product(local);
        local[dim] = whole.min(local[dim] * room.max(1));
        if local[dim] < whole {
            break;
        }
    }
    local
}

/// The local size for any other kernel that cannot tell which group it is in. Long rows suit streaming; a
/// kernel with loops is likely to share data with its neighbours in all dimensions, and gets tiles.
fn free_size(global: [u64; 3], &Summary { has_loops, dim, .. }: &Summary, share: u64) -> [u64; 3] {
    const TILE_WIDTH: u64 = 64;
    let mut order = [0, 1, 2];
    if global[usize::from(dim)] >= TILE_WIDTH / 8 {
        order[..=dim.into()].rotate_right(1);
    }
    let mut room = share.min(if has_loops { TILE } else { WORK_GROUP_SIZE });
    let mut widest =
        if has_loops && global[order[1]] >= TILE_WIDTH / 8 { TILE_WIDTH } else { room };
    let mut local = [1; 3];
    for dim in order {
        local[dim] = global[dim].min(widest).min(room);
        room = 1 << (room / local[dim]).ilog2();
        widest = room;
    }
    local
}
