//! Reduces IR to what a back end can select instructions for, almost one to one. [`form`] says what
//! that is.

mod append;
mod arrange;
mod casts;
mod divide;
mod divide_long;
mod form;
mod half;
mod known;
mod long;
mod memory;
mod narrow;
mod operations;
mod sizes;
mod split;
mod stream;
mod strided;

use ferrocl_abi::target::Target;
use ferrocl_ir::Function;

pub use self::form::verify_legal;

/// Takes a function from the bound form to the legal one. The lanes of every vector must be a multiple
/// of the `i32`s that a register holds, but for blocks of four or eight that are only moved.
pub fn legalise(func: &mut Function, target: Target) {
    ferrocl_opt::unpack(func, target.register_lanes());
    arrange::pass_blocks_whole(func, target);
    stream::guard_streams(func, target);
    known::expand_known_accesses(func);
    memory::expand_accesses(func, target);
    operations::expand_operations(func, target);
    *func = split::split_into_registers(func, target);
}
