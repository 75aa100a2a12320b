//! The one answer to what is unreviewed, for `status`, `review`, `slice done` and `verify`:
//!
//! ```text
//! unreviewed = work tree − (base + signed reviews + what the base's policy lets pass)
//! ```

use std::collections::{BTreeMap, HashMap, HashSet};

use phaselock_gate::{Class, SignedChange};

use super::{
    base::{self, Base},
    blobs::{self, Blobs, GitVersion},
    chain::{MOST_VERSIONS, Reviewed},
    coverage::{Case, Coverage, Step},
    history,
    policy::Policy,
    signed_commits,
    signed_reviews::{self, GateFile},
    staging,
    voucher::{Vouched, Voucher},
};
use crate::{
    error::Result,
    layout::GATES,
    project::{Project, classes::classify},
    state::State,
    sys::files,
};

/// Every file that differs from the base, or that a review since the base has changed.
pub struct Ledger<'a> {
    pub base: Base,
    pub files: Vec<LedgerFile>,
    /// Gate files that do not count, and limits of the result.
    pub notes: Vec<String>,
    pub blobs: Blobs<'a>,
    /// Why the base's policy cannot be read, if it cannot.
    pub policy_fault: Option<String>,
    /// What the base calls the person at this machine.
    own_name: Option<String>,
}

pub struct LedgerFile {
    pub path: String,
    pub now: GitVersion,
    pub coverage: Coverage,
}

impl LedgerFile {
    fn in_base(&self) -> &GitVersion {
        &self.coverage.reviewed.versions[0]
    }

    pub fn differs_from_base(&self) -> bool {
        *self.in_base() != self.now
    }

    pub fn is_in_base(&self) -> bool {
        self.in_base().is_some()
    }

    /// Whether a person has seen it as it is. A slice's review shows every file that nobody has,
    /// even an exempt one.
    pub fn is_seen(&self) -> bool {
        self.coverage.reviewed.versions.contains(&self.now)
    }

    /// Whether `verify` lets it pass.
    pub fn is_reviewed(&self) -> bool {
        (self.is_seen() || self.coverage.is_excused) && self.coverage.missing.is_empty()
    }

    /// Whether it is not as a person last saw it, which holds too if a reviewed change was undone.
    pub fn has_news(&self) -> bool {
        self.coverage.reviewed.last != self.now
    }
}

impl Ledger<'_> {
    pub fn unreviewed(&self) -> impl Iterator<Item = &LedgerFile> {
        self.files.iter().filter(|file| !file.is_reviewed())
    }

    /// The unreviewed files that the person at this machine can do something for. The others wait
    /// for someone else's signature.
    pub fn signable(&self) -> impl Iterator<Item = &LedgerFile> {
        self.unreviewed().filter(|file| !file.is_seen() || self.waits_for_own_signature(file))
    }

    fn waits_for_own_signature(&self, file: &LedgerFile) -> bool {
        let mut wanted = file.coverage.missing.iter().flat_map(|missing| &missing.among);
        wanted.any(|name| Some(name) == self.own_name.as_ref())
    }

    /// What a slice's review of these work-tree files shows and signs: the change since a person
    /// last saw each.
    pub fn changes_to_sign(&self, files: &[&LedgerFile]) -> Result<Vec<SignedChange>> {
        self.load(files)?;
        Ok(files.iter().map(|file| self.change_to_sign(file, false)).collect())
    }

    /// What a review of all changes shows and signs. Someone whose signature a file requires sees
    /// its whole change, whoever else has seen it.
    pub fn rest_to_sign(&self) -> Result<Vec<SignedChange>> {
        let files = Vec::from_iter(self.signable());
        self.load(&files)?;
        let to_sign =
            |file: &&LedgerFile| self.change_to_sign(file, self.waits_for_own_signature(file));
        Ok(files.iter().map(to_sign).collect())
    }

    /// Makes the content of these files readable, in every reviewed version and as they are now.
    pub fn load(&self, files: &[&LedgerFile]) -> Result<()> {
        self.blobs.load_work_tree(files.iter().map(|file| (&*file.path, &file.now)))?;
        let versions = files.iter().flat_map(|file| &file.coverage.reviewed.versions);
        self.blobs.load(versions.flatten().map(String::as_str))
    }

    /// The version from which a file's change is shown: the base's, or the last that was seen.
    pub fn start_of<'f>(&self, file: &'f LedgerFile, is_whole: bool) -> &'f GitVersion {
        let last = &file.coverage.reviewed.last;
        // Git may have dropped a version that was never committed. The base is always there.
        let is_readable = last.as_ref().is_none_or(|last| self.blobs.content(last).is_some());
        if is_readable && !is_whole { last } else { file.in_base() }
    }

    fn change_to_sign(&self, file: &LedgerFile, is_whole: bool) -> SignedChange {
        let (Reviewed { versions, .. }, before) =
            (&file.coverage.reviewed, self.start_of(file, is_whole));
        let mut change = blobs::change(&file.path, before.clone(), file.now.clone());
        // A squash joins this edit to the reviewed ones before it, so each such sum is signed too.
        let starts = versions.iter().take(MOST_VERSIONS).filter(|start| **start != file.now);
        // Where certain people must sign, a sum would lend this signature to lines of others.
        let is_all_own =
            file.coverage.guarded_by.iter().all(|it| Some(it) == self.own_name.as_ref());
        let starts = starts.filter(|start| is_whole || is_all_own || *start == before);
        change.patches =
            starts.filter_map(|start| self.blobs.edit_digest(start, &file.now)).collect();
        change
    }
}

/// What is compared with the base.
#[derive(Clone, Copy)]
pub enum Compare<'a> {
    /// The work tree as git would commit it.
    WorkTree,
    /// The same, with the gate files that git ignores too: a team may keep them out of git.
    WorkTreeAndIgnoredGates,
    /// A tree, and the commit whose history leads to it.
    Tree { tree: &'a str, commit: &'a str },
}

/// The ledger of the work tree, from its own base.
pub fn of_work_tree<'a>(project: &'a Project, state: &State) -> Result<Ledger<'a>> {
    read(project, base::of_work_tree(project, state)?, Compare::WorkTreeAndIgnoredGates)
}

/// The same as it will be once the queued changes have been signed.
pub fn after_queue<'a>(
    project: &'a Project,
    state: &State,
    queued: Vec<SignedChange>,
) -> Result<Ledger<'a>> {
    read_with(
        project,
        base::of_work_tree(project, state)?,
        Compare::WorkTreeAndIgnoredGates,
        queued,
    )
}

pub fn read<'a>(project: &'a Project, base: Base, side: Compare) -> Result<Ledger<'a>> {
    read_with(project, base, side, Vec::new())
}

fn read_with<'a>(
    project: &'a Project,
    base: Base,
    side: Compare,
    assumed: Vec<SignedChange>,
) -> Result<Ledger<'a>> {
    let (blobs, mut notes, fork) = (Blobs::new(project), Vec::new(), base.fork.as_deref());
    let (mut changes, tip) = match side {
        Compare::Tree { tree, commit } => {
            (tree_changes(project, fork.unwrap_or(commit), tree)?, commit)
        }
        _ => (staging::changes_since(project, fork)?, "HEAD"),
    };
    changes.retain(|change| !is_draft(change));
    let (gates, mut changes): (Vec<_>, Vec<_>) =
        changes.into_iter().partition(signed_reviews::is_gate_file);
    let gates = gate_files(project, &blobs, &gates, side)?;
    let policy = Policy::of(project, &base, &mut notes)?;
    let (reviews, merged) = signed_reviews::among(project, &base, &policy, gates, &mut notes)?;
    let read_commits = || match &base.tip {
        Some(base) => history::read(project, &[tip, &format!("^{base}")], "."),
        None => Ok(Vec::new()),
    };
    let (mut vouched, mut commits) = (Vec::new(), None);
    if policy.settings.signed_commits {
        let commits = commits.insert(read_commits()?);
        vouched = signed_commits::among(commits, &policy, &blobs, &mut notes)?;
    }
    vouched.extend(reviews);
    vouched.push(already_in_base(project, &base, &Vec::from_iter(merged.iter().map(|it| &**it)))?);
    vouched.sort_by(|a, b| a.by.time().cmp(b.by.time()));
    let signed = vouched.iter().flat_map(|it| it.changes.iter().map(|step| (step, Some(&it.by))));
    let mut steps = BTreeMap::<&str, Vec<Step>>::new();
    for step in signed.chain(assumed.iter().map(|step| (step, None))) {
        steps.entry(&step.0.path).or_default().push(step);
    }
    let changed: HashSet<_> = changes.iter().map(|change| &*change.path).collect();
    let is_undone = |path: &&str| !changed.contains(path) && classify(path) != Class::Draft;
    let undone: Vec<_> = steps.keys().copied().filter(is_undone).collect();
    changes.extend(unchanged(project, fork, &undone)?);
    let mut cases = Vec::from_iter(changes.iter().map(|change| Case {
        change,
        steps: steps.get(&*change.path).map_or(&[], Vec::as_slice),
        history: &[],
    }));
    let is_compared =
        |case: &&Case| case.is_rebased() || policy.requirements(&case.change.path).next().is_some();
    if commits.is_none() && cases.iter().any(|case| is_compared(&case)) {
        commits = Some(read_commits()?);
    }
    let mut committed = HashMap::<&str, Vec<&SignedChange>>::new();
    for step in commits.iter().flatten().flat_map(|commit| &commit.changes) {
        committed.entry(&step.path).or_default().push(step);
    }
    for case in &mut cases {
        case.history = committed.get(&*case.change.path).map_or(&[], Vec::as_slice);
    }
    let is_read = |case: &&Case| is_compared(case) || policy.may_be_an_update(case.change);
    load_versions(&blobs, &Vec::from_iter(cases.iter().filter(is_read)), side)?;
    let judge = |case: &Case| LedgerFile {
        path: case.change.path.clone(),
        now: case.change.after.clone(),
        coverage: case.judge(&policy, &blobs),
    };
    let files = cases.iter().map(judge).collect();
    let own_name = policy.own_name(project).map(str::to_owned);
    Ok(Ledger { base, files, notes, blobs, policy_fault: policy.fault, own_name })
}

/// Reads every version that judging these files may compare, so that none needs a git process.
fn load_versions(blobs: &Blobs, cases: &[&Case], side: Compare) -> Result<()> {
    if !matches!(side, Compare::Tree { .. }) {
        blobs.load_work_tree(cases.iter().map(|case| (&*case.change.path, &case.change.after)))?;
    }
    let changes = cases.iter().flat_map(|case| {
        let signed = case.steps.iter().map(|(step, _)| *step);
        signed.chain(case.history.iter().copied()).chain([case.change])
    });
    let versions = changes.flat_map(|change| [&change.before, &change.after]).flatten();
    blobs.load(versions.map(String::as_str).collect::<HashSet<_>>())
}

/// What the base has done to these files since the fork. A branch that is stacked on a squashed
/// one still holds that work, whose reviews are spent.
fn already_in_base(project: &Project, base: &Base, paths: &[&str]) -> Result<Vouched> {
    let at_fork = unchanged(project, base.fork.as_deref(), paths)?;
    let sides = at_fork.into_iter().zip(unchanged(project, base.tip.as_deref(), paths)?);
    let moved = sides.filter(|(old, new)| old.before != new.after);
    let changes = moved.map(|(old, new)| blobs::change(&old.path, old.before, new.after));
    Ok(Vouched { by: Voucher::InBase, changes: changes.collect() })
}

/// A plan needs no review. A link or a submodule under a plan's name does, and so does a file that
/// a host would load as instructions.
fn is_draft(change: &SignedChange) -> bool {
    let name = change.path.rsplit('/').next().unwrap_or_default();
    classify(&change.path) == Class::Draft
        && change.after.as_deref().is_none_or(blobs::is_regular)
        && !["AGENTS.md", "CLAUDE.md", "GEMINI.md"].contains(&name)
}

fn tree_changes(project: &Project, fork: &str, tree: &str) -> Result<Vec<SignedChange>> {
    let flags = ["diff-tree", "-r", "-z", "--no-renames", "--relative", "--ignore-submodules=none"];
    Ok(blobs::raw_changes(&project.git().names(&[&flags[..], &[fork, tree]].concat())?))
}

/// Files that are as the base has them, each as a change from that version to itself.
fn unchanged(project: &Project, fork: Option<&str>, paths: &[&str]) -> Result<Vec<SignedChange>> {
    let listed =
        fork.map(|fork| project.git().names_for(&["ls-tree", "-z", fork], paths)).transpose()?;
    let versions = listed.iter().flatten().filter_map(|entry| {
        let (fields, path) = entry.split_once('\t')?;
        Some((path, format!("{} {}", fields.split(' ').next()?, fields.split(' ').nth(2)?)))
    });
    let versions: HashMap<_, _> = versions.collect();
    let as_change =
        |path: &&str| blobs::change(path, versions.get(path).cloned(), versions.get(path).cloned());
    Ok(paths.iter().map(as_change).collect())
}

fn gate_files(
    project: &Project,
    blobs: &Blobs,
    changes: &[SignedChange],
    side: Compare,
) -> Result<Vec<GateFile>> {
    let on_disk = |path: &str| files::read_source(&project.file(path));
    if matches!(side, Compare::Tree { .. }) {
        blobs.load(changes.iter().filter_map(|change| change.after.as_deref()))?;
    }
    let read = |change: &SignedChange| {
        let version = change.after.as_deref().filter(|version| blobs::is_regular(version))?;
        let text = match side {
            Compare::Tree { .. } => String::from_utf8_lossy(&blobs.content(version)?).into_owned(),
            _ => on_disk(&change.path)?,
        };
        Some(GateFile { path: change.path.clone(), text })
    };
    let mut gates: Vec<_> = changes.iter().filter_map(read).collect();
    if matches!(side, Compare::WorkTreeAndIgnoredGates) && project.root.join(GATES).exists() {
        let flags = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"];
        let ignored = project.git().names_for(&flags, &[GATES])?.into_iter();
        gates.extend(ignored.filter_map(|path| Some(GateFile { text: on_disk(&path)?, path })));
    }
    Ok(gates)
}
