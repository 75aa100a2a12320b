//! Keeps the agent from signing a commit with a key that makes `verify` take it as a person's.

use std::collections::HashMap;

use phaselock_gate::{
    Denial, KeyUse, Roster,
    shell::{Analysis, Committing},
};

use crate::{plan::signing, project::Project, sys::files};

pub fn check(project: &Project, analysis: &Analysis) -> Result<(), Denial> {
    if !project.config.verify.signed_commits {
        return Ok(());
    }
    let mut commits = analysis.calls.iter().filter_map(Committing::of);
    if !commits.any(|commit| may_use_a_listed_key(project, &commit)) {
        return Ok(());
    }
    Err(Denial::new(
        "signed-commit",
        "git would sign this commit with a key that tells `verify` that a person wrote it.",
        "run the same command as `git -c commit.gpgsign=false ...`, without `-S`.",
    ))
}

fn may_use_a_listed_key(project: &Project, commit: &Committing) -> bool {
    let mut words: Vec<_> = commit.settings.iter().flat_map(|setting| ["-c", setting]).collect();
    words.extend([
        "config",
        "-z",
        "--get-regexp",
        r"^(commit\.gpgsign|gpg\.format|user\.signingkey)$",
    ]);
    let found = project.git().names(&words).unwrap_or_default();
    let config: HashMap<_, _> =
        found.iter().map(|entry| entry.split_once('\n').unwrap_or((entry, "true"))).collect();
    let is_on = |value: &&str| !["false", "no", "off", "0", ""].contains(&&*value.to_lowercase());
    let signs = commit.signs.unwrap_or_else(|| config.get("commit.gpgsign").is_some_and(is_on));
    if !signs || config.get("gpg.format") != Some(&"ssh") {
        return false;
    }
    let key = commit.key.as_deref().or(config.get("user.signingkey").copied());
    let listed = signing::listed_signers(project).ok().and_then(|text| Roster::parse(&text).ok());
    // A key that cannot be told, such as the first in the SSH agent, may be a listed one.
    let (Some(key), Some(listed)) = (key.and_then(|key| public_half(project, key)), listed) else {
        return true;
    };
    listed.listings().iter().any(|it| it.is_for(KeyUse::Commits) && it.public() == key)
}

/// `key` is as git takes it: a public key, or the path of either half.
fn public_half(project: &Project, key: &str) -> Option<String> {
    let read = |text: &str| Some(Roster::parse(text).ok()?.listings().first()?.public());
    let in_file = |name: &str| {
        let in_home = name.strip_prefix("~/").map(|rest| project.environment.user_home.join(rest));
        read(&files::read_source(&in_home.unwrap_or_else(|| project.root.join(name)))?)
    };
    read(key.trim_start_matches("key::"))
        .or_else(|| in_file(&format!("{key}.pub")))
        .or_else(|| in_file(key))
}
