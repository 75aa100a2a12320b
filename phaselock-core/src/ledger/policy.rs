//! The rules of the check. They are read from the base, so that a branch cannot loosen them.

use std::collections::BTreeSet;

use phaselock_gate::{Class, KeyUse, Roster, SignedChange, updates};
use phaselock_slice::Pattern;
use serde::Deserialize;

use super::{base::Base, blobs};
use crate::{
    config::{Requirement, VerifySettings},
    error::{Error, Result},
    layout::{CONFIG, SIGNERS},
    plan::signing,
    project::{Project, classes::classify},
    sys::clock::{now, timestamp},
};

/// Folders and files that define a CI job, say who must review, or change what git checks out.
const NEVER_EXEMPT: &str = ".github/workflows .github/actions .gitea/workflows .forgejo/workflows \
    .gitlab/ci .gitlab-ci.yml .gitlab-ci.yaml .circleci .buildkite .ci .woodpecker .woodpecker.yml \
    .drone.yml .travis.yml jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml action.yml \
    action.yaml codeowners .gitmodules .gitattributes .gitlab .azure-pipelines .cirrus.yml \
    .semaphore .tekton appveyor.yml .appveyor.yml buildspec.yml cloudbuild.yaml .teamcity \
    .mergify.yml .github/settings.yml";

pub struct Policy {
    /// The project that reviews must be signed for.
    pub id: String,
    pub settings: VerifySettings,
    pub roster: Roster,
    /// Why the base's settings cannot be read, if they cannot.
    pub fault: Option<String>,
}

/// The base may have keys of a later release elsewhere in its config, which do not matter here.
#[derive(Default, Deserialize)]
#[serde(default)]
struct BaseConfig {
    id: Option<String>,
    verify: VerifySettings,
}

impl Policy {
    pub fn of(project: &Project, base: &Base, notes: &mut Vec<String>) -> Result<Self> {
        let show = |path| base.tip.as_ref().and_then(|tip| project.git().show(tip, path));
        let text = show(CONFIG).unwrap_or_default();
        let config = toml::from_str::<BaseConfig>(text.trim_start_matches('\u{feff}'))
            .map_err(|error| error.message().trim().to_owned())
            .and_then(|config| config.verify.check().map(|()| config));
        let fault = config.as_ref().err().map(|fault| {
            format!(
                "the base's {CONFIG} cannot be read ({fault}); upgrade Phaselock, or \
                 correct that file in a change of its own"
            )
        });
        notes.extend(fault.clone());
        let BaseConfig { id, verify: settings } = config.unwrap_or_default();
        let mut listed = show(SIGNERS).unwrap_or_default();
        let mut roster = Roster::parse(&listed).map_err(Error::within(SIGNERS))?;
        // Keys that have ended are still a list, so withdrawing the last one opens nothing.
        if !roster.listings().iter().any(|it| it.is_for(KeyUse::Reviews)) {
            notes.push(format!(
                "the base lists no signers in {SIGNERS}, so this used your local key, and \
                 proves nothing to others"
            ));
            let own = signing::own_key(project).map(|(_, public)| public).unwrap_or_default();
            listed += &format!("\n{}\n{own}", signing::default_signer(project));
            roster = Roster::parse(&listed).map_err(Error::within(project.home().keys()))?;
        }
        Ok(Self { id: id.unwrap_or_else(|| project.config.id.clone()), settings, roster, fault })
    }

    /// The names of those whose reviews count now.
    pub fn reviewers(&self) -> BTreeSet<String> {
        let (time, listed) = (timestamp(now()), self.roster.listings().iter());
        let in_force = listed.filter(|it| it.is_for(KeyUse::Reviews) && !it.has_ended(&time));
        in_force.map(|it| it.name.clone()).collect()
    }

    /// The name under which the base lists the key that signs on this machine.
    pub fn own_name(&self, project: &Project) -> Option<&str> {
        let own = signing::own_key(project).map(|(_, public)| public);
        own.into_iter().chain([signing::default_signer(project)]).find_map(|key| {
            let mut listed = self.roster.listings().iter();
            Some(&*listed.find(|it| it.is_for(KeyUse::Reviews) && it.public() == key.trim())?.name)
        })
    }

    pub fn requirements<'p>(&'p self, path: &'p str) -> impl Iterator<Item = &'p Requirement> {
        // On some systems another letter case is the same file.
        let matches = move |glob: &Pattern| {
            glob.matches(path)
                || Pattern::new(&glob.as_str().to_lowercase()).matches(&path.to_lowercase())
        };
        self.settings.require.iter().filter(move |it| it.paths.iter().any(matches))
    }

    /// The pattern that lets this change pass unreviewed. As in a slice, a wildcard leaves out
    /// sensitive files.
    pub fn exemption(&self, change: &SignedChange) -> Option<&Pattern> {
        let covers = |glob: &&Pattern| {
            glob.matches(&change.path)
                && (!glob.is_wildcard() || classify(&change.path) != Class::Sensitive)
        };
        self.settings.exempt.iter().find(covers).filter(|_| self.may_pass_unreviewed(change))
    }

    /// Whether the change passes if its content is only an update of versions.
    pub fn may_be_an_update(&self, change: &SignedChange) -> bool {
        let modes = [&change.before, &change.after].map(|side| side.as_deref().map(blobs::mode_of));
        self.settings.dependency_updates
            && updates::is_dependency_file(&change.path)
            && modes[0] == modes[1]
            && self.may_pass_unreviewed(change)
    }

    fn may_pass_unreviewed(&self, change: &SignedChange) -> bool {
        !is_never_exempt(change) && self.requirements(&change.path).next().is_none()
    }
}

fn is_never_exempt(change: &SignedChange) -> bool {
    let path = format!("/{}/", change.path.to_lowercase());
    classify(&change.path) == Class::Protected
        || path.ends_with(".gitlab-ci.yml/")
        || NEVER_EXEMPT.split(' ').any(|name| path.contains(&format!("/{name}/")))
        || change.before.iter().chain(&change.after).any(|version| !blobs::is_regular(version))
}

#[cfg(test)]
mod tests {
    use super::{blobs, is_never_exempt};

    #[test]
    fn settings_workflows_links_and_submodules_are_never_exempt() {
        let never = |path, before: &str, after: &str| {
            is_never_exempt(&blobs::change(path, Some(before.into()), Some(after.into())))
        };
        for path in [
            ".phaselock/signers",
            ".GitHub/workflows/ci.md",
            "docs/CODEOWNERS",
            "ci/a.gitlab-ci.yml",
            ".tekton/a.yml",
        ] {
            assert!(never(path, "100644 a", "100644 b"), "{path}");
        }
        assert!(never("docs/a", "100644 a", "120000 b") && never("docs/a", "160000 a", "100644 b"));
        assert!(!never("docs/workflows/ci.md", "100644 a", "100644 b"));
    }
}
