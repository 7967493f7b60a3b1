//! Changes the address spaces of pointers; above all, finds out which each generic pointer is in.
//!
//! A generic pointer may alias anything, and hides a slot from the passes that take private memory
//! apart. Most come from one space, which casts, indexing, selects and block parameters pass on.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Block, Builder, Cast, Function, Inst, Op, Scalar, Space, Table, Terminator, Type, Value,
};

use crate::rewrite;

const GENERIC: Type = Type::ptr(Space::Generic);

/// Gives each generic pointer that can be in only one space that type, and says whether there was
/// one. The function has not been vectorised. Folding then removes the casts.
pub(crate) fn infer_spaces(func: &mut Function) -> bool {
    let is_widening = |inst: Value| {
        let inst = &func[inst];
        inst.ty == GENERIC && inst.op == Op::Cast(Cast::Bits) && func.ty(inst.args[0]) != Type::I64
    };
    if !func.insts().any(is_widening) {
        return false;
    }
    let cfg = Cfg::new(func);
    let spaces = solve(func, &cfg);
    let known = |value: Value| spaces.get(value).copied()?.filter(|&space| space != Space::Generic);
    for value in spaces.ids() {
        if let Some(space) = known(value) {
            func[value].ty = Type::ptr(space);
        }
    }

    // The operands that must stay generic, or must follow their result, get a cast.
    let mut changed = false;
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        if let (Op::InSpace(asked), Some(space)) =
            (inst.op, inst.args.first().and_then(|&p| known(p)))
        {
            changed = true;
            return Some(b.int(Type::BOOL, (asked == space).into()));
        }
        for (position, &arg) in inst.args.iter().enumerate() {
            let wanted = match (inst.op, position) {
                (Op::Index(_), 0) | (Op::Select, 1 | 2) if known(value).is_some() => inst.ty,
                _ if known(arg).is_none() => continue,
                (Op::Load(_) | Op::Store(_) | Op::Zero(..) | Op::Atomic(..), 0)
                | (Op::Copy(..) | Op::Cast(Cast::Bits), _) => b.ty(arg),
                (Op::Cmp(_), _) if known(inst.args[0]) == known(inst.args[1]) => b.ty(arg),
                _ => GENERIC,
            };
            changed |= wanted != GENERIC;
            b.func[value].args[position] = convert(b, arg, wanted);
        }
        None
    });
    for &block in &cfg.order {
        let mut term = mem::take(&mut func[block].term);
        let mut b = Builder::new(func, block);
        if let Terminator::Return(Some(result)) = &mut term {
            let ty = b.func.result;
            *result = convert(&mut b, *result, ty);
        }
        for edge in term.edges_mut() {
            for (position, arg) in edge.args.iter_mut().enumerate() {
                let ty = b.ty(b.func[edge.to].params[position]);
                *arg = convert(&mut b, *arg, ty);
            }
        }
        b.terminate(term);
    }
    changed
}

fn convert(b: &mut Builder<'_>, value: Value, to: Type) -> Value {
    match b.func[value].op {
        op @ (Op::Const(_) | Op::Undef) if b.ty(value) != to => b.func.intern(op, to),
        _ => b.bits(value, to),
    }
}

/// The space of each generic pointer: none for one that is only ever null, which fits any.
fn solve(func: &Function, cfg: &Cfg) -> Table<Value, Option<Space>> {
    let mut spaces = func.values.side(None);
    let mut users: Table<Value, Vec<Value>> = func.values.side(Vec::new());
    let mut work: Vec<(Value, Space)> = Vec::new();
    let mut flows = |from: Value, to: Value, work: &mut Vec<_>| match func.ty(from).scalar.space() {
        _ if func.ty(to) != GENERIC => {}
        Some(Space::Generic) if func.as_const(from).is_none_or(|bits| bits == 0) => {
            users[from].push(to);
        }
        Some(space @ (Space::Private | Space::Local | Space::Global)) => work.push((to, space)),
        _ => work.push((to, Space::Generic)),
    };
    work.extend(func.params().iter().map(|&param| (param, Space::Generic)));
    for &block in &cfg.order {
        for &inst in func[block].insts.iter().filter(|&&inst| func.ty(inst) == GENERIC) {
            let sources = match func[inst].op {
                Op::Cast(Cast::Bits) | Op::Index(_) => &func[inst].args[..1],
                Op::Select => &func[inst].args[1..],
                _ => &[],
            };
            work.extend(sources.is_empty().then_some((inst, Space::Generic)));
            sources.iter().for_each(|&source| flows(source, inst, &mut work));
        }
        for edge in func[block].term.edges() {
            let pairs = edge.args.iter().zip(&func[edge.to].params);
            pairs.for_each(|(&arg, &param)| flows(arg, param, &mut work));
        }
    }
    while let Some((value, space)) = work.pop() {
        let met = if spaces[value].is_none_or(|own| own == space) { space } else { Space::Generic };
        if spaces[value].replace(met) != Some(met) {
            work.extend(users[value].iter().map(|&user| (user, met)));
        }
    }
    spaces
}

/// Makes every pointer into `from` one into `to`, so that no pass takes the two to be apart. It must be
/// done to all functions alike. The module's variables keep their types, as do the parameters of the
/// function that the host launches, and are cast.
pub fn merge_space(func: &mut Function, is_launched: bool, from: Space, to: Space) {
    let (from, to) = (Scalar::Ptr(from), Scalar::Ptr(to));
    let moved = |ty: Type| if ty.scalar == from { ty.of(to) } else { ty };
    let (mut replaced, mut casts) = (func.values.side(None), Vec::new());
    func.result = moved(func.result);
    for value in replaced.ids() {
        let Inst { op, ty, loc, .. } = func[value];
        if ty.scalar != from || matches!(op, Op::Global(_)) {
            continue;
        }
        if func.is_floating(value) {
            replaced[value] = Some(func.intern(op, moved(ty)));
        } else if is_launched && func.params().contains(&value) {
            replaced[value] = Some(func.add_value(Op::Cast(Cast::Bits), moved(ty), &[value], loc));
            casts.extend(replaced[value]);
        } else {
            func[value].ty = moved(ty);
        }
    }
    func.map_uses(|value| replaced[value].unwrap_or(value));
    func[Block::ENTRY].insts.splice(..0, casts);
    rewrite(func, |b, value| {
        let Inst { op, ty, .. } = b.func[value];
        (matches!(op, Op::Global(_)) && ty.scalar == from).then(|| {
            let own = b.emit(op, ty, &[]);
            b.bits(own, moved(ty))
        })
    });
}
