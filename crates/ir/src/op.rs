//! The operations, and what each means.

use std::mem::offset_of;

use ferrocl_abi::launch::Context;
use serde::{Deserialize, Serialize};

use crate::{FuncId, GlobalId, Scalar, Slot, Space, eval};

/// Declares an enum together with its names in the text form.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// Every variant.
            pub const ALL: &[$name] = &[$($name::$variant),*];

            /// The name in the text form.
            pub const fn name(self) -> &'static str {
                match self {
                    $($name::$variant => $text,)*
                }
            }

            /// The variant with this name in the text form.
            pub fn from_name(name: &str) -> Option<$name> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }
        }
    };
}
pub(crate) use named;

/// What an instruction does. Operands are listed in brackets. Operations on numbers work lane by
/// lane, and their operands have the result's type unless said otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// A parameter of a block. It is listed in the block's `params`, not among its instructions.
    Param,
    /// These bits, zero-extended, in every lane. Constants belong to no block.
    Const(u64),
    /// Bits that may be chosen freely at each use. It belongs to no block.
    Undef,
    /// Where the source declares a variable and gives it no value. `[]`: it is an `Undef`, and the
    /// size is 0. `[private pointer]`: so many bytes are the variable. Only checks heed it.
    Unset(u64),
    /// `[a, ...]`: it is `a`. The language asks something of the operands, which only checks heed.
    Promise(Promise),

    /// `[a]`
    Unary(Unary),
    /// `[a, b]`
    Binary(Binary),
    /// `[a, b, c]`: `a * b + c`, rounded once.
    Fma,
    /// `[a, b, c]`: `Fma` on a CPU that has it, else a multiplication and an addition. The choice
    /// is made before any optimisation, and is the same for all code on one machine.
    MulAdd,
    /// `[a, b]`, of one type; the result has as many lanes of `bool`. Pointers compare as integers.
    Cmp(Cond),
    /// `[condition, if_true, if_false]`; the condition is one `bool`, or one for each lane.
    Select,
    /// `[a]`, with the result's number of lanes (but see [`Cast::Bits`]).
    Cast(Cast),

    /// `[scalar]`: a vector with it in every lane.
    Splat,
    /// `[lane 0, lane 1, ...]`: a vector.
    Build,
    /// `[vector]`: this lane.
    Extract(u16),
    /// `[vector, scalar]`: the vector with this lane replaced.
    Insert(u16),

    /// The private address of a slot of this function. Each call and work-item has its own.
    Slot(Slot),
    /// The address of a variable of the module.
    Global(GlobalId),
    /// `[pointer, i64 index]`: the pointer moved by `index` times this many bytes.
    Index(i64),
    /// `[pointer]`, or after vectorising `[pointer, mask]`: consecutive lanes from memory. Lanes
    /// that the mask leaves out touch no memory, and have any value.
    Load(Mem),
    /// `[pointer, value]`, or after vectorising `[pointer, value, mask]`.
    Store(Mem),
    /// `[to, from]`: copies this many bytes. The two ranges are the same, or do not overlap.
    Copy(u64, Mem),
    /// `[to]`: clears this many bytes.
    Zero(u64, Mem),
    /// `[pointer, ...]`: an indivisible access to one number; see [`AtomicOp`].
    Atomic(AtomicOp, Order, Scope),
    /// Orders this work-item's memory accesses.
    Fence(Order, Scope),
    /// Waits for all work-items of the group that have not returned, and orders all memory among
    /// them. It is convergent: no pass may change which work-items reach it together. It may
    /// have one operand, the `i32` of fence flags that the source gave, which only checks heed.
    Barrier,
    /// Lets the other work-items of the group run, before this one goes on. The compiler puts it into
    /// loops that may wait for them.
    Yield,
    /// Involves the other work-items of the sub-group, and is convergent like a barrier.
    SubGroup(SubGroupOp),
    /// `[generic pointer]`: whether it points into private, local or global memory, as named here.
    /// A null pointer counts as global.
    InSpace(Space),

    /// An `i64` that describes the work-item or the launch in dimension 0, 1 or 2. Dimensions that
    /// the launch does not have are of size 1.
    WorkItem(Query, u8),
    /// `[image]`: a field of the image's description.
    ImageField(ImageField),
    /// `[arguments...]`: calls a function.
    Call(FuncId),
    /// `[arguments...]`: calls a function of scalars that returns a scalar once for each lane, in
    /// order, and makes a vector of the results. Scalar arguments are passed to every call.
    Map(FuncId),
    /// Calls the driver; see [`Host`].
    Host(Host),

    /// `[mask]`: whether any lane is set. Of a single `bool` before vectorising, it is that value.
    Any,
    /// `[mask]`: whether every lane is set. Before vectorising, `[bool]`: whether it is true for all
    /// the work-items that run in step with this one, which may be just this one.
    All,
    /// `[mask]`: an `i32` with bit `n` set if lane `n` is.
    MaskBits,
    /// `[vector]`: as many lanes as the result has, starting at this one.
    Slice(u16),
    /// `[vectors...]`: their lanes, one after another.
    Concat,
    /// `[base, indices]` or `[base, indices, mask]`: for each signed `i32` or `i64` index, loads at
    /// `base + index * scale`, the scale being the field. If the result has `n` times as many lanes
    /// as there are indices, `n` consecutive elements are loaded there, and the result holds all
    /// the first elements, then all the second ones, and so on. A mask has at least one lane set.
    Gather(i64, Mem),
    /// `[base, indices, values]` or `[base, indices, values, mask]`: the reverse of `Gather`.
    Scatter(i64, Mem),

    /// `[vector, i32 indices]`: for each index, that lane of the vector. There are as many indices as
    /// lanes, a power of two, and they count modulo that. Made by the vectoriser.
    Permute,

    /// `[a, b]`, registers of the result's size: rearranges their lanes. Made by the legaliser.
    Shuffle(Shuffle),
    /// `[a]`, a register: the cast of half its lanes to twice their size. Made by the legaliser.
    Widen(Cast, Half),
    /// `[a, b]`, registers: the cast of all their lanes to half their size. Made by the legaliser.
    Narrow(Cast),

    /// `[pointer]`: a hint that this place will soon be written. The pointer may be anything.
    Prefetch,
    /// `[a, b]`, of `i32`: the operation on each of their parts, which are `i8` or `i16`.
    Packed(Binary, Scalar),

    /// `[indices, a]` or `[indices, a, b]`, registers of integers: for each index, that lane of `a`
    /// followed by `b`. They count modulo the number of those lanes. Made by the legaliser.
    LookUp,
    /// `[register, mask]`: the lanes that the mask has, in order, and then zeros. Made by the legaliser.
    Compress,
}

impl Op {
    /// Whether the result depends on the operands alone, and computing it can do no harm.
    pub fn is_pure(self) -> bool {
        !self.has_effect() && !matches!(self, Op::Param | Op::Load(_) | Op::Gather(..))
    }

    /// Whether the instruction must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        match self {
            Op::Load(mem) | Op::Gather(_, mem) => mem.volatile,
            Op::Store(_) | Op::Scatter(..) | Op::Copy(..) | Op::Zero(..) => true,
            Op::Atomic(..) | Op::Fence(..) | Op::Barrier | Op::Yield | Op::SubGroup(_) => true,
            Op::Call(_) | Op::Map(_) | Op::Host(_) | Op::Prefetch => true,
            _ => false,
        }
    }

    /// Whether lane `n` of the result depends only on lane `n` of each vector operand. A
    /// [`Cast::Bits`] is so only if it keeps the number of lanes.
    pub fn is_lanewise(self) -> bool {
        matches!(
            self,
            Op::Unary(_)
                | Op::Binary(_)
                | Op::Packed(..)
                | Op::Fma
                | Op::MulAdd
                | Op::Cmp(_)
                | Op::Select
                | Op::Cast(_)
        )
    }

    /// The function that this calls.
    pub fn callee(self) -> Option<FuncId> {
        match self {
            Op::Call(callee) | Op::Map(callee) => Some(callee),
            _ => None,
        }
    }
}

named! {
    /// What the language asks of some values.
    Promise {
        /// `[i64 index, i64 count]`: the index is that of one of an array's elements.
        Below "below",
        /// `[numbers, i32 bits]`: rounded toward zero, each fits a signed integer of so many bits.
        FitsSigned "fits_s",
        /// The same for an unsigned one.
        FitsUnsigned "fits_u",
        /// `[a, b]`: no signed integer or float of `a` is greater than that of `b`.
        AtMostSigned "at_most_s",
        /// The same for unsigned integers.
        AtMostUnsigned "at_most_u",
        /// `[i32]`: it is the same for all active work-items of the sub-group.
        Uniform "uniform",
        /// `[i64]`: at each barrier, all work-items have the same sum of these so far.
        Agreed "agreed",
        /// `[image, bool]`: if it holds integers, they are signed just if this is true.
        Signed "signed",
        /// `[i64 event]`: the result is waited for. An asynchronous copy follows.
        Awaited "awaited",
        /// `[i32 count, pointer]`: so many such events are there. A barrier follows.
        Events "events",
        /// `[i32 count]`: so many work-items of the sub-group are active.
        Together "together",
        /// `[a]` or `[private pointer, i64 size]`: nothing uses it, or so many bytes there. It is
        /// the result of a function that has ended without `return`, or a variable whose block has.
        Unreturned "unreturned",
        /// `[numbers, i32 id]`: they are used only if that work-item of the sub-group is active.
        /// `[numbers, bool]`: only if that is true, as their work-item is in the group.
        Present "present",
        /// `[a, b]`: wherever `a` is used, `b` is the same. It is for CPUs that have instructions for
        /// [`Binary::Scale`] and its like, which only such a `b` may need.
        Direct "direct",
    }
}

named! {
    /// Operations on one number.
    Unary {
        /// Flips every bit of an integer or `bool`.
        Not "not",
        /// The magnitude of a signed integer; the most negative one stays as it is.
        Abs "abs",
        /// Counts leading zero bits: all of them, for zero.
        Clz "clz",
        /// Counts trailing zero bits: all of them, for zero.
        Ctz "ctz",
        /// Counts set bits.
        Popcount "popcount",
        /// Flips the sign bit.
        FNeg "fneg",
        /// Clears the sign bit.
        FAbs "fabs",
        /// The correctly rounded square root.
        Sqrt "sqrt",
        /// Rounds down to an integer.
        Floor "floor",
        /// Rounds up to an integer.
        Ceil "ceil",
        /// Rounds toward zero to an integer.
        Trunc "ftrunc",
        /// Rounds to the nearest integer, ties to even.
        Nearest "nearest",
        /// The binary logarithm of the magnitude, rounded down. See [`Promise::Direct`].
        Exponent "exponent",
    }
}

named! {
    /// Operations on two numbers. Integers wrap; floats round to nearest and keep subnormals.
    Binary {
        /// `a + b`
        Add "add",
        /// `a - b`
        Sub "sub",
        /// `a * b`
        Mul "mul",
        /// The high half of the signed product.
        MulHiS "mulhi_s",
        /// The high half of the unsigned product.
        MulHiU "mulhi_u",
        /// Signed `a / b`. Overflow wraps, and a divisor of 0 gives all ones, as on NVIDIA's GPUs.
        DivS "div_s",
        /// Unsigned `a / b`. A divisor of 0 gives all ones.
        DivU "div_u",
        /// Signed `a % b`. A divisor of 0 gives `a`.
        RemS "rem_s",
        /// Unsigned `a % b`. A divisor of 0 gives `a`.
        RemU "rem_u",
        /// `a & b`, of integers or `bool`.
        And "and",
        /// `a | b`, of integers or `bool`.
        Or "or",
        /// `a ^ b`, of integers or `bool`.
        Xor "xor",
        /// `a << b`. This and the next three take `b` modulo the width.
        Shl "shl",
        /// Signed `a >> b`.
        ShrS "shr_s",
        /// Unsigned `a >> b`.
        ShrU "shr_u",
        /// Rotates `a` left by `b`.
        Rotl "rotl",
        /// The lesser signed integer.
        MinS "min_s",
        /// The lesser unsigned integer.
        MinU "min_u",
        /// The greater signed integer.
        MaxS "max_s",
        /// The greater unsigned integer.
        MaxU "max_u",
        /// `a + b`
        FAdd "fadd",
        /// `a - b`
        FSub "fsub",
        /// `a * b`
        FMul "fmul",
        /// `a / b`
        FDiv "fdiv",
        /// `a < b ? a : b`, so `b` if either is a NaN.
        FMin "fmin",
        /// `a > b ? a : b`, so `b` if either is a NaN.
        FMax "fmax",
        /// The signed sum, or the limit that it passes. This and the next four are for `i8` and `i16`.
        AddSatS "add_sat_s",
        /// The unsigned sum, or the limit that it passes.
        AddSatU "add_sat_u",
        /// The signed difference, or the limit that it passes.
        SubSatS "sub_sat_s",
        /// The unsigned difference, or 0.
        SubSatU "sub_sat_u",
        /// The unsigned mean, rounded up.
        AvgU "avg_u",
        /// The product of the signed low halves of two `i64`s. Made by the legaliser.
        MulHalvesS "mul_halves_s",
        /// The product of the unsigned low halves of two `i64`s. Made by the legaliser.
        MulHalvesU "mul_halves_u",
        /// Each `i32` is two signed halves: the product of the low ones plus that of the high ones.
        /// It is for vectors, after vectorising.
        DotPairs "dot_pairs",
        /// The same for four bytes, which are unsigned in `a` and signed in `b`.
        DotQuads "dot_quads",
        /// The low 52 bits of the product of the low 52 bits of two `i64`s. Made by the legaliser.
        MulLow52 "mul_low_52",
        /// The other 52 bits of that product. Made by the legaliser.
        MulHigh52 "mul_high_52",
        /// `a * 2^floor(b)`, rounded once. It is any number if `b` is infinite. See [`Promise::Direct`].
        Scale "scale",
    }
}

impl Binary {
    /// Whether the operands can change places.
    pub fn commutes(self) -> bool {
        use Binary::{Add, And, FAdd, FMul, MaxS, MaxU, MinS, MinU, Mul, MulHiS, MulHiU, Or, Xor};
        matches!(
            self,
            Add | Mul | MulHiS | MulHiU | And | Or | Xor | MinS | MinU | MaxS | MaxU | FAdd | FMul
        ) || matches!(self, Binary::AddSatS | Binary::AddSatU | Binary::AvgU | Binary::DotPairs)
            || matches!(self, Binary::MulHalvesS | Binary::MulHalvesU)
            || matches!(self, Binary::MulLow52 | Binary::MulHigh52)
    }

    /// The operand that leaves the other as it is, for the operations that a sub-group can combine
    /// its values with.
    pub fn identity(self, ty: Scalar) -> Option<u64> {
        Some(match self {
            Binary::Add | Binary::Or | Binary::Xor | Binary::MaxU | Binary::FAdd => 0,
            Binary::Mul => 1,
            Binary::And | Binary::MinU => ty.ones(),
            Binary::MinS => ty.ones() >> 1,
            Binary::MaxS => ty.ones() ^ ty.ones() >> 1,
            Binary::FMul => eval::round(ty, 1.0),
            Binary::FMin => eval::round(ty, f64::INFINITY),
            Binary::FMax => eval::round(ty, f64::NEG_INFINITY),
            _ => return None,
        })
    }
}

named! {
    /// Comparisons. For "greater", exchange the operands.
    Cond {
        /// Equal integers, pointers or `bool`s.
        Eq "eq",
        /// Different integers, pointers or `bool`s.
        Ne "ne",
        /// Signed `a < b`.
        LtS "lt_s",
        /// Signed `a <= b`.
        LeS "le_s",
        /// Unsigned `a < b`.
        LtU "lt_u",
        /// Unsigned `a <= b`.
        LeU "le_u",
        /// `a == b`: false if either is a NaN.
        FEq "feq",
        /// `a != b`: true if either is a NaN.
        FNe "fne",
        /// `a < b`: false if either is a NaN.
        FLt "flt",
        /// `a <= b`: false if either is a NaN.
        FLe "fle",
    }
}

named! {
    /// Conversions.
    Cast {
        /// The low bits of an integer, as a narrower integer.
        Trunc "trunc",
        /// An unsigned integer or `bool` (as 0 or 1), as a wider integer.
        ZExt "zext",
        /// A signed integer or `bool` (as 0 or -1), as a wider integer.
        SExt "sext",
        /// A float as a signed integer: rounded toward zero and saturated, with 0 for a NaN.
        FloatToSigned "float_to_s",
        /// A float as an unsigned integer: rounded toward zero and saturated, with 0 for a NaN.
        FloatToUnsigned "float_to_u",
        /// A signed integer as the nearest float.
        SignedToFloat "s_to_float",
        /// An unsigned integer as the nearest float.
        UnsignedToFloat "u_to_float",
        /// A float as the nearest one of another width.
        FloatResize "float_resize",
        /// The half in the low bits of an `i32`, as an `f32`. Made by the legaliser.
        FromHalf "from_half",
        /// The bits of the half nearest to an `f32`, as an `i32`. Made by the legaliser.
        ToHalf "to_half",
        /// The same bytes as another type of equal size, perhaps with other lanes. It also converts
        /// between pointers and `i64`, and between address spaces. Not for `bool`.
        Bits "bits",
        /// A signed integer as the nearest signed one of half its size. Made by the legaliser.
        SaturateS "saturate_s",
        /// A signed integer as the nearest unsigned one of half its size. Made by the legaliser.
        SaturateU "saturate_u",
    }
}

/// Operations among the *active* work-items of a sub-group: those that reach it together. Values are
/// numbers or short vectors of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SubGroupOp {
    /// Waits for the others, and orders all memory among them.
    Barrier,
    /// `[bool]`: an `i32` with bit `n` set if work-item `n` is active and its operand is true.
    Ballot,
    /// `[value, i32 id]`: the value of that work-item, modulo the width. It is any value if that one
    /// is not active.
    Shuffle,
    /// `[value]`: the values of all combined, within clusters of this size. That is a power of two,
    /// and 32 stands for the whole sub-group. The operation is one with an [`Binary::identity`]; for
    /// the minimum and maximum of floats, NaNs must have been replaced.
    Reduce(Binary, u8),
    /// `[value]`: those up to and with its own, combined.
    Scan(Binary),
    /// `[value]`: those before its own, combined; the identity for the first.
    ScanBefore(Binary),
}

/// How memory is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mem {
    /// The alignment that the source promises, in bytes. A host pointer may break the promise, so
    /// no back end may fault for want of it.
    pub align: u16,
    /// Whether the access must happen as written.
    pub volatile: bool,
    /// Whether a store may go past the caches, so that other threads see it only when the kernel has
    /// returned. Linked code has none, so program binaries lack the field.
    #[serde(skip)]
    pub streaming: bool,
}

impl Mem {
    /// An ordinary access.
    pub const fn aligned(align: u16) -> Mem {
        Mem { align, volatile: false, streaming: false }
    }
}

named! {
    /// Atomic operations. Unless said otherwise they take `[pointer, value]` and give the old value.
    /// That is an `i32` or `i64`; the first three also take an `i16`, and the last three only floats.
    /// The vectoriser leaves only those on `i32` and `i64`.
    AtomicOp {
        /// `[pointer]`
        Load "load",
        /// Gives nothing.
        Store "store",
        /// Replaces the value.
        Exchange "exchange",
        /// `[pointer, expected, value]`: stores if the old value is the expected one.
        CompareExchange "compare_exchange",
        /// Adds.
        Add "add",
        /// Subtracts.
        Sub "sub",
        /// Bitwise and.
        And "and",
        /// Bitwise or.
        Or "or",
        /// Bitwise exclusive or.
        Xor "xor",
        /// Signed minimum.
        MinS "min_s",
        /// Unsigned minimum.
        MinU "min_u",
        /// Signed maximum.
        MaxS "max_s",
        /// Unsigned maximum.
        MaxU "max_u",
        /// Adds.
        FAdd "fadd",
        /// As [`Binary::FMin`] of the old value and the operand, but a NaN operand changes nothing.
        FMin "fmin",
        /// As [`Binary::FMax`] of the old value and the operand, but a NaN operand changes nothing.
        FMax "fmax",
    }
}

impl AtomicOp {
    /// How the new value follows from the old one and the operand, for the arithmetic operations.
    pub fn arithmetic(self) -> Option<Binary> {
        Some(match self {
            AtomicOp::Load | AtomicOp::Store | AtomicOp::Exchange | AtomicOp::CompareExchange => {
                return None;
            }
            AtomicOp::Add => Binary::Add,
            AtomicOp::Sub => Binary::Sub,
            AtomicOp::And => Binary::And,
            AtomicOp::Or => Binary::Or,
            AtomicOp::Xor => Binary::Xor,
            AtomicOp::MinS => Binary::MinS,
            AtomicOp::MinU => Binary::MinU,
            AtomicOp::MaxS => Binary::MaxS,
            AtomicOp::MaxU => Binary::MaxU,
            AtomicOp::FAdd => Binary::FAdd,
            AtomicOp::FMin => Binary::FMin,
            AtomicOp::FMax => Binary::FMax,
        })
    }
}

named! {
    /// C11's memory orders.
    Order {
        /// Orders nothing else.
        Relaxed "relaxed",
        /// Later accesses stay after it.
        Acquire "acquire",
        /// Earlier accesses stay before it.
        Release "release",
        /// Both of those.
        AcquireRelease "acq_rel",
        /// Both, and all such operations happen in one order.
        Sequential "seq_cst",
    }
}

named! {
    /// Among whom an atomic operation or a fence works.
    Scope {
        /// One work-item.
        WorkItem "work_item",
        /// One sub-group.
        SubGroup "sub_group",
        /// One work-group.
        WorkGroup "work_group",
        /// The whole launch.
        Device "device",
        /// The launch and the host.
        System "system",
    }
}

named! {
    /// OpenCL C's work-item functions.
    Query {
        /// `get_global_id`
        GlobalId "global_id",
        /// `get_local_id`
        LocalId "local_id",
        /// `get_group_id`
        GroupId "group_id",
        /// `get_global_size`
        GlobalSize "global_size",
        /// `get_local_size`
        LocalSize "local_size",
        /// `get_enqueued_local_size`
        EnqueuedLocalSize "enqueued_local_size",
        /// `get_num_groups`
        NumGroups "num_groups",
        /// `get_global_offset`
        GlobalOffset "global_offset",
        /// `get_work_dim`; always asked of dimension 0.
        WorkDim "work_dim",
        /// `get_sub_group_id`; this and the next two are always asked of dimension 0.
        SubGroupId "sub_group_id",
        /// `get_sub_group_local_id`
        SubGroupLocalId "sub_group_local_id",
        /// The size of a full sub-group: a power of two, at most 32. Sub-groups take the work-items
        /// in the order of their linear local ids, so only the last of a work-group can be shorter.
        SubGroupWidth "sub_group_width",
    }
}

impl Query {
    /// Whether it tells about sub-groups.
    pub fn is_of_sub_group(self) -> bool {
        matches!(self, Query::SubGroupId | Query::SubGroupLocalId | Query::SubGroupWidth)
    }

    /// Whether the answer depends on the dimension.
    pub fn has_dimensions(self) -> bool {
        self != Query::WorkDim && !self.is_of_sub_group()
    }
}

named! {
    /// The fields of [`ferrocl_abi::image::Image`]. Kernels are specialised on the two of the format.
    ImageField {
        /// A global pointer.
        Data "data",
        /// An `i64`.
        RowPitch "row_pitch",
        /// An `i64`.
        SlicePitch "slice_pitch",
        /// An `i32`.
        Width "width",
        /// An `i32`.
        Height "height",
        /// An `i32`.
        Depth "depth",
        /// An `i32`.
        ChannelOrder "channel_order",
        /// An `i32`.
        ChannelType "channel_type",
    }
}

named! {
    /// What generated code asks of the driver.
    Host {
        /// `[constant format, private arguments, i64 size of the arguments]`: prints as
        /// [`ferrocl_abi::printf`] says. The `i32` result is 0, or -1 on failure.
        Printf "printf",
        /// `[i64 number, private record, i64 size of the record]`: a call as
        /// [`ferrocl_abi::service`] says, with an `i32` result.
        Service "service",
        /// `[constant description, private record, i64 0]`: shows a debugger where the function keeps
        /// its [`ferrocl_abi::variables`]. The `i32` result means nothing.
        Describe "describe",
    }
}

impl Host {
    /// Where the function's address is in the launch's [`Context`].
    pub fn offset(self) -> usize {
        match self {
            Host::Printf => offset_of!(Context, printf),
            Host::Service | Host::Describe => offset_of!(Context, service),
        }
    }
}

named! {
    /// Rearrangements that work on each 128-bit block of their operands separately.
    Shuffle {
        /// The first halves of both blocks, alternating: `a0 b0 a1 b1`.
        ZipLow "zip_low",
        /// The second halves of both blocks, alternating: `a2 b2 a3 b3`.
        ZipHigh "zip_high",
        /// For each `i8` of `b`: 0 if it is negative, else the byte of `a` that its low four bits name.
        Bytes "pick_bytes",
    }
}

named! {
    /// Half of a register.
    Half {
        /// The first lanes.
        Low "low",
        /// The last lanes.
        High "high",
    }
}
