//! Blocks, branches and phis.
//!
//! A block is translated once a branch to it has been, and so after all that dominate it. The
//! specification demands that order of the module too, but Khronos' translator does not keep to it.

use std::collections::VecDeque;

use ferrocl_ir::{self as ir, Args, Block, Edge, Loc, Terminator, Value};
use rspirv::spirv::{LoopControl, Op};
use rustc_hash::FxHashMap;

use super::Body;
use crate::error::{Error, Problem, Result, require};
use crate::lines::Position;
use crate::types::Type;
use crate::unit::Prototype;
use crate::words::{self, Id, Inst, Instructions};

/// What is known of a function's graph so far.
struct Flow<'a> {
    /// The instructions after each label that no branch has led to yet.
    unreached: FxHashMap<Id, Instructions<'a>>,
    /// The block of each label that has been reached.
    blocks: FxHashMap<Id, Block>,
    /// Those that are still to be translated.
    waiting: VecDeque<(Block, Instructions<'a>)>,
    phis: Vec<Phi<'a>>,
    position: Position,
    result: Type,
    /// Where an array or struct is returned.
    result_place: Option<Value>,
}

struct Phi<'a> {
    inst: Inst<'a>,
    block: Block,
    /// For an array or struct, the slot that each predecessor fills. It is then copied once more,
    /// since the phi's own value may be in use until after that predecessor has ended.
    incoming: Option<Value>,
}

impl<'a> Body<'_, 'a> {
    /// Translates the instructions from the first label to the end of the function.
    pub fn translate(
        mut self,
        prototype: &Prototype,
        instructions: Instructions<'a>,
    ) -> std::result::Result<(), Error> {
        let mut params = self.func.params().to_vec();
        let mut flow = Flow {
            unreached: FxHashMap::default(),
            blocks: FxHashMap::default(),
            waiting: VecDeque::new(),
            phis: Vec::new(),
            position: Position::default(),
            result: prototype.result,
            result_place: prototype.result.is_aggregate().then(|| params.remove(0)),
        };
        for (param, value) in prototype.params.iter().zip(params) {
            self.define(param.id, param.ty, value)?;
        }
        // The function was read to its end when it was declared.
        let is_inside = |inst: &Inst<'_>| inst.op != Op::FunctionEnd;
        self.find_fusable(instructions.clone().flatten().take_while(is_inside));
        let mut rest = instructions;
        while let Some(inst) = rest.next().transpose()?.filter(is_inside) {
            self.unit.code.spend(u64::from(inst.op == Op::Label))?;
            match inst.op {
                Op::Label if flow.blocks.is_empty() => {
                    flow.blocks.insert(inst.id, Block::ENTRY);
                    flow.waiting.push_back((Block::ENTRY, rest.clone()));
                }
                Op::Label => drop(flow.unreached.insert(inst.id, rest.clone())),
                _ => {}
            }
        }
        while let Some((block, instructions)) = flow.waiting.pop_front() {
            (self.block, flow.position) = (block, Position::default());
            for inst in instructions.flatten() {
                self.loc = flow.position.loc();
                self.paying(&inst, |body| body.step(&mut flow, &inst))?;
                if self.func[block].term != Terminator::Open {
                    break;
                }
            }
        }
        self.connect(&flow)
    }

    /// Does some work for an instruction, and charges for the values that it makes.
    fn paying(
        &mut self,
        inst: &Inst<'_>,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> std::result::Result<(), Error> {
        let size = |body: &Self| body.func.values.len() + body.func.blocks.len();
        let before = size(self);
        let done =
            work(self).and_then(|()| self.unit.code.spend((size(self) - before).max(1) as u64));
        done.map_err(|problem| {
            let Loc { file, line, .. } = self.loc;
            let file = self.unit.module.files.get(usize::from(file)).filter(|_| line != 0);
            problem.at(inst).on_line(file.map(|file| (file.clone(), line)))
        })
    }

    fn step(&mut self, flow: &mut Flow<'a>, inst: &Inst<'a>) -> Result<()> {
        if let Some(opcode) = inst.unknown {
            return Err(self.unit.gaps.of_opcode(opcode));
        }
        self.unit.gaps.check(inst.id)?;
        match inst.op {
            Op::Line => flow.position.own = self.unit.loc(inst.take()?)?,
            Op::NoLine => flow.position.own = Loc::default(),
            Op::Nop | Op::SelectionMerge => {}
            Op::ExtInst if self.unit.debug_set(inst).is_some() => {
                self.unit.note_debug(inst, &mut flow.position);
            }
            Op::Label | Op::FunctionEnd => {
                return Err(Problem::Malformed("a block has no terminator"));
            }
            Op::LoopMerge | Op::LoopControlINTEL => {
                let control = match inst.op {
                    Op::LoopMerge => inst.take::<3>()?[2],
                    _ => inst.take::<1>()?[0],
                };
                let control = LoopControl::from_bits_retain(control);
                self.builder.func[self.builder.block].unroll =
                    control.contains(LoopControl::UNROLL);
            }
            Op::Phi => self.phi(flow, inst)?,
            Op::Branch | Op::BranchConditional | Op::Switch => {
                let branch = self.branch_of(flow, inst)?;
                self.terminate(branch);
            }
            Op::Return | Op::ReturnValue | Op::Unreachable => {
                let value = self.returned(flow, inst)?;
                self.terminate(Terminator::Return(value));
            }
            _ => {
                let value = self.compute(inst)?;
                if inst.ty != 0 && self.unit.types.get(inst.ty)?.ir() != ir::Type::VOID {
                    self.define(inst.id, self.result(inst)?, value)?;
                }
            }
        }
        Ok(())
    }

    fn edge_to(&mut self, flow: &mut Flow<'a>, label: Id) -> Result<Edge> {
        if let Some(&block) = flow.blocks.get(&label) {
            return Ok(block.into());
        }
        let instructions =
            flow.unreached.remove(&label).ok_or(Problem::Expected(label, "a label"))?;
        let block = self.func.add_block();
        flow.blocks.insert(label, block);
        flow.waiting.push_back((block, instructions));
        Ok(block.into())
    }

    fn branch_of(&mut self, flow: &mut Flow<'a>, inst: &Inst<'_>) -> Result<Terminator> {
        if inst.op == Op::Branch {
            return self.edge_to(flow, inst.take::<1>()?[0]).map(Terminator::Jump);
        }
        let ([tested, first], rest) = inst.split()?;
        let (tested, first) = (self.value(tested)?, self.edge_to(flow, first)?);
        if inst.op == Op::BranchConditional {
            return Ok(Terminator::Branch(
                tested,
                [first, self.edge_to(flow, inst.take::<3>()?[2])?],
            ));
        }
        let scalar = self.ty(tested).scalar;
        let width = scalar.bits().div_ceil(32) as usize;
        require(rest.len().is_multiple_of(width + 1), "a case has no label")?;
        self.unit.code.spend(rest.len() as u64 / 2)?;
        let (mut cases, mut edges) = (Vec::new(), Vec::new());
        for case in rest.chunks(width + 1) {
            cases.push(words::number(&case[..width]) & scalar.ones());
            edges.push(self.edge_to(flow, case[width])?);
        }
        if cases.is_empty() {
            return Ok(Terminator::Jump(first));
        }
        edges.push(first);
        Ok(Terminator::Switch(tested, cases, edges))
    }

    /// The IR has no undefined control flow, so reaching `OpUnreachable` returns.
    fn returned(&mut self, flow: &Flow<'_>, inst: &Inst<'_>) -> Result<Option<Value>> {
        let ty = self.func.result;
        if inst.op != Op::ReturnValue {
            return Ok((ty != ir::Type::VOID).then(|| self.int(ty, 0)));
        }
        let operand = self.operand(inst.take::<1>()?[0])?;
        require(operand.ty.is_like(flow.result), "the function returns another type")?;
        let Some(place) = flow.result_place else { return Ok(Some(operand.value)) };
        self.copy(place, operand.value, operand.ty);
        Ok(None)
    }

    fn phi(&mut self, flow: &mut Flow<'a>, inst: &Inst<'a>) -> Result<()> {
        let (ty, block) = (self.result(inst)?, self.block);
        require(block != Block::ENTRY, "the first block has a phi")?;
        let (value, incoming) = if ty.is_aggregate() {
            // The address must be known in the predecessors.
            self.block = Block::ENTRY;
            let incoming = self.slot(ty);
            self.block = block;
            (self.duplicate(incoming, ty), Some(incoming))
        } else {
            (self.func.add_param(block, ty.ir()), None)
        };
        flow.phis.push(Phi { inst: *inst, block, incoming });
        self.define(inst.id, ty, value)
    }

    /// Gives the edges the values of the phis, now that all are known.
    fn connect(&mut self, flow: &Flow<'a>) -> std::result::Result<(), Error> {
        let mut passed: FxHashMap<(Block, Block), (Id, Args)> = FxHashMap::default();
        for phi in &flow.phis {
            self.paying(&phi.inst, |body| {
                let ty = body.result(&phi.inst)?;
                body.unit.code.spend(phi.inst.operands.len() as u64 / 2)?;
                for &[value, parent] in phi.inst.operands.as_chunks().0 {
                    let Some(&parent) = flow.blocks.get(&parent) else { continue };
                    body.block = parent;
                    let operand = body.operand(value)?;
                    require(operand.ty.is_like(ty), "a phi's value has another type")?;
                    let (latest, args) = passed.entry((body.block, phi.block)).or_default();
                    match phi.incoming {
                        // A parent may be listed once for each of its edges.
                        _ if std::mem::replace(latest, phi.inst.id) == phi.inst.id => {}
                        Some(slot) => body.copy(slot, operand.value, ty),
                        None => args.push(operand.value),
                    }
                }
                Ok(())
            })?;
        }
        for block in self.func.blocks.ids() {
            for edge in self.builder.func[block].term.edges_mut() {
                if let Some((_, args)) = passed.get(&(block, edge.to)) {
                    self.unit.code.spend(args.len() as u64 / 4)?;
                    edge.args = args.clone();
                }
            }
        }
        Ok(())
    }
}
