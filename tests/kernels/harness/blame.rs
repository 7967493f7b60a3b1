//! Finds the pass that makes a configuration disagree with the interpreter.

use std::env;

use ferrocl_compile::{Disabled, Settings};
use ferrocl_ir::Module;

use super::backends::{self, Backend};
use super::interpreted::Interpreted;
use super::native::Native;
use super::script::{Run, Step};
use super::{History, Test};

/// Set by the reducer, which needs only the verdict.
pub const UNWANTED: &str = "FERROCL_TEST_NO_BLAME";

/// A line that names the guilty pass, if the configuration optimises.
pub(super) fn blame(test: &Test, oracle: &History, configuration: &str) -> Option<String> {
    let (settings, threads) =
        backends::optimising(configuration).filter(|_| env::var_os(UNWANTED).is_none())?;
    let native = |settings| Native::new(test, settings, threads).ok();
    if let Some(step) = first_wrong_step(test, oracle, &native(settings)?) {
        return Some(format!("[{configuration}] the interpreter's results change after {step}\n"));
    }
    // Later forms are not one work-item's code, and are judged by what happens without each part.
    let cures = Disabled::names().filter(|name| {
        let disabled = name.parse().expect("a known name");
        let mut backend = native(Settings { disabled, ..settings });
        backend.as_mut().is_some_and(|backend| test.play(backend, Some(oracle)).is_ok())
    });
    Some(format!(
        "[{configuration}] it passes without any one of {:?}\n",
        cures.collect::<Vec<_>>()
    ))
}

/// Interprets each launch after every pass that leaves the code of one work-item.
fn first_wrong_step(test: &Test, oracle: &History, native: &Native) -> Option<String> {
    let runs = test.script.steps.iter().filter_map(|step| match step {
        Step::Run(run) => Some(run),
        Step::Expect(..) => None,
    });
    let first: Vec<_> = test.script.buffers.iter().map(|buffer| buffer.contents.clone()).collect();
    let states = [&first].into_iter().chain(oracle).zip(oracle);
    runs.zip(states).find_map(|(run, (before, after))| {
        let mut guilty = None;
        let traced = native.trace(run, &mut |step, module| {
            if guilty.is_none() && agrees(test, module, run, [before, after]).is_err() {
                guilty = Some(step.to_owned());
            }
        });
        // A step that breaks its form is named by the failure itself.
        guilty.filter(|_| traced.is_ok())
    })
}

fn agrees(
    test: &Test,
    module: &Module,
    run: &Run,
    [before, after]: [&Vec<Vec<u8>>; 2],
) -> Result<(), String> {
    let mut interpreted = Interpreted::new(test, module)?.holding(before)?;
    interpreted.run(run)?;
    let mut pairs = test.script.buffers.iter().zip(after).enumerate();
    pairs.try_for_each(|(index, (buffer, known))| {
        buffer.compare_with_oracle(&interpreted.read(index)?, known)
    })
}
