//! `ferrocl doctor`
//!
//! The names of the fields below are those of `--json`, which scripts rely on.

mod probe;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{collections::BTreeMap, env};

use serde::Serialize;

pub use self::probe::Probe;
use self::probe::{Described, Loader, OUR_PLATFORM};
use crate::{Error, library, sycl, system};

/// What the names of the loaders' variables, SYCL's and ours start with.
const SETTINGS: [&str; 5] = ["OCL_ICD_", "OPENCL_", "SYCL_", "ONEAPI_DEVICE_", "FERROCL_"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Findings {
    version: &'static str,
    /// Whether programs find FerroCL, and it computes correctly.
    ok: bool,
    loader: Option<Loader>,
    environment: BTreeMap<String, String>,
    vendor_source: String,
    vendors: Vec<Vendor>,
    /// In the loader's order.
    platforms: Vec<Described>,
    kernel: Kernel,
    problems: Vec<String>,
}

#[derive(Serialize)]
struct Vendor {
    source: String,
    library: Option<String>,
    loads: bool,
    error: Option<String>,
    platforms: Vec<String>,
}

#[derive(Serialize)]
struct Kernel {
    passed: bool,
    /// If the loader does not list FerroCL, the kernel runs on the library that we carry.
    through_loader: bool,
    error: Option<String>,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<ExitCode, Error> {
    let findings = examine()?;
    if arguments.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&findings).map_err(io::Error::from)?)?;
    } else {
        print(&findings, out)?;
    }
    Ok(if findings.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn examine() -> Result<Findings, Error> {
    let mut problems = Vec::new();
    let vendors: Vec<_> =
        system::extra_vendors().chain(system::vendors()).map(try_vendor).collect();
    let loader = probe::loader().map_err(|error| {
        problems.push(format!("There is no OpenCL loader: {error}. {}", system::LOADER_ADVICE));
    });
    let listed = loader.as_ref().ok().map(|_| probe::platforms(None));
    if let Some(Err(error)) = &listed {
        problems.push(format!("The loader cannot list its platforms: {error}."));
    }
    let has_listed = matches!(listed, Some(Ok(_)));
    let platforms = listed.and_then(Result::ok).unwrap_or_default();

    let is_listed = |name: &String| platforms.iter().any(|platform| platform.name == *name);
    for Vendor { source, loads, platforms: offered, .. } in &vendors {
        if !loads {
            problems.push(format!("{source} names a driver that does not load."));
        } else if let Some(name) = offered.iter().find(|name| has_listed && !is_listed(name)) {
            problems.push(format!("{name} is not listed: this loader does not read {source}."));
        }
    }
    let is_ours = |vendor: &&Vendor| vendor.platforms.iter().any(|n| n.starts_with(OUR_PLATFORM));
    let through_loader = platforms.iter().any(|platform| platform.name.starts_with(OUR_PLATFORM));
    let profile = env::var("FERROCL_PROFILE").unwrap_or_default();
    let profile_error = ferrocl_runtime::Profile::read_list(&profile).err();
    if let Some(error) = &profile_error {
        problems.push(format!("FERROCL_PROFILE leaves FerroCL without a platform: {error}."));
    }
    match vendors.iter().filter(is_ours).count() {
        0 if !through_loader && profile_error.is_none() => problems.push(
            "FerroCL is not registered. Use `ferrocl install`, or `ferrocl run -- PROGRAM`.".into(),
        ),
        2.. => problems.push("FerroCL is registered more than once.".into()),
        _ => {}
    }

    problems.extend(sycl::problems());

    let carried = (!through_loader).then(library::unpack).transpose()?;
    let error = probe::kernel(carried.as_deref()).err();
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    let variables = env::vars_os().map(|(name, value)| (text(name), text(value)));
    Ok(Findings {
        version: env!("CARGO_PKG_VERSION"),
        ok: through_loader && error.is_none(),
        loader: loader.ok(),
        environment: variables.filter(|(n, _)| SETTINGS.iter().any(|s| n.starts_with(s))).collect(),
        vendor_source: system::vendor_source().display().to_string(),
        vendors,
        platforms,
        kernel: Kernel { passed: error.is_none(), through_loader, error },
        problems,
    })
}

fn try_vendor(vendor: system::Vendor) -> Vendor {
    let load = |library: &Path| match library.to_string_lossy() {
        name if name.trim().is_empty() => Err("it names no library".to_owned()),
        name if name.trim() != name || name.contains('\n') => {
            Err(format!("loaders take spaces and line ends as a part of the name: {name:?}"))
        }
        _ => probe::platforms(Some(library)),
    };
    let platforms = vendor.library.clone().and_then(|library| load(&library));
    Vendor {
        source: vendor.source,
        library: vendor.library.ok().map(|library| library.display().to_string()),
        loads: platforms.is_ok(),
        platforms: platforms.iter().flatten().map(|platform| platform.name.clone()).collect(),
        error: platforms.err(),
    }
}

fn print(findings: &Findings, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "FerroCL {}\n\nLoader", findings.version)?;
    match &findings.loader {
        Some(Loader { path, name, version }) => {
            let name = name.as_deref().unwrap_or("of an unknown kind");
            let (path, version) = (path.as_deref(), version.as_deref().unwrap_or_default());
            writeln!(out, "  {}: {name} {version}", path.unwrap_or(system::LOADER))?;
        }
        None => writeln!(out, "  none")?,
    }
    for (name, value) in &findings.environment {
        writeln!(out, "  {name}={value}")?;
    }

    writeln!(out, "\nVendors in {}", findings.vendor_source)?;
    for Vendor { source, library, error, platforms, .. } in &findings.vendors {
        writeln!(out, "  {source}: {}", library.as_deref().unwrap_or_default().trim())?;
        match error {
            Some(error) => writeln!(out, "    does not load: {error}")?,
            None if platforms.is_empty() => writeln!(out, "    loads, and has no platform")?,
            None => writeln!(out, "    loads: {}", platforms.join(", "))?,
        }
    }

    writeln!(out, "\nPlatforms, in the loader's order")?;
    for (index, Described { name, version, devices }) in findings.platforms.iter().enumerate() {
        writeln!(out, "  {index}: {name} ({version})")?;
        for device in devices {
            writeln!(out, "    {}: {}", device.kind, device.name)?;
        }
    }

    let Kernel { through_loader, error, .. } = &findings.kernel;
    let place = if *through_loader { "through the loader" } else { "on this command's own copy" };
    writeln!(out, "\nTest kernel\n  {place}: {}", error.as_deref().unwrap_or("correct"))?;
    if !findings.problems.is_empty() {
        writeln!(out, "\nProblems\n  {}", findings.problems.join("\n  "))?;
    }
    Ok(())
}
