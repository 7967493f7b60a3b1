//! OpenCL C's built-in functions: which exist, which overload a call means, and its IR.
//!
//! What takes a few instructions is emitted in place. The rest calls the library
//! (`ferrocl-builtins`) through imports whose names start with `__`. This module knows nothing of
//! the syntax tree or of the rest of the front end.
//!
//! A C `bool` is an IR `bool`, an image a pointer into `Space::Image`, a sampler an `i32` and an
//! event an `i64`. Memory orders and scopes are `int`s with the values of [`ENUMERATORS`].

mod atomic;
mod ballot;
mod call;
mod clock;
mod collective;
mod convert;
mod dialect;
pub mod direct;
mod enqueue;
mod float;
mod geometric;
mod image;
mod integer;
mod intel;
mod memory;
mod overload;
mod pipe;
mod printf;
mod relational;
mod sub_group;
mod types;
mod work_item;

use call::{Call, Emit};
pub use dialect::Dialect;
use ferrocl_ir::{Builder, FuncId, Type, Value};
use overload::Builtin;
pub use overload::Params;
use smallvec::SmallVec;
pub use types::{Number, Packet, Pointee, Pointer, Ty};
pub(crate) use types::{image_name, strip_lanes};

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

/// The overload that a call means.
#[derive(Clone, Debug)]
pub struct Overload {
    /// A type for each argument, which the caller converts it to. A scalar may have to widen to a
    /// vector, an integer may have to become a sampler or an event, and a pointer keeps its value.
    pub params: SmallVec<[Ty; 4]>,
    /// The type of the call.
    pub result: Ty,
    name: Box<str>,
    emit: Emit,
}

/// Why a call means no overload.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Mismatch {
    /// No overload takes arguments of these types.
    #[error("no overload of `{name}` takes ({args})")]
    Types {
        /// The function's name.
        name: String,
        /// The arguments' types.
        args: String,
    },
}

/// Declares an imported function by its name, parameters and result, or finds it again.
pub type Imports<'a> = dyn FnMut(&str, &[Type], Type) -> FuncId + 'a;

/// Whether `name` is a built-in function. A program's own declaration of the name hides it.
pub fn is_builtin(name: &str, dialect: Dialect) -> bool {
    find(name, dialect).is_some()
}

/// Whether `name` is a built-in function that does nothing but give a value.
pub fn is_pure(name: &str, dialect: Dialect) -> bool {
    const WITH_TWO_RESULTS: [&str; 6] = ["sincos", "fract", "modf", "frexp", "lgamma_r", "remquo"];
    let builtin = float::find(name, dialect)
        .or_else(|| integer::find(name))
        .or_else(|| geometric::find(name))
        .or_else(|| relational::find(name))
        .or_else(|| convert::find(name));
    builtin.is_some() && !WITH_TWO_RESULTS.contains(&name)
}

/// Chooses the overload of the built-in `name` for arguments of these types.
pub fn resolve(name: &str, args: &[Ty], dialect: Dialect) -> Result<Overload, Mismatch> {
    let overload = find(name, dialect).and_then(|builtin| {
        let (result, params) = builtin.choose(name, args)?;
        Some(Overload { params, result, name: name.into(), emit: builtin.emit })
    });
    overload.ok_or_else(|| Mismatch::Types {
        name: name.into(),
        args: args.iter().map(Ty::to_string).collect::<Vec<_>>().join(", "),
    })
}

/// The overloads among which Clang cannot choose for these arguments, if it cannot.
pub fn rivals(name: &str, args: &[Ty], dialect: Dialect) -> Vec<Params> {
    find(name, dialect).map(|builtin| builtin.rivals(args)).unwrap_or_default()
}

/// Emits a call, given the converted arguments, and returns its result unless that is `void`. It
/// adds no blocks.
pub fn lower(
    overload: &Overload,
    builder: &mut Builder<'_>,
    imports: &mut Imports<'_>,
    args: &[Value],
) -> Option<Value> {
    let Overload { params, result, name, emit } = overload;
    let builder = Builder { func: builder.func, block: builder.block, loc: builder.loc };
    let call = &mut Call { builder, imports, name, params, result: *result, args };
    sub_group::expect_all(call);
    let value = emit(call);
    (*result != Ty::Void).then_some(value)
}

/// The table of built-ins, which each area keeps its own part of.
fn find(name: &str, dialect: Dialect) -> Option<Builtin> {
    let builtin = work_item::find(name)
        .or_else(|| float::find(name, dialect))
        .or_else(|| integer::find(name))
        .or_else(|| geometric::find(name))
        .or_else(|| relational::find(name))
        .or_else(|| convert::find(name))
        .or_else(|| memory::find(name))
        .or_else(|| atomic::find(name))
        .or_else(|| image::find(name, dialect))
        .or_else(|| sub_group::find(name, dialect))
        .or_else(|| ballot::find(name))
        .or_else(|| intel::find(name))
        .or_else(|| collective::find(name, dialect))
        .or_else(|| pipe::find(name, dialect))
        .or_else(|| enqueue::find(name))
        .or_else(|| clock::find(name))
        .or_else(|| printf::find(name))?;
    builtin.seen_in(dialect.version, dialect.features)
}
