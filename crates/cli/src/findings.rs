//! Collects what checked mode finds in all of a program's processes.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use ferrocl_check::{Report, Suppression};

use crate::{Error, system};

const REPORT: &str = "FERROCL_REPORT";

pub struct Findings {
    /// Lines of JSON, each of which is there once.
    reports: Vec<String>,
    /// How many launches were checked.
    pub launches: usize,
}

impl Findings {
    /// Runs the program with `start`. Its reports also go to the file `report`.
    pub fn of<T>(
        command: &mut Command,
        report: Option<&Path>,
        start: impl FnOnce(&mut Command) -> Result<T, Error>,
    ) -> Result<(T, Findings), Error> {
        let scratch = tempfile::tempdir_in(system::private_folder()?)?;
        let inherited = env::var_os(REPORT).filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = report.map(Path::to_owned).or(inherited);
        let path = path::absolute(path.unwrap_or_else(|| scratch.path().join("reports")))?;
        let failed = |error| Error::File(path.clone(), error);
        // If the driver could not write there, a faulty program would pass.
        let mut file =
            File::options().read(true).append(true).create(true).open(&path).map_err(failed)?;
        if !fs::metadata(&path).map_err(failed)?.is_file() {
            return Err(failed(io::Error::other("reports can be counted only in a regular file")));
        }
        file.seek(SeekFrom::End(0)).map_err(failed)?;
        let log = scratch.path().join("launches");
        let launches = File::create_new(&log)?;

        let status = start(command.env(REPORT, &path).env("FERROCL_CHECK_LOG", &log))?;
        let lines = |file| BufReader::new(file).split(b'\n').map_while(Result::ok);
        let mut reports: Vec<_> =
            lines(file).map(|it| String::from_utf8_lossy(&it).into_owned()).collect();
        let mut seen = std::collections::HashSet::new();
        reports.retain(|line| seen.insert(line.clone()));
        Ok((status, Findings { reports, launches: lines(launches).count() }))
    }

    pub fn count(&self) -> usize {
        self.reports.len()
    }

    /// The first reports, for a test runner may have swallowed them.
    pub fn texts(&self) -> impl Iterator<Item = String> {
        const SHOWN: usize = 100;
        let text = |line: &String| parse(line).map_or(line.clone(), |report| report.to_string());
        self.reports.iter().take(SHOWN).map(text)
    }

    /// Tables for a file of suppressions that accept them all.
    pub fn suppressions(&self) -> String {
        let reports = self.reports.iter().filter_map(|line| parse(line));
        let mut tables: Vec<_> = reports.map(|it| format!("\n{}", Suppression::of(&it))).collect();
        tables.sort();
        tables.dedup();
        tables.concat()
    }

    /// Such as "2 reports in 1 checked launch".
    pub fn summary(&self) -> String {
        let (reports, launches) = (self.count(), self.launches);
        let [s, es] =
            [(reports, "s"), (launches, "es")].map(|(n, it)| if n == 1 { "" } else { it });
        format!("{reports} report{s} in {launches} checked launch{es}")
    }
}

fn parse(line: &str) -> Option<Report> {
    serde_json::from_str(line).ok()
}
