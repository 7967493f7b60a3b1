//! The environment's settings. `docs/settings.md` lists them.
//!
//! None is passed over in silence: a run that was meant to test something must not look as if it had.

use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};

use ferrocl_abi::target::Target;
use ferrocl_check::{Kind, Kinds, Reporting, Suppression};
use ferrocl_compile::{Backend, Streaming};

use crate::system;

const PREFIX: &str = "FERROCL_";

/// How the names start that belong to the project's own tests and benchmarks.
const OF_TESTS: [&str; 4] = ["TEST_", "BLESS", "MUTATIONS", "PEERS"];

/// Takes a variable's value in, or says what is wrong with it and what is done instead.
type Reader = fn(&mut Settings, &OsStr) -> Result<(), String>;

/// Each variable, without the prefix.
const VARIABLES: &[(&str, Reader)] = &[
    ("BACKEND", |settings, value| {
        settings.compiler.backend = match &*word(value) {
            "cranelift" => Some(Backend::Cranelift),
            "wide" => Some(Backend::Wide),
            _ => return Err(ignored("`cranelift` or `wide`")),
        };
        Ok(())
    }),
    ("CACHE", |settings, value| {
        settings.uses_cache = switch(value)?;
        Ok(())
    }),
    ("CHECK", |settings, value| {
        // A misspelt word must not let a faulty program pass unchecked.
        settings.reporting.kinds = Kinds::USUAL;
        settings.reporting.kinds = match switch(value) {
            Ok(is_on) => {
                if is_on {
                    Kinds::USUAL
                } else {
                    Kinds::NONE
                }
            }
            Err(_) => word(value).parse().map_err(|error| format!("is taken to be 1: {error}"))?,
        };
        Ok(())
    }),
    ("CHECK_LOG", |settings, value| {
        settings.reporting.launch_log = Some(anchored(value)?);
        Ok(())
    }),
    ("DISABLE", |settings, value| {
        let disabled = word(value).parse().map_err(|error| format!("is ignored: {error}"))?;
        settings.compiler.disabled = disabled;
        Ok(())
    }),
    ("PROFILE", |settings, value| {
        settings.profiles = value.to_string_lossy().into_owned();
        Ok(())
    }),
    ("REPORT", |settings, value| {
        settings.reporting.file = Some(anchored(value)?);
        Ok(())
    }),
    ("SEED", |settings, value| {
        let takes = || ignored("a number from 0 to 2^64 - 1, in decimal or after `0x`");
        settings.seed = Some(number(value).ok_or_else(takes)?);
        Ok(())
    }),
    ("STOP", |settings, value| {
        settings.stops = switch(value)?;
        Ok(())
    }),
    ("SUPPRESS", |settings, value| {
        let accepted = read_suppressions(value.as_ref());
        settings.reporting.accepted = accepted.map_err(|error| format!("is ignored: {error}"))?;
        Ok(())
    }),
    ("TARGET", |settings, value| {
        let cap = word(value).parse().map_err(|error| format!("is ignored: {error}"))?;
        let capped = Target::host().capped(cap);
        settings.compiler.target =
            Some(capped.ok_or("is ignored: this CPU lacks those instructions")?);
        Ok(())
    }),
    ("THREADS", |settings, value| {
        let limit = Settings::THREAD_LIMIT;
        let count = number(value).filter(|&count| count > 0);
        let count = count.ok_or_else(|| ignored(&format!("a number from 1 to {limit}")))?;
        settings.threads = Some(count.min(limit as u64) as usize);
        if count > limit as u64 { Err(format!("is taken to be {limit}, the most")) } else { Ok(()) }
    }),
    ("VERIFY", |settings, value| {
        settings.verifies = switch(value)?;
        Ok(())
    }),
    ("VERIFY_DIR", |settings, value| {
        settings.compiler.verify_folder = Some(lasting(anchored(value)?));
        Ok(())
    }),
    ("VERIFY_LOG", |settings, value| {
        settings.compiler.verify_log = Some(lasting(anchored(value)?));
        Ok(())
    }),
];

/// How a [`crate::Runtime`] behaves.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// How many threads may run commands at once, if not one for each core.
    pub threads: Option<usize>,
    /// The seed of legal disorder, if commands and work-groups are to be shuffled.
    pub seed: Option<u64>,
    /// What checked mode reports, and where.
    pub reporting: Reporting,
    /// Whether a report stops the process, for a debugger.
    pub stops: bool,
    /// The list of the devices' profiles.
    pub profiles: String,
    /// How machine code is made.
    pub compiler: ferrocl_compile::Settings,
    uses_cache: bool,
    verifies: bool,
}

impl Settings {
    /// More threads than this would only exhaust the system.
    pub(crate) const THREAD_LIMIT: usize = 1024;

    /// Reads the variables of an environment, and gives a sentence for each that is wrong. One that
    /// is empty counts as unset.
    pub fn read(
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> (Settings, Vec<String>) {
        let (mut settings, mut mistakes) =
            (Settings { uses_cache: true, ..Settings::default() }, Vec::new());
        for (name, value) in environment {
            let name = name.to_string_lossy();
            // Windows pays no heed to case in these names.
            let upper = name.to_ascii_uppercase();
            let Some(rest) = upper.strip_prefix(PREFIX) else { continue };
            if word(&value).is_empty() || OF_TESTS.iter().any(|start| rest.starts_with(start)) {
                continue;
            }
            let known =
                VARIABLES.iter().find(|it| it.0 == rest && (cfg!(windows) || name == upper));
            let outcome =
                known.map_or_else(|| Err(unknown(rest)), |it| it.1(&mut settings, &value));
            mistakes.extend(
                outcome.err().map(|why| format!("{}={value:?} {why}", name.escape_debug())),
            );
        }
        settings.compiler.streaming = Streaming::Beyond(system::all_caches);
        let cache = system::user_caches().filter(|_| settings.uses_cache);
        settings.compiler.cache = cache.map(|it| lasting(it.join("ferrocl")));
        if settings.verifies || settings.reporting.kinds.has(Kind::Verify) {
            settings.reporting.kinds = settings.reporting.kinds.with(Kind::Verify);
            let usual = || anchored("ferrocl-verify".as_ref()).ok().map(lasting);
            settings.compiler.verify_folder = settings.compiler.verify_folder.or_else(usual);
        }
        (settings, mistakes)
    }
}

/// Reads a file of suppressions, or says what is wrong with it.
pub fn read_suppressions(path: &Path) -> Result<Vec<Suppression>, String> {
    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        #[serde(default)]
        accept: Vec<Suppression>,
    }
    let text = std::fs::read_to_string(path).map_err(|error| error.to_string())?;
    let file = toml::from_str::<File>(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {}: {}", 1 + before.matches('\n').count(), error.message())
    });
    Ok(file?.accept)
}

/// The host may change its directory later.
fn anchored(value: &OsStr) -> Result<PathBuf, String> {
    path::absolute(value).map_err(|error| format!("is ignored: {error}"))
}

fn lasting(path: PathBuf) -> &'static Path {
    Box::leak(path.into_boxed_path())
}

fn word(value: &OsStr) -> String {
    value.to_string_lossy().trim().to_ascii_lowercase()
}

fn switch(value: &OsStr) -> Result<bool, String> {
    match &*word(value) {
        "1" | "on" | "true" | "yes" => Ok(true),
        "0" | "off" | "false" | "no" => Ok(false),
        _ => Err(ignored("1, on, true or yes, or else 0, off, false or no")),
    }
}

fn number(value: &OsStr) -> Option<u64> {
    let word = word(value);
    word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
}

fn ignored(takes: &str) -> String {
    format!("is ignored: it takes {takes}")
}

fn unknown(name: &str) -> String {
    let names = || VARIABLES.iter().map(|it| it.0);
    let nearest = names().map(|known| (strsim::damerau_levenshtein(known, name), known)).min();
    match nearest {
        Some((..=2, known)) => format!("is not a setting: did you mean {PREFIX}{known}?"),
        _ => {
            let all: Vec<_> = names().map(|known| format!("{PREFIX}{known}")).collect();
            format!("is not a setting: those are {}", all.join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use ferrocl_check::Kinds;

    use super::Settings;

    fn read(name: &str, value: &str) -> (Settings, String) {
        let (settings, mistakes) = Settings::read([(name.into(), value.into())]);
        (settings, mistakes.concat())
    }

    #[test]
    fn the_usual_spellings_are_taken() {
        let taken = |name, value| {
            let (settings, mistakes) = read(name, value);
            assert_eq!(mistakes, "");
            settings
        };
        for seed in ["16", "0x10", " 0X10\r", "+16"] {
            assert_eq!(taken("FERROCL_SEED", seed).seed, Some(16));
        }
        for off in ["0", "off", "False", "NO"] {
            assert_eq!(taken("FERROCL_CACHE", off).compiler.cache, None);
            assert_eq!(taken("FERROCL_CHECK", off).reporting.kinds, Kinds::NONE);
        }
        assert_eq!(taken("FERROCL_CHECK", "on").reporting.kinds, Kinds::USUAL);
        assert_eq!(taken("FERROCL_THREADS", "").threads, None);
        assert!(taken("FERROCL_BACKEND", "Wide").compiler.backend.is_some());
        let least = if cfg!(target_arch = "x86_64") { "SSE2" } else { "NEON" };
        assert!(taken("FERROCL_TARGET", least).compiler.target.is_some_and(|it| !it.is_wide()));
        taken("FERROCL_TEST_PEER", "Portable");
        taken("PATH", "/bin");
    }

    #[test]
    fn anything_else_is_named_with_what_it_takes() {
        let foreign = if cfg!(target_arch = "x86_64") { "neon" } else { "sse2" };
        for (name, value, words) in [
            ("FERROCL_SEED", "-1", "is ignored: it takes a number from 0"),
            ("FERROCL_SEED", "18446744073709551616", "is ignored: it takes a number from 0"),
            ("FERROCL_CACHE", "/tmp/cache", "is ignored: it takes 1, on"),
            ("FERROCL_THREADS", "0", "is ignored: it takes a number from 1 to 1024"),
            ("FERROCL_THREADS", "5000", "is taken to be 1024"),
            ("FERROCL_BACKEND", "llvm", "is ignored: it takes `cranelift` or `wide`"),
            ("FERROCL_TARGET", "avx", "is ignored: `avx` is not a target; the targets are sse2, "),
            ("FERROCL_TARGET", foreign, "is ignored: this CPU lacks those instructions"),
            ("FERROCL_CHECK", "bonds", "is taken to be 1: `bonds` is not a kind"),
            ("FERROCL_DISABLE", "flatten,flod", "is ignored: `flod` is not a pass; the passes are"),
            ("FERROCL_CHECKS", "1", "is not a setting: did you mean FERROCL_CHECK?"),
            ("FERROCL_DEBUG", "1", "is not a setting: those are FERROCL_BACKEND, "),
        ] {
            let mistake = read(name, value).1;
            assert!(mistake.starts_with(&format!("{name}=\"{value}\" {words}")), "{mistake}");
        }
        assert_eq!(read("FERROCL_CHECK", "bonds").0.reporting.kinds, Kinds::USUAL);
    }
}
