//! Keeps a kernel's short vectors of bytes and shorts packed in 32-bit words.
//!
//! Splitting a `uchar4` into its components gives four values, each with a byte in a lane of its own,
//! and must put them together again. As one word, the vectoriser moves it like any `int`, and each
//! [`Op::Packed`] becomes one operation on all the bytes of a register.
//!
//! [`pack`] replaces each such vector by a `Build` of the parts of its words, which is dead unless
//! something needs single components. An operation gets the words of an operand by *composing* them
//! from wherever its components lie, which takes nothing if they are in place already.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Args, Binary, Builder, Cast, Cond, Function, Inst, Op, Scalar, Type, Unary, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rewrite;

fn is_packable(ty: Type) -> bool {
    matches!(ty.scalar, Scalar::I8 | Scalar::I16) && ty.lanes != 3 && ty.bytes() >= 4
}

fn in_words(ty: Type) -> Type {
    Type::I32.times(ty.bytes() as u16 / 4)
}

/// Does nothing unless there is arithmetic to gain on.
pub(crate) fn pack(func: &mut Function) {
    let insts = || func.insts().map(|inst| &func[inst]).filter(|inst| is_packable(inst.ty));
    if !insts().any(|inst| matches!(inst.op, Op::Binary(_) | Op::Select)) {
        return;
    }
    let changes_size = |inst: &Inst| {
        matches!(inst.op, Op::Cast(Cast::ZExt | Cast::SExt | Cast::Trunc))
            && is_packable(func.ty(inst.args[0]))
    };
    let alternates = insts().any(changes_size);
    let carriers = pack_params(func);
    let mut packer = Packer { alternates, carriers, parts: FxHashMap::default() };
    rewrite(func, |b, value| packer.pack(b, value));
}

/// Makes the blocks' parameters words, and gives the casts to and from them.
fn pack_params(func: &mut Function) -> FxHashSet<Value> {
    let (cfg, mut casts) = (Cfg::new(func), FxHashSet::default());
    for &block in &cfg.order {
        let mut term = mem::take(&mut func[block].term);
        let mut b = Builder::new(func, block);
        for arg in term.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            if is_packable(b.ty(*arg)) {
                *arg = b.bits(*arg, in_words(b.ty(*arg)));
                casts.insert(*arg);
            }
        }
        b.terminate(term);
    }
    for &block in &cfg.order[1..] {
        for param in mem::take(&mut func[block].params) {
            if is_packable(func.ty(param)) {
                let words = func.add_param(block, in_words(func.ty(param)));
                (func[param].op, func[param].args) =
                    (Op::Cast(Cast::Bits), Args::from_slice(&[words]));
                func[block].insts.insert(0, param);
                casts.insert(param);
            } else {
                func[block].params.push(param);
            }
        }
    }
    casts
}

/// Where a component lies: in so many bits of a word, from this one on. A `bool` is all ones or zeros.
#[derive(Clone, Copy)]
struct Part {
    word: Value,
    first: u32,
    bits: u32,
}

/// How the components of a vector lie in its words.
#[derive(Clone, Copy)]
struct Layout {
    ty: Type,
    /// Whether each four shorts lie as `0 2`, `1 3`, and not as in memory. So do the bytes of a word,
    /// and a mask and a shift turn the ones into the others.
    alternates: bool,
}

impl Layout {
    /// The number of a component's word, and its first bit there.
    fn place(self, lane: u16) -> (usize, u32) {
        let (lane, bits) = (u32::from(lane), self.ty.scalar.bits());
        match self.alternates && bits == 16 && self.ty.lanes >= 4 {
            true => ((lane / 4 * 2 + lane % 2) as usize, lane % 4 / 2 * 16),
            false => ((lane * bits / 32) as usize, lane * bits % 32),
        }
    }
}

struct Packer {
    alternates: bool,
    /// Casts between vectors and words that are passed to blocks, in whatever layout.
    carriers: FxHashSet<Value>,
    parts: FxHashMap<Value, Part>,
}

impl Packer {
    fn pack(&mut self, b: &mut Builder<'_>, value: Value) -> Option<Value> {
        let inst = b.func[value].clone();
        let (ty, from) = (inst.ty, b.ty(*inst.args.last()?));
        let own = |ty| Layout { ty, alternates: self.alternates };
        let is_carrier = self.carriers.contains(&value);
        let stored = |ty| Layout { ty, alternates: self.alternates && is_carrier };
        let (words, layout) = match (inst.op, &inst.args[..]) {
            (Op::Extract(lane), &[a]) if b.func[a].op == Op::Build => {
                return Some(b.extract(a, lane));
            }
            (Op::Load(mem), &[at]) if is_packable(ty) && !mem.volatile => {
                let words = b.emit(inst.op, in_words(ty), &[at]);
                (components(b, words), stored(ty))
            }
            (Op::Store(mem), &[at, data]) if is_packable(from) && !mem.volatile => {
                let words = self.compose(b, data, stored(from));
                let words = b.build(&words);
                return Some(b.emit(inst.op, ty, &[at, words]));
            }
            (Op::Cast(Cast::Bits), &[a]) if is_packable(from) || is_packable(ty) => {
                let words = match is_packable(from) {
                    true => self.compose(b, a, stored(from)),
                    false => {
                        let words = b.bits(a, in_words(ty));
                        components(b, words)
                    }
                };
                if !is_packable(ty) {
                    let words = b.build(&words);
                    return Some(b.bits(words, ty));
                }
                (words, stored(ty))
            }
            (Op::Cmp(cond), &[x, y]) if is_packable(from) => {
                let compare =
                    |b: &mut Builder<'_>, [x, y]: [Value; 2]| compare(b, cond, from.scalar, x, y);
                (self.each(b, [x, y], own(from), compare), own(from))
            }
            (Op::Binary(_) | Op::Unary(_), &[x, ..])
                if ty.scalar == Scalar::Bool && ty.lanes % 4 == 0 =>
            {
                let known =
                    (b.func[x].op == Op::Build).then(|| self.parts.get(&b.func[x].args[0]))??;
                let layout = own(ty.of(Scalar::int(known.bits)));
                let words = match (inst.op, &inst.args[..]) {
                    (Op::Binary(op), &[x, y]) => {
                        self.each(b, [x, y], layout, |b, [x, y]| b.binary(op, x, y))
                    }
                    _ => self.each(b, [x], layout, |b, [x]| b.unary(Unary::Not, x)),
                };
                (words, layout)
            }
            _ if !is_packable(ty) => return None,
            (Op::Cast(Cast::ZExt | Cast::Trunc), &[a]) if is_packable(from) => {
                (self.compose(b, a, own(ty)), own(ty))
            }
            (Op::Cast(Cast::SExt), &[a]) if from.scalar == Scalar::Bool => {
                (self.compose(b, a, own(ty)), own(ty))
            }
            (Op::Cast(Cast::SExt), &[a]) if is_packable(from) => {
                let extend = |b: &mut Builder<'_>, [word]: [Value; 1]| {
                    let eight = repeated(b, ty.scalar, 8);
                    let raised = packed(b, Binary::Shl, ty.scalar, word, eight);
                    packed(b, Binary::ShrS, ty.scalar, raised, eight)
                };
                (self.each(b, [a], own(ty), extend), own(ty))
            }
            (Op::Binary(op), &[x, y]) => {
                (self.each(b, [x, y], own(ty), |b, [x, y]| packed(b, op, ty.scalar, x, y)), own(ty))
            }
            (Op::Unary(op @ (Unary::Not | Unary::Abs)), &[a]) => {
                let apply = |b: &mut Builder<'_>, [word]: [Value; 1]| {
                    let [ones, zero] = [-1, 0].map(|it| b.int(Type::I32, it));
                    if op == Unary::Not {
                        return packed(b, Binary::Xor, ty.scalar, word, ones);
                    }
                    let negated = packed(b, Binary::Sub, ty.scalar, zero, word);
                    packed(b, Binary::MaxS, ty.scalar, word, negated)
                };
                (self.each(b, [a], own(ty), apply), own(ty))
            }
            (Op::Select, &[test, x, y]) if !b.ty(test).is_vector() => {
                (self.each(b, [x, y], own(ty), |b, [x, y]| b.select(test, x, y)), own(ty))
            }
            (Op::Select, &[mask, x, y]) => {
                let blend = |b: &mut Builder<'_>, [mask, x, y]: [Value; 3]| {
                    let differences = b.binary(Binary::Xor, x, y);
                    let wanted = b.binary(Binary::And, differences, mask);
                    b.binary(Binary::Xor, y, wanted)
                };
                (self.each(b, [mask, x, y], own(ty), blend), own(ty))
            }
            (Op::Insert(at), &[a, scalar]) => {
                let mut lanes = components(b, a);
                lanes[usize::from(at)] = scalar;
                return Some(b.build(&lanes));
            }
            _ => return None,
        };
        Some(self.take_apart(b, &words, layout, ty.scalar))
    }

    /// Does some work on the first words of all operands, then on the second ones, and so on.
    fn each<const N: usize>(
        &self,
        b: &mut Builder<'_>,
        operands: [Value; N],
        layout: Layout,
        work: impl Fn(&mut Builder<'_>, [Value; N]) -> Value,
    ) -> Args {
        let words = operands.map(|operand| self.compose(b, operand, layout));
        (0..words[0].len()).map(|at| work(b, words.each_ref().map(|all| all[at]))).collect()
    }

    /// The vector of the components in some words, as numbers or as `bool`s.
    fn take_apart(
        &mut self,
        b: &mut Builder<'_>,
        words: &[Value],
        layout: Layout,
        to: Scalar,
    ) -> Value {
        let component = |lane| {
            let (number, first) = layout.place(lane);
            let lowered = b.binary_imm(Binary::ShrU, words[number], first.into());
            let mut component = b.cast(Cast::Trunc, lowered, layout.ty.scalar);
            if to == Scalar::Bool {
                component = b.cmp_imm(Cond::Ne, component, 0);
            }
            self.parts.insert(
                component,
                Part { word: words[number], first, bits: layout.ty.scalar.bits() },
            );
            component
        };
        let lanes: Args = (0..layout.ty.lanes).map(component).collect();
        b.build(&lanes)
    }

    /// The words of a vector, whose numbers are truncated or extended with zeros to suit the layout.
    /// Components that move alike from one word to another move together.
    fn compose(&self, b: &mut Builder<'_>, vector: Value, layout: Layout) -> Args {
        let (size, is_mask) = (layout.ty.scalar, b.ty(vector).scalar == Scalar::Bool);
        // For each word: those that it draws on, how far they move up, and which bits they give.
        let mut moves = vec![Vec::<(Value, i64, i64)>::new(); in_words(layout.ty).lanes.into()];
        for lane in 0..layout.ty.lanes {
            let component = b.extract(vector, lane);
            let known = self.parts.get(&component).filter(|it| !is_mask || it.bits >= size.bits());
            let part = known.copied().unwrap_or_else(|| {
                let word = b.resize(component, Scalar::I32, is_mask);
                Part { word, first: 0, bits: size.bits() }
            });
            let (number, first) = layout.place(lane);
            let distance = i64::from(first) - i64::from(part.first);
            let kept = ((1 << part.bits.min(size.bits())) - 1) << first;
            match moves[number].iter_mut().find(|it| (it.0, it.1) == (part.word, distance)) {
                Some(alike) => alike.2 |= kept,
                None => moves[number].push((part.word, distance, kept)),
            }
        }
        let word = |moves: Vec<(Value, i64, i64)>| {
            let zero = b.int(Type::I32, 0);
            moves.into_iter().fold(zero, |others, (word, distance, kept)| {
                let shift = if distance < 0 { Binary::ShrU } else { Binary::Shl };
                let moved = b.binary_imm(shift, word, distance.abs());
                let own = b.binary_imm(Binary::And, moved, kept);
                b.binary(Binary::Or, others, own)
            })
        };
        moves.into_iter().map(word).collect()
    }
}

fn components(b: &mut Builder<'_>, vector: Value) -> Args {
    (0..b.ty(vector).lanes).map(|lane| b.extract(vector, lane)).collect()
}

fn packed(b: &mut Builder<'_>, op: Binary, part: Scalar, x: Value, y: Value) -> Value {
    b.emit(Op::Packed(op, part), Type::I32, &[x, y])
}

fn repeated(b: &mut Builder<'_>, part: Scalar, number: u64) -> Value {
    b.func.constant(Type::I32, number * (u64::MAX / part.ones()))
}

/// All ones in the parts where a comparison holds. Each is a test for two numbers being equal, which
/// the least of their difference and 1 tells.
fn compare(b: &mut Builder<'_>, cond: Cond, part: Scalar, x: Value, y: Value) -> Value {
    let (other, like) = match cond {
        Cond::LtS | Cond::LtU | Cond::LeS | Cond::LeU => {
            let max =
                if matches!(cond, Cond::LtS | Cond::LeS) { Binary::MaxS } else { Binary::MaxU };
            (packed(b, max, part, x, y), if matches!(cond, Cond::LtS | Cond::LtU) { x } else { y })
        }
        _ => (x, y),
    };
    let (difference, one) = (packed(b, Binary::Sub, part, other, like), repeated(b, part, 1));
    let (differs, zero) = (packed(b, Binary::MinU, part, difference, one), b.int(Type::I32, 0));
    match cond {
        Cond::Eq | Cond::LeS | Cond::LeU => packed(b, Binary::Sub, part, differs, one),
        _ => packed(b, Binary::Sub, part, zero, differs),
    }
}

/// Turns each [`Op::Packed`] into an operation on a vector of the parts; that of a scalar takes a
/// register of so many words. Says whether there was any.
pub fn unpack(func: &mut Function, register_lanes: u16) -> bool {
    if !func.insts().any(|inst| matches!(func[inst].op, Op::Packed(..))) {
        return false;
    }
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        let Op::Packed(op, part) = inst.op else { return None };
        let words = inst.ty.times(inst.ty.lanes.max(register_lanes));
        let ty = Type::new(part, (words.bytes() / part.bytes()) as u16);
        let [x, y] = [inst.args[0], inst.args[1]].map(|word| match b.func.as_const(word) {
            Some(bits) if (bits as u32).rotate_left(part.bits()) == bits as u32 => {
                b.func.constant(ty, bits)
            }
            _ => {
                let all = if inst.ty.is_vector() { word } else { b.splat(word, register_lanes) };
                b.bits(all, ty)
            }
        });
        let result = b.binary(op, x, y);
        let result = b.bits(result, words);
        Some(if inst.ty.is_vector() { result } else { b.extract(result, 0) })
    });
    true
}
