//! Turns the `mod` lines of `src/adapters/mod.rs` into the list of built-in linters.
//!
//! A macro could declare the modules and the list together, but rustfmt does not format modules
//! that are declared inside a macro.

use std::{env, error::Error, fs, path::Path};

const MODULES: &str = "src/adapters/mod.rs";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={MODULES}");
    let source = fs::read_to_string(MODULES)?;
    let names = source.lines().filter_map(|line| line.strip_prefix("mod ")?.split(';').next());
    let adapters: Vec<_> = names.map(|name| format!("{name}::ADAPTER")).collect();
    let list = Path::new(&env::var("OUT_DIR")?).join("adapters.rs");
    Ok(fs::write(list, format!("[{}]", adapters.join(", ")))?)
}
