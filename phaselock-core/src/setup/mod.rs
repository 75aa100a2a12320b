//! `init` and `uninstall`: first the list of changes, then making them.

mod doctor;
mod settings;

use std::path::{Path, PathBuf};

pub use doctor::{Diagnosis, Health};
use phaselock_gate::path::resolve;
use writ::Encoder;

use crate::{
    Engine, Host,
    config::{CONFIG, Config},
    error::{Error, Result, invalid, refuse},
    git::Git,
    host::Wiring,
    project::{GATES, LOCAL, Project},
    rules::packs,
    store,
    text::random_hex,
};

/// Every hook command of ours holds this.
pub(crate) const HOOK_MARK: &str = "phaselock hook ";
const SKILL: &str = include_str!("../../assets/SKILL.md");
const SKILLS: [&str; 2] =
    [".claude/skills/phaselock/SKILL.md", ".agents/skills/phaselock/SKILL.md"];
const HOST_RULE: &str = include_str!("../../assets/host-rule.md");
/// Where `uninstall` keeps a config that is worth keeping, for `init` to find.
const SHELVED_CONFIG: &str = ".phaselock/config.toml.off";

/// What `init` is asked for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    /// With none, the hosts that the project shows signs of, or else Claude Code.
    pub hosts: Vec<Host>,
    /// With none, the packs that the project's files suggest.
    pub packs: Vec<String>,
    /// No packs at all.
    pub no_packs: bool,
    /// Wire the hooks in the user's own settings, which every work tree gets.
    pub user_level: bool,
    /// Guard the engine's folder, and not the whole repository.
    pub here: bool,
}

/// What `init` or `uninstall` would do. Pass it to [`Engine::apply`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Changes {
    /// What was chosen, and what the person must still do.
    pub notes: Vec<String>,
    /// Files that cannot be changed, and are left alone.
    pub problems: Vec<String>,
    root: PathBuf,
    edits: Vec<Edit>,
    guards: Option<bool>,
}

#[derive(Clone, Debug)]
struct Edit {
    file: PathBuf,
    action: &'static str,
    content: Option<String>,
    /// For a settings file that gets hooks: what it held, and will hold.
    original: Option<String>,
}

impl Changes {
    /// Each file, with `create`, `update` or `remove`.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        self.edits
            .iter()
            .map(|edit| (edit.action, edit.file.strip_prefix(&self.root).unwrap_or(&edit.file)))
    }

    fn set(&mut self, file: PathBuf, content: Option<String>) -> Option<&mut Edit> {
        let action = match (file.exists(), &content) {
            (false, None) => return None,
            (true, Some(_)) if store::read_source(&file) == content => return None,
            (false, Some(_)) => "create",
            (true, Some(_)) => "update",
            (true, None) => "remove",
        };
        self.edits.push(Edit { file, action, content, original: None });
        self.edits.last_mut()
    }
}

impl Wiring {
    pub(crate) fn file_in(&self, root: &Path) -> PathBuf {
        let replacement = self
            .replaced_by
            .map(|name| root.join(name))
            .filter(|file| file.metadata().is_ok_and(|found| found.len() > 0));
        replacement.unwrap_or_else(|| root.join(self.file))
    }

    fn rule_text(&self) -> Option<(&'static str, String)> {
        self.rule_file.map(|(name, front)| (name, format!("---\n{front}\n---\n{HOST_RULE}")))
    }
}

impl Engine {
    /// What guarding this project would change. Nothing is written.
    pub fn plan_init(&self, setup: &Setup) -> Result<Changes> {
        setup.packs.iter().try_for_each(|pack| packs::require(pack)).map_err(Error::Invalid)?;
        if setup.hosts.contains(&Host::Generic) {
            return invalid(
                "`generic` has no settings to wire; connect it with a script of your own, and run `phaselock init` without it",
            );
        }
        let folder = resolve(&self.folder, true);
        let Some(top) = Git::at(&folder).top() else {
            return invalid("Phaselock needs git; run `git init` first");
        };
        let root = if setup.here {
            &folder
        } else {
            self.root_at(&folder).filter(|root| root.starts_with(top)).unwrap_or(top)
        };
        let mut changes =
            Changes { root: root.to_owned(), guards: Some(true), ..Changes::default() };
        plan_config(setup, &mut changes)?;
        let mut hosts = setup.hosts.clone();
        hosts.extend(hosts.contains(&Host::Windsurf).then_some(Host::Devin));
        if hosts.is_empty() {
            // The skill's own folder is no sign of a host.
            let is_sign = |sign: &&str| {
                root.join(sign).exists()
                    && (*sign != ".claude"
                        || store::files_below(&root.join(sign))
                            .any(|file| !file.ends_with(SKILLS[0])))
            };
            hosts.extend(
                Host::wired()
                    .filter(|(_, wiring)| wiring.signs.iter().any(is_sign))
                    .map(|(host, _)| host),
            );
            hosts.extend(hosts.is_empty().then_some(Host::Claude));
        }
        for (host, wiring) in Host::wired().filter(|(host, _)| hosts.contains(host)) {
            let file = if setup.user_level {
                wiring.user_file.map(|name| self.environment.user_home.join(name))
            } else {
                None
            };
            let file = file.unwrap_or_else(|| wiring.file_in(root));
            let wired = store::read_text(&file).and_then(|before| {
                Ok((
                    settings::wire(host, wiring, before.as_deref())
                        .map_err(Error::within(&file))?,
                    before,
                ))
            });
            match wired {
                Ok((after, before)) => {
                    let original = crate::text::json(&(before, &after));
                    changes.set(file, Some(after)).into_iter().for_each(|edit| edit.original = Some(original.clone()));
                    changes.notes.push(format!("Host: {host}.{}", wiring.person_must.map_or(String::new(), |step| format!(" You must still {step}."))));
                }
                Err(error) => changes.problems.push(format!("{error}; it was left alone, so {host} is not guarded. Correct it, and run `phaselock init` again")),
            }
            if let Some((name, text)) = wiring.rule_text() {
                changes.set(root.join(name), Some(text));
            }
        }
        for skill in SKILLS {
            changes.set(root.join(skill), Some(SKILL.into()));
        }
        Ok(changes)
    }

    /// What taking the guard off would change: off this project, or out of the user's own settings.
    pub fn plan_uninstall(&self, user_level: bool) -> Result<Changes> {
        let root =
            if user_level { self.environment.user_home.clone() } else { self.any_project()?.root };
        let mut changes = Changes {
            root: root.clone(),
            guards: (!user_level).then_some(false),
            ..Changes::default()
        };
        for (_, wiring) in Host::wired() {
            let names = if user_level {
                [wiring.user_file, None]
            } else {
                [Some(wiring.file), wiring.replaced_by]
            };
            for file in names.into_iter().flatten().map(|name| root.join(name)) {
                let Some(text) = store::read_source(&file).filter(|text| text.contains(HOOK_MARK))
                else {
                    continue;
                };
                let original = store::read(&self.home().original_of(&file))?.and_then(|bytes| {
                    serde_json::from_slice::<(Option<String>, String)>(&bytes).ok()
                });
                let original = original.filter(|(before, after)| {
                    *after == text
                        && !before.as_ref().is_some_and(|before| before.contains(HOOK_MARK))
                });
                match original
                    .map_or_else(|| settings::unwire(wiring, &text), |(before, _)| Ok(before))
                {
                    Ok(content) => drop(changes.set(file, content)),
                    Err(fault) => changes.problems.push(format!(
                        "{}: {fault}; remove Phaselock's hooks from it yourself",
                        file.display()
                    )),
                }
            }
            wiring
                .rule_file
                .filter(|_| !user_level)
                .map(|(name, _)| changes.set(root.join(name), None));
        }
        if !user_level {
            let is_pristine = |text: &String| {
                Config::parse(text)
                    .is_ok_and(|config| Config::template(&config.id, &config.packs) == *text)
                    && !root.join(GATES).exists()
            };
            if let Some(config) =
                store::read_source(&root.join(CONFIG)).filter(|text| !is_pristine(text))
            {
                changes.set(root.join(SHELVED_CONFIG), Some(config));
            }
            if self
                .any_project()?
                .standing()
                .is_ok_and(|standing| !standing.facts.held_files.is_empty())
            {
                return refuse(
                    "a hold stands, and uninstalling would lose the only copy of what was there; run `phaselock restore` or `accept` first",
                );
            }
            // These hold a person's work.
            let (local, kept) = (root.join(LOCAL), ["replaced", "eval"]);
            let mut removed = vec![local.clone()];
            if kept.iter().any(|name| local.join(name).exists()) {
                removed = store::entries(&local);
                removed.retain(|path| {
                    !kept.iter().chain(&[".gitignore"]).any(|name| path.ends_with(name))
                });
            }
            for file in
                SKILLS.into_iter().chain([CONFIG]).map(|name| root.join(name)).chain(removed)
            {
                changes.set(file, None);
            }
            changes.notes.push("Rules, plans and approvals stay in .phaselock, and `phaselock init` takes them up again. Your keys and the model stay in the per-user folder.".into());
        }
        Ok(changes)
    }

    /// Makes the changes of [`plan_init`](Self::plan_init) or [`plan_uninstall`](Self::plan_uninstall).
    pub fn apply(&self, changes: &Changes) -> Result<()> {
        self.any_project().ok().map(|project| project.refuse_agent()).transpose()?;
        for Edit { file, content, original, .. } in &changes.edits {
            original
                .iter()
                .try_for_each(|original| store::write(&self.home().original_of(file), original))?;
            match content {
                Some(content) => store::publish(file, content)?,
                None => store::remove_with_folders(file, &changes.root)?,
            }
        }
        match changes.guards {
            Some(true) => Project::load(self, &changes.root)
                .current_state()
                .and_then(|_| self.home().remember(&changes.root)),
            Some(false) => self.home().forget(&changes.root),
            None => Ok(()),
        }
    }

    /// Packs the model from a folder with its `vocab.txt` and `model.safetensors`.
    pub fn install_model(&self, folder: &Path) -> Result<()> {
        Ok(Encoder::pack(&self.folder.join(folder), &self.model_destination()?)?)
    }

    /// Downloads and packs the model. `progress` gets the bytes received and expected.
    #[cfg(feature = "download")]
    pub fn download_model(&self, endpoint: &str, progress: &dyn Fn(u64, u64)) -> Result<()> {
        Ok(Encoder::download(endpoint, &self.model_destination()?, progress)?)
    }

    fn model_destination(&self) -> Result<PathBuf> {
        std::fs::create_dir_all(self.home().0).map_err(Error::io(self.home().0))?;
        Ok(self.home().model())
    }
}

fn plan_config(setup: &Setup, changes: &mut Changes) -> Result<()> {
    let root = changes.root.clone();
    let chosen = if setup.no_packs { Vec::new() } else { packs::choose(&root, &setup.packs) };
    let text = match store::read_text(&root.join(CONFIG))? {
        Some(text) => text,
        None => {
            let shelved = store::read_text(&root.join(SHELVED_CONFIG))?;
            changes.set(root.join(SHELVED_CONFIG), None);
            shelved
                .map_or_else(|| random_hex().map(|id| Config::template(&id[..32], &chosen)), Ok)?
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
    changes.set(root.join(CONFIG), Some(edited));
    changes.edits.sort_by_key(|edit| edit.content.is_none());
    Ok(())
}
