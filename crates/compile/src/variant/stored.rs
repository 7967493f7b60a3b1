//! Keeps each family of variants in one file of the disk cache.

use std::sync::Arc;

use ferrocl_codegen::cranelift;

use super::Variant;
use super::key::{Class, Key};
use super::pipeline::Made;
use crate::{Kernel, cache};

/// Changes whenever any part of the compiler does.
const BUILD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/build"));

/// The newest variants are kept, up to this many.
const KEPT: usize = 8;

/// The variants that earlier processes have left.
pub(super) fn load(kernel: &Kernel, class: &Class) -> Vec<Arc<Variant>> {
    let read = || {
        let bytes = cache::read(kernel.program.settings.cache?, name(kernel, class)?)?;
        postcard::from_bytes::<Vec<(Key, Made, u64)>>(&bytes).ok()
    };
    let load = |(key, made, credit)| Variant::load(kernel, key, made, credit).ok();
    read().into_iter().flatten().filter_map(load).collect()
}

pub(super) fn save(kernel: &Kernel, class: &Class, variants: &[Arc<Variant>]) -> Option<()> {
    let folder = kernel.program.settings.cache?;
    let newest = &variants[variants.len().saturating_sub(KEPT)..];
    let records: Vec<_> =
        newest.iter().map(|variant| (&variant.key, &variant.made, variant.allowance)).collect();
    cache::write(folder, name(kernel, class)?, &postcard::to_allocvec(&records).ok()?).ok()
}

/// The linked module stands for the source, all that it included, and the options.
fn name(kernel: &Kernel, class: &Class) -> Option<u128> {
    let (program, settings) = (&kernel.program, kernel.program.settings);
    let module = program
        .hash
        .get_or_init(|| Some(cache::hash(&postcard::to_allocvec(&*program.module).ok()?)));
    let cpu = (cranelift::cpu_features(), ferrocl_wide::is_supported());
    let all = (BUILD, cpu, settings.width, settings.backend, (*module)?, kernel.id, class);
    Some(cache::hash(&postcard::to_allocvec(&all).ok()?))
}
