//! Emits the function that runs a row of work-groups.

use std::mem::offset_of;

use ferrocl_abi::launch::{Context, Cursor};
use ferrocl_ir::{
    Args, Binary, Block, Builder, Cond, Edge, Function, Op, Query, Table, Terminator, Type, Value,
    Var, Variables,
};
use ferrocl_opt::{Copier, expand_switches, map_block_uses, rewrite, split_edge};
use rustc_hash::{FxHashMap, FxHashSet};

use super::carried::Way;
use super::{Pieces, Region};
use crate::Plan;
use crate::bind::answer;
use crate::scratch::{get, put};
use crate::sub_group::row_length;

/// The number of the stop that a vector or a group is at once it has returned.
const RETURNED: i64 = -1;

struct Emitter<'a> {
    pieces: &'a Pieces,
    plan: &'a Plan<'a>,
    homes: Table<Value, Option<Block>>,
    b: Builder<'a>,
    variables: Variables,
    /// The ids are variables apart, since they are read only once the others are resolved.
    ids: Variables,
    group: [Var; 3],
    local_id: [Var; 3],
    frame: Var,
    frame_step: i64,
    /// The stop that the group goes on from, once the current region is done.
    next_stop: Var,
    /// What each carried value is in the current vector, and for shared ones, in the group.
    carried: FxHashMap<Value, (Var, Option<Var>)>,
    /// What the current region uses or defines. Other values pass it by where they are kept.
    touched: FxHashSet<Value>,
}

/// The vectors' frames are `frame_step` bytes apart.
pub(super) fn emit(pieces: &Pieces, plan: &Plan<'_>, frame_step: u64) -> Function {
    let types: Vec<Type> =
        pieces.body.params().iter().map(|&param| pieces.body.ty(param)).collect();
    let mut func = Function::new(&pieces.body.name, &types[..2], Type::VOID);
    func.slots = pieces.body.slots.clone();
    let (mut variables, mut ids) = (Variables::default(), Variables::default());
    let carried = pieces.carried.iter().map(|(value, way)| {
        let mut declare = || variables.declare(pieces.body.ty(value));
        (value, (declare(), (way == Way::Shared).then(declare)))
    });
    let mut emitter = Emitter {
        pieces,
        plan,
        homes: pieces.body.homes(),
        b: Builder::new(&mut func, Block::ENTRY),
        carried: carried.collect(),
        touched: FxHashSet::default(),
        group: [(); 3].map(|()| ids.declare(Type::I64)),
        local_id: [(); 3].map(|()| ids.declare(Type::I64)),
        frame: variables.declare(types[2]),
        frame_step: frame_step as i64,
        next_stop: variables.declare(Type::I32),
        variables,
        ids,
    };
    emitter.groups();

    let Emitter { variables, mut ids, group, local_id, .. } = emitter;
    variables.finish(&mut func);
    // The ids are read at each block's end, which is right because only blocks that hold none of
    // the kernel's code change them.
    rewrite(&mut func, |b, value| {
        let mut id = |b: &mut Builder<'_>, query, dim: u8| {
            let var = if query == Query::GroupId { group } else { local_id }[usize::from(dim)];
            ids.read(b.func, var, b.block)
        };
        match b.func[value].op {
            Op::WorkItem(query, dim) => {
                return Some(answer(b, plan, query, dim, &mut id));
            }
            Op::Call(_) => {
                for dim in 0..3 {
                    let (local, scratch) = (id(b, Query::LocalId, dim), b.func.params()[1]);
                    put(
                        b,
                        scratch,
                        offset_of!(Cursor, local_id) as u64 + 8 * u64::from(dim),
                        local,
                    );
                }
                let (group, scratch) = (id(b, Query::GroupId, 0), b.func.params()[1]);
                put(b, scratch, offset_of!(Cursor, group) as u64, group);
            }
            _ => {}
        }
        None
    });
    ids.finish(&mut func);
    expand_switches(&mut func);
    func
}

impl Emitter<'_> {
    fn groups(&mut self) {
        let (context, scratch) = (self.b.func.params()[0], self.b.func.params()[1]);
        for dim in 0..3 {
            let id =
                get(&mut self.b, scratch, (offset_of!(Cursor, group) + 8 * dim) as u64, Type::I64);
            self.ids.write(self.group[dim], self.b.block, id);
        }
        let end = get(&mut self.b, scratch, offset_of!(Cursor, end) as u64, Type::I64);
        let frames = get(&mut self.b, context, offset_of!(Context, frames) as u64, Type::I64);
        let frames = self.b.index(scratch, frames, 1);

        let regions = &self.pieces.regions;
        let starts: Vec<Block> = regions.iter().map(|_| self.b.func.add_block()).collect();
        let group_done = self.b.func.add_block();
        let head = self.begin_loop();
        self.write_stop(0);
        for (_, shared) in self.carried.values() {
            if let Some(var) = *shared {
                let blank = self.b.func.undef(self.variables.ty(var));
                self.variables.write(var, head, blank);
            }
        }
        self.b.jump(starts[0], &[]);
        for (region, &start) in regions.iter().zip(&starts) {
            self.b.block = start;
            self.write(self.frame, frames);
            let mut exits = self.region(region);
            exits.sort_unstable();
            exits.dedup();
            let start_of = |stop: i64| match stop {
                RETURNED => group_done,
                stop => starts[(stop as usize).min(starts.len() - 1)],
            };
            let next = self.read(self.next_stop);
            self.dispatch(next, &exits, start_of);
        }
        self.b.block = group_done;
        self.end_loop(head, self.group[0], 1, end);
        self.b.terminate(Terminator::Return(None));
    }

    /// Emits a region's loops, and gives the stops that the group may be at afterwards.
    fn region(&mut self, region: &Region) -> Vec<i64> {
        let (pieces, lanes) = (self.pieces, self.plan.lanes);
        let stop = self.read(self.next_stop);
        self.write_stop(RETURNED);
        self.touched.clear();
        for block in
            region.blocks.iter().filter(|_| region.stops != [0]).map(|&it| &pieces.body[it])
        {
            let operands = block.insts.iter().flat_map(|&inst| &pieces.body[inst].args);
            self.touched.extend(block.params.iter().chain(&block.insts).chain(operands));
            self.touched.extend(block.term.uses());
        }
        let mut shared = FxHashMap::default();
        for value in self.wanted_at(&region.stops) {
            if let Some(var) = self.carried[&value].1 {
                shared.insert(value, self.read(var));
            }
        }

        let mut loops = Vec::new();
        for dim in (0..3).rev().filter(|&dim| dim != lanes.dim).chain([lanes.dim]) {
            let step = lanes.step(dim);
            let zero = self.b.int(Type::I64, 0);
            self.ids.write(self.local_id[usize::from(dim)], self.b.block, zero);
            let size = match self.plan.facts.local_size[usize::from(dim)] {
                _ if lanes.as_one_row => (dim == lanes.dim).then(|| row_length(&mut self.b)),
                Some(size) if size <= step.into() => None,
                _ => Some(self.b.emit(Op::WorkItem(Query::LocalSize, dim), Type::I64, &[])),
            };
            if let Some(size) = size {
                loops.push((self.begin_loop(), self.local_id[usize::from(dim)], step, size));
            }
        }
        let vector_done = self.b.func.add_block();
        let frame = self.read(self.frame);
        let exits = self.vector(region, stop, &shared, frame, vector_done);

        self.b.block = vector_done;
        let frame = self.read(self.frame);
        let next = self.b.offset(frame, self.frame_step);
        self.write(self.frame, next);
        for (head, var, step, size) in loops.into_iter().rev() {
            self.end_loop(head, var, step.into(), size);
        }
        exits
    }

    /// The values that are live at these stops, and that the current region touches.
    fn wanted_at(&self, stops: &[usize]) -> Vec<Value> {
        let live = stops.iter().flat_map(|&stop| &self.pieces.stops[stop].live);
        live.copied().filter(|value| self.touched.contains(value)).collect()
    }

    /// Emits one vector's run through a region, when the group is at `stop`.
    fn vector(
        &mut self,
        region: &Region,
        stop: Value,
        shared: &FxHashMap<Value, Value>,
        frame: Value,
        done: Block,
    ) -> Vec<i64> {
        let (pieces, body) = (self.pieces, &self.pieces.body);
        let environment = [self.b.func.params()[0], self.b.func.params()[1], frame];
        let entries: Vec<Block> = region.stops.iter().map(|_| self.b.func.add_block()).collect();
        let stop = match pieces.state.filter(|_| region.stops != [0]) {
            Some(state) => self.admit(stop, frame, state, done),
            None => stop,
        };
        let numbers: Vec<i64> = region.stops.iter().map(|&stop| stop as i64).collect();
        self.dispatch(stop, &numbers, |stop| entries[(stop - numbers[0]) as usize]);

        // Carried values are variables, and a block may use one that this region does not define.
        let mut copier = Copier::default();
        copier.values.extend(body.params().iter().copied().zip(environment));
        let mut originals: FxHashMap<Value, Value> = FxHashMap::default();
        for value in self.wanted_at(&region.stops) {
            let stand_in = self.b.func.add_value(Op::Param, body.ty(value), &[], body[value].loc);
            copier.values.insert(value, stand_in);
            originals.insert(stand_in, value);
        }
        let stop_of = |edge: &Edge| pieces.stop_at[edge.to];
        copier.copy(self.b.func, Some(body), &region.blocks);
        // The entry's copy has parameters of its own, which the region's other stops do not pass.
        let copies = body.params().iter().map(|param| copier.values[param]);
        let surroundings: FxHashMap<Value, Value> = copies.zip(environment).collect();
        for &block in &region.blocks {
            for &value in body[block].params.iter().chain(&body[block].insts) {
                if let Some(&(var, _)) = self.carried.get(&value) {
                    originals.insert(copier.values[&value], value);
                    self.variables.write(var, copier.blocks[&block], copier.values[&value]);
                }
            }
        }

        let mut exits = Vec::new();
        for &block in &region.blocks {
            let copy = copier.blocks[&block];
            map_block_uses(self.b.func, copy, |func, used| match originals.get(&used) {
                Some(value) => self.variables.read(func, self.carried[value].0, copy),
                None => surroundings.get(&used).copied().unwrap_or(used),
            });
            self.b.block = copy;
            let reached = match &body[block].term {
                Terminator::Return(_) => None,
                Terminator::Jump(edge) if stop_of(edge).is_some() => stop_of(edge),
                _ => continue,
            };
            exits.push(reached.map_or(RETURNED, |stop| stop as i64));
            self.leave(reached, &copier, frame);
            self.b.jump(done, &[]);
        }
        exits.extend(pieces.state.map(|_| RETURNED));
        for bound in &region.bounds {
            self.skip_rest_of_row(copier.blocks[bound], frame);
        }

        for (&stop, entry) in region.stops.iter().zip(entries) {
            self.b.block = entry;
            self.resume(stop, shared, &environment);
            let args = if stop == 0 { &environment[..] } else { &[] };
            self.b.jump(copier.blocks[&pieces.stops[stop].block], args);
        }
        exits
    }

    /// Sends a vector to `done` unless it runs when the group is at `stop`, and gives its own stop.
    fn admit(&mut self, stop: Value, frame: Value, state: u64, done: Block) -> Value {
        // At the kernel's entry the frame still holds the last group's state.
        let (own, is_fresh) =
            (get(&mut self.b, frame, state, Type::I32), self.b.cmp_imm(Cond::Eq, stop, 0));
        let own = self.b.select(is_fresh, stop, own);
        let runs = match self.pieces.first_yield {
            None => self.b.cmp(Cond::Eq, own, stop),
            Some(first_yield) => {
                let none_yielded = self.b.cmp_imm(Cond::LtS, stop, first_yield as i64);
                let [any, yields] = [0, first_yield as i64].map(|at| self.b.int(Type::I32, at));
                let least = self.b.select(none_yielded, any, yields);
                self.b.cmp(Cond::LeS, least, own)
            }
        };
        let (next, stays) = (self.b.func.add_block(), self.b.func.add_block());
        self.b.branch(runs, next, stays);
        self.b.block = stays;
        if self.pieces.first_yield.is_some() {
            self.raise_stop(own);
        }
        self.b.jump(done, &[]);
        self.b.block = next;
        if self.pieces.first_yield.is_some() { own } else { stop }
    }

    /// Vectors that run apart leave the group at the latest of their stops.
    fn raise_stop(&mut self, stop: Value) {
        let so_far = self.read(self.next_stop);
        let latest = self.b.binary(Binary::MaxS, so_far, stop);
        self.write(self.next_stop, latest);
    }

    /// Makes a vector that takes the block's second edge count as the last of its row.
    fn skip_rest_of_row(&mut self, block: Block, frame: Value) {
        let dim = self.plan.lanes.dim;
        let (counter, step) = (self.local_id[usize::from(dim)], self.plan.lanes.step(dim).into());
        self.b.block = split_edge(self.b.func, block, 1);
        let id = self.ids.read(self.b.func, counter, self.b.block);
        let size = self.b.emit(Op::WorkItem(Query::LocalSize, dim), Type::I64, &[]);
        let left = self.b.binary(Binary::Sub, size, id);
        let left = self.b.binary_imm(Binary::Add, left, -1);
        let later_vectors = self.b.binary_imm(Binary::DivU, left, step);
        let last_frame = self.b.index(frame, later_vectors, self.frame_step);
        self.write(self.frame, last_frame);
        let skipped = self.b.binary_imm(Binary::Mul, later_vectors, step);
        let last = self.b.binary(Binary::Add, id, skipped);
        self.ids.write(counter, self.b.block, last);
    }

    /// Brings back the values that are live at a stop.
    fn resume(&mut self, stop: usize, shared: &FxHashMap<Value, Value>, environment: &[Value; 3]) {
        let body = &self.pieces.body;
        let mut recomputed = body.params().iter().copied().zip(*environment).collect();
        for value in self.wanted_at(&[stop]) {
            self.b.loc = body[value].loc;
            let current = match self.pieces.carried.way(value) {
                Some(Way::Saved(offset)) => {
                    get(&mut self.b, environment[2], offset, body.ty(value))
                }
                Some(Way::Shared) => shared[&value],
                _ => self.recompute(value, &mut recomputed),
            };
            self.write(self.carried[&value].0, current);
        }
    }

    fn recompute(&mut self, value: Value, done: &mut FxHashMap<Value, Value>) -> Value {
        let inst = &self.pieces.body[value];
        if let Some(&copy) = done.get(&value) {
            return copy;
        }
        if self.pieces.body.is_floating(value) {
            return self.b.func.intern(inst.op, inst.ty);
        }
        let args: Args = inst.args.iter().map(|&arg| self.recompute(arg, done)).collect();
        let copy = self.b.emit(inst.op, inst.ty, &args);
        done.insert(value, copy);
        copy
    }

    /// Ends a vector's run at a stop, or at the kernel's end.
    fn leave(&mut self, stop: Option<usize>, copier: &Copier, frame: Value) {
        let number = stop.map_or(RETURNED, |stop| stop as i64);
        let number = self.b.int(Type::I32, number);
        if let Some(state) = self.pieces.state {
            put(&mut self.b, frame, state, number);
        }
        if self.pieces.first_yield.is_some() {
            self.raise_stop(number);
        } else if stop.is_some() || self.pieces.state.is_none() {
            // One vector's early return does not end the group.
            self.write(self.next_stop, number);
        }
        for &value in stop.iter().flat_map(|&stop| &self.pieces.stops[stop].live) {
            if self.homes[value].is_some_and(|home| copier.blocks.contains_key(&home)) {
                let (own, shared) = self.carried[&value];
                let current = self.read(own);
                match (self.pieces.carried.way(value), shared) {
                    (Some(Way::Saved(offset)), _) => put(&mut self.b, frame, offset, current),
                    (_, Some(shared)) => self.write(shared, current),
                    _ => {}
                }
            }
        }
    }

    /// Ends the block by going to the target of whichever of `stops` the value is.
    fn dispatch(&mut self, value: Value, stops: &[i64], target: impl Fn(i64) -> Block) {
        // A region that loops for ever has no exit, and any target will do.
        let stops = if stops.is_empty() { &[RETURNED] } else { stops };
        let cases = stops[..stops.len() - 1].iter().map(|&stop| u64::from(stop as u32)).collect();
        let edges = stops.iter().map(|&stop| target(stop).into()).collect();
        self.b.terminate(Terminator::Switch(value, cases, edges));
    }

    fn begin_loop(&mut self) -> Block {
        let head = self.b.func.add_block();
        self.b.jump(head, &[]);
        self.b.block = head;
        head
    }

    fn end_loop(&mut self, head: Block, counter: Var, step: i64, end: Value) {
        let current = self.ids.read(self.b.func, counter, self.b.block);
        let next = self.b.binary_imm(Binary::Add, current, step);
        self.ids.write(counter, self.b.block, next);
        let (more, after) = (self.b.cmp(Cond::LtU, next, end), self.b.func.add_block());
        self.b.branch(more, head, after);
        self.b.block = after;
    }

    fn write_stop(&mut self, stop: i64) {
        let stop = self.b.int(Type::I32, stop);
        self.write(self.next_stop, stop);
    }

    fn read(&mut self, var: Var) -> Value {
        self.variables.read(self.b.func, var, self.b.block)
    }

    fn write(&mut self, var: Var, value: Value) {
        self.variables.write(var, self.b.block, value);
    }
}
