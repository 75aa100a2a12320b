//! `.phaselock/config.toml`.

use std::{collections::BTreeMap, path::Path};

use phaselock_lint::{Formatters, Linters};
use phaselock_slice::{Pattern, Tier};
use serde::{Deserialize, Serialize};

use crate::layout::CONFIG;

const VERSION: i64 = 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: i64,
    /// The oldest release of Phaselock that may guard this project.
    min_version: Option<String>,
    pub id: String,
    pub packs: Vec<String>,
    pub plan: PlanSettings,
    /// Paths that need a plan of at least that tier.
    pub tiers: BTreeMap<Tier, Vec<Pattern>>,
    pub rules: RuleSettings,
    pub journal: JournalSettings,
    pub snapshots: SnapshotSettings,
    pub verify: VerifySettings,
    pub linters: BTreeMap<String, phaselock_lint::Settings>,
    pub formatters: BTreeMap<String, phaselock_lint::Settings>,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlanSettings {
    pub max_files: usize,
    /// How long a slice's `verify` command may run, in seconds.
    pub verify_timeout: u64,
    /// The most lines that an exploration may add and remove.
    pub explore_lines: usize,
}

impl Default for PlanSettings {
    fn default() -> Self {
        Self { max_files: 50, verify_timeout: 600, explore_lines: 200 }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuleSettings {
    /// The most tokens of rules in one message. This is left out of the index's stamp, because
    /// changing it needs no rebuild.
    #[serde(skip_serializing)]
    pub budget: usize,
    pub off: Vec<String>,
    pub severity: BTreeMap<String, writ::Severity>,
    /// Instruction files, folders and globs, read where they lie. The index's stamp covers the
    /// rules that they hold instead.
    #[serde(skip_serializing)]
    pub sources: Vec<String>,
}

impl Default for RuleSettings {
    fn default() -> Self {
        Self { budget: 1000, off: Vec::new(), severity: BTreeMap::new(), sources: Vec::new() }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JournalSettings {
    pub prompts: bool,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SnapshotSettings {
    /// The most that the saved copies of uncommitted files may take together, in MiB.
    pub max_size: u64,
}

impl Default for SnapshotSettings {
    fn default() -> Self {
        Self { max_size: 1024 }
    }
}

/// What the merge check lets pass, and what it demands.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VerifySettings {
    pub exempt: Vec<Pattern>,
    pub signed_commits: bool,
    pub dependency_updates: bool,
    pub require: Vec<Requirement>,
}

/// Paths whose every changed line needs the review of certain people.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Requirement {
    pub paths: Vec<Pattern>,
    /// Names in the signers file. With none, anyone who is listed.
    pub signers: Vec<String>,
    pub count: usize,
}

impl Default for Requirement {
    fn default() -> Self {
        Self { paths: Vec::new(), signers: Vec::new(), count: 1 }
    }
}

impl VerifySettings {
    /// Refuses what would silently match nothing, or could never be met.
    pub fn check(&self) -> std::result::Result<(), String> {
        let mut globs = self.exempt.iter().chain(self.require.iter().flat_map(|it| &it.paths));
        if let Some((glob, fault)) = globs.find_map(|glob| Some((glob, glob.fault()?))) {
            return Err(format!("`{glob}` in [verify] {fault}"));
        }
        self.require.iter().try_for_each(|it| match it.count {
            _ if it.paths.is_empty() => Err("a [[verify.require]] has no `paths`".into()),
            _ if it.paths.iter().any(|glob| glob.to_string().contains(", ")) => {
                Err("a path in [[verify.require]] holds a comma; put each in its own quotes".into())
            }
            0 | 3.. => Err("`count` in [[verify.require]] must be 1 or 2".into()),
            2 if it.signers.len() == 1 => {
                Err("a [[verify.require]] with `count = 2` names only one signer".into())
            }
            _ => Ok(()),
        })
    }
}

impl Config {
    /// Reads and validates a config. An error names the file, the place and the repair.
    pub fn parse(text: &str) -> std::result::Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}');
        let parsed = toml::from_str::<Self>(text);
        let version = match &parsed {
            Ok(config) => Some(config.version),
            Err(_) => text
                .parse::<toml::Table>()
                .ok()
                .and_then(|table| table.get("version")?.as_integer()),
        };
        if let Some(found) = version.filter(|found| *found > VERSION) {
            return Err(format!(
                "{CONFIG} has format version {found}; upgrade Phaselock to read it"
            ));
        }
        // A key of a later release must not hide the reason why it is unknown.
        let least = match &parsed {
            Ok(config) => config.min_version.clone(),
            Err(_) => text
                .parse::<toml::Table>()
                .ok()
                .and_then(|table| Some(table.get("min_version")?.as_str()?.to_owned())),
        };
        least.map_or(Ok(()), |least| require_release(&least, env!("CARGO_PKG_VERSION")))?;
        let config = parsed.map_err(|error| {
            let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            format!("{CONFIG}:{line}: {}; a person must correct that line", error.message().trim())
        })?;
        if config.id.is_empty() {
            return Err(format!("{CONFIG} has no `id`; a person must restore the file from git"));
        }
        config
            .packs
            .iter()
            .try_for_each(|pack| require_pack(pack))
            .map_err(|fault| format!("{CONFIG}: {fault}"))?;
        config.verify.check().map_err(|fault| format!("{CONFIG}: {fault}"))?;
        if !config.linters.is_empty() {
            Linters::new(Path::new("/"), Path::new("/"), config.linters.clone())
                .map_err(|fault| format!("{CONFIG}: {fault}"))?;
        }
        Formatters::new(Path::new("/"), config.formatters.clone())
            .map_err(|fault| format!("{CONFIG}: {fault}"))?;
        Ok(config)
    }

    /// The text of a new project's config.
    pub fn template(id: &str, packs: &[String]) -> String {
        format!(
            "version = {VERSION}\nid = {id:?}\npacks = {packs:?}\n{}",
            include_str!("../assets/config.toml")
        )
    }

    pub fn is_magento(&self) -> bool {
        self.packs.iter().any(|pack| pack == "magento2")
    }

    pub fn is_hyva(&self) -> bool {
        self.packs.iter().any(|pack| pack == "hyva")
    }
}

/// The numbers of a version such as `1.4` or `1.4.2`.
fn release_numbers(version: &str) -> Option<[u64; 3]> {
    let (mut numbers, mut parts) = ([0; 3], version.split('.'));
    for (number, part) in numbers.iter_mut().zip(&mut parts) {
        *number = part.parse().ok()?;
    }
    parts.next().is_none().then_some(numbers)
}

fn require_release(least: &str, own: &str) -> std::result::Result<(), String> {
    let Some(wanted) = release_numbers(least) else {
        return Err(format!(
            "{CONFIG}: `min_version` is {least:?}; a person must make it a version such as {own:?}"
        ));
    };
    if own.split(['-', '+']).next().and_then(release_numbers) >= Some(wanted) {
        return Ok(());
    }
    Err(format!(
        "{CONFIG} needs Phaselock {least} or later, and this is {own}; a person must upgrade it, \
         and then run `phaselock init`"
    ))
}

/// Checks that the binary ships this rule pack. The error lists the packs that it does ship.
pub fn require_pack(pack: &str) -> std::result::Result<(), String> {
    const NAMES: &str = env!("PACK_NAMES");
    match NAMES.split(' ').any(|name| name == pack) {
        true => Ok(()),
        false => {
            Err(format!("there is no pack `{pack}`; choose among {}", NAMES.replace(' ', ", ")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_paths_in_one_text_are_refused_because_they_would_require_nothing() {
        let check = |paths: &str| {
            let text = format!("[[require]]\npaths = [{paths}]\ncount = 2");
            toml::from_str::<VerifySettings>(&text).unwrap().check()
        };
        assert!(check(r#""a.py, b.py""#).is_err_and(|fault| fault.contains("comma")));
        assert_eq!(check(r#""a.py", "*.{py,js}""#), Ok(()));
    }
}
