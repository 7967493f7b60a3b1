//! One work-item: its calls, and what each instruction does to them.

use std::rc::Rc;

use ferrocl_abi::image::Image;
use ferrocl_abi::{printf, service};

use super::lockstep::{self, Member};
use super::memory::{Memory, UNDEFINED, lanes_of, put_lanes};
use super::{Context, Ids, Interpreter, Trap};
use crate::{
    AtomicOp, Binary, Block, Cast, FuncId, Function, Half, Host, ImageField, Inst, Linkage, Module,
    Op, Query, Scalar, Shuffle, Slot, Space, Table, Terminator, Type, Value, eval, link,
};

/// The steps of one turn.
const SLICE: u32 = 100_000;

/// Where a function's values are kept in each of its frames.
pub(super) struct Layout {
    starts: Rc<Table<Value, usize>>,
    /// See [`lockstep::rank_blocks`].
    ranks: Rc<Table<Block, u32>>,
    /// The lanes of a new frame, in which the constants are set.
    lanes: Vec<u64>,
}

impl Layout {
    fn new(func: &Function, in_lockstep: bool) -> Layout {
        let mut lanes = Vec::new();
        let starts = func.values.values().map(|inst| {
            let bits = match inst.op {
                Op::Const(bits) => bits,
                _ => u64::from_le_bytes([UNDEFINED; 8]) & inst.ty.scalar.ones(),
            };
            let start = lanes.len();
            lanes.resize(start + usize::from(inst.ty.lanes), bits);
            start
        });
        let ranks = if in_lockstep { lockstep::rank_blocks(func) } else { Table::default() };
        Layout { starts: Rc::new(starts.collect()), ranks: Rc::new(ranks), lanes }
    }
}

/// Why a work-item's turn has ended.
#[derive(Clone, Copy)]
pub(super) enum Pause {
    Returned,
    Barrier,
    /// It waits for the rest of its sub-group.
    InStep,
    Preempted,
}

/// One call of a function.
struct Frame<'a> {
    func: &'a Function,
    starts: Rc<Table<Value, usize>>,
    ranks: Rc<Table<Block, u32>>,
    lanes: Vec<u64>,
    slots: Table<Slot, u64>,
    block: Block,
    /// How many of the block's instructions have begun.
    begun: usize,
    /// How many calls of the current [`Op::Map`] have returned.
    mapped: usize,
}

pub(super) struct WorkItem<'a> {
    pub ids: Ids<'a>,
    frames: Vec<Frame<'a>>,
    /// The rank of the block that it has gone back from, until it goes on.
    went_back: Option<u32>,
}

impl<'a> WorkItem<'a> {
    pub fn new<'m: 'a>(
        machine: &mut Interpreter<'m>,
        kernel: FuncId,
        ids: Ids<'a>,
        args: &[u64],
    ) -> Result<WorkItem<'a>, Trap> {
        Ok(WorkItem { ids, went_back: None, frames: vec![Frame::new(machine, kernel, args)?] })
    }

    /// Whether both stand at the same instruction, by way of the same calls.
    pub fn is_level_with(&self, other: &WorkItem) -> bool {
        self.frames.iter().map(Frame::current).eq(other.frames.iter().map(Frame::current))
    }

    /// How far it has come, in the order of [`lockstep`].
    pub fn progress(&self) -> Vec<(u32, usize)> {
        let mut places: Vec<_> = self.frames.iter().map(|f| (f.ranks[f.block], f.begun)).collect();
        if let (Some(rank), Some(last)) = (self.went_back, places.last_mut()) {
            *last = (rank, usize::MAX);
        }
        places
    }

    /// The innermost call and the sub-group operation that it has stopped at.
    fn meeting(&self) -> Option<(&Frame<'a>, Value)> {
        let frame = self.frames.last().filter(|_| self.went_back.is_none())?;
        Some((frame, frame.current()?))
    }

    pub fn as_member(&self) -> Member {
        let mut operands = Vec::new();
        if let Some((frame, value)) = self.meeting() {
            frame.gather(&frame.func[value].args, &mut operands);
        }
        Member { lane: self.ids.query(Query::SubGroupLocalId, 0), operands }
    }

    /// Takes its result of the operation that it has stopped at, if any.
    pub fn take_part(&mut self, members: &[Member], own: &Member) {
        let met = self.meeting().map(|(frame, value)| (value, frame.func[value].op));
        if let (Some((value, Op::SubGroup(op))), Some(frame)) = (met, self.frames.last_mut()) {
            let ty = frame.func.ty(value);
            let shape = (ty.scalar, ty.lanes.into());
            frame.set(value, &lockstep::result(op, shape, self.ids.width, members, own));
        }
        self.went_back = None;
    }

    pub fn context(&self, module: &Module) -> Option<Context> {
        let place = |frame: &Frame| link::place(module, frame.func[frame.current()?].loc);
        Some(Context {
            global_id: std::array::from_fn(|dim| self.ids.query(Query::GlobalId, dim)),
            function: self.frames.last()?.func.name.clone(),
            place: self.frames.iter().rev().find_map(place),
        })
    }

    /// Takes a turn.
    pub fn run<'m: 'a>(&mut self, machine: &mut Interpreter<'m>) -> Result<Pause, Trap> {
        let mut result = Vec::new();
        for _ in 0..SLICE {
            let Some(frame) = self.frames.last_mut() else { return Ok(Pause::Returned) };
            machine.steps = machine.steps.checked_sub(1).ok_or(Trap::OutOfSteps)?;
            result.clear();
            let func = frame.func;
            let Some(&value) = func[frame.block].insts.get(frame.begun) else {
                self.leave_block(&mut machine.memory, &mut result)?;
                if self.went_back.is_some() {
                    return Ok(Pause::InStep);
                }
                continue;
            };
            frame.begun += 1;
            match func[value].op {
                Op::Barrier => return Ok(Pause::Barrier),
                Op::Yield => return Ok(Pause::Preempted),
                Op::SubGroup(_) => return Ok(Pause::InStep),
                Op::Call(callee) => {
                    frame.gather(&func[value].args, &mut result);
                    self.frames.push(Frame::new(machine, callee, &result)?);
                }
                Op::Map(callee) => {
                    result
                        .extend(func[value].args.iter().map(|&arg| frame.lane(arg, frame.mapped)));
                    self.frames.push(Frame::new(machine, callee, &result)?);
                }
                _ => {
                    frame.execute(machine, &self.ids, &func[value], &mut result)?;
                    frame.set(value, &result);
                }
            }
        }
        Ok(Pause::Preempted)
    }

    fn leave_block(&mut self, memory: &mut Memory, passed: &mut Vec<u64>) -> Result<(), Trap> {
        let Some(frame) = self.frames.last_mut() else { return Ok(()) };
        let edge = match &frame.func[frame.block].term {
            Terminator::Jump(edge) => edge,
            Terminator::Branch(condition, edges) => {
                &edges[usize::from(frame.get(*condition)[0] == 0)]
            }
            Terminator::Switch(value, cases, edges) => {
                let chosen = frame.get(*value)[0];
                &edges[cases.iter().position(|&case| case == chosen).unwrap_or(cases.len())]
            }
            Terminator::Return(value) => {
                frame.gather(value.as_slice(), passed);
                frame.slots.values().for_each(|&address| memory.free(address));
                self.frames.pop();
                if let Some(caller) = self.frames.last_mut()
                    && let Some(call) = caller.current()
                {
                    caller.receive(call, passed);
                }
                return Ok(());
            }
            Terminator::Open => return Err(Trap::Unsupported),
        };
        let rank = frame.ranks.get(frame.block).copied();
        self.went_back = rank.filter(|&rank| frame.ranks[edge.to] <= rank);
        frame.gather(&edge.args, passed);
        frame.enter(edge.to, passed);
        Ok(())
    }
}

impl<'a> Frame<'a> {
    fn new(machine: &mut Interpreter<'a>, id: FuncId, args: &[u64]) -> Result<Frame<'a>, Trap> {
        let func = &machine.module.functions[id];
        if func.linkage == Linkage::Import {
            return Err(Trap::Unsupported);
        }
        let layout =
            machine.layouts[id].get_or_insert_with(|| Layout::new(func, machine.in_lockstep));
        let slots =
            func.slots.values().map(|slot| machine.memory.allocate(slot.size, Space::Private));
        let mut frame = Frame {
            func,
            starts: layout.starts.clone(),
            ranks: layout.ranks.clone(),
            lanes: layout.lanes.clone(),
            slots: slots.collect::<Result<_, _>>()?,
            block: Block::ENTRY,
            begun: 0,
            mapped: 0,
        };
        frame.enter(Block::ENTRY, args);
        Ok(frame)
    }

    /// The instruction that began last.
    fn current(&self) -> Option<Value> {
        Some(self.func[self.block].insts[self.begun.checked_sub(1)?])
    }

    fn get(&self, value: Value) -> &[u64] {
        &self.lanes[self.starts[value]..][..usize::from(self.func.ty(value).lanes)]
    }

    /// One lane of a vector, or a scalar, which serves all lanes.
    fn lane(&self, value: Value, lane: usize) -> u64 {
        let lanes = self.get(value);
        lanes[lane.min(lanes.len() - 1)]
    }

    /// Takes the result of a call. A map with lanes to go is made to begin again.
    fn receive(&mut self, call: Value, result: &[u64]) {
        let inst = &self.func[call];
        self.lanes[self.starts[call] + self.mapped..][..result.len()].copy_from_slice(result);
        if let Op::Map(_) = inst.op {
            let lanes =
                inst.args.iter().map(|&arg| self.func.ty(arg).lanes).fold(inst.ty.lanes, u16::max);
            self.mapped = (self.mapped + 1) % usize::from(lanes);
            self.begun -= usize::from(self.mapped != 0);
        }
    }

    fn set(&mut self, value: Value, lanes: &[u64]) {
        self.lanes[self.starts[value]..][..lanes.len()].copy_from_slice(lanes);
    }

    /// Appends the lanes of all the values.
    fn gather(&self, values: &[Value], out: &mut Vec<u64>) {
        values.iter().for_each(|&value| out.extend_from_slice(self.get(value)));
    }

    fn enter(&mut self, block: Block, mut args: &[u64]) {
        for &param in &self.func[block].params {
            let (lanes, rest) = args.split_at(self.func.ty(param).lanes.into());
            self.set(param, lanes);
            args = rest;
        }
        (self.block, self.begun) = (block, 0);
    }

    /// The lanes of `data` that an access moves, with their addresses.
    fn places(&self, inst: &Inst, data: Type) -> impl Iterator<Item = (usize, u64)> {
        let (base, size) = (self.get(inst.args[0])[0], data.scalar.bytes());
        let mask = inst.args.last().filter(|&&last| self.func.ty(last).scalar == Scalar::Bool);
        (0..usize::from(data.lanes)).filter_map(move |lane| {
            let (own, offset) = match inst.op {
                Op::Gather(scale, _) | Op::Scatter(scale, _) => {
                    let (indices, ty) = (self.get(inst.args[1]), self.func.ty(inst.args[1]).scalar);
                    let (own, row) = (lane % indices.len(), (lane / indices.len()) as u64);
                    let start = ty.signed(indices[own]).wrapping_mul(scale) as u64;
                    (own, start.wrapping_add(row * size))
                }
                _ => (lane, lane as u64 * size),
            };
            let is_live = mask.is_none_or(|&mask| self.get(mask)[own] != 0);
            is_live.then_some((lane, base.wrapping_add(offset)))
        })
    }

    /// Carries out an instruction that does not change the flow, and appends its lanes to `out`.
    fn execute(
        &self,
        machine: &mut Interpreter,
        ids: &Ids,
        inst: &Inst,
        out: &mut Vec<u64>,
    ) -> Result<(), Trap> {
        let (ty, memory) = (inst.ty, &mut machine.memory);
        let lanes = |index: usize| self.get(inst.args[index]);
        let scalar = |index: usize| lanes(index)[0];
        let ty_of = |index: usize| self.func.ty(inst.args[index]);
        match inst.op {
            Op::Cast(Cast::Bits) if ty.lanes != ty_of(0).lanes => {
                let mut bytes = vec![0; ty.bytes() as usize];
                put_lanes(&mut bytes, ty_of(0).scalar, lanes(0));
                out.extend(lanes_of(&bytes, ty.scalar));
            }
            op if op.is_lanewise() || matches!(op, Op::Index(_)) => {
                for lane in 0..usize::from(ty.lanes) {
                    let mut args = [0; 3];
                    for (arg, &value) in args.iter_mut().zip(&inst.args) {
                        *arg = self.lane(value, lane);
                    }
                    let args = &args[..inst.args.len()];
                    let bits = lanewise(op, ty_of(0).scalar, ty.scalar, args, machine.fuses);
                    out.push(bits.ok_or(Trap::Unsupported)?);
                }
            }
            Op::Splat => out.resize(ty.lanes.into(), scalar(0)),
            Op::Build | Op::Concat => self.gather(&inst.args, out),
            Op::Extract(first) | Op::Slice(first) => {
                out.extend_from_slice(&lanes(0)[first.into()..][..ty.lanes.into()]);
            }
            Op::Insert(lane) => {
                out.extend_from_slice(lanes(0));
                out[usize::from(lane)] = scalar(1);
            }
            Op::Any => out.push(lanes(0).contains(&1).into()),
            Op::All => out.push((!lanes(0).contains(&0)).into()),
            Op::MaskBits => out.push(lanes(0).iter().rev().fold(0, |bits, lane| bits << 1 | lane)),
            Op::Unset(_) => {
                out.resize(ty.lanes.into(), u64::from_le_bytes([UNDEFINED; 8]) & ty.scalar.ones())
            }
            Op::Promise(_) => out.extend(lanes(0)),
            Op::Host(Host::Describe) => out.push(0),
            Op::Slot(slot) => out.push(self.slots[slot]),
            Op::Global(global) => out.push(machine.globals[global]),
            Op::Load(_) | Op::Gather(..) => {
                out.resize(ty.lanes.into(), u64::from_le_bytes([UNDEFINED; 8]) & ty.scalar.ones());
                for (lane, address) in self.places(inst, ty) {
                    out[lane] = lanes_of(memory.read(address, ty.scalar.bytes())?, ty.scalar).sum();
                }
            }
            Op::Store(_) | Op::Scatter(..) => {
                let data = 1 + usize::from(matches!(inst.op, Op::Scatter(..)));
                let (scalar, size) = (ty_of(data).scalar, ty_of(data).scalar.bytes());
                for (lane, address) in self.places(inst, ty_of(data)) {
                    put_lanes(memory.bytes_mut(address, size)?, scalar, &lanes(data)[lane..=lane]);
                }
            }
            Op::Permute => {
                out.extend(lanes(1).iter().map(|&at| lanes(0)[at as usize % lanes(0).len()]));
            }
            Op::LookUp => {
                let mut table = Vec::new();
                self.gather(&inst.args[1..], &mut table);
                out.extend(lanes(0).iter().map(|&at| table[at as usize % table.len()]));
            }
            Op::Compress => {
                out.extend(lanes(0).iter().zip(lanes(1)).filter(|it| *it.1 != 0).map(|it| it.0));
                out.resize(ty.lanes.into(), 0);
            }
            Op::Shuffle(Shuffle::Bytes) => {
                out.extend(lanes(1).iter().enumerate().map(|(at, &index)| match index {
                    ..0x80 => lanes(0)[at / 16 * 16 + index as usize % 16],
                    _ => 0,
                }));
            }
            Op::Shuffle(shuffle) => {
                let each = 128 / ty.scalar.bits() as usize;
                let first = if shuffle == Shuffle::ZipLow { 0 } else { each / 2 };
                let pick = |at: usize| lanes(at % 2)[at / each * each + first + at % each / 2];
                out.extend((0..usize::from(ty.lanes)).map(pick));
            }
            Op::Widen(cast, _) | Op::Narrow(cast) => {
                let is_high = matches!(inst.op, Op::Widen(_, Half::High));
                let all = inst.args.iter().flat_map(|&arg| self.get(arg));
                for &bits in
                    all.skip(usize::from(ty.lanes * u16::from(is_high))).take(ty.lanes.into())
                {
                    out.extend(eval::lane(Op::Cast(cast), ty_of(0).scalar, ty.scalar, &[bits]));
                }
            }
            Op::Copy(size, _) => {
                let bytes = memory.read(scalar(1), size)?.to_vec();
                memory.write(scalar(0), &bytes)?;
            }
            Op::Zero(size, _) => memory.bytes_mut(scalar(0), size)?.fill(0),
            Op::Atomic(op, ..) => {
                self.gather(&inst.args[1..], out);
                let word = if op == AtomicOp::Store { ty_of(1) } else { ty };
                let old = atomic(memory, op, word, scalar(0), out)?;
                out.clear();
                out.push(old);
            }
            Op::Fence(..) | Op::Prefetch => {}
            Op::InSpace(space) => out.push((memory.space_of(scalar(0)) == space).into()),
            // The only clock here is the count of steps.
            Op::Host(Host::Service) if scalar(0) == service::CLOCK => {
                memory.write(scalar(1), &(!machine.steps).to_le_bytes())?;
                out.push(0);
            }
            Op::WorkItem(query, dim) => out.push(ids.query(query, dim.into())),
            Op::ImageField(field) => {
                let image = machine.images.iter().find(|(handle, _)| *handle == scalar(0));
                let stray = Trap::OutOfBounds { address: scalar(0), size: 0 };
                out.push(image_field(&image.ok_or(stray)?.1, field));
            }
            Op::Host(Host::Printf) => {
                let args = if scalar(2) == 0 { &[] } else { memory.read(scalar(1), scalar(2))? };
                let string_at = |address| memory.string(address);
                let format = string_at(scalar(0));
                let printed = printf::format(&format, args, &string_at, &mut machine.printed);
                out.push(if printed { 0 } else { Scalar::I32.ones() });
            }
            _ => return Err(Trap::Unsupported),
        }
        Ok(())
    }
}

fn lanewise(op: Op, from: Scalar, to: Scalar, args: &[u64], fuses: bool) -> Option<u64> {
    match (op, args) {
        (Op::Index(scale), &[base, index]) => {
            Some(base.wrapping_add(index.wrapping_mul(scale as u64)))
        }
        (Op::MulAdd, &[a, b, c]) if !fuses => {
            let product = eval::lane(Op::Binary(Binary::FMul), from, to, &[a, b])?;
            eval::lane(Op::Binary(Binary::FAdd), from, to, &[product, c])
        }
        _ => eval::lane(op, from, to, args),
    }
}

/// Gives the old value.
fn atomic(
    memory: &mut Memory,
    op: AtomicOp,
    ty: Type,
    address: u64,
    values: &[u64],
) -> Result<u64, Trap> {
    let old = lanes_of(memory.read(address, ty.bytes())?, ty.scalar).sum();
    let new = match (op.arithmetic(), values) {
        (Some(Binary::FMin | Binary::FMax), &[value]) if eval::float(ty.scalar, value).is_nan() => {
            None
        }
        (Some(op), &[value]) => eval::lane(Op::Binary(op), ty.scalar, ty.scalar, &[old, value]),
        (_, &[expected, value]) => (old == expected).then_some(value),
        _ => values.first().copied(),
    };
    if let Some(new) = new {
        put_lanes(memory.bytes_mut(address, ty.bytes())?, ty.scalar, &[new]);
    }
    Ok(old)
}

fn image_field(image: &Image, field: ImageField) -> u64 {
    match field {
        ImageField::Data => image.data,
        ImageField::RowPitch => image.row_pitch,
        ImageField::SlicePitch => image.slice_pitch,
        ImageField::Width => image.width.into(),
        ImageField::Height => image.height.into(),
        ImageField::Depth => image.depth.into(),
        ImageField::ChannelOrder => image.channel_order.into(),
        ImageField::ChannelType => image.channel_type.into(),
    }
}
