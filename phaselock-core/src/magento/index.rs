//! The index of the shop, kept current without making a write wait.

use std::{fs::File, path::PathBuf, process::Command};

use phaselock_shop::{Care, Shop};

use crate::{
    error::{Error, Result},
    project::{Project, local},
    sys::{files, platform},
};

fn index_file(project: &Project) -> PathBuf {
    project.local("shop.index")
}

/// The stored index, if it is current. Otherwise one is built in the background.
pub fn at_once(project: &Project) -> Option<Shop> {
    let shop = Shop::open(&project.root, &index_file(project));
    if shop.is_none() {
        rebuild_later(project);
    }
    shop
}

/// Starts `phaselock magento index` in the background, unless a build is running or no code is
/// installed that would make one slow.
fn rebuild_later(project: &Project) {
    let is_idle = || {
        files::open(&project.local("shop.lock"), File::options().write(true))
            .is_ok_and(|lock| lock.try_lock().is_ok())
    };
    if ["vendor", "app/code/Magento"].iter().any(|at| project.root.join(at).is_dir()) && is_idle() {
        let mut command = Command::new(&project.environment.program);
        command
            .args(["magento", "index"])
            .current_dir(&project.root)
            .env("PHASELOCK_HOME", &project.environment.home);
        platform::start_detached(&mut command);
    }
}

/// The folders of the modules and themes that git knows of, wherever they lie.
fn own_folders(project: &Project) -> Result<Vec<String>> {
    let folder = |file: &String| {
        let folder = file.strip_suffix("etc/module.xml").or(file.strip_suffix("theme.xml"))?;
        let is_fixture = file.contains("/_files/") || file.starts_with("dev/");
        (!is_fixture && (folder.is_empty() || folder.ends_with('/'))).then(|| folder.to_owned())
    };
    Ok(project.git().files()?.iter().filter_map(folder).collect())
}

/// Brings the stored index up to date, after any build that is running. Says whether it changed.
pub fn refresh(project: &Project, care: Care) -> Result<bool> {
    local::prepare(project)?;
    let (_lock, file) = (files::lock(&project.local("shop.lock"))?, index_file(project));
    let bytes = phaselock_shop::build(&project.root, Some(&file), &own_folders(project)?, care);
    let written = bytes.map(|bytes| files::write_mapped(&file, bytes)).transpose()?;
    Ok(written.is_some())
}

/// The current index, which is built first if need be.
pub fn complete(project: &Project, care: Care) -> Result<Shop> {
    refresh(project, care)?;
    Shop::open(&project.root, &index_file(project)).ok_or_else(|| {
        Error::Invalid("vendor/ changed while it was indexed; try again when that is over".into())
    })
}
