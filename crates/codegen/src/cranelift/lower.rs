//! Translates a legal function into Cranelift IR.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{
    self as clif, AbiParam, AtomicRmwOp, BlockArg, Endianness, ExtFuncData, ExternalName,
    InstBuilder, MemFlagsData, Signature, StackSlotData, StackSlotKind, UserExternalName, types,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use ferrocl_abi::service::FIRST_OF_RECORDS;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    AtomicOp, Binary, Block, Cast, Cond, Edge, FuncId, Function, Host, Id, Op, Scalar, Slot, Table,
    Terminator, Type, Unary, Value,
};
use smallvec::SmallVec;

/// By the position of its description and its file: where the address of each record of variables is.
pub(super) type Records = std::collections::BTreeMap<(u32, u16), clif::StackSlot>;

use crate::illegal;

pub(super) const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();

pub(super) struct Lowerer<'a> {
    pub(super) source: &'a Function,
    pub(super) isa: &'a dyn TargetIsa,
    pub(super) b: FunctionBuilder<'a>,
    values: Table<Value, Option<clif::Value>>,
    blocks: Table<Block, Option<clif::Block>>,
    slots: Table<Slot, Option<clif::StackSlot>>,
    records: Records,
}

pub(super) fn lower(
    source: &Function,
    is_kernel: bool,
    describes: bool,
    isa: &dyn TargetIsa,
    func: &mut clif::Function,
    context: &mut FunctionBuilderContext,
) -> Records {
    func.signature = signature(if is_kernel { isa.default_call_conv() } else { OWN_CALLS }, 2);
    let mut lowerer = Lowerer {
        source,
        isa,
        b: FunctionBuilder::new(func, context),
        values: source.values.side(None),
        blocks: source.blocks.side(None),
        slots: source.slots.side(None),
        records: Records::new(),
    };
    let cfg = Cfg::new(source);
    let (order, resumed) = (&cfg.order, describes.then(|| resumed_blocks(source, &cfg)));
    for &block in order {
        let own = lowerer.b.create_block();
        lowerer.blocks[block] = Some(own);
        for &param in &source[block].params {
            lowerer.values[param] =
                Some(lowerer.b.append_block_param(own, type_of(source.ty(param))));
        }
    }
    for (block, own) in
        order.iter().filter_map(|&block| Some((block, lowerer.blocks[block]?))).collect::<Vec<_>>()
    {
        lowerer.b.switch_to_block(own);
        let is_late = resumed.as_ref().is_some_and(|resumed| resumed[block]);
        if (source[block].cold || is_late) && block != Block::ENTRY {
            lowerer.b.set_cold_block(own);
        }
        for &inst in &source[block].insts {
            if describes {
                lowerer.b.set_srcloc(clif::SourceLoc::new(ferrocl_ir::Id::index(inst) as u32));
            }
            lowerer.values[inst] = lowerer.instruction(inst);
        }
        lowerer.terminator(&source[block].term);
    }
    lowerer.b.seal_all_blocks();
    lowerer.b.finalize(isa.frontend_config());
    lowerer.records
}

/// The blocks of a function with records that run only after a barrier, which is where a record is
/// named with no line. A debugger takes all code before the first statement for the prologue.
fn resumed_blocks(func: &Function, cfg: &Cfg) -> Table<Block, bool> {
    let mut resumed = func.blocks.side(false);
    let resumes = |&inst: &Value| record_of(func, inst).is_some() && func[inst].loc.line == 0;
    for &block in &cfg.order[1..] {
        let is_earlier = |&&pred: &&Block| cfg.position(pred) < cfg.position(block);
        let follows = cfg.preds(block).iter().filter(is_earlier).all(|&pred| resumed[pred]);
        resumed[block] = follows || func[block].insts.iter().any(resumes);
    }
    resumed
}

/// The key in [`Records`] of what an instruction names, if that is a record.
pub(super) fn record_of(func: &Function, value: Value) -> Option<(u32, u16)> {
    let inst = Some(&func[value]).filter(|inst| inst.op == Op::Host(Host::Service))?;
    let description = func.as_const(inst.args[0])?.checked_sub(FIRST_OF_RECORDS)?;
    Some((description.try_into().ok()?, inst.loc.file))
}

/// Most calls are on rare paths, which should not cost the common ones their registers.
const OWN_CALLS: CallConv = CallConv::PreserveAll;

fn signature(call_conv: CallConv, params: usize) -> Signature {
    Signature { params: vec![AbiParam::new(types::I64); params], returns: Vec::new(), call_conv }
}

/// Vectors of narrow integers lie in the first lanes of a register.
pub(super) fn type_of(ty: Type) -> clif::Type {
    let lane = match ty.scalar {
        Scalar::Bool if ty.is_vector() => {
            clif::Type::int(128 / ty.lanes).expect("a mask is a register")
        }
        Scalar::Void | Scalar::Bool | Scalar::I8 => types::I8,
        Scalar::I16 | Scalar::F16 => types::I16,
        Scalar::I32 => types::I32,
        Scalar::I64 | Scalar::Ptr(_) => types::I64,
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
    };
    lane.by(if ty.is_vector() { 128 / lane.bits() } else { 1 }).expect("a power of two")
}

impl Lowerer<'_> {
    /// Constants are made again at each use, which keeps them out of registers.
    pub(super) fn get(&mut self, value: Value) -> clif::Value {
        if let Some(known) = self.values[value] {
            return known;
        }
        let (ty, bits) = (self.source.ty(value), self.source.as_const(value).unwrap_or(0));
        match ty.scalar {
            Scalar::Bool if ty.is_vector() => self.vector_constant(ty, |_| bits.wrapping_neg()),
            _ if ty.is_vector() => self.vector_constant(ty, |_| bits),
            Scalar::F32 => self.b.ins().f32const(Ieee32::with_bits(bits as u32)),
            Scalar::F64 => self.b.ins().f64const(Ieee64::with_bits(bits)),
            _ => self.b.ins().iconst(type_of(ty), bits as i64),
        }
    }

    pub(super) fn bitcast(&mut self, value: clif::Value, to: clif::Type) -> clif::Value {
        if self.b.func.dfg.value_type(value) == to {
            return value;
        }
        self.b.ins().bitcast(to, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }

    fn terminator(&mut self, term: &Terminator) {
        match term {
            Terminator::Jump(edge) => {
                let (to, args) = self.edge(edge);
                self.b.ins().jump(to, &args);
            }
            Terminator::Branch(condition, [first, second]) => {
                let (condition, first, second) =
                    (self.get(*condition), self.edge(first), self.edge(second));
                self.b.ins().brif(condition, first.0, &first.1, second.0, &second.1);
            }
            Terminator::Return(None) => {
                self.b.ins().return_(&[]);
            }
            Terminator::Return(Some(_)) | Terminator::Switch(..) | Terminator::Open => {
                illegal(term)
            }
        }
    }

    fn edge(&mut self, edge: &Edge) -> (clif::Block, SmallVec<[BlockArg; 8]>) {
        let to = self.blocks[edge.to].expect("an edge's target is reachable");
        (to, edge.args.iter().map(|&arg| self.get(arg).into()).collect())
    }

    fn instruction(&mut self, value: Value) -> Option<clif::Value> {
        let inst = &self.source[value];
        if let Some(result) = self.vector_instruction(inst) {
            return result;
        }
        let ty = type_of(inst.ty);
        let args: SmallVec<[clif::Value; 4]> = inst.args.iter().map(|&arg| self.get(arg)).collect();
        Some(match (inst.op, &args[..]) {
            (Op::Unary(Unary::Not), &[a]) if inst.ty == Type::BOOL => self.b.ins().bxor_imm_u(a, 1),
            (Op::Unary(op), &[a]) => self.unary(op, a),
            (Op::Binary(op), &[a, b]) => self.binary(op, a, b),
            (Op::Fma, &[a, b, c]) => self.b.ins().fma(a, b, c),
            (Op::Cmp(cond), &[a, b]) => self.compare(cond, a, b),
            (Op::Select, &[condition, a, b]) => self.b.ins().select(condition, a, b),
            (Op::Cast(Cast::SExt), &[a]) if self.source.ty(inst.args[0]) == Type::BOOL => {
                self.b.ins().bmask(ty, a)
            }
            (Op::Cast(cast), &[a]) => self.cast(cast, ty, a),
            (Op::Slot(slot), _) => {
                let size = self.source.slots[slot].size as u32;
                let data = StackSlotData::new(StackSlotKind::ExplicitSlot, size, 4);
                let slot =
                    *self.slots[slot].get_or_insert_with(|| self.b.create_sized_stack_slot(data));
                self.b.ins().stack_addr(ty, slot, 0)
            }
            (Op::Index(scale), &[base, index]) => {
                let bytes = match scale {
                    1 => index,
                    2.. if scale.count_ones() == 1 => {
                        self.b.ins().ishl_imm_u(index, i64::from(scale.ilog2()))
                    }
                    _ => self.b.ins().imul_imm_s(index, scale),
                };
                self.b.ins().iadd(base, bytes)
            }
            (Op::Load(_), &[at]) => self.b.ins().load(ty, MEMORY, at, 0),
            (Op::Store(_), &[at, data]) => {
                return self.b.ins().store(MEMORY, data, at, 0).nothing();
            }
            (Op::Atomic(op, ..), _) => return self.atomic(op, ty, &args),
            (Op::Fence(..), _) => return self.b.ins().fence().nothing(),
            (Op::Call(callee), _) => return self.call(callee, &args).nothing(),
            (Op::Host(_), &[_, record, _]) if let Some(key) = record_of(self.source, value) => {
                let data = StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3);
                let slot = *self
                    .records
                    .entry(key)
                    .or_insert_with(|| self.b.create_sized_stack_slot(data));
                let place = self.b.ins().stack_addr(types::I64, slot, 0);
                self.b.ins().store(MEMORY, record, place, 0);
                // A debugger stops next, so a statement needs another instruction even if it has
                // no code. This one has the place of a constant, which is none.
                self.b.set_srcloc(clif::SourceLoc::new(inst.args[0].index() as u32));
                self.b.ins().store(MEMORY, record, place, 0);
                self.b.ins().iconst(ty, 0)
            }
            (Op::Host(host), _) => self.call_host(host, &args),
            (op, _) => illegal((op, inst.ty)),
        })
    }

    fn unary(&mut self, op: Unary, a: clif::Value) -> clif::Value {
        let ins = self.b.ins();
        match op {
            Unary::Not => ins.bnot(a),
            Unary::Abs => ins.iabs(a),
            Unary::Clz => ins.clz(a),
            Unary::Ctz => ins.ctz(a),
            Unary::Popcount => ins.popcnt(a),
            Unary::FNeg => ins.fneg(a),
            Unary::FAbs => ins.fabs(a),
            Unary::Sqrt => ins.sqrt(a),
            Unary::Floor => ins.floor(a),
            Unary::Ceil => ins.ceil(a),
            Unary::Trunc => ins.trunc(a),
            Unary::Nearest => ins.nearest(a),
            Unary::Exponent => illegal(op),
        }
    }

    pub(super) fn binary(&mut self, op: Binary, a: clif::Value, b: clif::Value) -> clif::Value {
        let ins = self.b.ins();
        match op {
            Binary::Add => ins.iadd(a, b),
            Binary::Sub => ins.isub(a, b),
            Binary::Mul => ins.imul(a, b),
            Binary::MulHiS => ins.smulhi(a, b),
            Binary::MulHiU => ins.umulhi(a, b),
            Binary::DivS => ins.sdiv(a, b),
            Binary::DivU => ins.udiv(a, b),
            Binary::RemS => ins.srem(a, b),
            Binary::RemU => ins.urem(a, b),
            Binary::And => ins.band(a, b),
            Binary::Or => ins.bor(a, b),
            Binary::Xor => ins.bxor(a, b),
            Binary::Shl => ins.ishl(a, b),
            Binary::ShrS => ins.sshr(a, b),
            Binary::ShrU => ins.ushr(a, b),
            Binary::Rotl => ins.rotl(a, b),
            Binary::MinS => ins.smin(a, b),
            Binary::MinU => ins.umin(a, b),
            Binary::MaxS => ins.smax(a, b),
            Binary::MaxU => ins.umax(a, b),
            Binary::AddSatS => ins.sadd_sat(a, b),
            Binary::AddSatU => ins.uadd_sat(a, b),
            Binary::SubSatS => ins.ssub_sat(a, b),
            Binary::SubSatU => ins.usub_sat(a, b),
            Binary::AvgU => ins.avg_round(a, b),
            Binary::MulHalvesS | Binary::MulHalvesU | Binary::DotPairs => illegal(op),
            Binary::DotQuads | Binary::MulLow52 | Binary::MulHigh52 | Binary::Scale => illegal(op),
            Binary::FAdd => ins.fadd(a, b),
            Binary::FSub => ins.fsub(a, b),
            Binary::FMul => ins.fmul(a, b),
            Binary::FDiv => ins.fdiv(a, b),
            Binary::FMin | Binary::FMax => {
                let (lesser, greater) = if op == Binary::FMin { (a, b) } else { (b, a) };
                let first = ins.fcmp(FloatCC::LessThan, lesser, greater);
                let ty = self.b.func.dfg.value_type(a);
                if !ty.is_vector() {
                    return self.b.ins().select(first, a, b);
                }
                let first = self.bitcast(first, ty);
                self.b.ins().bitselect(first, a, b)
            }
        }
    }

    fn compare(&mut self, cond: Cond, a: clif::Value, b: clif::Value) -> clif::Value {
        let ins = self.b.ins();
        match cond {
            Cond::Eq => ins.icmp(IntCC::Equal, a, b),
            Cond::Ne => ins.icmp(IntCC::NotEqual, a, b),
            Cond::LtS => ins.icmp(IntCC::SignedLessThan, a, b),
            Cond::LeS => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            Cond::LtU => ins.icmp(IntCC::UnsignedLessThan, a, b),
            Cond::LeU => ins.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            Cond::FEq => ins.fcmp(FloatCC::Equal, a, b),
            Cond::FNe => ins.fcmp(FloatCC::NotEqual, a, b),
            Cond::FLt => ins.fcmp(FloatCC::LessThan, a, b),
            Cond::FLe => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
        }
    }

    fn cast(&mut self, cast: Cast, to: clif::Type, a: clif::Value) -> clif::Value {
        match cast {
            Cast::FromHalf | Cast::ToHalf | Cast::FloatToUnsigned | Cast::UnsignedToFloat => {
                illegal(cast)
            }
            Cast::SaturateS | Cast::SaturateU => illegal(cast),
            Cast::Bits => self.bitcast(a, to),
            Cast::Trunc => self.b.ins().ireduce(to, a),
            Cast::ZExt => self.b.ins().uextend(to, a),
            Cast::SExt => self.b.ins().sextend(to, a),
            Cast::FloatToSigned => self.b.ins().fcvt_to_sint_sat(to, a),
            Cast::SignedToFloat => self.b.ins().fcvt_from_sint(to, a),
            Cast::FloatResize if to == types::F64 => self.b.ins().fpromote(to, a),
            Cast::FloatResize => self.b.ins().fdemote(to, a),
        }
    }

    /// Cranelift's atomics are all sequentially consistent.
    fn atomic(
        &mut self,
        op: AtomicOp,
        ty: clif::Type,
        args: &[clif::Value],
    ) -> Option<clif::Value> {
        let ins = self.b.ins();
        let op = match op {
            AtomicOp::Load => return Some(ins.atomic_load(ty, MEMORY, args[0])),
            AtomicOp::Store => return ins.atomic_store(MEMORY, args[1], args[0]).nothing(),
            AtomicOp::CompareExchange => {
                return Some(ins.atomic_cas(MEMORY, args[0], args[1], args[2]));
            }
            AtomicOp::Exchange => AtomicRmwOp::Xchg,
            AtomicOp::Add => AtomicRmwOp::Add,
            AtomicOp::Sub => AtomicRmwOp::Sub,
            AtomicOp::And => AtomicRmwOp::And,
            AtomicOp::Or => AtomicRmwOp::Or,
            AtomicOp::Xor => AtomicRmwOp::Xor,
            AtomicOp::MinS => AtomicRmwOp::Smin,
            AtomicOp::MinU => AtomicRmwOp::Umin,
            AtomicOp::MaxS => AtomicRmwOp::Smax,
            AtomicOp::MaxU => AtomicRmwOp::Umax,
            AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => illegal(op),
        };
        Some(ins.atomic_rmw(ty, MEMORY, op, args[0], args[1]))
    }

    fn call(&mut self, callee: FuncId, args: &[clif::Value]) -> clif::Inst {
        let name = self
            .b
            .func
            .declare_imported_user_function(UserExternalName::new(0, callee.index() as u32));
        let signature = self.b.import_signature(signature(OWN_CALLS, 2));
        let callee = ExtFuncData {
            name: ExternalName::user(name),
            signature,
            colocated: true,
            patchable: false,
        };
        let callee = self.b.import_function(callee);
        self.b.ins().call(callee, args)
    }

    fn call_host(&mut self, host: Host, args: &[clif::Value]) -> clif::Value {
        let context = self.get(self.source.params()[0]);
        let callee = self.b.ins().load(types::I64, MEMORY, context, host.offset() as i32);
        let mut signature = signature(self.isa.default_call_conv(), 4);
        signature.returns.push(AbiParam::new(types::I32));
        let signature = self.b.import_signature(signature);
        let call = self.b.ins().call_indirect(signature, callee, &[&[context], args].concat());
        self.b.inst_results(call)[0]
    }
}

/// For instructions that have no result.
pub(super) trait Nothing: Sized {
    fn nothing(self) -> Option<clif::Value> {
        None
    }
}

impl Nothing for clif::Inst {}
