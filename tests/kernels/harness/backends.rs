//! The ways to run a kernel that are compared with the interpreter.

use std::env;

use ferrocl_abi::target::{Isa, Target};
use ferrocl_compile::{Backend as Compiler, Settings, Streaming};

use super::native::Native;
use super::peer::Peer;
use super::script::Run;
use super::{Test, checked};

/// The target that `FERROCL_TEST_TARGET` names, without the extensions that a CPU which runs it lacks.
pub(super) fn target() -> Option<Target> {
    let named: Target = env::var("FERROCL_TEST_TARGET").ok()?.parse().expect("a target");
    let extensions = Target::host().capped(named).unwrap_or(named).extensions;
    Some(Target { extensions, ..named })
}

/// Whether this CPU cannot run the code.
pub(super) fn is_emulated() -> bool {
    target().is_some_and(|target| Target::host().capped(target).is_none())
}

/// Each configuration of the compiler: its name, its settings, and the threads that run a launch.
fn configurations() -> Vec<(&'static str, Settings, usize)> {
    let with = |backend, width| Settings {
        backend,
        width,
        target: target(),
        verify_ir: true,
        ..Settings::default()
    };
    let (cranelift, wide) = (Some(Compiler::Cranelift), Some(Compiler::Wide));
    let indexing = |by_hardware: bool, settings: Settings| {
        let cpu = settings.target.unwrap_or_else(Target::host);
        let gathers = by_hardware && cpu.is_wide();
        let scatters = by_hardware && cpu.isa == Isa::Avx512;
        Settings { target: Some(Target { gathers, scatters, ..cpu }), ..settings }
    };
    vec![
        ("plain", Settings { plain: true, ..with(None, None) }, 2),
        ("cranelift 1", with(cranelift, Some(1)), 1),
        ("cranelift 4", with(cranelift, Some(4)), 1),
        ("cranelift 16", with(cranelift, Some(16)), 1),
        // This keeps a kernel's own vectors, and pairs those of four.
        ("wide 1", with(wide, Some(1)), 1),
        // Both ways to gather and scatter are tried, whichever suits this CPU.
        ("wide 8", indexing(false, with(wide, Some(8))), 1),
        ("wide 16", indexing(true, with(wide, Some(16))), 3),
        ("wide 32", with(wide, Some(32)), 1),
        ("wide", Settings { streaming: Streaming::Always, ..with(wide, None) }, 2),
        ("default", with(None, None), 2),
        (checked::ALL_KINDS, with(None, None), 2),
        (checked::BOUNDS, with(wide, None), 2),
    ]
}

/// The settings and the threads of a configuration that optimises and has no checks.
pub(super) fn optimising(name: &str) -> Option<(Settings, usize)> {
    let is_checked = [checked::ALL_KINDS, checked::BOUNDS].contains(&name);
    let found =
        configurations().into_iter().find(|(own, settings, _)| *own == name && !settings.plain);
    found.filter(|_| !is_checked).map(|(_, settings, threads)| (settings, threads))
}

/// A test's program and buffers, somewhere that they can run.
pub(super) trait Backend {
    /// Makes a launch, and gives what it printed if that can be known.
    fn run(&mut self, run: &Run) -> Result<Option<Vec<u8>>, String>;

    /// The contents of one of the script's buffers.
    fn read(&self, buffer: usize) -> Result<Vec<u8>, String>;
}

type Start = Box<dyn Fn(&Test) -> Result<Box<dyn Backend>, String>>;

/// The back ends by name. `FERROCL_TEST_BACKEND` selects those that it lists, and
/// `FERROCL_TEST_PEER` puts the OpenCL platform with that in its name in the place of them all.
pub(super) fn all() -> Vec<(String, Start)> {
    if let Some(platform) = super::peer::name() {
        let name = platform.clone();
        return vec![(name, Box::new(move |test| Ok(Box::new(Peer::new(test, &platform)?))))];
    }
    let only = env::var("FERROCL_TEST_BACKEND").ok();
    let mut chosen = configurations();
    chosen.retain(|(name, ..)| {
        only.as_deref().is_none_or(|only| only.split(',').any(|chosen| chosen == *name))
    });
    let start = |(name, settings, threads): (&'static str, Settings, usize)| -> (String, Start) {
        let start: Start = Box::new(move |test| {
            let checks = checked::kinds(name, test.source)?;
            Ok(Box::new(Native::new(test, settings, threads)?.checking(checks)))
        });
        (name.to_owned(), start)
    };
    chosen.into_iter().map(start).collect()
}
