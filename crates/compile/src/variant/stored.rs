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
    let records = read().into_iter().flatten();
    records
        .filter(|(key, made, _)| key.class == *class && is_sound(made))
        .filter_map(load)
        .collect()
}

/// Whether a launch can work out its memory from these figures.
fn is_sound(made: &Made) -> bool {
    /// Far above what a kernel may need, and far below what overflows for a whole work-group.
    const MAX_SIZE: u64 = 1 << 40;
    let sizes = [made.fixed_scratch, made.frame_size, made.object.stack_size as u64];
    made.frame_per != Some(0) && sizes.iter().all(|&size| size <= MAX_SIZE)
}

/// Does the part of [`save`] that needs no variant.
pub(super) fn prepare(kernel: &Kernel, class: &Class) -> Option<()> {
    cache::make_bucket(kernel.program.settings.cache?, name(kernel, class)?).ok().map(drop)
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
    let cpu = (cranelift::cpu_features(), settings.cpu());
    let all = (
        BUILD,
        cpu,
        (settings.plain, settings.describes),
        (settings.width, settings.backend, settings.disabled, settings.fresh_byte),
        (*module)?,
        kernel.id,
        class,
    );
    Some(cache::hash(&postcard::to_allocvec(&all).ok()?))
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{env, fs, process};

    use super::*;
    use crate::{NdRange, Settings};

    #[test]
    fn variants_with_impossible_figures_are_not_loaded() {
        let folder = env::temp_dir().join(format!("ferrocl-stored-{}", process::id()));
        let folder: &Path = Box::leak(folder.into());
        let binary = crate::build(b"kernel void k() {}", "").unwrap().binary;
        let program =
            binary.executable(Settings { cache: Some(folder), ..Settings::default() }).unwrap();
        let kernel = &program.kernels()[0];
        let range = NdRange { dims: 1, offset: [0; 3], global: [1; 3], local: None };
        kernel.prepare(&range, &[], 1).unwrap();
        let genuine = kernel.variants.lock()[0].variants[0].clone();
        let class = &genuine.key.class;

        let loads_after = |edit: fn(&mut Key, &mut Made)| {
            let (mut key, mut made) = (genuine.key.clone(), genuine.made.clone());
            edit(&mut key, &mut made);
            save(kernel, class, &[Variant::load(kernel, key, made, 0).unwrap()]).unwrap();
            !load(kernel, class).is_empty()
        };
        assert!(loads_after(|_, _| ()));
        assert!(!loads_after(|key, _| key.class.dim = 3));
        assert!(!loads_after(|_, made| made.frame_per = Some(0)));
        assert!(!loads_after(|_, made| made.frame_size = u64::MAX));
        assert!(!loads_after(|_, made| made.fixed_scratch = u64::MAX));
        assert!(!loads_after(|_, made| made.object.stack_size = usize::MAX));
        fs::remove_dir_all(folder).unwrap();
    }
}
