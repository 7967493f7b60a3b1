//! What a variant is made for.

use std::array;
use std::ops::Range;

use ferrocl_abi::kernel::{Access, ArgInfo, ArgKind, Signature};
use ferrocl_ir::Function;
use ferrocl_opt::{Member, SMALL_ID, SMALL_OBJECT};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::argument::little_endian;
use crate::grid::Grid;
use crate::{Arg, Backend, Kernel, Streaming};

/// Everything that decides a variant's code, beside the kernel itself and the settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Key {
    pub(crate) class: Class,
    pub(crate) assumed: Assumptions,
    pub(crate) backend: Backend,
    pub(crate) tier: Tier,
}

/// How much is done for speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Tier {
    /// Plain code in which all that nothing wrote holds this byte.
    Filled(u8),
    /// Nothing: it is the code to fall back on, and to compare with.
    Plain,
    /// What takes little time to compile.
    Quick,
    /// All that pays.
    Hot,
}

impl Tier {
    pub(crate) fn is_plain(self) -> bool {
        self <= Tier::Plain
    }
}

/// The traits of a launch that all code is specialised on. Few launches of a kernel differ in them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Class {
    /// The dimension that lanes run along.
    pub(crate) dim: u8,
    /// The width of sub-groups, if the kernel can see them or they must be in step.
    pub(crate) sub_group: Option<u16>,
    /// Whether those run across the ends of rows.
    pub(crate) as_one_row: bool,
    /// See [`Grid::is_solo`].
    pub(crate) is_solo: bool,
    /// See [`Grid::is_folded`].
    pub(crate) is_folded: bool,
    /// The widest vector that the local size can fill more than half of, up to 8.
    pub(crate) widest: u16,
    /// A power of two that every work-group is a multiple of, in each dimension.
    pub(crate) multiples: [u16; 3],
    /// Whether the global offset along the lanes is a multiple of that too.
    pub(crate) is_aligned: bool,
    /// The dimensions in which the local size is 1.
    pub(crate) flat: [bool; 3],
    /// See [`ferrocl_opt::Facts`] for these two.
    pub(crate) small_objects: bool,
    pub(crate) small_ids: bool,
    /// See [`ferrocl_opt::Facts::large_outputs`].
    pub(crate) large_outputs: u64,
    /// Whether memory that an argument calls constant is also a global argument's.
    pub(crate) constants_change: bool,
    /// Each image's channel order and type, and each sampler, in the order of the arguments.
    pub(crate) formats: SmallVec<[u32; 4]>,
}

impl Class {
    /// The most work-items that run together along the lanes, and across them.
    const MAX_WIDTH: u64 = 128;
    const MAX_COPIES: u64 = 4;

    pub(crate) fn of(kernel: &Kernel, grid: &Grid, args: &[Arg]) -> Class {
        const WORTH_A_VECTOR: u64 = 4;
        let (local, range) = (grid.local, &grid.range);
        let has_warps = kernel.program.settings.warps && !grid.is_solo && local != [1; 3];
        let sub_group =
            (kernel.summary.sees_sub_groups || has_warps).then(|| kernel.sub_group_size());
        let mut wanted = [kernel.summary.dim.into(), 0, 1, 2].into_iter();
        let dim =
            wanted.find(|&dim| sub_group.is_none() && local[dim] >= WORTH_A_VECTOR).unwrap_or(0);
        let multiple = |at: usize| {
            let most = if at == dim { Self::MAX_WIDTH } else { Self::MAX_COPIES };
            1 << (local[at] | grid.last_size(at) | most).trailing_zeros()
        };
        let mut class = Class {
            dim: dim as u8,
            is_solo: grid.is_solo,
            is_folded: grid.is_folded,
            sub_group,
            as_one_row: sub_group.is_some_and(|width| multiple(0) < width) && local[1..] != [1, 1],
            widest: local[dim].next_power_of_two().min(8) as u16,
            multiples: array::from_fn(multiple),
            is_aligned: range.offset[dim].is_multiple_of(multiple(dim).into()),
            flat: local.map(|size| size == 1),
            small_objects: true,
            small_ids: (0..3)
                .all(|dim| range.offset[dim].saturating_add(range.global[dim]) <= SMALL_ID),
            large_outputs: large_outputs(kernel, grid, dim, args),
            constants_change: constants_change(kernel.signature(), args, true),
            formats: SmallVec::new(),
        };
        for arg in args {
            match arg {
                Arg::Image(image) => {
                    class.formats.extend([image.channel_order, image.channel_type])
                }
                Arg::Sampler(bits) => class.formats.push(*bits),
                Arg::Bytes(_) | Arg::Struct(..) | Arg::Local(_) | Arg::Memory { .. } => {}
            }
            class.small_objects &= arg.object().is_none_or(|it| it.end - it.start <= SMALL_OBJECT);
        }
        class
    }
}

/// The buffers that take up much of the caches, in a launch whose memory does not fit them. Whatever
/// reads one next would find little of it there.
fn large_outputs(kernel: &Kernel, grid: &Grid, dim: usize, args: &[Arg]) -> u64 {
    /// Fewer work-items do not fill any cache, and fewer in a row do not pay for the fence after it.
    const MANY: u64 = 1 << 18;
    const LONG_ROW: u64 = 1024;
    /// Bytes of a buffer that a work-item's one store may fill, and that it may read.
    const WRITTEN: u64 = 8;
    const READ: u64 = 16;

    let items = grid.work_items();
    let has_long_rows = dim == 0 && grid.range.global[0] >= LONG_ROW && grid.local[0] >= 64;
    let cache = match kernel.program.settings.streaming {
        Streaming::Always => return u64::MAX,
        Streaming::Beyond(cache_size) if items >= MANY && has_long_rows => cache_size(),
        _ => return 0,
    };
    let size = |at: usize| match args[at] {
        Arg::Memory { size, .. } if !args[..at].iter().any(|it| overlap(it, &args[at])) => size,
        _ => 0,
    };
    let touched = (0..args.len()).map(|at| size(at).min(items.saturating_mul(READ)));
    if touched.fold(0, u64::saturating_add) < cache + cache / 2 {
        return 0;
    }
    let is_large = |&at: &usize| {
        let is_apart = !args[at + 1..].iter().any(|it| overlap(it, &args[at]));
        is_apart && (cache / 2..=items.saturating_mul(WRITTEN)).contains(&size(at))
    };
    (0..args.len().min(u64::BITS as usize)).filter(is_large).map(|at| 1 << at).sum()
}

fn overlap(a: &Arg, b: &Arg) -> bool {
    a.object().zip(b.object()).is_some_and(|(a, b)| meet(&a, &b))
}

fn meet(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

/// See [`Class::constants_change`].
pub(crate) fn constants_change(signature: &Signature, args: &[Arg], trusts_restrict: bool) -> bool {
    let described = || {
        signature.args.iter().zip(args).filter(|(info, _)| !(trusts_restrict && info.is_restrict))
    };
    let is_writable = |info: &ArgInfo| match info.kind {
        ArgKind::Image(_, access) => access != Access::Read,
        kind => kind == ArgKind::Global,
    };
    let mut constants = described().filter(|(info, _)| info.kind == ArgKind::Constant);
    constants
        .any(|(_, own)| described().any(|(info, other)| is_writable(info) && overlap(own, other)))
}

/// The traits of a launch that hot code is specialised on, for as long as they do not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Assumptions {
    pub(crate) local_size: [Option<u16>; 3],
    /// The position and value of integer arguments, in order.
    pub(crate) integers: SmallVec<[(u32, u64); 6]>,
    /// The words of structs that point into a small object which no other argument or word does, in order.
    pub(crate) members: Vec<Member>,
    /// Whether no two buffers overlap.
    pub(crate) distinct: bool,
    /// Whether there are so few work-items that their loops must be long. Only speed depends on it.
    pub(crate) is_few: bool,
    /// Whether the groups have rows so long that a ragged end hardly matters. Nor does more on this.
    pub(crate) has_long_rows: bool,
}

impl Assumptions {
    /// All that is true of this launch.
    pub(crate) fn of(kernel: &Function, grid: &Grid, args: &[Arg]) -> Assumptions {
        const FEW: u64 = 256;
        const LONG_ROW: u64 = 64;
        let is_even = |dim: usize| grid.last_size(dim) == grid.local[dim];
        let mut assumptions = Assumptions {
            local_size: array::from_fn(|dim| is_even(dim).then_some(grid.local[dim] as u16)),
            integers: SmallVec::new(),
            members: Vec::new(),
            distinct: true,
            is_few: grid.work_items() <= FEW,
            has_long_rows: grid.local.iter().any(|&size| size >= LONG_ROW),
        };
        for (position, (arg, &param)) in args.iter().zip(kernel.params()).enumerate() {
            match *arg {
                Arg::Bytes(ref bytes)
                    if kernel.ty(param).scalar.is_int() && !kernel.ty(param).is_vector() =>
                {
                    assumptions.integers.push((position as u32, little_endian(bytes)));
                }
                Arg::Memory { .. } => {
                    let is_apart =
                        |earlier| matches!(earlier, &Arg::Image(_)) || !overlap(arg, earlier);
                    // One whose object is not known may even point into the program's variables.
                    assumptions.distinct &=
                        !arg.is_anywhere() && args[..position].iter().all(is_apart);
                }
                Arg::Struct(_, ref members) => {
                    let is_alone = |own: &Range<u64>| {
                        args.iter().flat_map(Arg::objects).filter(|it| meet(it, own)).count() == 1
                    };
                    let is_good =
                        |own: &Range<u64>| own.end - own.start <= SMALL_OBJECT && is_alone(own);
                    let good = members.iter().filter(|it| is_good(&it.object));
                    assumptions.members.extend(good.map(|it| (position as u32, it.offset)));
                }
                _ => {}
            }
        }
        assumptions
    }

    /// Whether these are all among the other's.
    pub(crate) fn follow_from(&self, other: &Assumptions) -> bool {
        let mut known = other.integers.iter();
        (other.distinct || !self.distinct)
            && (other.is_few || !self.is_few)
            && (other.has_long_rows || !self.has_long_rows)
            && self
                .local_size
                .iter()
                .zip(other.local_size)
                .all(|(own, other)| own.is_none() || *own == other)
            && self.integers.iter().all(|own| known.any(|other| other == own))
            && self.members.iter().all(|own| other.members.contains(own))
    }

    /// Drops those that are not among the other's.
    pub(crate) fn narrow_to(&mut self, other: &Assumptions) {
        self.distinct &= other.distinct;
        self.is_few &= other.is_few;
        self.has_long_rows &= other.has_long_rows;
        self.integers.retain(|own| other.integers.contains(own));
        self.members.retain(|own| other.members.contains(own));
        for (own, other) in self.local_size.iter_mut().zip(other.local_size) {
            *own = own.filter(|&own| other == Some(own));
        }
    }
}
