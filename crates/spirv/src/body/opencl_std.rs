//! The extended instructions of `OpenCL.std`. Nearly all are named as in OpenCL C.

use std::sync::LazyLock;

use clc_frontend::builtin::Ty;
use ferrocl_ir::{self as ir, Space, Value};
use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE;
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::builtin::Sign::{Signed, Unsigned};
use super::{Body, Emit, convert};
use crate::error::{Problem, Result};
use crate::unit::Item;
use crate::words::Inst;

/// The functions whose integers are `int`s, though their names do not say so.
const WITH_INTS: &[&str] = &["frexp", "ldexp", "lgamma_r", "pown", "remquo", "rootn"];

pub(super) fn find(op: Op) -> Option<Emit> {
    (op == Op::ExtInst).then_some(extended)
}

fn extended(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    static NAMES: LazyLock<FxHashMap<u32, &str>> = LazyLock::new(|| {
        let entries = OPENCL_STD_100_INSTRUCTION_TABLE.iter();
        entries.map(|entry| (entry.opcode.into(), entry.opname)).collect()
    });

    let ([set, number], operands) = inst.split()?;
    let Some(Item::OpenClStd) = body.unit.items.get(&set) else {
        return Err(Problem::Expected(set, "a set of instructions"));
    };
    let name =
        *NAMES.get(&number).ok_or(Problem::Malformed("an extended instruction is unknown"))?;
    let inst = &Inst { operands, ..*inst };
    match name {
        "fclamp" => body.forward(inst, "clamp", Signed),
        "fmax_common" => body.forward(inst, "max", Signed),
        "fmin_common" => body.forward(inst, "min", Signed),
        "prefetch" => body.nothing(),
        "printf" => {
            let mut args = body.args(operands, Signed)?;
            // The format may be in any memory (`SPV_EXT_relaxed_printf_string_address_space`).
            if let Some((Ty::Pointer(pointer), format)) = args.first_mut() {
                pointer.space = Space::Constant;
                *format = body.bits(*format, ir::Type::ptr(Space::Constant));
            }
            body.builtin(inst, name, &args)
        }
        "s_upsample" => {
            let [high, low] = inst.take()?;
            let args = [body.arg(high, Signed)?, body.arg(low, Unsigned)?];
            body.builtin(inst, "upsample", &args)
        }
        _ if name.starts_with("vload") || name.starts_with("vstore") => {
            load_or_store(body, inst, name)
        }
        _ if WITH_INTS.contains(&name) => body.forward(inst, name, Signed),
        _ => match name.strip_prefix("s_") {
            Some(name) => body.forward(inst, name, Signed),
            None => body.forward(inst, name.strip_prefix("u_").unwrap_or(name), Unsigned),
        },
    }
}

/// OpenCL C has the number of lanes and the rounding mode in the function's name.
fn load_or_store(body: &mut Body<'_, '_>, inst: &Inst<'_>, name: &str) -> Result<Value> {
    let (args, lanes, suffix) = if name.starts_with("vload") {
        (body.args(&inst.take::<2>()?, Unsigned)?, body.result(inst)?.ir().lanes, "")
    } else {
        let args = body.args(&inst.take::<3>()?, Unsigned)?;
        let suffix =
            if name.ends_with("_r") { convert::rounding(inst.take::<4>()?[3])? } else { "" };
        let lanes = body.ty(args[0].1).lanes;
        (args, lanes, suffix)
    };
    let base = name.trim_end_matches("_r").trim_end_matches('n');
    let lanes = if lanes == 1 { String::new() } else { lanes.to_string() };
    body.builtin(inst, &format!("{base}{lanes}{suffix}"), &args)
}
