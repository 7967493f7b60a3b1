//! Makes registers out of the bytes of others. Shuffles that stay within blocks of 16 bytes cost the
//! same whatever the size of a register. Where bytes cross blocks, AVX-512 looks them up in two
//! registers at a time.

use std::mem;

use ferrocl_abi::target::Target;
use ferrocl_ir::{Args, Binary, Builder, Cond, Function, Op, Scalar, Shuffle, Type, Value};
use smallvec::SmallVec;

/// The type that a block has by itself.
pub(super) const BLOCK: Type = Type::new(Scalar::I32, 4);

/// A vector of whole blocks, and the position of a byte in it.
pub(super) type Byte = (Value, u16);

/// A register of `i8`s with these bytes, and anything where none is named.
pub(super) fn arrange(b: &mut Builder<'_>, target: Target, bytes: &[Option<Byte>]) -> Value {
    by_registers(b, target, bytes).unwrap_or_else(|| by_blocks(b, target, bytes))
}

/// Takes a look-up for each two registers that the bytes come from, unless one shuffle would do.
fn by_registers(b: &mut Builder<'_>, target: Target, bytes: &[Option<Byte>]) -> Option<Value> {
    let size = target.register_bytes;
    let named = || (0u16..).zip(bytes).filter_map(|(to, byte)| Some((to, (*byte)?)));
    let mut registers: Vec<_> = named().map(|(_, (of, at))| (of, at / size)).collect();
    registers.sort_unstable();
    registers.dedup();
    let stays = registers.len() <= 1 && named().all(|(to, (_, at))| to / 16 == at % size / 16);
    if stays || registers.iter().any(|&(of, _)| b.ty(of).bytes() < size.into()) {
        return None;
    }
    // Wider lanes are quicker, and more CPUs have them.
    let (lane, origins) = [Scalar::I32, Scalar::I16, Scalar::I8]
        .into_iter()
        .filter(|lane| target.looks_up(lane.bits()))
        .find_map(|lane| Some((lane, as_lanes(bytes, lane.bytes() as u16)?)))?;

    let (ty, mut result) = (Type::new(lane, origins.len() as u16), None);
    for pair in registers.chunks(2) {
        // The lanes of other pairs get a negative index. Those of this one are under 128.
        let index = |origin: &Option<Byte>| {
            let index = origin.and_then(|(of, at)| {
                let which = pair.iter().position(|&it| it == (of, at / size))? as u16;
                Some((which * size + at % size) / lane.bytes() as u16)
            });
            b.int(ty.lane(), index.map_or(-1, i64::from))
        };
        let indices: Args = origins.iter().map(index).collect();
        let indices = b.build(&indices);
        let sources = pair.iter().map(|&(of, number)| {
            let words = slice(b, of, number * size / 16, Type::I32.times(size / 4));
            b.bits(words, ty)
        });
        let args: Args = [indices].into_iter().chain(sources).collect();
        let found = b.emit(Op::LookUp, ty, &args);
        result = Some(result.map_or(found, |others| {
            let is_own = b.cmp_imm(Cond::LtU, indices, 128);
            b.select(is_own, found, others)
        }));
    }
    Some(b.bits(result?, Type::I8.times(size)))
}

/// The first byte of each lane of this size, if bytes only move together with their lanes.
fn as_lanes(bytes: &[Option<Byte>], size: u16) -> Option<Vec<Option<Byte>>> {
    let origin = |lane: &[Option<Byte>]| {
        let mut first = None;
        for (place, &byte) in (0..).zip(lane) {
            let Some((of, at)) = byte else { continue };
            if at % size != place || *first.get_or_insert((of, at - place)) != (of, at - place) {
                return None;
            }
        }
        Some(first)
    };
    bytes.chunks(size.into()).map(origin).collect()
}

/// Takes a shuffle for each block that one of the result's own blocks draws on.
fn by_blocks(b: &mut Builder<'_>, target: Target, bytes: &[Option<Byte>]) -> Value {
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

/// Takes apart records of `count` fields that fill as many registers, or else puts them together.
///
/// Each round puts the even lanes of all registers before the odd ones, which turns the bits of each
/// lane's number by one. So the bits that count the field come first in the end. Putting together undoes it.
pub(super) fn regroup_records(b: &mut Builder<'_>, registers: &[Value], is_apart: bool) -> Args {
    let (ty, half) = (b.ty(registers[0]), registers.len() / 2);
    let words = Type::I32.times(ty.bytes() as u16 / 4);
    let (size, each) = (words.lanes / ty.lanes, ty.lanes);
    let orders = [0, 1].map(|side| {
        let source = |lane: u16| match is_apart {
            true => 2 * lane + side,
            false => lane % 2 * each + side * each / 2 + lane / 2,
        };
        let index = |at: u16| b.int(Type::I32, (source(at / size) * size + at % size).into());
        let indices: Args = (0..words.lanes).map(index).collect();
        b.build(&indices)
    });
    let mut current: Args = registers.iter().map(|&it| b.bits(it, words)).collect();
    for _ in 0..registers.len().ilog2() {
        let next = |at: usize| {
            let args = match is_apart {
                true => [orders[at / half], current[at % half * 2], current[at % half * 2 + 1]],
                false => [orders[at % 2], current[at / 2], current[at / 2 + half]],
            };
            b.emit(Op::LookUp, words, &args)
        };
        current = (0..registers.len()).map(next).collect();
    }
    current.iter().map(|&it| b.bits(it, ty)).collect()
}

/// Makes edges pass a lone block in a whole register. Passes that copy code may give one a parameter.
pub(super) fn pass_blocks_whole(func: &mut Function, target: Target) {
    let lanes = target.register_lanes();
    let is_block = |ty: Type| (BLOCK.lanes..lanes).contains(&ty.lanes);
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
                let copies = vec![*arg; usize::from(lanes / b.ty(*arg).lanes)];
                *arg = b.emit(Op::Concat, b.ty(*arg).times(lanes), &copies);
            }
        }
        b.terminate(term);
    }
}
