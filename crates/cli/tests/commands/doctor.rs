//! `doctor`

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::{add_pocl, empty_folder, ferrocl, loaders, run};

fn findings(command: &mut Command) -> Value {
    let output = command.args(["doctor", "--json"]).output().unwrap();
    let findings: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(findings["ok"], output.status.success());
    findings
}

#[test]
fn it_passes_once_the_driver_is_registered() {
    let prefix = empty_folder("doctor");
    let vendors = prefix.join("etc/OpenCL/vendors");
    add_pocl(&vendors);
    let before = findings(&mut ferrocl(&vendors));
    assert_eq!(before["ok"], false);
    assert_eq!(before["kernel"], json!({"passed": true, "through_loader": false, "error": null}));
    assert!(before["problems"][0].as_str().unwrap().contains("not registered"));

    run(ferrocl(&vendors).args(["install", "--prefix"]).arg(&prefix)).unwrap();
    fs::write(vendors.join("stale.icd"), "/no/such/library.so\n").unwrap();
    for loader in loaders() {
        let after = findings(ferrocl(&vendors).env("LD_LIBRARY_PATH", &loader));
        assert_eq!([&after["ok"], &after["kernel"]["through_loader"]], [true, true], "{after}");
        assert!(after["loader"]["path"].as_str().unwrap().starts_with(&loader));
        assert_eq!(after["vendors"][0]["platforms"], json!(["FerroCL"]));
        assert_eq!(after["platforms"].as_array().unwrap().len(), 2);
        assert_eq!(after["problems"].as_array().unwrap().len(), 1);
    }
    let text = run(ferrocl(&vendors).arg("doctor")).unwrap();
    assert!(
        text.contains("CPU: FerroCL") && text.contains("through the loader: correct"),
        "{text}"
    );
}

#[test]
fn it_says_why_each_vendor_does_not_load() {
    let folder = empty_folder("broken vendors");
    let aborts = "#include <stdlib.h>\n__attribute__((constructor)) void end(void) { abort(); }";
    fs::write(folder.join("aborts.c"), aborts).unwrap();
    run(Command::new("cc").current_dir(&folder).args([
        "-shared",
        "-fPIC",
        "-oaborts.so",
        "aborts.c",
    ]))
    .unwrap();
    let cases = [
        (folder.join("aborts.so").display().to_string(), "SIGABRT"),
        ("/no/such/library.so".to_owned(), "No such file"),
        (folder.join("aborts.c").display().to_string(), "invalid ELF header"),
        ("libm.so.6".to_owned(), "lacks the function clGetExtensionFunctionAddress"),
        ("libm.so.6\r".to_owned(), "line ends"),
        (String::new(), "names no library"),
    ];
    for (number, (library, _)) in cases.iter().enumerate() {
        fs::write(folder.join(format!("{number}.icd")), format!("{library}\n")).unwrap();
    }
    let found = findings(ferrocl(&folder).current_dir(&folder));
    for (number, (_, reason)) in cases.iter().enumerate() {
        let vendor = &found["vendors"][number];
        assert!(vendor["error"].as_str().unwrap().contains(reason), "{vendor}");
    }
    assert!(found["problems"][0].as_str().unwrap().contains("cannot list"), "{found}");
}

#[test]
fn it_says_what_hides_the_driver_from_sycl() {
    let prefix = empty_folder("sycl");
    let vendors = prefix.join("etc/OpenCL/vendors");
    run(ferrocl(&vendors).args(["install", "--prefix"]).arg(&prefix)).unwrap();
    let list =
        "BackendName:opencl,DeviceVendorId:0x8086,DriverVersion:{{(1|2),.*}}|BackendName:hip";
    fs::write(prefix.join("lib/sycl.conf"), format!("# A note\nSYCL_DEVICE_ALLOWLIST={list}\n"))
        .unwrap();
    for (variables, culprit) in [
        (&[][..], Some("sycl.conf")),
        (&[("SYCL_DEVICE_ALLOWLIST", "")], None),
        (&[("SYCL_DEVICE_ALLOWLIST", "BackendName:cuda|BackendName:opencl")], None),
        (&[("SYCL_DEVICE_ALLOWLIST", list)], Some("SYCL_DEVICE_ALLOWLIST hides")),
        (&[("SYCL_DEVICE_ALLOWLIST", ""), ("ONEAPI_DEVICE_SELECTOR", "!cuda:*")], None),
        (&[("SYCL_DEVICE_ALLOWLIST", ""), ("ONEAPI_DEVICE_SELECTOR", "hip:*")], Some("SELECTOR")),
    ] {
        let found = findings(ferrocl(&vendors).env("CMPLR_ROOT", &prefix).envs(variables.to_vec()));
        let problems = found["problems"].as_array().unwrap();
        assert_eq!(problems.len(), usize::from(culprit.is_some()), "{found}");
        assert!(
            culprit.is_none_or(|words| problems[0].as_str().unwrap().contains(words)),
            "{found}"
        );
    }
    let show = ["run", "sh", "-c", "echo ${SYCL_DEVICE_ALLOWLIST-unset}"];
    assert_eq!(run(ferrocl(&vendors).args(show)).unwrap(), "\n");
    assert_eq!(
        run(ferrocl(&vendors).env("SYCL_DEVICE_ALLOWLIST", "mine").args(show)).unwrap(),
        "mine\n"
    );
}
