//! `ferrocl run --matrix`: one command under several profiles and seeds, and a table of the results.

use std::fmt;
use std::io::{self, Write};
use std::process::ExitStatus;

/// How one run has ended.
pub struct Outcome {
    pub status: ExitStatus,
    /// Those of checked mode.
    pub reports: usize,
    /// Whether it was to be checked, and no launch was.
    pub is_unchecked: bool,
}

impl Outcome {
    fn has_passed(&self) -> bool {
        self.status.success() && self.reports == 0 && !self.is_unchecked
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ending =
            self.status.code().map_or(self.status.to_string(), |code| format!("exit {code}"));
        let reports =
            format!("{} report{}", self.reports, if self.reports == 1 { "" } else { "s" });
        match (self.status.success(), self.reports) {
            (true, 0) if self.is_unchecked => write!(f, "FAILED (no launch)"),
            (true, 0) => write!(f, "passed"),
            (true, _) => write!(f, "FAILED ({reports})"),
            (false, 0) => write!(f, "FAILED ({ending})"),
            (false, _) => write!(f, "FAILED ({ending}, {reports})"),
        }
    }
}

/// Runs each seed under each profile, prints the table, and says whether all have passed. All that
/// it prints goes to standard error, which leaves standard output to the program.
pub fn run<E>(
    profiles: &[String],
    seeds: &[Option<u64>],
    mut once: impl FnMut(&str, Option<u64>) -> Result<Outcome, E>,
) -> Result<bool, E> {
    // The exit status must tell, even if standard error is closed.
    let say = |text: &str| drop(writeln!(io::stderr(), "{text}"));
    let label =
        |seed: Option<u64>| seed.map_or("no seed".to_owned(), |seed| format!("seed {seed}"));
    let mut columns =
        vec![[String::new()].into_iter().chain(seeds.iter().copied().map(label)).collect()];
    let mut failures = 0;
    for profile in profiles {
        let mut column = vec![profile.clone()];
        for &seed in seeds {
            say(&format!("ferrocl: {profile}, {}", label(seed)));
            let outcome = once(profile, seed)?;
            failures += usize::from(!outcome.has_passed());
            column.push(outcome.to_string());
        }
        columns.push(column);
    }
    let runs = profiles.len() * seeds.len();
    say(&format!("\n{}ferrocl: {} of {runs} passed", table(&columns), runs - failures));
    Ok(failures == 0)
}

fn table(columns: &[Vec<String>]) -> String {
    let width = |column: &Vec<String>| column.iter().map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = columns.iter().filter_map(width).collect();
    let line = |row: usize| {
        let cells =
            columns.iter().zip(&widths).map(|(column, &width)| format!("{:width$}  ", column[row]));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    (0..columns[0].len()).map(line).collect()
}
