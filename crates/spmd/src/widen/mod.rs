//! Rewrites functions of one work-item as functions of a vector of work-items.
//!
//! Uniform values stay scalars, affine ones are kept as their first lane, and the rest become vectors.
//! A short vector becomes one such value for each component.
//!
//! A block runs only if at least one lane is in it. Uniform loads and stores therefore need no mask,
//! and a masked access can always borrow a live lane's address.

mod across;
mod address;
mod calls;
mod control;
mod memory;
mod serial;
mod update;
mod values;

use ferrocl_ir::{
    Args, Block, Builder, FuncId, Function, Id, Scalar, Slot, Space, Table, Type, Value, Var,
    Variables,
};
use ferrocl_opt::{self as opt, Facts, Ranges};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::calls::{Instance, Instances};
pub(crate) use self::memory::{load_pieces, piece_of};
use crate::flow::Flow;
use crate::induction::split_inductions;
use crate::private::lay_out_slots;
use crate::scratch::Scratch;
use crate::shape::{Among, Shape, Shapes};
use crate::tally::Tally;
use crate::{Lanes, Plan};

/// The parameters of a widened function: the context, the scratch memory and, only in the kernel,
/// the frame of the vector.
const PARAMS: [Type; 3] =
    [Type::ptr(Space::Constant), Type::ptr(Space::Private), Type::ptr(Space::Private)];

/// Whether a pointer is into the scratch memory, which no other thread can see.
pub(crate) fn is_scratch(pointer: Type) -> bool {
    matches!(pointer.scalar, Scalar::Ptr(Space::Private | Space::Local))
}

/// A function that is ready to be widened.
pub(crate) struct Source {
    pub(crate) func: Function,
    pub(crate) flow: Flow,
    pub(crate) slot_strides: Table<Slot, u64>,
}

impl Source {
    pub(crate) fn new(mut func: Function, lanes: Lanes) -> Source {
        Source::normalise(&mut func, lanes);
        let slot_strides = lay_out_slots(&mut func, lanes.width);
        let flow = Flow::new(&mut func);
        Source { func, flow, slot_strides }
    }

    /// Makes the changes that may be made twice.
    pub(crate) fn normalise(func: &mut Function, lanes: Lanes) {
        opt::make_reducible(func);
        opt::expand_switches(func);
        opt::expand_copies(func);
        if lanes.width > 1 {
            split_inductions(func);
        }
    }
}

/// Widens the kernel, and each function that it calls once for each way that it is called. Gives
/// those, the kernel first, and the kernel's frame.
pub(crate) fn widen(
    functions: &Table<FuncId, Function>,
    kernel: FuncId,
    plan: &Plan<'_>,
    scratch: &mut Scratch,
    deferred: Option<&Deferred>,
) -> (Table<FuncId, Function>, Scratch) {
    let mut sources: FxHashMap<(FuncId, u16), Source> = FxHashMap::default();
    let mut instances = Instances::new(kernel, functions[kernel].params().len(), plan.lanes.width);
    let mut frame = Scratch::frame();
    let mut widened = Table::default();
    while let Some(instance) = instances.get(FuncId::new(widened.len())) {
        let is_kernel = widened.is_empty();
        // To a function that a loop calls, its passes are like work-items.
        let passes = if is_kernel { plan.lanes.passes } else { 1 };
        let lanes = Lanes { width: instance.width, passes, ..plan.lanes };
        let prepare = || Source::new(functions[instance.source].clone(), lanes);
        let Source { func, flow, slot_strides } =
            sources.entry((instance.source, lanes.width)).or_insert_with(prepare);
        let shapes = Shapes::new(func, flow, Among::Lanes(lanes, slot_strides), &instance.params);
        let mut out =
            Function::new(&func.name, &PARAMS[..if is_kernel { 3 } else { 2 }], Type::VOID);
        let facts = if is_kernel { plan.facts } else { plan.facts.for_callee() };
        let mut widener = Widener {
            plan,
            facts,
            ranges: if lanes.count() > 1 { Ranges::new(func, &facts) } else { Ranges::default() },
            width: lanes.count(),
            is_one_item: lanes.width == 1,
            functions,
            source: func,
            flow,
            shapes: &shapes,
            instance: &instance,
            instances: &mut instances,
            scratch,
            frame: is_kernel.then_some(&mut frame),
            deferred: deferred.filter(|_| is_kernel),
            b: Builder::new(&mut out, Block::ENTRY),
            variables: Variables::default(),
            block: Block::ENTRY,
            mask: None,
            parts: func.values.side(Args::new()),
            escaped: FxHashMap::default(),
            slots: FxHashMap::default(),
            use_counts: func.use_counts(),
        };
        widener.widen_blocks();
        widener.variables.finish(&mut out);
        widened.push(out);
    }
    (widened, frame)
}

/// A table, and the kernel's atomic additions that go into it.
type Deferred = (Tally, Vec<Value>);

/// One variable for each part of a value.
type Vars = SmallVec<[Var; 2]>;

/// Where a value that is used after its loop is kept.
#[derive(Clone)]
struct Escaped {
    vars: Vars,
    shape: Shape,
    /// Whether lanes that have left the loop must keep their last value.
    blends: bool,
}

struct Widener<'a> {
    plan: &'a Plan<'a>,
    /// What is known of this function.
    facts: Facts<'a>,
    ranges: Ranges,
    width: u16,
    /// Whether the lanes, if there are several, are passes of one work-item's loops.
    is_one_item: bool,
    functions: &'a Table<FuncId, Function>,
    source: &'a Function,
    flow: &'a Flow,
    shapes: &'a Shapes,
    instance: &'a Instance,
    instances: &'a mut Instances,
    scratch: &'a mut Scratch,
    /// Where the kernel's slots go. Those of other functions go straight into the scratch memory,
    /// since no function is active twice, or at a barrier.
    frame: Option<&'a mut Scratch>,
    deferred: Option<&'a Deferred>,
    b: Builder<'a>,
    variables: Variables,
    /// The source's block that is being widened.
    block: Block,
    /// Its lanes; none if it has all.
    mask: Option<Value>,
    /// What each of the source's values has become.
    parts: Table<Value, Args>,
    escaped: FxHashMap<Value, Escaped>,
    slots: FxHashMap<Slot, u64>,
    use_counts: Table<Value, u32>,
}
