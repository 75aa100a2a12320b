//! A hook is a new process on every tool call, and loading shared libraries would be a third of
//! its cost. So on Linux a release build is static, where the system has the archives for that.
//! Cargo's own switch, `crt-static`, cannot be set for one package.

use std::{env, fs, io, path::PathBuf, process::Command};

/// Each shared library that Rust's standard library names, and the archives that replace it.
const REPLACEMENTS: [(&str, &[&str]); 3] = [
    ("libc.so", &["libc.a", "libgcc.a", "libgcc_eh.a"]),
    ("libm.so", &["libm.a"]),
    ("libgcc_s.so", &["libgcc_eh.a"]),
];

fn archive(name: &str) -> Option<String> {
    let output = Command::new("cc").arg(format!("-print-file-name={name}")).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?;
    path.starts_with('/').then(|| format!("\"{}\" ", path.trim()))
}

/// A linker script that gathers the functions of `hot-code.txt`. A process pays for each stretch of
/// the binary that it touches, and they would otherwise lie all over it.
fn hot_code_first() -> String {
    let names = include_str!("hot-code.txt").lines().filter(|line| !line.starts_with('#'));
    let rule = |name| format!("*(.text.{name} .text.unlikely.{name})\n");
    let rules: String = names.map(rule).collect();
    format!("SECTIONS {{ .text.hot : {{\n{rules}}} }} INSERT BEFORE .text;\n")
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=PHASELOCK_LINK_DYNAMICALLY");
    let is = |name, value| env::var(name).is_ok_and(|found| found == value);
    let is_wanted = is("PROFILE", "release") && env::var_os("PHASELOCK_LINK_DYNAMICALLY").is_none();
    if !is_wanted
        || !is("TARGET", "x86_64-unknown-linux-gnu")
        || !is("HOST", "x86_64-unknown-linux-gnu")
    {
        return Ok(());
    }
    // A position-independent binary must relocate its tables on every start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(folder.join("hot.ld"), hot_code_first())?;
    println!("cargo::rustc-link-arg-bins=-T{}", folder.join("hot.ld").display());
    let script = |(name, archives): &(&'static str, &[&str])| {
        Some((*name, archives.iter().map(|name| archive(name)).collect::<Option<String>>()?))
    };
    let Some(scripts) = REPLACEMENTS.iter().map(script).collect::<Option<Vec<_>>>() else {
        return Ok(());
    };
    scripts.iter().try_for_each(|(name, archives)| {
        fs::write(folder.join(name), format!("GROUP({archives})"))
    })?;
    // Without these the standard library would fork, and not spawn, each child.
    let spawning = "-Wl,-u,posix_spawn_file_actions_addchdir_np,-u,gnu_get_libc_version";
    for argument in [&format!("-L{}", folder.display()), "-static", spawning] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}
