//! The instructions of one function.
//!
//! An array or a struct exists only in memory, so such a value is a pointer to bytes that do not
//! change: a constant variable, a private slot that belongs to the instruction that made it, or a
//! part of either. The optimiser takes the slots apart again.

mod arithmetic;
mod atomic;
mod builtin;
mod composite;
mod convert;
mod enqueue;
mod flow;
mod group;
mod image;
mod import;
mod input;
mod intrinsic;
mod memory;
mod opencl_std;
mod pipe;

use std::ops::{Deref, DerefMut};

use ferrocl_ir::{self as ir, Block, Builder, Function, Op as IrOp, Value};
use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use builtin::scalar_name;

use crate::constant::Constant;
use crate::error::{Problem, Result, require};
use crate::types::Type;
use crate::unit::{Item, Unit};
use crate::words::{Id, Inst};

/// Translates an instruction. The value means nothing if the instruction has no result.
type Emit = fn(&mut Body<'_, '_>, &Inst<'_>) -> Result<Value>;

/// A function under construction.
pub(crate) struct Body<'f, 'a> {
    unit: &'f mut Unit<'a>,
    builder: Builder<'f>,
    /// The type and the value of each result so far.
    results: FxHashMap<Id, (Id, Value)>,
    /// The sampler of each sampled image, whose value is the image.
    samplers: FxHashMap<Id, Value>,
    /// The products that an addition may take in, because nothing else uses them.
    fusable: FxHashSet<Id>,
    /// The pointers that are derived from a volatile one.
    volatile: FxHashSet<Id>,
    /// The pointers into a built-in variable. They point to a private copy, whatever their types say.
    inputs: FxHashSet<Id>,
}

#[derive(Clone, Copy)]
struct Operand {
    ty: Type,
    value: Value,
}

impl<'f> Deref for Body<'f, '_> {
    type Target = Builder<'f>;

    fn deref(&self) -> &Builder<'f> {
        &self.builder
    }
}

impl DerefMut for Body<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl<'f, 'a> Body<'f, 'a> {
    pub fn new(unit: &'f mut Unit<'a>, func: &'f mut Function) -> Body<'f, 'a> {
        Body {
            unit,
            builder: Builder::new(func, Block::ENTRY),
            results: FxHashMap::default(),
            samplers: FxHashMap::default(),
            fusable: FxHashSet::default(),
            volatile: FxHashSet::default(),
            inputs: FxHashSet::default(),
        }
    }

    /// Translates an instruction that is no part of the control flow. It adds no blocks.
    pub fn compute(&mut self, inst: &Inst<'_>) -> Result<Value> {
        const AREAS: [fn(Op) -> Option<Emit>; 10] = [
            memory::find,
            arithmetic::find,
            composite::find,
            convert::find,
            opencl_std::find,
            atomic::find,
            image::find,
            group::find,
            pipe::find,
            enqueue::find,
        ];
        let emit = AREAS.iter().find_map(|find| find(inst.op));
        emit.ok_or_else(|| Problem::unsupported("this instruction"))?(self, inst)
    }

    fn define(&mut self, id: Id, ty: Type, value: Value) -> Result<()> {
        let made = self.ty(value);
        let is_anywhere = ty.is_aggregate() || self.inputs.contains(&id);
        let fits = if is_anywhere { made.scalar.space().is_some() } else { made == ty.ir() };
        require(fits, "the result has the wrong type")?;
        require(self.results.insert(id, (ty.id, value)).is_none(), "an id is defined twice")
    }

    /// The type of an instruction's result.
    fn result(&self, inst: &Inst<'_>) -> Result<Type> {
        self.unit.types.of_values(inst.ty)
    }

    /// The value of an instruction that has none.
    fn nothing(&mut self) -> Result<Value> {
        Ok(self.func.undef(ir::Type::VOID))
    }

    fn operand(&mut self, id: Id) -> Result<Operand> {
        if let Some(&(ty, value)) = self.results.get(&id) {
            return Ok(Operand { ty: self.unit.types.get(ty)?, value });
        }
        match self.unit.items.get(&id) {
            Some(Item::Constant(..)) => {
                let (ty, constant) = self.unit.constant(id)?;
                let value = match constant {
                    _ if !ty.is_aggregate() => self.materialise(ty.ir(), &constant),
                    Constant::Undefined => self.slot(ty),
                    _ => self.unit.home_of(id).map(|home| self.address_of(home))?,
                };
                Ok(Operand { ty, value })
            }
            Some(&Item::Aligned(ty, memory, align)) => {
                let start = self.address_of(memory);
                Ok(Operand { ty: self.unit.types.get(ty)?, value: self.aligned(start, align) })
            }
            Some(&Item::Input(ty, builtin)) => {
                self.inputs.insert(id);
                self.copy_of_input(ty, builtin)
            }
            _ => Err(Problem::Expected(id, "a value that is defined here")),
        }
    }

    /// The value of an operand that is no array or struct.
    fn value(&mut self, id: Id) -> Result<Value> {
        let operand = Some(self.operand(id)?).filter(|operand| !operand.ty.is_aggregate());
        operand.map(|operand| operand.value).ok_or(Problem::Expected(id, "a scalar or vector"))
    }

    /// The values of the first `N` operands.
    fn values<const N: usize>(&mut self, inst: &Inst<'_>) -> Result<[Value; N]> {
        let mut values = [self.nothing()?; N];
        for (value, id) in values.iter_mut().zip(inst.take::<N>()?) {
            *value = self.value(id)?;
        }
        Ok(values)
    }

    /// An integer operand as an `i64`.
    fn long(&mut self, id: Id, is_signed: bool) -> Result<Value> {
        let value = self.value(id)?;
        match self.ty(value) {
            ty if ty.is_vector() || !ty.scalar.is_int() => Err(Problem::Expected(id, "an integer")),
            _ => Ok(match self.func.as_signed(value) {
                Some(known) if is_signed || known >= 0 => self.int(ir::Type::I64, known),
                _ => self.resize(value, ir::Scalar::I64, is_signed),
            }),
        }
    }

    fn materialise(&mut self, ty: ir::Type, constant: &Constant) -> Value {
        match constant {
            Constant::Undefined => self.func.undef(ty),
            Constant::Zero => self.func.constant(ty, 0),
            Constant::Bits(bits) => self.func.constant(ty, *bits),
            Constant::Address(global, offset) => {
                let start = self.address_of(*global);
                let address = self.offset(start, *offset);
                self.bits(address, ty)
            }
            Constant::Parts(parts) => {
                let lanes: Vec<_> =
                    parts.iter().map(|lane| self.materialise(ty.lane(), lane)).collect();
                self.vector(&lanes)
            }
        }
    }

    fn address_of(&mut self, global: ir::GlobalId) -> Value {
        let ty = ir::Type::ptr(self.unit.module.globals[global].space);
        self.emit(IrOp::Global(global), ty, &[])
    }

    /// A vector of some scalars. One that repeats a constant is a constant, which built-ins look for.
    fn vector(&mut self, lanes: &[Value]) -> Value {
        match lanes.iter().all(|&lane| lane == lanes[0]) {
            true => self.splat(lanes[0], lanes.len() as u16),
            false => self.build(lanes),
        }
    }

    fn lanes_of(&mut self, vector: Value) -> Vec<Value> {
        (0..self.ty(vector).lanes).map(|lane| self.extract(vector, lane)).collect()
    }
}
