//! Numbers a kernel's objects, finds which of them each pointer comes from, and from that what
//! needs a shadow.

use ferrocl_abi::kernel::ArgKind;
use ferrocl_abi::limits::ALIGNMENT;
use ferrocl_abi::name::readable;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    AtomicOp, Cast, FuncId, Function, Global, GlobalId, Id, ImageField, Loc, Op, Order, Slot,
    Space, Table, Value,
};
use ferrocl_opt::SlotUses;
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::{Access, Accesses, Linear};
use super::phases::{self, Phases};
use super::{
    Functions, Purpose, births, checks_memory, checks_races, clock, has_op, is_library, is_pointer,
    lives, named,
};
use crate::layout::{FIRST_ARGUMENT, NULL, ObjectId, TRUSTED};
use crate::plan::{Action, Birth, End, Source};
use crate::{Kind, Plan};

/// What is known of a pointer's object before the kernel runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Identity {
    Fixed(ObjectId),
    Changing,
}

/// What holds for the whole kernel.
pub(super) struct Survey {
    pub(super) kernel: FuncId,
    /// For each function that gets checks, the identity of each pointer that is ever defined.
    identities: Table<FuncId, Option<Table<Value, Option<Identity>>>>,
    /// The private and local objects that a pointer may have to be searched for in. Each work-item
    /// lists their addresses in its *directory*, in this order.
    pub(super) directory: Vec<ObjectId>,
    /// Where the source copies a struct, and with it padding that nothing need have written.
    pub(super) copies: FxHashSet<Loc>,
    /// Whether a work-item may publish its writes through an atomic object, and if so, whether
    /// there are fences, with which any atomic read may acquire.
    pub(super) releases: bool,
    pub(super) has_fences: bool,
    /// Whether arguments overlap, and some are `restrict`.
    pub(super) may_break_restrict: bool,
    /// Whether some barrier fences no memory.
    pub(super) has_meetings: bool,
    /// The empty functions that are called before each asynchronous copy, around a barrier in a loop,
    /// for a reservation and for a mortal variable; and the one that gives a value another's marks.
    pub(super) copy_herald: Option<FuncId>,
    pub(super) passes_herald: Option<FuncId>,
    pub(super) packets_herald: Option<FuncId>,
    pub(super) life_herald: Option<FuncId>,
    pub(super) marked_like: Option<FuncId>,
    /// What the checks of operands call when they fail.
    pub(super) alarm: Option<FuncId>,
    purpose: Purpose,
    phases: Phases,
    slots: FxHashMap<(FuncId, Slot), ObjectId>,
    variables: FxHashMap<GlobalId, ObjectId>,
}

impl Survey {
    /// The last function is the kernel. Variables and slots get the padding that searches need.
    pub(super) fn new(
        functions: &mut Functions,
        globals: &mut Table<GlobalId, Global>,
        plan: &mut Plan,
        copies: FxHashSet<Loc>,
        purpose: Purpose,
    ) -> Survey {
        let has_fences = has_op(functions, |op| matches!(op, Op::Fence(..)));
        let is_release = |op: Op| match op {
            Op::Atomic(op, order, _) => op != AtomicOp::Load && order != Order::Relaxed,
            _ => false,
        };
        let named = |name: &str| named(functions, name);
        let kernel = FuncId::new(functions.len() - 1);
        let mut survey = Survey {
            kernel,
            identities: Table::default(),
            directory: Vec::new(),
            copies,
            releases: has_fences || has_op(functions, is_release),
            has_fences,
            may_break_restrict: false,
            has_meetings: functions[kernel]
                .insts()
                .any(|it| clock::is_meeting(&functions[kernel], it)),
            copy_herald: named("__herald_copy"),
            passes_herald: named("__herald_passes"),
            packets_herald: named("__herald_packets"),
            life_herald: named("__herald_life"),
            marked_like: named("__marked_like"),
            alarm: named("__alarm"),
            purpose,
            phases: Phases::default(),
            slots: FxHashMap::default(),
            variables: FxHashMap::default(),
        };
        survey.number_objects(functions, globals, plan);
        survey.may_break_restrict = purpose.has_aliases
            && !purpose.trusts_restrict
            && plan.objects.iter().any(|it| it.is_restrict);
        if plan.kinds.has(Kind::Unwritten) {
            survey.mark_objects(functions, plan);
        }
        for (id, func) in functions.iter() {
            let is_checked = survey.needs_checks(func, id, plan);
            let identities = is_checked.then(|| survey.identify(func, id, plan));
            survey.identities.push(identities);
        }
        survey.pad_objects(functions, globals, plan);
        survey.note_ends(functions, plan);
        survey.mark_slots(functions, plan);
        survey.note_uses(functions, plan);
        survey.choose_granules(functions, plan);
        // Meetings would make the stamps of a copy's reads look later than they are.
        let is_timed = checks_races(plan.kinds) && !survey.has_meetings;
        let passed = is_timed.then(|| phases::passed_by_copies(&functions[kernel], plan));
        let passed = passed.unwrap_or_default();
        plan.has_long_copies = !passed.is_empty();
        survey.phases = Phases::new(&functions[kernel], &survey, &passed);
        survey
    }

    pub(super) fn is_checked(&self, func: FuncId) -> bool {
        self.identities.get(func).is_some_and(Option::is_some)
    }

    /// The identity of one of the values that the function had when it was surveyed.
    pub(super) fn identity(&self, func: FuncId, pointer: Value) -> Identity {
        let known = self.identities[func].as_ref().and_then(|identities| identities[pointer]);
        known.unwrap_or(Identity::Fixed(NULL))
    }

    /// The space of the memory that an access through a pointer of `space` touches, if the access
    /// is followed in a shadow. It is generic if that is not known.
    pub(super) fn shadowed(&self, plan: &Plan, identity: Identity, space: Space) -> Option<Space> {
        let (space, may_be_written) = match identity {
            Identity::Fixed(..FIRST_ARGUMENT) => return None,
            Identity::Fixed(id) if plan.object(id).is_of_library => return None,
            Identity::Fixed(id) => (plan.object(id).space, plan.object(id).is_written),
            Identity::Changing => (space, true),
        };
        let space =
            if space == Space::Image && !plan.follows_pixels { Space::Global } else { space };
        let is_followed = match space {
            Space::Local | Space::Generic => true,
            Space::Global => may_be_written || plan.writes_anywhere || self.purpose.has_aliases,
            Space::Image => may_be_written || self.purpose.has_aliases,
            Space::Constant => match identity {
                Identity::Fixed(id) => {
                    plan.follows_constants && plan.object(id).is_buffer_argument()
                }
                Identity::Changing => plan.follows_constants,
            },
            Space::Private => false,
        };
        (is_followed && checks_races(plan.kinds)).then_some(space)
    }

    /// Whether nothing may order an instruction and some read of its object; or some write.
    pub(super) fn may_meet(
        &self,
        plan: &Plan,
        (func, inst): (FuncId, Value),
        identity: Identity,
        writes: bool,
    ) -> bool {
        match identity {
            Identity::Changing => true,
            Identity::Fixed(id) if plan.object(id).space == Space::Local => {
                func != self.kernel || self.phases.uses(inst, id, writes)
            }
            Identity::Fixed(id) => writes || plan.keeps_readers(id),
        }
    }

    /// Whether what a pointer of `space` points into may have marks.
    pub(super) fn has_marks(&self, plan: &Plan, identity: Identity, space: Space) -> bool {
        match (identity, space) {
            (Identity::Fixed(id), _) => plan.object(id).marks.is_some(),
            (_, Space::Global | Space::Constant) => {
                self.purpose.marked_arguments != 0 || self.purpose.has_marked_allocations
            }
            _ => plan.follows_marks,
        }
    }

    fn mark_objects(&self, functions: &Functions, plan: &mut Plan) {
        for id in FIRST_ARGUMENT..plan.objects.len() as ObjectId {
            let has_marks = match (plan.object(id).space, plan.object(id).source) {
                (Space::Local, _) => !plan.object(id).is_of_library,
                (Space::Global | Space::Constant | Space::Image, Source::Argument(index)) => {
                    self.purpose.marked_arguments >> index.min(63) & 1 != 0
                }
                _ => false,
            };
            plan.objects[id as usize].marks = has_marks.then(|| plan.mark(Birth::Object(id)));
        }
        if self.purpose.has_marked_allocations {
            plan.allocation_mark = plan.mark(Birth::Allocation);
        }
        let has_birth =
            |func: &Function| func.insts().any(|it| births::read_by(func, it).is_some());
        plan.follows_marks = !plan.births.is_empty() || functions.values().any(has_birth);
        for object in plan.objects.iter_mut().filter(|object| object.is_of_library) {
            object.marks = plan.follows_marks.then_some(0);
        }
    }

    fn note_ends(&self, functions: &Functions, plan: &mut Plan) {
        let Some(herald) = self.life_herald else { return };
        for (id, func) in functions.iter() {
            for (slot, end) in func.insts().filter_map(|inst| lives::ended_by(func, inst, herald)) {
                // A block is the closer of the two.
                if let Some(&object) = self.slots.get(&(id, slot))
                    && let known @ (None | Some(End::Function)) =
                        &mut plan.objects[object as usize].end
                {
                    *known = Some(end);
                }
            }
        }
    }

    /// Doubles each slot, so that its marks lie after it.
    fn mark_slots(&self, functions: &mut Functions, plan: &mut Plan) {
        /// Each work-item clears the marks of a slot. No GPU gives it more memory than this.
        const LARGEST: u64 = 512 << 10;
        for (&(func, slot), &id) in &self.slots {
            let layout = &mut functions[func].slots[slot];
            if plan.follows_marks && layout.size <= LARGEST {
                let distance = layout.size.max(1).next_multiple_of(layout.align.max(4));
                (layout.size, plan.objects[id as usize].marks) = (2 * distance, Some(distance));
            }
        }
    }

    /// The slots of a function that have marks, and how far in those start.
    pub(super) fn marked_slots(
        &self,
        plan: &Plan,
        func: &Function,
        id: FuncId,
    ) -> Vec<(Slot, u64)> {
        let distance = |slot| plan.object(*self.slots.get(&(id, slot))?).marks;
        func.slots.ids().filter_map(|slot| Some((slot, distance(slot)?))).collect()
    }

    fn number_objects(
        &mut self,
        functions: &Functions,
        globals: &Table<GlobalId, Global>,
        plan: &mut Plan,
    ) {
        for _ in 0..FIRST_ARGUMENT {
            plan.add_object(Source::Nothing, "", Space::Generic, None);
        }
        let args = functions[self.kernel].kernel.iter().flat_map(|signature| &signature.args);
        for (index, arg) in args.enumerate() {
            let (space, size) = match arg.kind {
                ArgKind::Global => (Space::Global, None),
                ArgKind::Constant => (Space::Constant, None),
                ArgKind::Local => (Space::Local, None),
                ArgKind::Image(..) => (Space::Image, None),
                ArgKind::Aggregate(size) => (Space::Private, Some(size)),
                _ => (Space::Generic, None),
            };
            let id = plan.add_object(Source::Argument(index), &arg.name, space, size);
            plan.objects[id as usize].is_restrict = arg.is_restrict;
        }
        let used = functions.values().flat_map(|func| func.insts().map(|inst| func[inst].op));
        let used: FxHashSet<Op> = used.filter(|op| matches!(op, Op::Global(_))).collect();
        // Any variable but a local one may be reached through a pointer in another.
        let is_reached = |&(id, global): &(GlobalId, &Global)| {
            global.space != Space::Local || used.contains(&Op::Global(id))
        };
        for (id, global) in globals.iter().filter(is_reached) {
            // Clang puts the function's name first, and a number last tells namesakes apart.
            let is_word = |part: &&str| !part.bytes().all(|byte| byte.is_ascii_digit());
            let name = global.name.rsplit('.').find(is_word).unwrap_or_default();
            let is_of_library = is_built_in(global)
                && global.space == Space::Local
                && plan.kinds.has(Kind::Unwritten);
            let object = match is_trusted(global) && !is_of_library {
                true => TRUSTED,
                false => plan.add_object(
                    Source::Variable(id),
                    &readable(name),
                    global.space,
                    Some(global.size),
                ),
            };
            plan.objects[object as usize].is_of_library = is_of_library;
            self.variables.insert(id, object);
        }
    }

    fn needs_checks(&self, func: &Function, id: FuncId, plan: &Plan) -> bool {
        let has_pointers =
            |values: &[Value]| values.iter().any(|&value| is_pointer(func.ty(value)));
        let touches_memory = func.insts().any(|inst| has_pointers(&func[inst].args));
        let mut callees = func.insts().filter_map(|inst| func[inst].op.callee());
        id == self.kernel
            || callees.any(|callee| self.is_checked(callee) || Some(callee) == self.packets_herald)
            || plan.follows_marks && !is_library(func)
            || checks_memory(plan.kinds)
                && Some(id) != self.life_herald
                && (has_pointers(func.params()) || touches_memory && !is_library(func))
    }

    /// Hopes that each pointer has one object, and gives up on those that do not.
    fn identify(
        &mut self,
        func: &Function,
        id: FuncId,
        plan: &mut Plan,
    ) -> Table<Value, Option<Identity>> {
        let null = |value| func.as_const(value).map(|_| Identity::Fixed(NULL));
        let mut known: Table<Value, Option<Identity>> = func.values.ids().map(null).collect();
        for (object, &param) in (FIRST_ARGUMENT..).zip(func.params()) {
            known[param] = Some(match id == self.kernel {
                // The only other pointer that a kernel takes is a pipe.
                true if plan.object(object).space == Space::Generic => Identity::Fixed(TRUSTED),
                true => Identity::Fixed(object),
                false => Identity::Changing,
            });
        }
        let (order, mut again) = (Cfg::new(func).order, true);
        while std::mem::take(&mut again) {
            for &block in &order {
                for &value in func[block].insts.iter().filter(|&&v| is_pointer(func.ty(v))) {
                    let inst = &func[value];
                    let from = |operand: usize| known[inst.args[operand]];
                    known[value] = match inst.op {
                        Op::Slot(slot) => Some(self.slot(func, (id, slot), plan)),
                        Op::Global(global) => Some(Identity::Fixed(self.variables[&global])),
                        Op::Select => join(from(1), from(2)),
                        _ if inherits(func, value) => from(0),
                        Op::Load(_) if from(0) == Some(Identity::Fixed(TRUSTED)) => from(0),
                        _ => Some(Identity::Changing),
                    };
                }
                for edge in func[block].term.edges() {
                    let passed = func[edge.to].params.iter().zip(&edge.args);
                    for (&param, &arg) in passed.filter(|&(&param, _)| is_pointer(func.ty(param))) {
                        let joined = join(known[param], known[arg]);
                        again |= std::mem::replace(&mut known[param], joined) != joined;
                    }
                }
            }
        }
        known
    }

    fn slot(&mut self, func: &Function, key: (FuncId, Slot), plan: &mut Plan) -> Identity {
        let size = Some(func.slots[key.1].size);
        let add = || plan.add_object(Source::Slot, "", Space::Private, size);
        Identity::Fixed(*self.slots.entry(key).or_insert_with(add))
    }

    /// Objects whose addresses can be seen are aligned, so that offsets tell misaligned accesses.
    /// A byte after each keeps a pointer to its end out of its neighbour, and says whether it is alive.
    fn pad_objects(
        &mut self,
        functions: &mut Functions,
        globals: &mut Table<GlobalId, Global>,
        plan: &mut Plan,
    ) {
        let pad = |size: &mut u64, align: &mut u64| {
            (*align, *size) = (size.next_power_of_two().min(ALIGNMENT).max(*align), *size + 1);
        };
        let (mut listed, mut searches_near) = (Vec::new(), false);
        for id in functions.ids().filter(|&id| self.is_checked(id)) {
            let func = &mut functions[id];
            for value in func.insts().filter(|&value| self.is_searched_for(func, id, value)) {
                plan.searches = true;
                searches_near |= is_near(func, value);
            }
            let uses = SlotUses::new(func);
            for slot in func.slots.ids().filter(|&slot| uses.accesses[slot].is_none()) {
                listed.extend(self.slots.get(&(id, slot)));
                let layout = &mut func.slots[slot];
                pad(&mut layout.size, &mut layout.align);
            }
        }
        for (id, object) in (0..).zip(&plan.objects).filter(|(_, own)| own.space == Space::Local) {
            listed.push(id);
            if let Source::Variable(global) = object.source {
                let global = &mut globals[global];
                pad(&mut global.size, &mut global.align);
            }
        }
        if searches_near {
            self.directory = listed;
        }
    }

    /// Whether the value is a pointer that came through memory or through an integer.
    pub(super) fn is_searched_for(&self, func: &Function, id: FuncId, value: Value) -> bool {
        is_pointer(func.ty(value))
            && self.identity(id, value) == Identity::Changing
            && func[value].op != Op::Select
            && !inherits(func, value)
    }

    fn for_each_access(
        &self,
        functions: &Functions,
        mut visit: impl FnMut(&Function, Access, Identity, Space),
    ) {
        for (id, func) in functions.iter().filter(|&(id, _)| self.is_checked(id)) {
            let accesses = Accesses::new(func);
            for access in func.insts().flat_map(|inst| accesses.of(func, inst)) {
                let space = func.ty(access.pointer).scalar.space().unwrap_or(Space::Generic);
                visit(func, access, self.identity(id, access.pointer), space);
            }
        }
    }

    fn note_uses(&self, functions: &Functions, plan: &mut Plan) {
        plan.reads_anywhere = self.purpose.has_aliases;
        self.for_each_access(functions, |_, access @ Access { action, .. }, identity, space| {
            let is_global = matches!(space, Space::Global | Space::Generic);
            let Identity::Fixed(id) = identity else {
                plan.writes_anywhere |= is_global && action.writes();
                return plan.reads_anywhere |= is_global;
            };
            let object = &mut plan.objects[id as usize];
            object.is_read |= !action.writes();
            object.is_written |= action.writes();
            object.has_readers |= action != Action::Write && !access.is_covered();
        });
        // SPIR-V can choose among images.
        let kernel = &functions[self.kernel];
        let mut pixels =
            kernel.insts().filter(|&it| kernel[it].op == Op::ImageField(ImageField::Data));
        plan.follows_pixels &=
            pixels.all(|it| self.identity(self.kernel, it) != Identity::Changing);
    }

    /// A granule is as large as it can be with no access ending inside one.
    fn choose_granules(&self, functions: &Functions, plan: &mut Plan) {
        let (mut local, mut global, mut shares) = (ALIGNMENT, ALIGNMENT, false);
        self.for_each_access(functions, |func, access, identity, space| {
            let space = self.shadowed(plan, identity, space);
            let Some(space) = space.filter(|&space| space != Space::Image) else { return };
            let linear = Linear::of(func, access.pointer);
            let is_start = matches!(func[linear.root].op, Op::Global(_))
                || identity != Identity::Changing && func.params().contains(&linear.root);
            let align = access.align.max(if is_start { linear.step() } else { 1 });
            let granule = 1 << (align | access.used.0 | access.used.1).trailing_zeros();
            let own = if space == Space::Local { &mut local } else { &mut global };
            *own = granule.min(*own);
            shares |= space == Space::Generic;
        });
        let least = local.min(global);
        (plan.local_granule, plan.global_granule) =
            if shares { (least, least) } else { (local, global) };
    }
}

/// Whether a pointer has the object of its first operand.
pub(super) fn inherits(func: &Function, pointer: Value) -> bool {
    match func[pointer].op {
        Op::Index(_) | Op::ImageField(ImageField::Data) => true,
        Op::Cast(Cast::Bits) => is_pointer(func.ty(func[pointer].args[0])),
        _ => false,
    }
}

/// Whether a pointer may point into private or local memory.
pub(super) fn is_near(func: &Function, pointer: Value) -> bool {
    matches!(func.ty(pointer).scalar.space(), Some(Space::Private | Space::Local | Space::Generic))
}

fn join(a: Option<Identity>, b: Option<Identity>) -> Option<Identity> {
    match (a, b) {
        (Some(a), Some(b)) if a != b => Some(Identity::Changing),
        _ => a.or(b),
    }
}

/// Whether a variable is not the programmer's: it is the built-in library's, or one that DPC++ makes
/// for a hierarchical kernel. Its code copies those before they are set, and sets them in a race.
fn is_trusted(global: &Global) -> bool {
    let is_of_sycl = global.name.starts_with("WGCopy") || global.name.ends_with("__SYCLKernel");
    is_of_sycl && global.space == Space::Local || is_built_in(global)
}

fn is_built_in(global: &Global) -> bool {
    ferrocl_builtins::load(&global.name).is_some()
}
