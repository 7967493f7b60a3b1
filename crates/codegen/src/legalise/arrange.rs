//! Makes registers out of the bytes of others, with shuffles that stay within blocks of 16 bytes.
//! Those cost the same whatever the size of a register.

use std::mem;

use ferrocl_abi::target::Target;
use ferrocl_ir::{Args, Binary, Builder, Function, Op, Scalar, Shuffle, Type, Value};
use smallvec::SmallVec;

/// The type that a block has by itself.
pub(super) const BLOCK: Type = Type::new(Scalar::I32, 4);

/// A vector of whole blocks, and the position of a byte in it.
pub(super) type Byte = (Value, u16);

/// A register of `i8`s with these bytes, and zeros where none is named. It takes a shuffle for each
/// block that one of its own blocks draws on.
pub(super) fn arrange(b: &mut Builder<'_>, target: Target, bytes: &[Option<Byte>]) -> Value {
    let ty = Type::I8.times(target.register_bytes);
    let sources: Vec<_> = bytes.chunks(16).map(blocks_of).collect();
    let mut result = None;
    for round in 0..sources.iter().map(SmallVec::len).max().unwrap_or(0) {
        let blocks: Vec<_> = sources.iter().map(|own| own.get(round).copied()).collect();
        let index = |(at, byte): (usize, &Option<Byte>)| {
            let own = byte.filter(|&(vector, from)| blocks[at / 16] == Some((vector, from / 16)));
            b.int(Type::I8, own.map_or(-128, |(_, from)| (from % 16).into()))
        };
        let indices: Args = bytes.iter().enumerate().map(index).collect();
        let (source, indices) = (join(b, target, &blocks), b.build(&indices));
        let picked = b.emit(Op::Shuffle(Shuffle::Bytes), ty, &[source, indices]);
        result = Some(result.map_or(picked, |others| b.binary(Binary::Or, others, picked)));
    }
    result.unwrap_or_else(|| b.int(ty, 0))
}

/// The vectors and numbers of the blocks that some bytes come from.
fn blocks_of(bytes: &[Option<Byte>]) -> SmallVec<[(Value, u16); 4]> {
    let mut blocks: SmallVec<_> = bytes.iter().flatten().map(|&(of, at)| (of, at / 16)).collect();
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

/// A register of `i8`s with these blocks, and anything where none is named.
pub(super) fn join(b: &mut Builder<'_>, target: Target, blocks: &[Option<(Value, u16)>]) -> Value {
    let (words, count) = (Type::I32.times(target.register_lanes()), blocks.len() as u16);
    let some = *blocks.iter().flatten().next().expect("a block is named");
    let first = some.1 - some.1 % count;
    let is_in_place = b.ty(some.0).bytes() >= words.bytes()
        && (first..).zip(blocks).all(|(at, block)| block.is_none_or(|it| it == (some.0, at)));
    let register = if is_in_place {
        slice(b, some.0, first, words)
    } else {
        let block = |block: &Option<(Value, u16)>| {
            let (vector, number) = block.unwrap_or(some);
            slice(b, vector, number, BLOCK)
        };
        let parts: Args = blocks.iter().map(block).collect();
        b.emit(Op::Concat, words, &parts)
    };
    b.bits(register, Type::I8.times(target.register_bytes))
}

/// The `i32`s of a vector, from one of its blocks on.
pub(super) fn slice(b: &mut Builder<'_>, vector: Value, block: u16, ty: Type) -> Value {
    let words = b.bits(vector, Type::I32.times(b.ty(vector).bytes() as u16 / 4));
    if b.ty(words) == ty { words } else { b.emit(Op::Slice(4 * block), ty, &[words]) }
}

/// Interleaves the lanes of 2, 4 or more registers, in each block by itself. That transposes a square.
pub(super) fn transpose(b: &mut Builder<'_>, registers: &[Value]) -> Args {
    let mut current = Args::from_slice(registers);
    let half = current.len() / 2;
    for _ in 0..current.len().ilog2() {
        let pairs =
            (0..half).flat_map(|at| [Shuffle::ZipLow, Shuffle::ZipHigh].map(|zip| (at, zip)));
        current = pairs
            .map(|(at, zip)| {
                b.emit(Op::Shuffle(zip), b.ty(current[0]), &[current[at], current[at + half]])
            })
            .collect();
    }
    current
}

/// Makes edges pass a lone block in a whole register. Passes that copy code may give one a parameter.
pub(super) fn pass_blocks_whole(func: &mut Function, target: Target) {
    let lanes = target.register_lanes();
    let is_block = |ty: Type| ty.lanes == BLOCK.lanes && ty.lanes < lanes;
    for block in func.blocks.ids() {
        for at in 0..func[block].params.len() {
            let param = func[block].params[at];
            if is_block(func.ty(param)) {
                let whole =
                    func.add_value(Op::Param, func.ty(param).times(lanes), &[], func[param].loc);
                (func[param].op, func[param].args) = (Op::Slice(0), Args::from_slice(&[whole]));
                func[block].params[at] = whole;
                func[block].insts.insert(0, param);
            }
        }
        let mut term = mem::take(&mut func[block].term);
        let mut b = Builder::new(func, block);
        for arg in term.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            if is_block(b.ty(*arg)) {
                let copies = vec![*arg; usize::from(lanes / BLOCK.lanes)];
                *arg = b.emit(Op::Concat, b.ty(*arg).times(lanes), &copies);
            }
        }
        b.terminate(term);
    }
}
