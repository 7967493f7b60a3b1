//! What keeps a SYCL runtime from listing a driver that the loader lists.
//!
//! Intel's releases of DPC++ up to 2025.3 have a file `sycl.conf` beside their library, which admits
//! only some vendors' devices. A variable of the environment takes the place of the file's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ALLOW_LIST: &str = "SYCL_DEVICE_ALLOWLIST";
const CONFIG_FILE: &str = "SYCL_CONFIG_FILE_NAME";
const SELECTOR: &str = "ONEAPI_DEVICE_SELECTOR";

/// Lifts the list that a runtime comes with. One that the user has chosen stays.
pub fn reveal(command: &mut Command) {
    if env::var_os(ALLOW_LIST).is_none() && env::var_os(CONFIG_FILE).is_none() {
        command.env(ALLOW_LIST, "");
    }
}

/// Why the SYCL runtimes of this environment would not list FerroCL.
pub fn problems() -> Vec<String> {
    let mut problems = Vec::new();
    match env::var(ALLOW_LIST) {
        Ok(list) if admits_us(&list) => {}
        Ok(_) => problems.push(format!("{ALLOW_LIST} hides FerroCL from SYCL. Set it to nothing.")),
        Err(_) => problems.extend(config_files().iter().find(|file| hides_us(file)).map(|file| {
            format!(
                "{} hides FerroCL from SYCL. Set {ALLOW_LIST} to nothing, or use `ferrocl run`.",
                file.display()
            )
        })),
    }
    if env::var(SELECTOR).is_ok_and(|terms| !selects_opencl(&terms)) {
        problems.push(format!("{SELECTOR} hides FerroCL from SYCL. Set it to `opencl:*`."));
    }
    problems.extend(conda_without_us().map(|prefix| {
        let prefix = prefix.display();
        format!(
            "The OpenCL loader of {prefix} reads only its own folder. Use \
             `ferrocl install --prefix {prefix}`, or `ferrocl run`."
        )
    }));
    problems
}

fn config_files() -> Vec<PathBuf> {
    if let Some(chosen) = env::var_os(CONFIG_FILE) {
        return vec![chosen.into()];
    }
    let path = env::var_os(if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" });
    let prefixes =
        ["CONDA_PREFIX", "VIRTUAL_ENV", "CMPLR_ROOT"].into_iter().filter_map(env::var_os);
    let folders = path.iter().flat_map(env::split_paths);
    let folders = folders.chain(prefixes.map(|prefix| Path::new(&prefix).join("lib")));
    folders.map(|folder| folder.join("sycl.conf")).collect()
}

fn hides_us(config: &Path) -> bool {
    let text = fs::read_to_string(config).unwrap_or_default();
    let mut lists =
        text.lines().filter_map(|line| line.strip_prefix(ALLOW_LIST)?.strip_prefix('='));
    lists.any(|list| !admits_us(list))
}

/// Entries are parted by `|`, and their conditions by `,`. A pattern in `{{ }}` is given the benefit
/// of the doubt.
fn admits_us(list: &str) -> bool {
    let mut pieces = list.split("{{");
    let start = pieces.next();
    let plain: String = start
        .into_iter()
        .chain(pieces.filter_map(|piece| Some(piece.rsplit_once("}}")?.1)))
        .collect();
    let holds = |condition: &str| match condition.trim().split_once(':') {
        Some(("BackendName", name)) => matches!(name, "opencl" | "*"),
        Some(("DeviceVendorId", id)) => id.trim_start_matches("0x").trim_matches('0').is_empty(),
        _ => true,
    };
    plain.split('|').any(|entry| entry.split(',').all(holds))
}

/// Terms are parted by `;`. Those that start with `!` take away from the others, or from all.
fn selects_opencl(terms: &str) -> bool {
    let mut wanted = terms.split(';').filter(|term| !term.is_empty() && !term.starts_with('!'));
    let names_us = |term: &str| term.starts_with("opencl:") || term.starts_with("*:");
    !terms.split(';').any(|term| term == "!opencl:*")
        && (wanted.clone().next().is_none() || wanted.any(names_us))
}

/// The conda environment, if its loader reads a folder of vendors that FerroCL is not in.
fn conda_without_us() -> Option<PathBuf> {
    let prefix = PathBuf::from(env::var_os("CONDA_PREFIX")?);
    let vendors = prefix.join("etc/OpenCL/vendors");
    // The package `ocl-icd-system` links the system's folder into it.
    let has_us = ["ferrocl.icd", "ocl-icd-system/ferrocl.icd"]
        .iter()
        .any(|file| vendors.join(file).exists());
    let has_loader = prefix.join("lib/libOpenCL.so.1").exists();
    (has_loader && !has_us && env::var_os("OCL_ICD_VENDORS").is_none()).then_some(prefix)
}
