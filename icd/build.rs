//! Tells the linker how a driver must be bound, and how to lay it out.

use std::env;

fn main() {
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // The loader exports the same `cl` names, and must not be bound in place of ours.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
        // Our threads and fork handlers outlive a `dlclose`, so their code has to as well.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
        // Without this function, Rust has thread-local variables dropped through `pthread` keys. It
        // takes the dynamic linker's lock, which a host holds if it waits for us in a constructor.
        // Zig knows the option only with one dash.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-wrap,__cxa_thread_atexit_impl");
    }
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") && has_usual_linker() {
        println!("cargo::rustc-link-arg-cdylib=-T{}/start.ld", env!("CARGO_MANIFEST_DIR"));
    }
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=start.ld");
    println!("cargo::rerun-if-env-changed=MOLD_PATH");
}

/// Whether it is Rust's own for x86-64 Linux, or Zig's. Some others refuse the script.
fn has_usual_linker() -> bool {
    let value = |name| env::var(name).unwrap_or_default();
    let linker = value("RUSTC_LINKER");
    value("TARGET") == "x86_64-unknown-linux-gnu"
        && (linker.is_empty() || linker.contains("zigcc"))
        && ["CARGO_ENCODED_RUSTFLAGS", "MOLD_PATH"].into_iter().all(|name| value(name).is_empty())
}
