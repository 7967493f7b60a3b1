//! Compiles checks into a kernel.
//!
//! 1. [`calls`] gives each place its call stack. [`operands`] checks arithmetic, subscripts and the
//!    calls of built-in functions, and [`births`] makes undefined values opaque, before folding can
//!    hide either. So do [`lives`] for the ends of variables, and [`passes`] for the
//!    loops around barriers.
//! 2. Calls are inlined and private memory is taken apart, as for any kernel. Most pointers then
//!    plainly come from one object, and code from the built-in library has its caller's location.
//! 3. [`objects`] numbers the objects, and finds what the whole kernel does to them; [`phases`]
//!    finds what it does between two barriers.
//! 4. [`body`] gives each pointer its object and its offset there, as values of their own. With
//!    those, [`guard`] keeps each access inside the object, [`shadow`] notes who touched what
//!    and [`clock`] when, and [`barrier`] counts who arrives, unless all plainly [`converge`]. [`marks`]
//!    and [`marked_memory`] follow what nothing wrote.

mod access;
mod barrier;
mod births;
mod body;
mod calls;
mod clock;
mod converge;
mod guard;
mod lives;
mod marked_memory;
mod marks;
mod objects;
mod operands;
mod passes;
mod phases;
mod shadow;
mod support;

use ferrocl_abi::kernel::{ArgInfo, ArgKind};
use ferrocl_ir::{
    Binary, Builder, Form, FuncId, Function, Host, Id, Inline, Loc, Module, Op, Space, SubGroupOp,
    Table, Type, Value,
};
use ferrocl_opt::pass::{Pass, Supervisor};
use ferrocl_opt::{self as opt, Eagerness, Facts, TooLarge};
use rustc_hash::FxHashSet;

use self::objects::Survey;
use self::support::{Ordering, Support};
use crate::{Kind, Kinds, Plan};

type Functions = Table<FuncId, Function>;

/// Checks would make loops too large to unroll later, and with that keep arrays out of registers.
const UNROLL_BUDGET: usize = 200;

/// A kernel with its checks.
pub struct Instrumented {
    /// Its variables have the ids that they had, and all but the local ones the same layout.
    pub module: Module,
    /// It takes [`crate::Monitor::table`] and [`crate::Monitor::state_size`] after its own arguments.
    pub kernel: FuncId,
    /// What a [`crate::Monitor`] needs to know of it.
    pub plan: Plan,
}

/// The launches that checked code is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Purpose {
    /// What is checked.
    pub kinds: Kinds,
    /// What [`crate::has_aliases`] says of them.
    pub has_aliases: bool,
    /// Whether a `restrict` that does not hold goes unreported.
    pub trusts_restrict: bool,
    /// The bits that [`crate::marked_arguments`] may give for them.
    pub marked_arguments: u64,
    /// Whether pointers in memory may lead to allocations that have marks.
    pub has_marked_allocations: bool,
    /// What [`crate::shares_pixels`] says of them.
    pub shares_pixels: bool,
}

/// Adds checks to a kernel of a linked module.
pub fn instrument(
    module: &Module,
    kernel: FuncId,
    sub_group_size: u16,
    purpose: Purpose,
) -> Result<Instrumented, TooLarge> {
    let kinds = purpose.kinds;
    let mut plan = Plan::new(kinds, module.functions[kernel].name.clone(), module.files.clone());
    plan.is_block = module.functions[kernel].kernel.as_ref().is_some_and(|it| it.hidden);
    let mut functions = module.functions.clone();
    calls::unfold(&mut functions, kernel, &mut plan);
    let reached = opt::callees_first(kernel, |id| &functions[id]);
    let moves_bytes =
        |name: &str| ["__read_bytes_", "__write_bytes_"].iter().any(|it| name.starts_with(it));
    plan.follows_constants = purpose.has_aliases;
    plan.follows_pixels =
        !purpose.shares_pixels && !reached.iter().any(|&id| moves_bytes(&functions[id].name));
    let copies = check_source(module, &mut functions, &reached, purpose, &mut plan);
    let closed = births::close_library(&mut functions, &reached, kinds);

    let (globals, unroll_budget) = (Some(&module.globals), UNROLL_BUDGET);
    let is_stepped = has_op(&functions, |op| op == Op::Host(Host::Describe));
    let supervisor = is_stepped.then_some(&KeepLoops as &dyn Supervisor);
    let facts = Facts { globals, unroll_budget, supervisor, ..Facts::default() };
    let mut functions = inline(opt::reachable(&functions, kernel), &facts, kinds)?;
    let (own, kernel) = (functions.ids(), FuncId::new(functions.len() - 1));
    let mut globals = module.globals.clone();
    for func in functions.values_mut() {
        func.inline = closed.get(&func.name).copied().unwrap_or(func.inline);
    }
    operands::settle_subscripts(&mut functions);
    let survey = Survey::new(&mut functions, &mut globals, &mut plan, copies, purpose);

    plan.has_steps = has_sub_group_barrier(&functions[kernel]);
    let stepping = plan.has_steps.then_some(sub_group_size);
    let ordering = Ordering { stepping, has_long_copies: plan.has_long_copies };
    let support = Support::append_to(&mut functions, ordering, Space::Global);
    let has_local = checks_races(kinds) && plan.objects.iter().any(|it| it.space == Space::Local);
    let local_support =
        has_local.then(|| Support::append_to(&mut functions, ordering, Space::Local));
    for id in own {
        let func = &mut functions[id];
        if survey.is_checked(id) {
            body::rewrite(func, id, &survey, &mut plan, &support, local_support.as_ref());
            // Or the rare paths would share offsets with the common one, and keep them alive there.
            opt::pass::DEAD.run(func, &facts);
        }
        if id != kernel {
            func.kernel = None;
        }
    }
    let signature = functions[kernel].kernel.as_mut().expect("only kernels are instrumented");
    signature.args.extend([ArgKind::Constant, ArgKind::Local].map(hidden_argument));
    Ok(Instrumented {
        module: Module { functions, globals, files: plan.files.clone() },
        kernel,
        plan,
    })
}

/// The first step, on the functions that the kernel has `reached`, which end with itself. Gives the
/// places at which the source copies a struct.
fn check_source(
    module: &Module,
    functions: &mut Functions,
    reached: &[FuncId],
    purpose: Purpose,
    plan: &mut Plan,
) -> FxHashSet<Loc> {
    let kinds = purpose.kinds;
    let support = Support::append_to(functions, Ordering::default(), Space::Global);
    if kinds.has(Kind::Barrier) {
        passes::announce(functions, reached, &support);
    }
    let mut copies = FxHashSet::default();
    for id in reached {
        let func = &mut functions[*id];
        let passes_pointers = func.params().iter().any(|&param| is_pointer(func.ty(param)));
        if is_pointer(func.result) || (is_library(func) && passes_pointers) {
            func.inline = Inline::Always;
        }
        if is_library(func) {
            clock::hide_fences(func);
        } else {
            if kinds.has(Kind::Bounds) {
                lives::announce(func, Some(id) == reached.last(), &support);
            }
            operands::check(func, &module.functions, purpose, plan, &support);
            if kinds.has(Kind::Unwritten) {
                births::mark(func, plan);
            }
            let copying = func.insts().filter(|&inst| matches!(func[inst].op, Op::Copy(..)));
            copies.extend(copying.map(|inst| func[inst].loc).filter(|loc| loc.line != 0));
        }
        opt::resolve_unset(func);
    }
    copies
}

/// The second step. A variable that is taken apart may show that another is not mortal, and so on.
fn inline(functions: Functions, facts: &Facts<'_>, kinds: Kinds) -> Result<Functions, TooLarge> {
    const ROUNDS: usize = 8;
    let herald = named(&functions, "__herald_life");
    let callees = functions.values().take(functions.len() - 1);
    let callees_hide = callees.filter(|func| !is_library(func)).any(lives::hides_pointers);
    opt::inline(functions, Eagerness::Profitable, |_, func| {
        for round in 0..ROUNDS {
            if !herald.is_some_and(|it| lives::settle(func, it, callees_hide)) && round > 0 {
                break;
            }
            opt::simplify_structure(func, facts);
        }
        // A callee does not hand its clock back.
        checks_races(kinds) && has_sub_group_barrier(func)
    })
}

/// A debugger would stop in only one pass of a loop that is unrolled.
struct KeepLoops;

impl Supervisor for KeepLoops {
    fn skips(&self, pass: &Pass) -> bool {
        pass.name == opt::pass::UNROLL.name
    }

    fn passed(&self, _: &Pass, _: &Function, _: Form) {}
}

fn has_sub_group_barrier(func: &Function) -> bool {
    func.insts().any(|inst| func[inst].op == Op::SubGroup(SubGroupOp::Barrier))
}

fn hidden_argument(kind: ArgKind) -> ArgInfo {
    let (name, type_name, [is_const, is_volatile, is_restrict, is_depth]) = Default::default();
    ArgInfo { name, type_name, kind, is_const, is_volatile, is_restrict, is_depth }
}

/// Whether this is a function of the driver's, and not of the program's.
fn is_library(func: &Function) -> bool {
    func.name.starts_with("__")
        && func.kernel.is_none()
        && func.insts().all(|inst| func[inst].loc == Loc::default())
}

/// One of `support.cl`'s functions, if it is still called.
fn named(functions: &Functions, name: &str) -> Option<FuncId> {
    functions.ids().find(|&id| functions[id].name == name && is_library(&functions[id]))
}

fn is_pointer(ty: Type) -> bool {
    ty.scalar.space().is_some() && !ty.is_vector()
}

fn has_op(functions: &Functions, test: impl Fn(Op) -> bool) -> bool {
    functions.values().any(|func| func.insts().any(|inst| test(func[inst].op)))
}

/// Whether accesses need their objects. They are then always kept inside them, reported or not.
fn checks_memory(kinds: Kinds) -> bool {
    use Kind::{Access, Alignment, Bounds, Copy, Null, Pipe, Unwritten};
    [Bounds, Alignment, Null, Access, Copy, Pipe, Unwritten].into_iter().any(|kind| kinds.has(kind))
        || checks_races(kinds)
}

pub(crate) fn checks_races(kinds: Kinds) -> bool {
    kinds.has(Kind::Race) || kinds.has(Kind::SameValue)
}

/// Mixes values of 64 bits.
fn hash(b: &mut Builder<'_>, values: &[Value]) -> Value {
    const MIXER: i64 = 0x2545_f491_4f6c_dd1d;
    values.iter().fold(b.int(Type::I64, 1), |hash, &value| {
        let value = b.bits(value, Type::I64);
        let sum = b.binary(Binary::Add, hash, value);
        b.binary_imm(Binary::Mul, sum, MIXER)
    })
}

/// Emits code that runs only if `condition` holds, which may be rare.
fn when(b: &mut Builder<'_>, condition: Value, is_rare: bool, body: impl FnOnce(&mut Builder<'_>)) {
    let (inside, after, cold) = (b.func.add_block(), b.func.add_block(), b.func[b.block].cold);
    (b.func[inside].cold, b.func[after].cold) = (cold || is_rare, cold);
    b.branch(condition, inside, after);
    b.block = inside;
    body(b);
    b.jump(after, &[]);
    b.block = after;
}
