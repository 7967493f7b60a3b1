//! `run`

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::{add_pocl, empty_folder, ferrocl, loaders, run};

/// Runs a line of the shell with these options.
fn shell(folder: &Path, options: &[&str], line: &str) -> Command {
    let mut command = ferrocl(folder);
    command.current_dir(folder).arg("run").args(options).args(["--", "sh", "-c", line]);
    command
}

#[test]
fn the_driver_is_seen_once_beside_the_others_or_alone() {
    let prefix = empty_folder("run");
    let vendors = prefix.join("etc/OpenCL/vendors");
    add_pocl(&vendors);
    run(ferrocl(&vendors).args(["install", "--prefix"]).arg(&prefix)).unwrap();
    for loader in loaders() {
        for (options, others) in [(&[][..], 1), (&["--only"], 0)] {
            let mut command = shell(&vendors, options, "clinfo -l");
            command.env("LD_LIBRARY_PATH", &loader);
            command.env("OCL_ICD_FILENAMES", prefix.join("lib/libferrocl_icd.so"));
            let listing = run(&mut command).unwrap();
            let counts = [": FerroCL\n", "Portable"].map(|name| listing.matches(name).count());
            assert_eq!(counts, [1, others], "{listing}");
        }
    }
}

#[test]
fn a_user_needs_no_home() {
    let folder = empty_folder("homeless");
    let mut command = shell(&folder, &[], "cat $OCL_ICD_VENDORS/ferrocl.icd");
    command.env_remove("XDG_CACHE_HOME").env("HOME", "/dev/null").env("TMPDIR", &folder);
    let library = run(&mut command).unwrap();
    assert!(Path::new(&library).starts_with(&folder) && Path::new(library.trim()).is_file());
}

#[test]
fn options_become_settings() {
    let folder = empty_folder("settings");
    let echo = "echo k >> $FERROCL_CHECK_LOG; echo $FERROCL_CHECK $FERROCL_PROFILE $FERROCL_SEED";
    let options = ["--check=-race", "--profile", "gpu", "--profile", "cpu+minimal", "--seed", "7"];
    assert_eq!(run(&mut shell(&folder, &options, echo)).unwrap(), "-race gpu,cpu+minimal 7\n");
    let refusal = run(&mut shell(&folder, &["--profile", "absent.toml"], echo)).unwrap_err();
    assert!(refusal.contains("absent.toml"), "{refusal}");
    assert!(run(&mut shell(&folder, &["--check=rice"], echo)).unwrap_err().contains("race"));
}

#[test]
fn the_status_is_the_programs_unless_there_is_a_new_report() {
    let folder = empty_folder("status");
    let status =
        |options: &[&str], line| shell(&folder, options, line).output().unwrap().status.code();
    assert_eq!(status(&[], "exit 3"), Some(3));
    assert_eq!(status(&["--check"], "exit 3"), Some(3));
    assert_eq!(status(&["--check"], "kill -9 $$"), Some(137));
    assert_eq!(status(&["--check"], "true"), Some(1));
    let launch = "echo k >> $FERROCL_CHECK_LOG";
    assert_eq!(status(&["--check"], launch), Some(0));
    let report = "cd / && echo k >> $FERROCL_CHECK_LOG && echo {} >> $FERROCL_REPORT";
    assert_eq!(status(&["--check"], report), Some(1));
    assert_eq!(status(&["--check", "--report", "found"], report), Some(1));
    assert_eq!(status(&["--check", "--report", "found"], launch), Some(0));
    assert_eq!(fs::read_to_string(folder.join("found")).unwrap(), "{}\n");
    assert_eq!(status(&["--check", "--report", "no/folder"], launch), Some(1));
    let absent = ferrocl(&folder).args(["run", "no-such-program"]).output().unwrap();
    assert_eq!(absent.status.code(), Some(127));
}

#[test]
fn a_checked_program_is_told_to_stop() {
    let folder = empty_folder("stop");
    let line = "trap 'exit 9' TERM; sleep 0.2; echo ready; for i in $(seq 600); do sleep 0.1; done";
    let mut child = shell(&folder, &["--check"], line).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    run(Command::new("sh").args(["-c", &format!("kill {}", child.id())])).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(9));
}

#[test]
fn a_matrix_runs_each_seed_under_each_profile() {
    let folder = empty_folder("matrix");
    let line = "echo $FERROCL_PROFILE $FERROCL_SEED | tee $FERROCL_CHECK_LOG; case $FERROCL_PROFILE$FERROCL_SEED in
        nvidia2) exit 3;; gpu+gpu) echo {} >> $FERROCL_REPORT;; esac";
    let options = "--matrix --check --profile nvidia --profile gpu+gpu --seed none,1..2";
    let mut command = shell(&folder, &options.split(' ').collect::<Vec<_>>(), line);
    let output = command.env("FERROCL_SEED", "9").output().unwrap();
    assert_eq!(output.stdout, b"nvidia\nnvidia 1\nnvidia 2\ngpu+gpu\ngpu+gpu 1\ngpu+gpu 2\n");
    let table = "
         nvidia           gpu+gpu
no seed  passed           FAILED (1 report)
seed 1   passed           passed
seed 2   FAILED (exit 3)  passed
ferrocl: 4 of 6 passed
";
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(messages.ends_with(table) && output.status.code() == Some(1), "{messages}");

    let profiles = run(&mut shell(&folder, &["--matrix"], "echo $FERROCL_PROFILE"));
    assert_eq!(profiles.unwrap(), "cpu\ngpu\nnvidia\n");
    for (options, refusal) in [
        (&["--seed", "1,2"][..], "need --matrix"),
        (&["--matrix", "--seed", "3..1"], "empty range"),
        (&["--matrix", "--seed", "0..99999999999"], "over 10000"),
        (&["--matrix", "--profile", "cpu", "--profile", "amd"], "not a profile"),
    ] {
        assert!(run(&mut shell(&folder, options, "touch ran")).unwrap_err().contains(refusal));
    }
    assert!(!folder.join("ran").exists());
}
