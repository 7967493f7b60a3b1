//! Tells the linker how a driver must be bound.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // The loader exports the same `cl` names, and must not be bound in place of ours.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
        // Our threads and fork handlers outlive a `dlclose`, so their code has to as well.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
        // Without this function, Rust has thread-local variables dropped through `pthread` keys. It
        // takes the dynamic linker's lock, which a host holds if it waits for us in a constructor.
        // Zig knows the option only with one dash.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-wrap,__cxa_thread_atexit_impl");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
