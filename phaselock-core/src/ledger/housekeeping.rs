//! Changes that a host, an installer or Phaselock itself is known to make beside a command.

use std::{collections::BTreeSet, path::Path};

use phaselock_gate::Class;

use crate::{
    host::Host,
    project::{
        Project,
        classes::{classify, is_protected},
    },
    state::{State, command::RunningCommand, journal},
    text::list,
    tree::{
        compare::Change,
        routine,
        version::{self, Version},
    },
};

/// A host's sandbox puts empty files where it denies writes, and removes them again or forgets to.
pub fn is_placeholder(change: &Change) -> bool {
    let ((Some(version), None) | (None, Some(version))) = (&change.before, &change.after) else {
        return false;
    };
    let is_read_only = version.permissions.is_some_and(|bits| bits & 0o222 == 0);
    let is_known = || Host::all().any(|host| host.protocol().placeholders.contains(&&*change.path));
    *version == Version::of("") && (is_read_only || is_known())
}

/// The person's first approval makes their key.
pub fn is_first_approval_key(project: &Project, change: &Change) -> bool {
    change.before.is_none()
        && project.file(&change.path) == project.home().keys().join("approval.pub")
}

/// Whether it is one of the two files that Magento's everyday commands rewrite.
pub fn is_magento_settings(path: &str) -> bool {
    ["app/etc/env.php", "app/etc/config.php"].iter().any(|name| Path::new(path).ends_with(name))
}

/// Whether `env.php` now leads to another database or has another key, which no everyday command
/// brings about.
pub fn changes_credentials(project: &Project, change: &Change) -> bool {
    const SETTING: &str =
        r#"["'](host|dbname|username|password|key|frontName)["']\s*=>\s*["']([^"']*)"#;
    let credentials = |side: &Option<Version>| {
        let text = version::text(project, side.as_ref())?;
        let setting = regex::Regex::new(SETTING).ok()?;
        let pairs = setting.captures_iter(&text).map(|it| (it[1].to_owned(), it[2].to_owned()));
        Some(pairs.collect::<BTreeSet<_>>())
    };
    change.path.ends_with("app/etc/env.php")
        && credentials(&change.before) != credentials(&change.after)
}

/// The class that the change is judged by. A tool's new `.gitignore` in its own new folder hides
/// nothing of the project's, so it is not sensitive.
pub fn class_of(project: &Project, change: &Change) -> Class {
    match classify(&change.path) {
        _ if is_protected(&change.path) => Class::Protected,
        Class::Sensitive
            if change.before.is_none() && routine::hides_a_cache(&project.file(&change.path)) =>
        {
            Class::Ordinary
        }
        class => class,
    }
}

/// The changes by which an install, such as husky's or GrumPHP's, set up git hooks. The person
/// is told of them.
pub fn installed_git_hooks(
    project: &Project,
    state: &mut State,
    running: &RunningCommand,
    changes: &[Change],
) -> BTreeSet<String> {
    let calls = state.running.values().filter(|other| !other.is_abandoned).chain([running]);
    let installer = calls.filter(|call| call.installs).map(|call| call.summary.clone()).next();
    let Some((installer, git)) = installer.zip(project.git().common_folder()) else {
        return BTreeSet::new();
    };
    let sets_up_hooks = |change: &&Change| {
        let file = project.file(&change.path);
        let text =
            |side: &Option<Version>| version::text(project, side.as_ref()).unwrap_or_default();
        file.starts_with(git.join("hooks"))
            || (file == git.join("config")
                && routine::only_moves_git_hooks(
                    &project.root,
                    &text(&change.before),
                    &text(&change.after),
                ))
    };
    let paths: BTreeSet<_> =
        changes.iter().filter(sets_up_hooks).map(|change| change.path.clone()).collect();
    let notice =
        format!("`{installer}` set up git hooks, which run at your commits too: {}", list(&paths));
    if !paths.is_empty() && state.decisions.notify(notice.clone()) {
        journal::log(project, "notice", &notice);
    }
    for change in changes.iter().filter(|change| paths.contains(&change.path)) {
        state.account_for(&change.path, change.after.as_ref());
    }
    paths
}
