//! FerroCL's intermediate representation: typed SSA over a graph of blocks with parameters.
//!
//! One IR serves from the front end to the back ends. At first a [`Function`] describes one
//! work-item, and its vectors are OpenCL C's short vectors. After vectorising it describes a range
//! of work-groups, and a vector's lanes are work-items. [`Op`] gives each instruction's meaning, and
//! [`Form`] which of them there are at each stage.
//!
//! - Arithmetic is total: nothing traps, and every result is defined to the bit, except for which
//!   NaN is produced. Integers have no sign; operations do.
//! - Memory is one flat, little-endian, 64-bit space with no type-based aliasing. Structs and
//!   arrays exist only there.
//! - A pointer made by [`Op::Index`] addresses the same object as its base, if it is ever used.
//! - Functions do not recurse.
//!
//! This crate knows nothing of C, of any target, or of the OpenCL API.

mod builder;
pub mod cfg;
pub mod eval;
mod function;
mod id;
pub mod interpret;
pub mod link;
mod module;
mod op;
mod ssa;
pub mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use function::{Args, BlockData, Edge, Function, Inline, Inst, Loc, SlotData, Terminator};
pub use id::{Block, FuncId, GlobalId, Id, Slot, Table, Value, Var};
pub use module::{Global, Linkage, Module, Relocation};
pub use op::{
    AtomicOp, Binary, Cast, Cond, Half, Host, ImageField, Mem, Op, Order, Promise, Query, Scope,
    Shuffle, SubGroupOp, Unary,
};
pub use ssa::Variables;
pub use types::{Scalar, Space, Type};
pub use verify::form::{Form, Kept, verify_each, verify_form};
pub use verify::{VerifyError, verify, verify_function};
