//! The table in `docs/features.md` says what the devices say.

use std::collections::BTreeMap;
use std::ffi::CStr;

use crate::cl::{self, H, query};
use crate::fixture::{Child, Fixture, text};

const PAGE: &str = include_str!("../../docs/features.md");

/// The columns of the table that follow the name and the version.
const PROFILES: [&str; 3] = ["cpu", "gpu", "minimal"];

const SVM_FLAGS: [&str; 4] =
    ["COARSE_GRAIN_BUFFER", "FINE_GRAIN_BUFFER", "FINE_GRAIN_SYSTEM", "ATOMICS"];

/// A `cl_name_version` list, with each version as text.
fn named_versions(device: H, name: u32) -> Vec<(String, String)> {
    let entry = |bytes: &[u8]| {
        let version = u32::from_ne_bytes(bytes[..4].try_into().unwrap());
        let name = CStr::from_bytes_until_nul(&bytes[4..]).unwrap().to_str().unwrap();
        let (major, minor, patch) = (version >> 22, version >> 12 & 0x3ff, version & 0xfff);
        let patch = if patch == 0 { String::new() } else { format!(".{patch}") };
        (name.to_owned(), format!("{major}.{minor}{patch}"))
    };
    query!(u8, clGetDeviceInfo(device, name)).chunks(68).map(entry).collect()
}

/// What a device has, each with its versions.
fn reported(device: H) -> BTreeMap<String, String> {
    let lists = [
        cl::DEVICE_OPENCL_C_ALL_VERSIONS,
        cl::DEVICE_ILS_WITH_VERSION,
        cl::DEVICE_OPENCL_C_FEATURES,
        cl::DEVICE_EXTENSIONS_WITH_VERSION,
    ];
    let mut versions: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (name, version) in lists.into_iter().flat_map(|list| named_versions(device, list)) {
        versions.entry(name).or_default().push(version);
    }
    let version = text(query!(u8, clGetDeviceInfo(device, cl::DEVICE_VERSION)));
    versions.insert("OpenCL".to_owned(), vec![version.split(' ').nth(1).unwrap().to_owned()]);
    let svm = query!(u64, clGetDeviceInfo(device, cl::DEVICE_SVM_CAPABILITIES))[0];
    for (_, flag) in SVM_FLAGS.iter().enumerate().filter(|(bit, _)| svm >> bit & 1 == 1) {
        versions.insert(format!("CL_DEVICE_SVM_{flag}"), Vec::new());
    }
    versions.into_iter().map(|(name, versions)| (name, versions.join(", "))).collect()
}

/// A profile's cell is empty, or "yes" for the row's versions, or versions of its own.
fn documented(column: usize) -> BTreeMap<String, String> {
    let rows = PAGE.lines().filter(|line| line.starts_with('|')).skip(2);
    let entry = |row: &str| {
        let cells: Vec<_> =
            row.split('|').skip(1).map(|cell| cell.trim().replace('`', "")).collect();
        let own = Some(&cells[2 + column]).filter(|cell| !cell.is_empty())?;
        Some((cells[0].clone(), if own == "yes" { &cells[1] } else { own }.clone()))
    };
    rows.filter_map(entry).collect()
}

#[test]
fn the_documented_features_are_the_reported_ones() {
    Child { variables: &[("FERROCL_PROFILE", &PROFILES.join(","))], ..Child::default() }.run(
        || {
            for (column, platform) in ["FerroCL", "FerroCL 2", "FerroCL 3"].into_iter().enumerate()
            {
                let device = Fixture::of_platform(platform).device;
                assert_eq!(documented(column), reported(device), "{}", PROFILES[column]);
                let listed = named_versions(device, cl::DEVICE_EXTENSIONS_WITH_VERSION);
                let names: Vec<_> = listed.into_iter().map(|(name, _)| name).collect();
                assert_eq!(
                    text(query!(u8, clGetDeviceInfo(device, cl::DEVICE_EXTENSIONS))),
                    names.join(" ")
                );
            }
        },
    );
}
