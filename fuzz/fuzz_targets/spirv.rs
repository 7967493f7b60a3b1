//! SPIR-V, through its reader, the IR's verifier and the linker.

#![no_main]

use clc_frontend::Options;
use ferrocl_abi::features::Features;
use ferrocl_spirv::Settings;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Most mutations would otherwise be refused for the length alone.
    let bytes = &bytes[..bytes.len() & !3];
    let Ok(sizes) = ferrocl_spirv::specialisation_constants(bytes) else { return };
    let settings = Settings {
        features: Features::ALL,
        options: &Options::default(),
        uniform_groups: false,
        constants: &sizes.keys().step_by(2).map(|&id| (id, u64::from(id))).collect(),
    };
    match ferrocl_spirv::translate(bytes, settings) {
        Ok((module, _)) => {
            if let Ok(linked) = ferrocl_ir::link::link(&[&module], &|_| None) {
                ferrocl_ir::verify(&linked).unwrap();
            }
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
