//! The committed header and pkg-config file agree with the crate.

use std::{fs, path::Path};

#[test]
fn the_header_has_not_drifted() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    // The Python build reads the same config, and cannot take conditional macros.
    let mut config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    config.cpp_compat = true;
    let mut generated = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(folder.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);
    let header = folder.join("include/phaselock.h");
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(fs::read(header).unwrap() == generated, "run the tests with UPDATE_SNAPSHOTS=1");
}

#[test]
fn the_pkg_config_file_has_the_crates_version() {
    assert!(include_str!("../phaselock.pc").contains(concat!(
        "\nVersion: ",
        env!("CARGO_PKG_VERSION"),
        "\n"
    )));
}
