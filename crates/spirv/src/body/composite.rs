//! Making and taking apart vectors, arrays and structs.

use ferrocl_ir::{Cond, Value};
use rspirv::spirv::Op;

use super::{Body, Emit, Operand};
use crate::error::{Problem, Result, require};
use crate::types::Type;
use crate::words::Inst;

pub(super) fn find(op: Op) -> Option<Emit> {
    Some(match op {
        Op::Undef => |body, inst| {
            let ty = body.result(inst)?;
            Ok(if ty.is_aggregate() { body.slot(ty) } else { body.func.undef(ty.ir()) })
        },
        Op::CopyObject | Op::ExpectKHR | Op::ArithmeticFenceEXT => |body, inst| {
            let [source] = inst.take()?;
            let operand = body.operand(source)?;
            require(operand.ty.is_like(body.result(inst)?), "the result has the wrong type")?;
            body.derive(inst.id, source);
            body.samplers.extend(body.samplers.get(&source).map(|&sampler| (inst.id, sampler)));
            Ok(operand.value)
        },
        Op::AssumeTrueKHR => |body, _| body.nothing(),
        Op::CopyLogical => |body, inst| {
            let (from, ty) = (body.operand(inst.take::<1>()?[0])?, body.result(inst)?);
            let to = body.slot(ty);
            copy_logical(body, to, ty, from).map(|()| to)
        },
        Op::Select => select,
        Op::CompositeConstruct => construct,
        Op::CompositeExtract => extract,
        Op::CompositeInsert => insert,
        Op::VectorShuffle => shuffle,
        Op::VectorExtractDynamic => |body, inst| {
            let [vector, index] = body.values(inst)?;
            let lanes = body.lanes_of(vector);
            Ok((0..).zip(&lanes).skip(1).fold(lanes[0], |otherwise, (position, &lane)| {
                let is_chosen = body.cmp_imm(Cond::Eq, index, position);
                body.select(is_chosen, lane, otherwise)
            }))
        },
        Op::VectorInsertDynamic => |body, inst| {
            let [vector, new, index] = body.values(inst)?;
            let lanes = (0..).zip(body.lanes_of(vector)).map(|(position, old)| {
                let is_chosen = body.cmp_imm(Cond::Eq, index, position);
                body.select(is_chosen, new, old)
            });
            let lanes: Vec<_> = lanes.collect();
            Ok(body.build(&lanes))
        },
        _ => return None,
    })
}

impl Body<'_, '_> {
    /// A new array or struct of these parts.
    pub(super) fn aggregate(&mut self, ty: Type, parts: &[Operand]) -> Result<Value> {
        let is_whole = ty.is_aggregate() && ty.count() == parts.len() as u64;
        require(is_whole, "a composite has the wrong number of parts")?;
        let whole = self.slot(ty);
        for (index, &part) in (0..).zip(parts) {
            let (wanted, offset) = self.unit.types.part(ty, index)?;
            require(part.ty.is_like(wanted), "a part has the wrong type")?;
            let place = self.offset(whole, offset as i64);
            self.put(place, part);
        }
        Ok(whole)
    }

    /// Where some indices lead in an array or struct, and what is there.
    fn locate(&mut self, start: Value, ty: Type, indices: &[u32]) -> Result<(Value, Type)> {
        let (ty, offset) = indices.iter().try_fold((ty, 0), |(ty, outer), &index| {
            self.unit.types.part(ty, index.into()).map(|(part, inner)| (part, outer + inner))
        })?;
        Ok((self.offset(start, offset as i64), ty))
    }
}

fn select(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([condition, a, b], ty) = (inst.take()?, body.result(inst)?);
    let (condition, a, b) = (body.value(condition)?, body.operand(a)?, body.operand(b)?);
    require(a.ty.is_like(ty) && b.ty.is_like(ty), "the result has the wrong type")?;
    let [a, b] = [a.value, b.value].map(|choice| match body.ty(choice) == ty.ir() {
        true => choice,
        // Both must be in the same memory.
        false => body.duplicate(choice, ty),
    });
    Ok(body.select(condition, a, b))
}

fn construct(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ty = body.result(inst)?;
    if ty.is_aggregate() {
        let parts = inst.operands.iter().map(|&id| body.operand(id)).collect::<Result<Vec<_>>>()?;
        return body.aggregate(ty, &parts);
    }
    let mut lanes = Vec::new();
    for &id in inst.operands.iter().take(17) {
        let part = body.value(id)?;
        lanes.extend(body.lanes_of(part));
    }
    require(lanes.len() == ty.ir().lanes.into(), "a composite has the wrong number of parts")?;
    Ok(body.vector(&lanes))
}

/// The lane that a list of indices names in a vector.
fn lane_of(vector: Type, indices: &[u32]) -> Result<u16> {
    match *indices {
        [lane] if u64::from(lane) < vector.count() => Ok(lane as u16),
        _ => Err(Problem::Malformed("an index is out of range")),
    }
}

fn extract(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([whole], indices) = inst.split()?;
    let Operand { ty, value } = body.operand(whole)?;
    if !ty.is_aggregate() {
        return Ok(body.extract(value, lane_of(ty, indices)?));
    }
    let (place, part) = body.locate(value, ty, indices)?;
    require(part.is_like(body.result(inst)?), "the result has the wrong type")?;
    Ok(body.view(place, part))
}

fn insert(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([part, whole], indices) = inst.split()?;
    let (part, Operand { ty, value }) = (body.operand(part)?, body.operand(whole)?);
    require(ty.is_like(body.result(inst)?), "the result has the wrong type")?;
    if !ty.is_aggregate() {
        return Ok(body.builder.insert(value, lane_of(ty, indices)?, part.value));
    }
    let copy = body.duplicate(value, ty);
    let (place, wanted) = body.locate(copy, ty, indices)?;
    require(part.ty.is_like(wanted), "a part has the wrong type")?;
    body.put(place, part);
    Ok(copy)
}

fn shuffle(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([a, b], ty) = (body.values(inst)?, body.result(inst)?.ir());
    let (picks, first) = (&inst.operands[2..], u32::from(body.ty(a).lanes));
    require(picks.len() == ty.lanes.into(), "a composite has the wrong number of parts")?;
    let lanes = picks.iter().map(|&pick| match pick {
        u32::MAX => Ok(body.func.undef(ty.lane())),
        _ if pick < first => Ok(body.extract(a, pick as u16)),
        _ if pick - first < body.ty(b).lanes.into() => Ok(body.extract(b, (pick - first) as u16)),
        _ => Err(Problem::Malformed("an index is out of range")),
    });
    let lanes = lanes.collect::<Result<Vec<_>>>()?;
    require(lanes.iter().all(|&lane| body.ty(lane) == ty.lane()), "a part has the wrong type")?;
    Ok(body.vector(&lanes))
}

/// Copies part by part, since one of the types may be packed.
fn copy_logical(body: &mut Body<'_, '_>, to: Value, ty: Type, from: Operand) -> Result<()> {
    body.unit.code.spend(4)?;
    if from.ty.is_like(ty) {
        body.put(to, from);
        return Ok(());
    }
    let is_matching = ty.is_aggregate() && from.ty.is_aggregate() && ty.count() == from.ty.count();
    require(is_matching, "the types do not match logically")?;
    let elements = (body.unit.types.element(ty), body.unit.types.element(from.ty));
    if matches!(elements, (Ok(a), Ok(b)) if a.is_like(b)) {
        body.put(to, from);
        return Ok(());
    }
    (0..ty.count()).try_for_each(|index| {
        let (target, target_ty) = body.locate(to, ty, &[index as u32])?;
        let (source, ty) = body.locate(from.value, from.ty, &[index as u32])?;
        let value = body.view(source, ty);
        copy_logical(body, target, target_ty, Operand { ty, value })
    })
}
