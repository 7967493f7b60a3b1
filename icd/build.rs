//! Tells the linker how a driver must be bound.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // The loader exports the same `cl` names, and must not be bound in place of ours.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
        // Our threads and fork handlers outlive a `dlclose`, so their code has to as well.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
