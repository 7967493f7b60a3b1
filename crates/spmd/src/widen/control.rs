//! Widens the graph: masks, waiting lanes, and values that pass between blocks.
//!
//! Masks and block parameters are variables. An edge adds its lanes to its target's mask and blends
//! its arguments into the target's parameters; SSA construction does the rest.

use ferrocl_ir::{Args, Binary, Block, Edge, Op, Table, Terminator, Type, Unary, Value, Var};

use super::{Escaped, Vars, Widener};
use crate::shape::Shape;

/// How a block of the source is entered.
#[derive(Clone)]
struct Door {
    /// Where to go if there may be no lanes for it.
    test: Block,
    /// Where to go if there are.
    body: Block,
    /// Its lanes, unless they are those of another block.
    mask: Option<Var>,
    params: Vec<Vars>,
}

type Doors = Table<Block, Option<Door>>;

impl Widener<'_> {
    pub(super) fn widen_blocks(&mut self) {
        let (source, flow) = (self.source, self.flow);
        let schedule = &self.shapes.schedule;
        let entry_mask = self.receive();
        let doors = self.make_doors();
        // What must be forgotten when a block runs, so that no earlier pass of a loop shows through.
        let mut resets: Table<Block, Vec<(Var, Option<Type>)>> = source.blocks.side(Vec::new());
        self.find_escapes(&mut resets);
        for (block, door) in doors.iter().filter_map(|(block, door)| Some((block, door.as_ref()?)))
        {
            let list = &mut resets[flow.parent[block]];
            list.extend(door.mask.map(|var| (var, None)));
            for (&param, vars) in source[block].params.iter().zip(&door.params) {
                let ty = self.part_type(source.ty(param), self.shapes.of(param));
                list.extend(
                    vars.iter().filter(|_| schedule.merges[block]).map(|&var| (var, Some(ty))),
                );
            }
        }

        let mut masks: Table<Block, Option<Value>> = source.blocks.side(None);
        for &block in &flow.order {
            self.block = block;
            self.mask = entry_mask;
            if let Some(door) = &doors[block] {
                self.enter(&doors, door);
                if door.mask.is_none() && !schedule.pending[block].is_empty() {
                    self.mask = masks[flow.parent[block]];
                } else if door.mask.is_none() {
                    self.mask = entry_mask;
                }
                for (&param, vars) in source[block].params.iter().zip(&door.params) {
                    let parts = self.read(vars);
                    self.define(param, parts);
                }
            }
            masks[block] = self.mask;
            for &(var, ty) in &resets[block] {
                let blank = match ty {
                    Some(ty) => self.b.func.undef(ty),
                    None => self.b.int(self.mask_type(), 0),
                };
                self.variables.write(var, self.b.block, blank);
            }
            for &inst in &source[block].insts {
                self.b.loc = source[inst].loc;
                let parts = self.widen_inst(inst);
                self.define(inst, parts);
            }
            self.leave(&doors);
        }
    }

    fn make_doors(&mut self) -> Doors {
        let (source, flow, schedule) = (self.source, self.flow, &self.shapes.schedule);
        let mut doors = source.blocks.side(None);
        for &block in &flow.order[1..] {
            let has_own_mask =
                !schedule.pending[block].is_empty() && !schedule.has_parents_lanes(flow, block);
            let body = self.add_block_for(block);
            let tests = has_own_mask && schedule.needs_test(block);
            let declare = |&param: &Value| self.declare(source.ty(param), self.shapes.of(param));
            doors[block] = Some(Door {
                params: source[block].params.iter().map(declare).collect(),
                test: if tests { self.add_block_for(block) } else { body },
                body,
                mask: has_own_mask.then(|| self.variables.declare(self.mask_type())),
            });
        }
        doors
    }

    /// A new block that runs as rarely as one of the source's.
    fn add_block_for(&mut self, block: Block) -> Block {
        let new = self.b.func.add_block();
        self.b.func[new].cold = self.source[block].cold;
        new
    }

    /// Gives variables to the values that are used outside their loop.
    fn find_escapes(&mut self, resets: &mut Table<Block, Vec<(Var, Option<Type>)>>) {
        let (source, flow, shapes) = (self.source, self.flow, self.shapes);
        let mut found: Table<Value, Option<(usize, Shape)>> = source.values.side(None);
        for &block in &flow.order {
            let operands =
                source[block].insts.iter().flat_map(|&inst| source[inst].args.iter().copied());
            for value in operands.chain(source[block].term.uses()) {
                let left = shapes.homes[value].and_then(|home| flow.left_loops(home, block).last());
                // Outer loops have the higher numbers, and the farthest use has the widest shape.
                if let Some(outermost) = left.filter(|&at| found[value].is_none_or(|f| f.0 < at)) {
                    found[value] = Some((outermost, shapes.at(flow, value, block)));
                }
            }
        }
        for (value, (outermost, shape)) in found.iter().filter_map(|(v, f)| Some((v, (*f)?))) {
            let mut vars = self.declare(source.ty(value), shape);
            let ty = self.part_type(source.ty(value), shape);
            resets[flow.loops.preheader(&flow.cfg, outermost)]
                .extend(vars.iter().map(|&v| (v, Some(ty))));
            // A use after an inner loop only may still see the value's own shape.
            if shape != shapes.of(value).passed() {
                vars.extend(self.declare(source.ty(value), shapes.of(value)));
            }
            let around = shapes.homes[value].into_iter().flat_map(|home| flow.loops.around(home));
            let blends = around
                .take_while(|&index| index <= outermost)
                .any(|index| shapes.schedule.uneven[index]);
            self.escaped.insert(value, Escaped { vars, shape, blends });
        }
    }

    fn define(&mut self, value: Value, parts: Args) {
        if let Some(Escaped { vars, shape: kept, blends }) = self.escaped.get(&value).cloned() {
            let (widest, own) = vars.split_at(parts.len());
            self.assign(own, &parts, None);
            let converted = self.convert(&parts, self.shapes.of(value), kept);
            self.assign(widest, &converted, self.mask.filter(|_| blends));
        }
        self.parts[value] = parts;
    }

    /// The parts of a value that is used after its loop, as they are seen with `shape`.
    pub(super) fn read_escaped(&mut self, value: Value, shape: Shape) -> Args {
        let Escaped { vars, shape: kept, .. } = self.escaped[&value].clone();
        let (widest, own) = vars.split_at(self.parts[value].len());
        self.read(if shape == kept { widest } else { own })
    }

    fn declare(&mut self, ty: Type, shape: Shape) -> Vars {
        let part = self.part_type(ty, shape);
        (0..self.part_count(ty)).map(|_| self.variables.declare(part)).collect()
    }

    fn read(&mut self, vars: &[Var]) -> Args {
        vars.iter().map(|&var| self.variables.read(self.b.func, var, self.b.block)).collect()
    }

    /// Writes variables, in only some lanes if there is a mask.
    fn assign(&mut self, vars: &[Var], parts: &[Value], mask: Option<Value>) {
        for (&var, &part) in vars.iter().zip(parts) {
            let blended = mask.map_or(part, |mask| {
                let old = self.variables.read(self.b.func, var, self.b.block);
                self.b.select(mask, part, old)
            });
            self.variables.write(var, self.b.block, blended);
        }
    }

    /// Emits the block's test, and moves the builder to its body.
    fn enter(&mut self, doors: &Doors, door: &Door) {
        if let Some(var) = door.mask.filter(|_| door.test != door.body) {
            self.b.block = door.test;
            let mask = self.read(&[var]);
            let occupied = self.b.emit(Op::Any, Type::BOOL, &mask);
            let next = self.next_test(doors, &[]);
            self.b.branch(occupied, door.body, next);
        }
        self.b.block = door.body;
        self.mask = door.mask.map(|var| self.read(&[var])[0]);
    }

    fn leave(&mut self, doors: &Doors) {
        match &self.source[self.block].term {
            Terminator::Jump(edge) => self.follow(doors, edge),
            Terminator::Branch(condition, edges) if self.shapes.schedule.splits[self.block] => {
                self.b.loc = self.source[*condition].loc;
                let taken = self.vector(*condition);
                let not_taken = self.b.unary(Unary::Not, taken);
                let lanes = [taken, not_taken].map(|side| match self.mask {
                    Some(mask) => self.b.binary(Binary::And, mask, side),
                    None => side,
                });
                self.pass(doors, &edges[0], Some(lanes[0]), false);
                self.pass(doors, &edges[1], Some(lanes[1]), edges[0].to == edges[1].to);
                let next = self.next_test(doors, &[edges[0].to, edges[1].to]);
                self.b.jump(next, &[]);
            }
            Terminator::Branch(condition, edges) => {
                let condition = self.scalar(*condition);
                let sides = edges.each_ref().map(|edge| self.add_block_for(edge.to));
                self.b.branch(condition, sides[0], sides[1]);
                for (side, edge) in sides.into_iter().zip(edges) {
                    self.b.block = side;
                    self.follow(doors, edge);
                }
            }
            term => {
                self.send_result(term.operand());
                self.b.terminate(Terminator::Return(None));
            }
        }
    }

    /// Sends all the block's lanes along one edge.
    fn follow(&mut self, doors: &Doors, edge: &Edge) {
        self.pass(doors, edge, self.mask, false);
        let direct = self.shapes.schedule.next(self.flow, self.block, &[edge.to]) == Some(edge.to);
        let next = match &doors[edge.to] {
            Some(door) if direct => door.body,
            _ => self.next_test(doors, &[edge.to]),
        };
        self.b.jump(next, &[]);
    }

    fn next_test(&self, doors: &Doors, targets: &[Block]) -> Block {
        let next = self.shapes.schedule.next(self.flow, self.block, targets);
        next.and_then(|next| doors[next].as_ref()).expect("lanes have somewhere to go").test
    }

    /// Hands `lanes` and their arguments to the edge's target.
    fn pass(&mut self, doors: &Doors, edge: &Edge, lanes: Option<Value>, follows_twin: bool) {
        let door = doors[edge.to].as_ref().expect("no edge leads to the entry");
        let joins = follows_twin || self.shapes.schedule.waits_at(self.flow, self.block, edge.to);
        for ((&param, vars), &arg) in
            self.source[edge.to].params.iter().zip(&door.params).zip(&edge.args)
        {
            let parts = self.parts_as(arg, self.shapes.of(param));
            self.assign(vars, &parts, lanes.filter(|_| joins));
        }
        if let Some(var) = door.mask {
            let mut lanes = lanes.unwrap_or_else(|| self.b.int(self.mask_type(), 1));
            if joins {
                let waiting = self.read(&[var])[0];
                lanes = self.b.binary(Binary::Or, waiting, lanes);
            }
            self.variables.write(var, self.b.block, lanes);
        }
    }
}
