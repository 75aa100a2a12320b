//! Joins the rule packs into one text, so that they cost a starting process nothing.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
};

fn sorted(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn main() -> io::Result<()> {
    let (mut names, mut text) = (Vec::new(), String::new());
    for pack in sorted(Path::new("packs"))? {
        let name = pack.file_name().unwrap_or_default().to_string_lossy().into_owned();
        for rule in sorted(&pack)? {
            text += &format!("{name}\0{}\0", fs::read_to_string(rule)?);
        }
        names.push(name);
    }
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    println!("cargo::rerun-if-changed=packs");
    println!("cargo::rustc-env=PACK_NAMES={}", names.join(" "));
    println!("cargo::rustc-env=PACKS_DIGEST={:x}", hasher.finish());
    fs::write(Path::new(&std::env::var_os("OUT_DIR").unwrap_or_default()).join("packs.txt"), text)
}
