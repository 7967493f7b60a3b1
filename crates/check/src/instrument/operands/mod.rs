//! Checks the operands that the IR and the library accept though the language does not.

mod arithmetic;
mod events;
mod images;
mod pipes;
mod sub_groups;

use ferrocl_ir::{Builder, Cond, Function, Host, Inline, Op, Promise, Type, Unary, Value};
use ferrocl_opt::rewrite;
use rustc_hash::FxHashSet;

use self::arithmetic::{
    any_lane, divides_by_zero, is_greater, is_out_of_range, is_too_wide, makes_nan, overflows,
};
use super::support::Support;
use super::{Functions, Purpose, births, is_library, named, when};
use crate::layout::Alarm;
use crate::plan::{Action, Birth, Site};
use crate::{Kind, Plan};

/// How the names of the library's image functions start. Each takes an image, how many dimensions
/// are sampled and whether there are layers; then three coordinates, and a sampler or a colour.
const IMAGE_FUNCTIONS: [(&str, Action); 3] =
    [("__read_pixel", Action::Read), ("__sample", Action::Read), ("__write_pixel", Action::Write)];

struct Checker<'a> {
    plan: &'a mut Plan,
    support: &'a Support,
    /// What has been promised for the next call: the event of a copy, and the sign of a pixel.
    event: Option<Value>,
    is_signed: Option<Value>,
}

pub(super) fn check(
    func: &mut Function,
    callees: &Functions,
    purpose: Purpose,
    plan: &mut Plan,
    support: &Support,
) {
    let (kinds, mut checker) =
        (plan.kinds, Checker { plan, support, event: None, is_signed: None });
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        if let Op::Promise(promise) = inst.op {
            return Some(checker.promise(b, promise, &inst.args));
        }
        let built_in = inst.op.callee().and_then(|id| callees.get(id)).filter(|it| is_library(it));
        let name = built_in.map_or("", |callee| &callee.name);
        if let Some(&(_, action)) = IMAGE_FUNCTIONS.iter().find(|it| name.starts_with(it.0)) {
            checker.image(b, name, action, &inst.args);
            let may_blend_marks = name == "__sample_float" && purpose.marked_arguments != 0;
            return may_blend_marks.then(|| checker.blend(b, value));
        }
        if name.starts_with("__copy_to_") {
            if kinds.has(Kind::Copy) {
                checker.copy(b, &inst.args);
            }
            if inst.loc.line != 0 {
                b.func[value].loc = checker.plan.for_copy(inst.loc);
            }
            return None;
        }
        if inst.op == Op::Host(Host::Service) && kinds.has(Kind::Bounds) {
            events::touch_events(b, inst.args[0], inst.args[1]);
        }
        b.func[b.block].insts.push(value);
        if built_in.is_some() && kinds.has(Kind::Pipe) {
            checker.pipe(b, name, value);
        }
        let computes = built_in.is_some()
            || matches!(inst.op, Op::Unary(Unary::Sqrt) | Op::Binary(_) | Op::Fma | Op::MulAdd);
        let mut test = |kind, alarm, action, find: fn(&mut Builder<'_>, Value) -> Option<Value>| {
            if let Some(faulty) = kinds.has(kind).then(|| find(b, value)).flatten() {
                checker.raise_if(b, faulty, alarm, action);
            }
        };
        test(Kind::Division, Alarm::Division, Action::Division, divides_by_zero);
        test(Kind::Overflow, Alarm::Overflow, Action::Arithmetic, overflows);
        if computes {
            test(Kind::Nan, Alarm::Nan, Action::Arithmetic, makes_nan);
        }
        Some(value)
    });
}

/// Drops the checks of subscripts that folding has settled, or that their block has made already. Until
/// now each was a single instruction, so as not to keep loops from being unrolled.
pub(super) fn settle_subscripts(functions: &mut Functions) {
    let Some(helper) = named(functions, "__check_index") else { return };
    functions[helper].inline = Inline::Always;
    for func in functions.values_mut() {
        for block in func.blocks.ids() {
            let (mut insts, mut seen) =
                (std::mem::take(&mut func[block].insts), FxHashSet::default());
            insts.retain(|&inst| match (func[inst].op, &func[inst].args[..]) {
                (Op::Call(callee), &[index, count, _]) if callee == helper => {
                    let known = func.as_const(index).zip(func.as_const(count));
                    known.is_none_or(|(index, count)| index >= count) && seen.insert((index, count))
                }
                _ => true,
            });
            func[block].insts = insts;
        }
    }
}

impl Checker<'_> {
    fn raise_if(&mut self, b: &mut Builder<'_>, faulty: Value, alarm: Alarm, action: Action) {
        let (site, faulty) = (self.plan.site(Site::at(b.loc, action)), any_lane(b, faulty));
        when(b, faulty, true, |b| {
            let facts = [Type::I32, Type::I64, Type::I64].map(|ty| b.int(ty, 0));
            self.support.raise(b, alarm, site, facts);
        });
    }

    /// Emits the check of a promise, and gives its result.
    fn promise(&mut self, b: &mut Builder<'_>, promise: Promise, args: &[Value]) -> Value {
        let kinds = self.plan.kinds;
        match (promise, args) {
            (Promise::Below, &[index, count]) if kinds.has(Kind::Bounds) => {
                let site = self.site(b, Action::Subscript);
                self.support.check_index.call(b, &[index, count, site]);
            }
            (Promise::FitsSigned | Promise::FitsUnsigned, &[number, bits])
                if let Some(bits) = b.func.as_const(bits) =>
            {
                let (is_float, is_signed) =
                    (b.ty(number).scalar.is_float(), promise == Promise::FitsSigned);
                if is_float && kinds.has(Kind::Conversion) {
                    let faulty = is_out_of_range(b, number, is_signed, bits);
                    self.raise_if(b, faulty, Alarm::Conversion, Action::Arithmetic);
                } else if !is_float && kinds.has(Kind::Domain) {
                    let faulty = is_too_wide(b, number, is_signed, bits);
                    self.raise_if(b, faulty, Alarm::Factor, Action::Call);
                }
            }
            (Promise::AtMostSigned | Promise::AtMostUnsigned, &[low, high])
                if kinds.has(Kind::Domain) =>
            {
                let faulty = is_greater(b, low, high, promise == Promise::AtMostSigned);
                self.raise_if(b, faulty, Alarm::Limits, Action::Call);
            }
            (Promise::Uniform, &[source]) if kinds.has(Kind::Barrier) => self.compare(b, source),
            (Promise::Agreed, &[term]) if kinds.has(Kind::Barrier) => {
                self.support.herald_passes.call(b, &[term]);
            }
            (Promise::Together, &[size]) if kinds.has(Kind::Barrier) => self.roll_call(b, size),
            (Promise::Unreturned, &[result]) if kinds.has(Kind::Unwritten) => {
                let birth = Birth::Function(self.plan.bare(b.loc));
                return births::unset(b, self.plan, birth, b.ty(result)).unwrap_or(result);
            }
            (Promise::Unreturned, &[result, size])
                if kinds.has(Kind::Unwritten)
                    && b.func.params().contains(&result)
                    && let Some(size) = b.func.as_const(size) =>
            {
                let birth = Birth::Function(self.plan.bare(b.loc));
                births::unset_bytes(b, self.plan, birth, result, size);
            }
            (Promise::Present, &[value, source]) if kinds.has(Kind::Unwritten) => {
                return self.exchange(b, value, source);
            }
            (Promise::Signed, &[_, is_signed]) => self.is_signed = Some(is_signed),
            (Promise::Awaited, &[given]) if kinds.has(Kind::Copy) => {
                let own = b.int(Type::I64, 1 << (self.plan.copies.len() % 64));
                let site = self.plan.site(Site::at(b.loc, Action::Call));
                self.plan.copies.push(site);
                let is_new = b.cmp_imm(Cond::Eq, given, 0);
                return *self.event.insert(b.select(is_new, own, given));
            }
            (Promise::Events, &[count, list]) if kinds.has(Kind::Copy) => self.wait(b, count, list),
            _ => {}
        }
        args[0]
    }

    fn site(&mut self, b: &mut Builder<'_>, action: Action) -> Value {
        b.int(Type::I32, self.plan.site(Site::at(b.loc, action)).into())
    }
}
