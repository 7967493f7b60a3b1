//! `ferrocl run --verify`: counts how the comparisons of a program's launches have ended.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Command;

use ferrocl_compile::Verdict;
use tempfile::NamedTempFile;

use crate::{Error, system};

/// The log that all the program's processes write to.
pub struct Log(NamedTempFile);

impl Log {
    pub fn new() -> Result<Log, Error> {
        Ok(Log(NamedTempFile::new_in(system::private_folder()?)?))
    }

    pub fn attach(&self, command: &mut Command) {
        command.env("FERROCL_VERIFY", "1").env("FERROCL_VERIFY_LOG", self.0.path());
    }

    /// One sentence with the number of launches of each verdict.
    pub fn summary(&self) -> Result<String, Error> {
        let mut counts = [0u64; Verdict::ALL.len()];
        for line in BufReader::new(File::open(self.0.path())?).lines() {
            let line = line?;
            let verdict = Verdict::ALL.iter().position(|it| line.starts_with(it.name()));
            verdict.inspect(|&verdict| counts[verdict] += 1);
        }
        let count = |verdict| counts[verdict as usize];
        let reasons = [
            (Verdict::Order, "depend on order"),
            (Verdict::Undefined, "have undefined results"),
            (Verdict::Memory, "use memory that cannot be copied"),
            (Verdict::Code, "lack code to compare"),
        ];
        let skipped: u64 = reasons.iter().map(|&(verdict, _)| count(verdict)).sum();
        let reasons = reasons.iter().filter(|&&(verdict, _)| count(verdict) > 0);
        let reasons: Vec<_> =
            reasons.map(|&(it, words)| format!("{} {words}", count(it))).collect();
        let reasons =
            if skipped > 0 { format!(" ({})", reasons.join(", ")) } else { String::new() };
        Ok(format!(
            "launches: {} verified, {} different, {skipped} skipped{reasons}",
            count(Verdict::Same),
            count(Verdict::Different)
        ))
    }
}
