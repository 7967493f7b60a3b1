//! `ferrocl profile`: a profile file of a real device.
//!
//! Either source gives [`Facts`], which `describe` turns into the file.

mod clinfo;
mod describe;
mod live;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use ferrocl_runtime::FormatCodes;

use crate::Error;

#[derive(clap::Args)]
pub struct Arguments {
    /// Read what `clinfo --json` has printed on another machine; `-` is standard input
    #[arg(value_name = "CLINFO_JSON")]
    clinfo: Option<PathBuf>,
    /// Which device, if there are several: its number in the list, or a part of its name
    #[arg(short, long)]
    device: Option<String>,
    /// Where to write the profile [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Why no profile can be made.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("this is not what `clinfo --json` prints: {0}")]
    NotClinfo(String),
    #[error("there is no device but FerroCL's own")]
    NoDevice,
    #[error("choose one of these devices with --device:\n{0}")]
    Choice(String),
    #[error("the device does not answer {0}")]
    Unanswered(&'static str),
    #[error("the device cannot be described: {0}")]
    Unfit(String),
}

/// The answer to a query.
#[derive(Clone)]
enum Fact {
    Text(String),
    /// A number, a flag or a bit field.
    Number(u64),
    Numbers(Vec<u64>),
}

/// What a device and its platform have answered.
#[derive(Default)]
struct Facts {
    /// By the names of the queries. Lists of names are text with spaces between.
    answers: BTreeMap<String, Fact>,
    /// The formats of 2D images that kernels can read and write, and those that they can read.
    formats: Option<[Vec<FormatCodes>; 2]>,
}

impl Facts {
    fn text(&self, query: &str) -> &str {
        match self.answers.get(query) {
            Some(Fact::Text(text)) => text,
            _ => "",
        }
    }

    fn number(&self, query: &str) -> Option<u64> {
        match self.answers.get(query)? {
            Fact::Number(number) => Some(*number),
            _ => None,
        }
    }

    fn numbers(&self, query: &str) -> &[u64] {
        match self.answers.get(query) {
            Some(Fact::Numbers(numbers)) => numbers,
            _ => &[],
        }
    }

    fn name(&self) -> &str {
        self.text("CL_DEVICE_NAME").trim()
    }
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<(), Error> {
    let devices = match &arguments.clinfo {
        Some(path) => {
            clinfo::devices(&read(path).map_err(|error| Error::File(path.clone(), error))?)?
        }
        None => live::devices()?,
    };
    let text = describe::profile(choose(&devices, arguments.device.as_deref())?)?;
    match &arguments.output {
        Some(path) => fs::write(path, text).map_err(|error| Error::File(path.clone(), error)),
        None => Ok(out.write_all(text.as_bytes())?),
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    /// A machine with hundreds of devices prints less.
    const LIMIT: u64 = 16 << 20;
    let source: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(fs::File::open(path)?),
    };
    let mut bytes = Vec::new();
    match source.take(LIMIT + 1).read_to_end(&mut bytes)? as u64 {
        ..=LIMIT => Ok(bytes),
        _ => Err(io::ErrorKind::FileTooLarge.into()),
    }
}

/// With no wish, FerroCL's own devices are passed over.
fn choose<'a>(devices: &'a [Facts], wish: Option<&str>) -> Result<&'a Facts, Refusal> {
    let is_meant = |&(number, device): &(usize, &Facts)| match wish {
        Some(wish) => match wish.parse::<usize>() {
            Ok(wished) if wished < devices.len() => number == wished,
            _ => device.name().to_lowercase().contains(&wish.to_lowercase()),
        },
        None => !device.name().starts_with("FerroCL"),
    };
    let meant: Vec<_> = devices.iter().enumerate().filter(is_meant).collect();
    match meant[..] {
        [(_, first), ..] if meant.iter().all(|(_, other)| other.name() == first.name()) => {
            Ok(first)
        }
        [] if wish.is_none() || devices.is_empty() => Err(Refusal::NoDevice),
        _ => {
            let line = |(number, device): (usize, &Facts)| {
                format!("  {number}  {}", device.name().escape_debug())
            };
            Err(Refusal::Choice(
                devices.iter().enumerate().map(line).collect::<Vec<_>>().join("\n"),
            ))
        }
    }
}
