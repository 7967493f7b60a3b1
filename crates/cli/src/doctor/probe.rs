//! The parts of the examination that run a vendor's code. Each has a process of its own, so that a
//! driver which crashes or hangs is a finding, and not the end of the doctor.

use std::ffi::OsStr;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::driver::{self, Driver, Library, Platform};
use crate::{Error, system};

/// A GPU's driver may take many seconds to wake its device.
const PATIENCE: Duration = Duration::from_secs(30);
/// Opens the line of the answer. Drivers may print too.
const MARK: &str = "\nferrocl-probe ";
pub const OUR_PLATFORM: &str = "FerroCL";

#[derive(clap::Subcommand)]
pub enum Probe {
    /// The loader's path
    Loader,
    /// The loader's name and version, which it may tell only after it has opened all vendors
    Identity,
    /// The platforms of a vendor's library, or of the loader
    Platforms { library: Option<PathBuf> },
    /// A kernel on our platform, in a library or through the loader
    Kernel { library: Option<PathBuf> },
}

#[derive(Serialize)]
pub struct Loader {
    pub path: Option<String>,
    pub name: Option<String>,
    pub version: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Described {
    pub name: String,
    pub version: String,
    pub devices: Vec<driver::Device>,
}

pub fn loader() -> Result<Loader, String> {
    let path = ask("loader", None)?;
    let [name, version] = ask("identity", None).unwrap_or_default();
    Ok(Loader { path, name, version })
}

pub fn platforms(library: Option<&Path>) -> Result<Vec<Described>, String> {
    ask("platforms", library)
}

pub fn kernel(library: Option<&Path>) -> Result<(), String> {
    ask("kernel", library)
}

fn ask<T: DeserializeOwned>(probe: &str, library: Option<&Path>) -> Result<T, String> {
    let output = output_of(probe, library.map(Path::as_os_str)).map_err(|e| e.to_string())?;
    let answer = output.rsplit_once(MARK).and_then(|(_, rest)| rest.lines().next());
    serde_json::from_str(answer.unwrap_or_default()).map_err(|_| "it ended the process")?
}

fn output_of(probe: &str, library: Option<&OsStr>) -> io::Result<String> {
    let mut file = tempfile::tempfile()
        .or_else(|_| tempfile::tempfile_in(system::private_folder().map_err(io::Error::other)?))?;
    let mut command = Command::new(env::current_exe()?);
    command.args(["probe", probe, "--"]).args(library).env_remove("FERROCL_CHECK");
    let mut child = command.stdin(Stdio::null()).stdout(file.try_clone()?).spawn()?;
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if start.elapsed() > PATIENCE {
            child.kill().and_then(|()| child.wait())?;
            return Err(io::Error::other(format!("it gave no answer in {PATIENCE:?}")));
        }
        thread::sleep(Duration::from_millis(5));
    };
    if !status.success() {
        return Err(io::Error::other(format!("it took the process down ({status})")));
    }
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Probe {
    /// The other process's side of `ask`.
    pub fn answer(&self, out: &mut impl Write) -> Result<(), Error> {
        fn encode<T: Serialize>(answer: Result<T, Error>) -> serde_json::Result<String> {
            let text = |error: Error| error.to_string().trim_start_matches("error: ").to_owned();
            serde_json::to_string(&answer.map_err(text))
        }
        let answer = match self {
            Probe::Loader => encode(loader_path()),
            Probe::Identity => encode(open_loader().map(Library::loader_identity)),
            Probe::Platforms { library } => encode(describe_platforms(library.as_deref())),
            Probe::Kernel { library } => encode(try_kernel(library.as_deref())),
        };
        Ok(writeln!(out, "{MARK}{}", answer.map_err(io::Error::from)?)?)
    }
}

fn open_loader() -> Result<Library, Error> {
    Ok(Library::open(system::LOADER.as_ref())?)
}

fn loader_path() -> Result<Option<String>, Error> {
    let path = system::loader_path(open_loader()?.export("clGetPlatformIDs")?);
    Ok(path.map(|path| path.display().to_string()))
}

fn list(library: Option<&Path>) -> Result<Vec<Platform>, Error> {
    Ok(match library {
        Some(path) => Library::open(path)?.vendor_platforms()?,
        None => open_loader()?.loader_platforms()?,
    })
}

fn describe_platforms(library: Option<&Path>) -> Result<Vec<Described>, Error> {
    let describe = |platform: &Platform| {
        let (name, version) = (platform.name()?, platform.version()?);
        Ok(Described { name, version, devices: platform.devices()? })
    };
    list(library)?.iter().map(describe).collect()
}

fn try_kernel(library: Option<&Path>) -> Result<(), Error> {
    const SOURCE: &str =
        "kernel void square(global uint *p) { uint i = get_global_id(0); p[i] = i * i; }";
    let is_ours = |platform: &Platform| platform.name().is_ok_and(|n| n.starts_with(OUR_PLATFORM));
    let platform = list(library)?.into_iter().find(is_ours).ok_or(driver::Error::NoDevice)?;
    let driver = Driver::new(&platform)?;
    let job = driver.job(SOURCE, "", c"square", [1000, 1])?;
    job.run()?;
    match (0..).zip(job.results()?).filter(|&(i, got)| got != i * i).count() {
        0 => Ok(()),
        wrong => Err(Error::WrongResults(wrong)),
    }
}
