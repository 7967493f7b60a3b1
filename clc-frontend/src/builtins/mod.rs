//! OpenCL C's built-in functions: which exist, which overload a call means, and its IR.
//!
//! What takes a few instructions is emitted in place. The rest calls the library
//! (`ferrocl-builtins`) through imports whose names start with `__`. This module knows nothing of
//! the syntax tree or of the rest of the front end.
//!
//! A C `bool` is an IR `bool`, an image a pointer into `Space::Image`, a sampler an `i32` and an
//! event an `i64`. Memory orders and scopes are `int`s with the values of [`ENUMERATORS`].

mod types;

use ferrocl_ir::{Builder, FuncId, Type, Value};
use smallvec::SmallVec;
pub use types::{Number, Pointee, Pointer, Ty};

/// The enumerators of `memory_order` and `memory_scope`.
pub const ENUMERATORS: &[(&str, i64)] = &[
    ("memory_order_relaxed", 0),
    ("memory_order_acquire", 2),
    ("memory_order_release", 3),
    ("memory_order_acq_rel", 4),
    ("memory_order_seq_cst", 5),
    ("memory_scope_work_item", 0),
    ("memory_scope_work_group", 1),
    ("memory_scope_device", 2),
    ("memory_scope_all_svm_devices", 3),
    ("memory_scope_all_devices", 3),
    ("memory_scope_sub_group", 4),
];

/// What decides which built-ins a program sees.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// The value of `__OPENCL_C_VERSION__`, such as 120.
    pub version: u32,
    /// Whether the source is the library, which also sees the `__ir_*` intrinsics.
    pub library: bool,
    /// Whether the options allow less accurate maths (`-cl-unsafe-math-optimizations`).
    pub relaxed_math: bool,
}

/// The overload that a call means.
#[derive(Clone, Debug)]
pub struct Overload {
    /// A type for each argument, which the caller converts it to. A scalar may have to widen to a
    /// vector, an integer may have to become a sampler or an event, and a pointer keeps its value.
    pub params: SmallVec<[Ty; 4]>,
    /// The type of the call.
    pub result: Ty,
}

/// Why a call means no overload.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Mismatch {
    #[error("no overload of `{name}` takes ({args})")]
    Types { name: String, args: String },
}

/// Declares an imported function by its name, parameters and result, or finds it again.
pub type Imports<'a> = dyn FnMut(&str, &[Type], Type) -> FuncId + 'a;

/// Whether `name` is a built-in function. A program's own declaration of the name hides it.
pub fn is_builtin(_name: &str, _dialect: Dialect) -> bool {
    todo!()
}

/// Chooses the overload of the built-in `name` for arguments of these types.
pub fn resolve(_name: &str, _args: &[Ty], _dialect: Dialect) -> Result<Overload, Mismatch> {
    todo!()
}

/// Emits a call, given the converted arguments, and returns its result unless that is `void`. It
/// adds no blocks.
pub fn lower(
    _overload: &Overload,
    _builder: &mut Builder<'_>,
    _imports: &mut Imports<'_>,
    _args: &[Value],
) -> Option<Value> {
    todo!()
}
