//! `OpSpecConstantOp`.
//!
//! The operation is translated as in any function, into one of its own, whose few instructions are
//! then evaluated. So a constant has the value that the same operation has when it runs. Only what
//! would go through memory or the library is done here by hand.

use ferrocl_ir::{Binary, Block, Cast, Function, Op as IrOp, Scalar, Terminator, Value, eval};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::body::Body;
use crate::constant::Constant;
use crate::error::{Problem, Result, require};
use crate::types::Type;
use crate::unit::Unit;
use crate::words::Inst;

impl<'a> Unit<'a> {
    pub fn fold(&mut self, outer: &Inst<'a>) -> Result<Constant> {
        let ([opcode], operands) = outer.split()?;
        let op = Op::from_u32(opcode).ok_or(Problem::Malformed("an opcode is unknown"))?;
        let (inst, ty) = (&Inst { op, operands, ..*outer }, self.types.of_values(outer.ty)?);
        let (made, constant) = match op {
            Op::CompositeExtract => {
                let ([composite], indices) = inst.split()?;
                indices.iter().try_fold(self.constant(composite)?, |(ty, whole), &index| {
                    Ok::<_, Problem>((
                        self.types.part(ty, index.into())?.0,
                        whole.part(index as usize),
                    ))
                })?
            }
            Op::CompositeInsert => {
                let ([part, composite], indices) = inst.split()?;
                let whole = self.constant(composite)?;
                (whole.0, self.insert(whole, indices, self.constant(part)?)?)
            }
            Op::Select if ty.is_aggregate() => {
                let [condition, if_true, if_false] = inst.take()?;
                let is_true = self.constant(condition)?.1.bits() != Some(0);
                self.constant(if is_true { if_true } else { if_false })?
            }
            Op::FRem | Op::FMod => self.remainder(inst)?,
            _ if ty.is_aggregate() => return Err(not_constant(op)),
            _ => {
                let mut func = Function::new("", &[], ferrocl_ir::Type::VOID);
                let value = Body::new(self, &mut func).compute(inst)?;
                require(func.ty(value) == ty.ir(), "the result has the wrong type")?;
                func[Block::ENTRY].term = Terminator::Return(None);
                ferrocl_ir::verify_function(&self.module, &func).map_err(Problem::Invalid)?;
                self.code.spend(func.values.len() as u64)?;
                (ty, evaluate(&func, value).ok_or_else(|| not_constant(op))?)
            }
        };
        require(made.is_like(ty), "the result has the wrong type").map(|()| constant)
    }

    fn insert(
        &mut self,
        (ty, whole): (Type, Constant),
        indices: &[u32],
        part: (Type, Constant),
    ) -> Result<Constant> {
        let Some((&index, rest)) = indices.split_first() else {
            return require(ty.is_like(part.0), "a part has the wrong type").map(|()| part.1);
        };
        let inner = self.types.part(ty, index.into())?.0;
        self.data.spend(ty.count().saturating_mul(8))?;
        let mut parts: Vec<Constant> = (0..ty.count() as usize).map(|at| whole.part(at)).collect();
        parts[index as usize] = self.insert((inner, whole.part(index as usize)), rest, part)?;
        Ok(Constant::Parts(parts.into()))
    }

    fn remainder(&self, inst: &Inst<'_>) -> Result<(Type, Constant)> {
        let [a, b] = inst.take()?;
        let ((ty, a), (other, b)) = (self.constant(a)?, self.constant(b)?);
        let scalar = ty.ir().scalar;
        require(scalar.is_float() && ty.is_like(other), "the operands have the wrong types")?;
        let lanes = (0..ty.ir().lanes.into()).map(|lane| {
            let [a, b] = [&a, &b].map(|x| eval::float(scalar, x.part(lane).bits().unwrap_or(0)));
            let rest = a % b;
            let is_opposed = inst.op == Op::FMod && rest != 0.0 && (rest < 0.0) != (b < 0.0);
            let bits = (if is_opposed { rest + b } else { rest }).to_bits();
            let narrow = || eval::lane(IrOp::Cast(Cast::FloatResize), Scalar::F64, scalar, &[bits]);
            Constant::Bits(if scalar == Scalar::F64 { bits } else { narrow().unwrap_or(0) })
        });
        Ok((ty, whole(lanes.collect())))
    }
}

fn not_constant(op: Op) -> Problem {
    Problem::unsupported(format_args!("this Op{op:?} in a constant"))
}

fn whole(lanes: Vec<Constant>) -> Constant {
    match &lanes[..] {
        [only] => only.clone(),
        _ => Constant::Parts(lanes.into()),
    }
}

/// The value of an instruction of a function that has just one block.
fn evaluate(func: &Function, result: Value) -> Option<Constant> {
    let mut known: FxHashMap<Value, Vec<Constant>> = FxHashMap::default();
    for (value, inst) in func.values.iter() {
        let args: Vec<&[Constant]> =
            inst.args.iter().map(|arg| known.get(arg).map(Vec::as_slice)).collect::<Option<_>>()?;
        let count = usize::from(inst.ty.lanes);
        let from = inst.args.first().map_or(inst.ty, |&arg| func.ty(arg));
        let lanes = match (inst.op, &args[..]) {
            (IrOp::Const(bits), _) => vec![Constant::Bits(bits); count],
            (IrOp::Undef, _) => vec![Constant::Bits(0); count],
            (IrOp::Global(global), _) => vec![Constant::Address(global, 0)],
            (IrOp::Splat, [[lane]]) => vec![lane.clone(); count],
            (IrOp::Build, _) => args.concat(),
            (IrOp::Extract(lane), [vector]) => vec![vector.get(usize::from(lane))?.clone()],
            (IrOp::Cast(Cast::Bits), [lanes]) if lanes.len() != count => {
                let size = from.scalar.bytes() as usize;
                let bits: Vec<u64> = lanes.iter().map(Constant::bits).collect::<Option<_>>()?;
                let bytes: Vec<u8> = bits
                    .iter()
                    .flat_map(|bits| bits.to_le_bytes().into_iter().take(size))
                    .collect();
                let join = |part: &[u8]| {
                    part.iter().rev().fold(0, |high, &low| high << 8 | u64::from(low))
                };
                let parts = bytes.chunks((inst.ty.scalar.bytes() as usize).max(1));
                parts.map(|part| Constant::Bits(join(part))).collect()
            }
            (op, _) => {
                let each = (0..count).map(|at| {
                    let args = args.iter().map(|arg| arg.get(at).or(arg.first()).cloned());
                    lane(op, from.scalar, inst.ty.scalar, &args.collect::<Option<Vec<_>>>()?)
                });
                each.collect::<Option<_>>()?
            }
        };
        known.insert(value, Some(lanes).filter(|lanes: &Vec<_>| lanes.len() == count)?);
    }
    known.remove(&result).map(whole)
}

fn lane(op: IrOp, from: Scalar, to: Scalar, args: &[Constant]) -> Option<Constant> {
    let moved = |base: &Constant, bytes: i64| match *base {
        Constant::Address(global, offset) => {
            Some(Constant::Address(global, offset.wrapping_add(bytes)))
        }
        _ => Some(Constant::Bits(base.bits()?.wrapping_add_signed(bytes) & to.ones())),
    };
    match (op, args) {
        (IrOp::Index(scale), [base, index]) => {
            moved(base, scale.wrapping_mul(index.bits()? as i64))
        }
        (IrOp::Binary(Binary::Add), [bytes, base @ Constant::Address(..)] | [base, bytes]) => {
            moved(base, bytes.bits()? as i64)
        }
        (IrOp::Binary(Binary::Sub), [base @ Constant::Address(..), bytes]) => {
            moved(base, (bytes.bits()? as i64).wrapping_neg())
        }
        (IrOp::Cast(Cast::Bits), [address @ Constant::Address(..)]) if !to.is_float() => {
            Some(address.clone())
        }
        (IrOp::Select, [condition, a, b]) => {
            Some(if condition.bits()? != 0 { a } else { b }.clone())
        }
        _ => {
            let bits: Vec<u64> = args.iter().map(Constant::bits).collect::<Option<_>>()?;
            eval::lane(op, from, to, &bits).map(Constant::Bits)
        }
    }
}
