//! Restores SSA form after edges have been redirected.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Function, Table, Value, Var, Variables};

use crate::map_block_uses;

/// Passes each value along to the uses that its definition no longer dominates. Every path that can be
/// taken at run time must still pass the definition first.
pub fn repair_uses(func: &mut Function) {
    let (cfg, homes) = (Cfg::new(func), func.homes());
    let mut variables = Variables::default();
    let mut vars: Table<Value, Option<Var>> = func.values.side(None);
    for &block in &cfg.order {
        map_block_uses(func, block, |func, value| match homes[value] {
            Some(home) if !cfg.dominates(home, block) => {
                let var = *vars[value].get_or_insert_with(|| {
                    let var = variables.declare(func.ty(value));
                    variables.write(var, home, value);
                    var
                });
                variables.read(func, var, block)
            }
            _ => value,
        });
    }
    variables.finish(func);
}
