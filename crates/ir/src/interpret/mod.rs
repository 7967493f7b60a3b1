//! Runs kernels by the plain meaning of their IR, as the oracle for all that makes them fast.
//!
//! Work-groups run one after another. The work-items of a group take turns, each until it meets a
//! barrier, returns or has had its slice of steps, so a work-item may wait for another of its group.
//! Every access is checked against the bounds of its object, and undefined bits have a fixed,
//! conspicuous pattern. Every form of the IR runs here.

mod lockstep;
mod memory;
mod work_item;

use ferrocl_abi::image::Image;
use ferrocl_abi::launch::SUB_GROUP_SIZE;

use crate::link::Place;
use crate::{FuncId, GlobalId, Linkage, Module, Op, Query, Space, Table};
use lockstep::Member;
use memory::Memory;
use work_item::{Layout, Pause, WorkItem};

/// The work-items of a launch. Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// 1, 2 or 3.
    pub dims: u32,
    /// The first global id.
    pub offset: [u64; 3],
    /// The number of work-items.
    pub global: [u64; 3],
    /// The size of a whole work-group.
    pub local: [u64; 3],
}

/// The value of a kernel argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A scalar, vector, sampler, struct or union.
    Bytes(Vec<u8>),
    /// An address from [`Interpreter::allocate`], or 0.
    Address(u64),
    /// This many bytes of local memory.
    Local(u64),
    /// An image whose data is at an address from [`Interpreter::allocate`].
    Image(Image),
}

/// What stopped a launch.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trap {
    /// An access is not inside one live object.
    #[error("{size} bytes at {address:#x} are not inside an object")]
    OutOfBounds {
        /// Where it starts.
        address: u64,
        /// Its length.
        size: u64,
    },
    /// A store goes to constant data.
    #[error("a store to constant memory")]
    ReadOnly,
    /// An object is too big for the interpreter, or there are too many.
    #[error("out of memory")]
    OutOfMemory,
    /// The work-items of a group wait at different barriers.
    #[error("work-items wait at different barriers")]
    DivergentBarrier,
    /// The budget of steps is spent.
    #[error("the step budget is spent")]
    OutOfSteps,
    /// The arguments do not match the kernel's parameters.
    #[error("the arguments do not suit the kernel")]
    Arguments,
    /// The code is unlinked or unfinished, or calls for a service.
    #[error("the interpreter cannot run this")]
    Unsupported,
}

/// A trap, with where it happened.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{trap}{}", context.as_ref().map_or(String::new(), Context::to_string))]
pub struct Fault {
    /// What happened.
    pub trap: Trap,
    /// Which work-item caused it.
    pub context: Option<Context>,
}

/// A work-item and how far it has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Context {
    /// Its global id.
    pub global_id: [u64; 3],
    /// The innermost function.
    pub function: String,
    /// The innermost known place in the source.
    pub place: Option<Place>,
}

impl std::fmt::Display for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, ", in `{}` of work-item {:?}", self.function, self.global_id)?;
        self.place.iter().try_for_each(|at| write!(f, ", at {}:{}:{}", at.file, at.line, at.column))
    }
}

impl From<Trap> for Fault {
    fn from(trap: Trap) -> Fault {
        Fault { trap, context: None }
    }
}

/// A module and the memory that its kernels work on.
pub struct Interpreter<'a> {
    /// How many more instructions may run, over all launches.
    pub steps: u64,
    /// Whether [`crate::Op::MulAdd`] rounds once.
    pub fuses: bool,
    /// The work-items in a full sub-group.
    pub sub_group_size: u16,
    /// Whether the module has operations on sub-groups.
    in_lockstep: bool,
    module: &'a Module,
    memory: Memory,
    /// The address of each variable; that of a local one changes with the work-group.
    globals: Table<GlobalId, u64>,
    layouts: Table<FuncId, Option<Layout>>,
    images: Vec<(u64, Image)>,
    printed: Vec<u8>,
}

impl<'a> Interpreter<'a> {
    /// Loads a verified and linked module.
    pub fn new(module: &'a Module) -> Result<Interpreter<'a>, Trap> {
        let mut memory = Memory::default();
        let mut globals = module.globals.side(0);
        let lasting = || module.globals.iter().filter(|(_, g)| g.space != Space::Local);
        for (id, global) in lasting().filter(|(_, global)| global.linkage != Linkage::Import) {
            globals[id] = memory.allocate(global.size, global.space)?;
            memory.write(globals[id], &global.init)?;
        }
        for (id, global) in lasting().filter(|(id, _)| globals[*id] != 0) {
            for relocation in &global.relocations {
                let target = globals[relocation.target].wrapping_add_signed(relocation.addend);
                memory.write(globals[id] + relocation.offset, &target.to_le_bytes())?;
            }
            if global.space == Space::Constant {
                memory.protect(globals[id]);
            }
        }
        Ok(Interpreter {
            steps: u64::MAX,
            fuses: true,
            sub_group_size: SUB_GROUP_SIZE,
            in_lockstep: (module.functions.values())
                .any(|func| func.insts().any(|inst| matches!(func[inst].op, Op::SubGroup(_)))),
            module,
            memory,
            globals,
            layouts: module.functions.ids().map(|_| None).collect(),
            images: Vec::new(),
            printed: Vec::new(),
        })
    }

    /// Makes a buffer with these contents, and gives its address.
    pub fn allocate(&mut self, contents: &[u8]) -> Result<u64, Trap> {
        let address = self.memory.allocate(contents.len() as u64, Space::Global)?;
        self.memory.write(address, contents)?;
        Ok(address)
    }

    /// The contents of memory.
    pub fn read(&self, address: u64, size: u64) -> Result<&[u8], Trap> {
        self.memory.read(address, size)
    }

    /// Runs a kernel, and gives what it printed.
    pub fn run(
        &mut self,
        kernel: FuncId,
        grid: &Grid,
        args: &[Argument],
    ) -> Result<Vec<u8>, Fault> {
        if args.len() != self.module.functions[kernel].params().len() {
            return Err(Trap::Arguments.into());
        }
        self.printed.clear();
        let required = self.module.functions[kernel].kernel.as_ref().and_then(|k| k.sub_group_size);
        let width = required.unwrap_or(self.sub_group_size).into();
        for group in points(std::array::from_fn(|d| grid.global[d].div_ceil(grid.local[d]))) {
            let mut objects = Vec::new();
            let outcome = match self.start_group(kernel, args, &mut objects) {
                Ok(lanes) => {
                    self.run_group(kernel, Ids { grid, group, local: [0; 3], width }, &lanes)
                }
                Err(trap) => Err(trap.into()),
            };
            objects.into_iter().for_each(|address| self.memory.free(address));
            outcome?;
        }
        Ok(std::mem::take(&mut self.printed))
    }

    /// Makes the objects that last as long as a group, and gives the lanes of all the arguments.
    fn start_group(
        &mut self,
        kernel: FuncId,
        args: &[Argument],
        objects: &mut Vec<u64>,
    ) -> Result<Vec<u64>, Trap> {
        let mut allocate = |memory: &mut Memory, size| {
            memory.allocate(size, Space::Local).inspect(|&address| objects.push(address))
        };
        for (id, global) in self.module.globals.iter().filter(|(_, g)| g.space == Space::Local) {
            self.globals[id] = allocate(&mut self.memory, global.size)?;
        }
        self.images.clear();
        let func = &self.module.functions[kernel];
        let mut lanes = Vec::new();
        for (arg, ty) in args.iter().zip(func.params().iter().map(|&param| func.ty(param))) {
            match (arg, ty.scalar.space()) {
                (Argument::Bytes(bytes), None) => {
                    let bytes = bytes.get(..ty.bytes() as usize).ok_or(Trap::Arguments)?;
                    lanes.extend(memory::lanes_of(bytes, ty.scalar));
                }
                (Argument::Bytes(bytes), Some(Space::Constant)) => {
                    let address = allocate(&mut self.memory, bytes.len() as u64)?;
                    self.memory.write(address, bytes)?;
                    self.memory.protect(address);
                    lanes.push(address);
                }
                (
                    Argument::Address(address),
                    Some(Space::Global | Space::Constant | Space::Private),
                ) => {
                    lanes.push(*address);
                }
                (Argument::Local(size), Some(Space::Local)) => {
                    lanes.push(allocate(&mut self.memory, *size)?);
                }
                (Argument::Image(image), Some(Space::Image)) => {
                    let handle = allocate(&mut self.memory, 0)?;
                    self.images.push((handle, *image));
                    lanes.push(handle);
                }
                _ => return Err(Trap::Arguments),
            }
        }
        Ok(lanes)
    }

    fn run_group(&mut self, kernel: FuncId, ids: Ids, args: &[u64]) -> Result<(), Fault> {
        // Work-items are made at their first turn, so that a kernel with no barrier needs the
        // private memory of just one.
        let mut fresh = points(std::array::from_fn(|d| ids.query(Query::LocalSize, d)));
        let mut ready = std::collections::VecDeque::new();
        let (mut waiting, mut stepping): (Vec<WorkItem>, _) = (Vec::new(), Vec::new());
        loop {
            let mut item = match fresh.next() {
                Some(local) => WorkItem::new(self, kernel, Ids { local, ..ids }, args)?,
                None => {
                    if ready.is_empty() {
                        ready.extend(step_together(&mut stepping));
                    }
                    if ready.is_empty() {
                        ready.extend(waiting.drain(..));
                    }
                    let Some(item) = ready.pop_front() else { return Ok(()) };
                    item
                }
            };
            let pause = item.run(self).and_then(|pause| match (pause, waiting.first()) {
                (Pause::Barrier, Some(first)) if !first.is_level_with(&item) => {
                    Err(Trap::DivergentBarrier)
                }
                _ => Ok(pause),
            });
            match pause {
                Ok(Pause::Returned) => {}
                Ok(Pause::Barrier) => waiting.push(item),
                Ok(Pause::InStep) => stepping.push(item),
                Ok(Pause::Preempted) => ready.push_back(item),
                Err(trap) => return Err(Fault { trap, context: item.context(self.module) }),
            }
        }
    }
}

/// Takes from each sub-group the work-items that have come least far, and carries out the operation
/// that they stand at.
fn step_together<'a>(stopped: &mut Vec<WorkItem<'a>>) -> Vec<WorkItem<'a>> {
    let place = |item: &WorkItem| (item.ids.query(Query::SubGroupId, 0), item.progress());
    stopped.sort_by_cached_key(|item| (place(item), item.ids.linear()));
    let mut going = Vec::new();
    for sub_group in std::mem::take(stopped).into_iter().fold(Vec::new(), by_sub_group) {
        let least = place(&sub_group[0]);
        let (mut level, ahead): (Vec<_>, _) =
            sub_group.into_iter().partition(|i| place(i) == least);
        let members: Vec<Member> = level.iter().map(WorkItem::as_member).collect();
        level.iter_mut().zip(&members).for_each(|(item, own)| item.take_part(&members, own));
        going.extend(level);
        stopped.extend(ahead);
    }
    going
}

fn by_sub_group<'a>(mut all: Vec<Vec<WorkItem<'a>>>, item: WorkItem<'a>) -> Vec<Vec<WorkItem<'a>>> {
    let id = |item: &WorkItem| item.ids.query(Query::SubGroupId, 0);
    match all.last_mut() {
        Some(last) if id(&last[0]) == id(&item) => last.push(item),
        _ => all.push(vec![item]),
    }
    all
}

/// Every point of a box, the first coordinate changing fastest.
fn points([x, y, z]: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
    (0..x * y * z).map(move |index| [index % x, index / x % y, index / (x * y)])
}

/// Where a work-item is in its launch.
#[derive(Clone, Copy)]
struct Ids<'a> {
    grid: &'a Grid,
    group: [u64; 3],
    local: [u64; 3],
    /// Of a full sub-group.
    width: u64,
}

impl Ids<'_> {
    fn linear(&self) -> u64 {
        (0..3).rev().fold(0, |id, dim| id * self.query(Query::LocalSize, dim) + self.local[dim])
    }

    fn query(&self, query: Query, dim: usize) -> u64 {
        let (global, local) = (self.grid.global[dim], self.grid.local[dim]);
        let before = self.group[dim] * local;
        match query {
            Query::GlobalId => self.grid.offset[dim] + before + self.local[dim],
            Query::LocalId => self.local[dim],
            Query::GroupId => self.group[dim],
            Query::GlobalSize => global,
            Query::LocalSize => local.min(global - before),
            Query::EnqueuedLocalSize => local,
            Query::NumGroups => global.div_ceil(local),
            Query::GlobalOffset => self.grid.offset[dim],
            Query::WorkDim => self.grid.dims.into(),
            Query::SubGroupId => self.linear() / self.width,
            Query::SubGroupLocalId => self.linear() % self.width,
            Query::SubGroupWidth => self.width,
        }
    }
}
