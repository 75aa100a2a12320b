//! Works out the changes that `init` makes.

use std::path::{Path, PathBuf};

use phaselock_gate::path::resolve;

use super::{
    container,
    edits::Changes,
    hook_checks,
    hook_command::{self, Scope},
    ignored, kept_binary,
    skill::{self, SKILLS},
    wiring,
};
use crate::{
    config::{self, Config},
    error::{Error, Result, invalid},
    host::{Host, Wiring},
    layout::CONFIG,
    project::{discovery, environment::Environment},
    rules::packs,
    sys::{files, git::Git, platform},
    text::slashed,
};

const HOST_RULE: &str = include_str!("../../assets/host-rule.md");

/// Where `uninstall` keeps a config that is worth keeping, for `init` to find.
pub const SHELVED_CONFIG: &str = ".phaselock/config.toml.off";

/// What `init` is asked for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    /// The hosts to set up. If empty: those that the project shows signs of, or else Claude Code.
    pub hosts: Vec<Host>,
    /// The rule packs to use. If empty: those that the project's files suggest.
    pub packs: Vec<String>,
    /// Use no rule packs at all.
    pub no_packs: bool,
    /// Wire the hooks in the user's own settings, which every work tree gets.
    pub user_level: bool,
    /// Guard the engine's folder, and not the whole repository.
    pub here: bool,
}

/// What guarding this project would change. Nothing is written.
pub fn plan(environment: &Environment, folder: &Path, setup: &Setup) -> Result<Changes> {
    setup.packs.iter().try_for_each(|pack| config::require_pack(pack)).map_err(Error::Invalid)?;
    if setup.hosts.contains(&Host::Generic) {
        return invalid(
            "`generic` has no settings to wire; connect it with a script of your own, and run \
             `phaselock init` without it",
        );
    }
    let root = choose_root(environment, folder, setup)?;
    let mut changes = Changes { root: root.clone(), guards: Some(true), ..Changes::default() };
    plan_config(setup, &mut changes)?;
    let (hosts, mut hook_settings) = (choose_hosts(&root, setup), Vec::new());
    for (host, wiring) in Host::wired().filter(|(host, _)| hosts.contains(host)) {
        let user_file = wiring.user_file.filter(|_| setup.user_level);
        let file = user_file
            .map_or_else(|| wiring.file_in(&root), |name| environment.user_home.join(name));
        hook_settings.extend(file.strip_prefix(&root).ok().map(slashed));
        let scope = if user_file.is_some() { Scope::User } else { Scope::Project };
        if let Err(error) = plan_hooks(host, wiring, scope, file, &mut changes) {
            changes.problems.push(format!(
                "{error}; it was left alone, so {host} is not guarded. Correct it, and run \
                 `phaselock init` again"
            ));
        }
        if scope == Scope::Project && hook_checks::leaves_subfolders_open(environment, wiring) {
            changes.need_user_hooks.push(host);
            changes.notes.push(format!("Note: {}.", hook_checks::subfolder_warning(host)));
        }
        if let Some((name, front)) = wiring.rule_file {
            changes.set(root.join(name), Some(format!("---\n{front}\n---\n\n{HOST_RULE}")));
        }
    }
    skill::plan(&mut changes);
    if kept_binary::is_due(environment) {
        changes.keeps_binary = true;
        let kept = environment.home_folder().binary();
        changes.notes.push(format!("Hooks will run a copy of this command, {}.", kept.display()));
    }
    let warning = ignored::warning(&root, &hook_settings)?;
    changes.notes.extend(warning.map(|warning| format!("Warning: {warning}")));
    Ok(changes)
}

/// The folder to guard: `folder` itself if asked, else the project around it, else the repository.
fn choose_root(environment: &Environment, folder: &Path, setup: &Setup) -> Result<PathBuf> {
    let folder = resolve(folder, true);
    let Some(top) = Git::at(&folder).top() else {
        return invalid("Phaselock needs git; run `git init` first");
    };
    let root = if setup.here {
        &folder
    } else {
        discovery::root_of(environment, &folder).filter(|root| root.starts_with(top)).unwrap_or(top)
    };
    Ok(root.to_owned())
}

fn choose_hosts(root: &Path, setup: &Setup) -> Vec<Host> {
    let mut hosts = setup.hosts.clone();
    hosts.extend(hosts.contains(&Host::Windsurf).then_some(Host::Devin));
    if hosts.is_empty() {
        // `init` itself writes a skill into `.claude`, so that file alone is no sign of Claude
        // Code.
        let is_sign = |sign: &&str| {
            root.join(sign).exists()
                && (*sign != ".claude"
                    || files::files_below(&root.join(sign)).any(|file| !file.ends_with(SKILLS[0])))
        };
        // Codex's sandbox can leave an empty file where its folder would be.
        let is_stray = |wiring: &Wiring, sign: &str| {
            Path::new(wiring.file).starts_with(sign)
                && wiring.file != sign
                && root.join(sign).is_file()
        };
        let is_used = |wiring: &Wiring| {
            wiring.signs.iter().any(|sign| is_sign(sign) && !is_stray(wiring, sign))
        };
        hosts.extend(Host::wired().filter(|(_, wiring)| is_used(wiring)).map(|(host, _)| host));
        hosts.extend(hosts.is_empty().then_some(Host::Claude));
    }
    hosts
}

/// Plans to add our hooks to one settings file.
fn plan_hooks(
    host: Host,
    wiring: &Wiring,
    scope: Scope,
    file: PathBuf,
    changes: &mut Changes,
) -> Result<()> {
    if let Some(stray) = file.ancestors().skip(1).find(|folder| folder.is_file()) {
        return invalid(format!("{} is a file, where a folder is needed", stray.display()));
    }
    let before = files::read_text(&file)?;
    let after =
        wiring::wire(host, wiring, scope, before.as_deref()).map_err(Error::within(&file))?;
    if hook_command::is_earlier(&after) {
        changes.notes.push(format!(
            "{} has an edited hook of an earlier release, which stays. To upgrade it, remove it \
             and run `phaselock init` again.",
            file.display()
        ));
    }
    if let Some(edit) = changes.set(file, Some(after)) {
        edit.original = Some(before);
    }
    let step = wiring.person_must.map_or(String::new(), |step| format!(" You must still {step}."));
    changes.notes.push(format!("Host: {host}.{step}"));
    Ok(())
}

/// Plans to write the config: the existing one, a shelved one or a new one, with the wanted packs.
fn plan_config(setup: &Setup, changes: &mut Changes) -> Result<()> {
    let root = changes.root.clone();
    let chosen = if setup.no_packs { Vec::new() } else { packs::choose(&root, &setup.packs) };
    let text = match files::read_text(&root.join(CONFIG))? {
        Some(text) => text,
        None => {
            let shelved = files::read_text(&root.join(SHELVED_CONFIG))?;
            changes.set(root.join(SHELVED_CONFIG), None);
            shelved.map_or_else(
                || platform::random_hex().map(|id| Config::template(&id[..32], &chosen)),
                Ok,
            )?
        }
    };
    let mut packs = Config::parse(&text).map_err(Error::Invalid)?.packs;
    let mut edited = text.clone();
    if setup.no_packs && !packs.is_empty()
        || !setup.packs.is_empty() && chosen.iter().any(|pack| !packs.contains(pack))
    {
        packs.retain(|pack| !setup.no_packs && !chosen.contains(pack));
        packs.extend(chosen);
        let start = text.find("\npacks").map(|at| at + 1);
        edited = match start.and_then(|start| Some(start..start + text[start..].find(']')? + 1)) {
            Some(range) => {
                [&text[..range.start], &format!("packs = {packs:?}"), &text[range.end..]].concat()
            }
            None => format!("packs = {packs:?}\n{}", text.trim_start_matches('\u{feff}')),
        };
        Config::parse(&edited)
            .map_err(|_| Error::Invalid(format!("set `packs = {packs:?}` in {CONFIG} yourself")))?;
    }
    changes.notes.push(format!(
        "Rule packs: {}.",
        if packs.is_empty() { "none".into() } else { packs.join(", ") }
    ));
    let config = Config::parse(&edited).map_err(Error::Invalid)?;
    if let Some(missing) = container::missing_tables(&root, &config) {
        let extended = edited.clone() + &missing.tables;
        // A config that writes its linters as an inline table cannot take more tables.
        if !missing.tables.is_empty() && Config::parse(&extended).is_ok() {
            edited = extended;
            changes.notes.push(format!("PHP's linters run in {}, at `slice done`.", missing.tool));
        }
    }
    changes.set(root.join(CONFIG), Some(edited));
    changes.edits.sort_by_key(|edit| edit.content.is_none());
    Ok(())
}
