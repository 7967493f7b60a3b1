//! Variables, pointers, loads, stores and calls.

use ferrocl_abi::limits::ALIGNMENT;
use ferrocl_ir::{
    self as ir, Binary, Block, Builder, Cond, Edge, Function, Mem, Op as IrOp, Scalar, SlotData,
    Space, Terminator, Value,
};
use rspirv::spirv::{Decoration, MemoryAccess, Op};

use super::{Body, Emit, Operand};
use crate::constant::Constant;
use crate::error::{Problem, Result, require};
use crate::types::{Kind, Type};
use crate::unit::{Item, Prototype};
use crate::words::{Id, Inst};

pub(super) fn find(op: Op) -> Option<Emit> {
    Some(match op {
        Op::Variable => variable,
        Op::Load => load,
        Op::Store => |body, inst| {
            let ([pointer, object], access) = inst.split()?;
            let (address, pointee) = body.pointer(pointer)?;
            body.assign(address, pointee, object, body.mem(pointer, pointee, access))
        },
        Op::CopyMemory | Op::CopyMemorySized => copy_memory,
        Op::AccessChain | Op::InBoundsAccessChain => |body, inst| {
            let ([base], indices) = inst.split()?;
            access_chain(body, inst, base, None, indices)
        },
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => |body, inst| {
            let ([base, element], indices) = inst.split()?;
            access_chain(body, inst, base, Some(element), indices)
        },
        Op::PtrDiff => |body, inst| {
            let [a, b] = inst.take()?.map(|id| body.pointer(id));
            let ((a, pointee), (b, _)) = (a?, b?);
            let [a, b] = [a, b].map(|pointer| body.bits(pointer, ir::Type::I64));
            let bytes = body.binary(Binary::Sub, a, b);
            let count = body.binary_imm(Binary::DivS, bytes, pointee.size as i64);
            let to = body.result(inst)?.ir().scalar;
            Ok(body.resize(count, to, true))
        },
        Op::SizeOf => |body, inst| {
            let (size, ty) = (body.pointer(inst.take::<1>()?[0])?.1.size, body.result(inst)?.ir());
            Ok(body.int(ty, size as i64))
        },
        Op::LifetimeStart
        | Op::LifetimeStop
        | Op::AliasDomainDeclINTEL
        | Op::AliasScopeDeclINTEL
        | Op::AliasScopeListDeclINTEL => |body, _| body.nothing(),
        Op::FunctionCall => call,
        _ => return None,
    })
}

impl Body<'_, '_> {
    /// A pointer operand, and what it points to.
    pub(super) fn pointer(&mut self, id: Id) -> Result<(Value, Type)> {
        let Operand { ty, value } = self.operand(id)?;
        Ok((value, self.unit.types.pointee(ty)?))
    }

    /// New private memory.
    pub(super) fn slot(&mut self, ty: Type) -> Value {
        self.bytes(ty.size, ty.align)
    }

    pub(super) fn bytes(&mut self, size: u64, align: u64) -> Value {
        let slot = self.func.slots.push(SlotData { size, align });
        self.emit(IrOp::Slot(slot), ir::Type::ptr(Space::Private), &[])
    }

    /// The next address with this alignment, which is more than a slot can have.
    pub(super) fn aligned(&mut self, start: Value, align: u64) -> Value {
        let (zero, bits) = (self.int(ir::Type::I64, 0), self.bits(start, ir::Type::I64));
        let negated = self.binary(Binary::Sub, zero, bits);
        let gap = self.binary_imm(Binary::And, negated, align as i64 - 1);
        self.index(start, gap, 1)
    }

    pub(super) fn copy(&mut self, to: Value, from: Value, ty: Type) {
        self.emit(IrOp::Copy(ty.size, natural(ty)), ir::Type::VOID, &[to, from]);
    }

    /// A private copy of what is at an address.
    pub(super) fn duplicate(&mut self, from: Value, ty: Type) -> Value {
        let to = self.slot(ty);
        self.copy(to, from, ty);
        to
    }

    /// The value in memory that does not change.
    pub(super) fn view(&mut self, pointer: Value, ty: Type) -> Value {
        if ty.is_aggregate() { pointer } else { self.read(pointer, ty, natural(ty)) }
    }

    fn read(&mut self, pointer: Value, ty: Type, mem: Mem) -> Value {
        let value = ty.ir();
        if ty.is_aggregate() {
            let to = self.slot(ty);
            self.emit(IrOp::Copy(ty.size, mem), ir::Type::VOID, &[to, pointer]);
            to
        } else if value.scalar == Scalar::Bool {
            let bytes = self.emit(IrOp::Load(mem), value.of(Scalar::I8), &[pointer]);
            self.cmp_imm(Cond::Ne, bytes, 0)
        } else {
            self.emit(IrOp::Load(mem), value, &[pointer])
        }
    }

    pub(super) fn put(&mut self, pointer: Value, object: Operand) -> Value {
        self.write(pointer, object, natural(object.ty))
    }

    fn write(&mut self, pointer: Value, Operand { ty, value }: Operand, mem: Mem) -> Value {
        let (op, value) = match ty.ir().scalar {
            _ if ty.is_aggregate() => (IrOp::Copy(ty.size, mem), value),
            Scalar::Bool => (IrOp::Store(mem), self.resize(value, Scalar::I8, false)),
            _ => (IrOp::Store(mem), value),
        };
        self.emit(op, ir::Type::VOID, &[pointer, value])
    }

    fn assign(&mut self, address: Value, pointee: Type, object: Id, mem: Mem) -> Result<Value> {
        if let Ok((ty, Constant::Zero)) = self.unit.constant(object)
            && ty.is_aggregate()
        {
            return Ok(self.emit(IrOp::Zero(ty.size, mem), ir::Type::VOID, &[address]));
        }
        let object = self.operand(object)?;
        require(object.ty.size == pointee.size, "the pointer is to another type")?;
        Ok(self.write(address, object, mem))
    }

    /// How a pointer is accessed, given the instruction's memory operands.
    fn mem(&self, pointer: Id, ty: Type, operands: &[u32]) -> Mem {
        let access = MemoryAccess::from_bits_retain(operands.first().copied().unwrap_or(0));
        let promised = operands.get(1).filter(|_| access.contains(MemoryAccess::ALIGNED));
        let align = promised
            .filter(|align| align.is_power_of_two())
            .map(|&align| u64::from(align).min(ALIGNMENT) as u16);
        Mem {
            align: align.unwrap_or(natural(ty).align),
            volatile: access.contains(MemoryAccess::VOLATILE) || self.is_volatile(pointer),
            streaming: false,
        }
    }

    fn is_volatile(&self, pointer: Id) -> bool {
        self.volatile.contains(&pointer) || self.unit.annotations.has(pointer, Decoration::Volatile)
    }

    /// Notes that one pointer is made from another.
    pub(super) fn derive(&mut self, pointer: Id, base: Id) {
        if self.is_volatile(base) {
            self.volatile.insert(pointer);
        }
        if self.inputs.contains(&base) {
            self.inputs.insert(pointer);
        }
    }

    /// Calls a function. As in the front end, the caller copies what is passed by value.
    pub fn invoke(&mut self, callee: &Prototype, args: &[Value]) -> Value {
        let result = callee.result.is_aggregate().then(|| self.slot(callee.result));
        let mut passed = Vec::from_iter(result);
        for (&arg, param) in args.iter().zip(&callee.params) {
            passed.push(param.copied.map_or(arg, |ty| self.duplicate(arg, ty)));
        }
        let ty = self.unit.module.functions[callee.func].result;
        let value = self.emit(IrOp::Call(callee.func), ty, &passed);
        result.unwrap_or(value)
    }
}

fn natural(ty: Type) -> Mem {
    Mem::aligned(ty.align as u16)
}

fn variable(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let pointer = body.result(inst)?;
    let ty = body.unit.types.pointee(pointer)?;
    let align = body.unit.alignment(inst.id, ty)?;
    let mut address = body.bytes(ty.size + align.saturating_sub(ALIGNMENT), align.min(ALIGNMENT));
    if align > ALIGNMENT {
        address = body.aligned(address, align);
    }
    if let Some(&initialiser) = inst.operands.get(1) {
        body.assign(address, ty, initialiser, natural(ty))?;
    } else if !ty.has_padding {
        // An optimiser copies padding as part of an integer, which checks could not tell from a fault.
        body.emit(IrOp::Unset(ty.size), ir::Type::VOID, &[address]);
    }
    Ok(address)
}

fn load(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let (([pointer], access), ty) = (inst.split()?, body.result(inst)?);
    if let Some(&Item::Input(variable, builtin)) = body.unit.items.get(&pointer)
        && body.unit.types.pointee(body.unit.types.get(variable)?)?.is_like(ty)
    {
        return body.input(builtin, ty);
    }
    let (address, pointee) = body.pointer(pointer)?;
    require(ty.size == pointee.size, "the pointer is to another type")?;
    let mem = body.mem(pointer, ty, access);
    Ok(body.read(address, ty, mem))
}

fn copy_memory(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([to_id, from_id], rest) = inst.split()?;
    let ((to, ty), (from, _)) = (body.pointer(to_id)?, body.pointer(from_id)?);
    let (size, access) = match inst.op {
        Op::CopyMemory => (body.int(ir::Type::I64, ty.size as i64), rest),
        _ => inst
            .split::<3>()
            .and_then(|([.., size], access)| Ok((body.long(size, false)?, access)))?,
    };
    let Some(known) = body.func.as_const(size) else {
        let helper = byte_copier(body, [to, from].map(|pointer| body.ty(pointer)));
        return Ok(body.emit(IrOp::Call(helper), ir::Type::VOID, &[to, from, size]));
    };
    // A second set of operands is about the source.
    let bare =
        MemoryAccess::VOLATILE | MemoryAccess::NONTEMPORAL | MemoryAccess::NON_PRIVATE_POINTER;
    let further = access.first().map_or(0, |bits| (bits & !bare.bits()).count_ones());
    let second = access.get(1 + further as usize..).filter(|second| !second.is_empty());
    let (target, source) =
        (body.mem(to_id, ty, access), body.mem(from_id, ty, second.unwrap_or(access)));
    let mem = Mem {
        align: target.align.min(source.align),
        volatile: target.volatile || source.volatile,
        ..target
    };
    Ok(body.emit(IrOp::Copy(known, mem), ir::Type::VOID, &[to, from]))
}

/// A function that copies a number of bytes between pointers of these types.
fn byte_copier(body: &mut Body<'_, '_>, [to, from]: [ir::Type; 2]) -> ir::FuncId {
    let name = format!("spirv.copy.{:?}.{:?}", to.scalar.space(), from.scalar.space());
    let functions = &mut body.unit.module.functions;
    *body.unit.helpers.entry(name).or_insert_with(|| {
        let mut func = Function::new("spirv.copy", &[to, from, ir::Type::I64], ir::Type::VOID);
        let [to, from, size] = [0, 1, 2].map(|index| func.params()[index]);
        let [head, step, exit] = [(); 3].map(|()| func.add_block());
        let done = func.add_param(head, ir::Type::I64);
        let mut b = Builder::new(&mut func, Block::ENTRY);
        let zero = b.int(ir::Type::I64, 0);
        b.jump(head, &[zero]);
        b.block = head;
        let is_left = b.cmp(Cond::LtU, done, size);
        b.terminate(Terminator::Branch(is_left, [step, exit].map(Edge::from)));
        b.block = step;
        let [to, from] = [to, from].map(|start| b.index(start, done, 1));
        let byte = b.load(ir::Type::I8, from);
        b.store(to, byte);
        let next = b.binary_imm(Binary::Add, done, 1);
        b.jump(head, &[next]);
        b.block = exit;
        b.terminate(Terminator::Return(None));
        functions.push(func)
    })
}

fn access_chain(
    body: &mut Body<'_, '_>,
    inst: &Inst<'_>,
    base: Id,
    element: Option<Id>,
    indices: &[Id],
) -> Result<Value> {
    let step = |body: &mut Body<'_, '_>, address, index, ty: Type| {
        let index = body.long(index, true)?;
        Ok(match body.func.as_signed(index) {
            Some(known) => body.offset(address, known.wrapping_mul(ty.size as i64)),
            None => body.index(address, index, ty.size as i64),
        })
    };
    let (mut address, mut ty) = body.pointer(base)?;
    if let Some(element) = element {
        address = step(body, address, element, ty)?;
    }
    for &index in indices {
        if let Kind::Struct(..) = ty.kind {
            let (member, offset) = body.unit.types.part(ty, body.unit.integer(index)?)?;
            (address, ty) = (body.offset(address, offset as i64), member);
        } else {
            ty = body.unit.types.element(ty)?;
            address = step(body, address, index, ty)?;
        }
    }
    body.derive(inst.id, base);
    Ok(address)
}

fn call(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([callee], given) = inst.split()?;
    let callee = body.unit.prototype(callee)?;
    require(given.len() == callee.params.len(), "a call has the wrong number of arguments")?;
    require(
        body.unit.types.get(inst.ty)?.is_like(callee.result),
        "the function returns another type",
    )?;
    let args = given.iter().zip(&callee.params).map(|(&id, param)| {
        let operand = Some(body.operand(id)?).filter(|operand| operand.ty.is_like(param.ty));
        operand.map(|operand| operand.value).ok_or(Problem::Expected(id, "of its parameter's type"))
    });
    let args = args.collect::<Result<Vec<_>>>()?;
    Ok(body.invoke(&callee, &args))
}
