//! Runs kernels by the plain meaning of their IR, as the oracle for all that makes them fast.
//!
//! Work-groups run one after another. The work-items of a group take turns, each until it meets a
//! barrier, returns or has had its slice of steps, so a work-item may wait for another of its group.
//! Every access is checked against the bounds of its object, and undefined bits have a fixed,
//! conspicuous pattern. Code that is vectorised across work-items does not run here.

mod memory;
mod work_item;

use ferrocl_abi::image::Image;

use crate::link::Place;
use crate::{FuncId, GlobalId, Linkage, Module, Query, Space, Table};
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
    /// The code is unlinked, unfinished or vectorised.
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
        let constants = || module.globals.iter().filter(|(_, g)| g.space == Space::Constant);
        for (id, global) in constants().filter(|(_, global)| global.linkage != Linkage::Import) {
            globals[id] = memory.allocate(global.size, 0)?;
            memory.write(globals[id], &global.init)?;
        }
        for (id, global) in constants().filter(|(id, _)| globals[*id] != 0) {
            for relocation in &global.relocations {
                let target = globals[relocation.target].wrapping_add_signed(relocation.addend);
                memory.write(globals[id] + relocation.offset, &target.to_le_bytes())?;
            }
            memory.protect(globals[id]);
        }
        Ok(Interpreter {
            steps: u64::MAX,
            fuses: true,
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
        let address = self.memory.allocate(contents.len() as u64, 0)?;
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
        for group in points(std::array::from_fn(|d| grid.global[d].div_ceil(grid.local[d]))) {
            let mut objects = Vec::new();
            let outcome = match self.start_group(kernel, args, &mut objects) {
                Ok(lanes) => self.run_group(kernel, Ids { grid, group, local: [0; 3] }, &lanes),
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
            memory.allocate(size, memory::UNDEFINED).inspect(|&address| objects.push(address))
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
                (Argument::Address(address), Some(Space::Global | Space::Constant)) => {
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
        let mut waiting: Vec<WorkItem> = Vec::new();
        loop {
            let mut item = match fresh.next() {
                Some(local) => WorkItem::new(self, kernel, Ids { local, ..ids }, args)?,
                None => {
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
                Ok(Pause::Preempted) => ready.push_back(item),
                Err(trap) => return Err(Fault { trap, context: item.context(self.module) }),
            }
        }
    }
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
}

impl Ids<'_> {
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
        }
    }
}
