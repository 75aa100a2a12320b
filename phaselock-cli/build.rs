//! A hook is a new process on every tool call, and loading the binary is most of its cost.

fn main() {
    if std::env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        // A position-independent binary must relocate its tables on every start.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // The unwinder goes inside, which saves loading libgcc_s.
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
