//! The commit that the ledger counts from.

use std::path::Path;

use phaselock_gate::Statement;
use phaselock_slice::{Plan, Slice};

use crate::{
    error::{Result, invalid},
    layout::{GATES, NO_PLAN, gate_path},
    plan::{
        drafts,
        signing::{self, PLAN_GATE},
    },
    project::Project,
    state::{ActivePlan, State},
    sys::{files, git::Git},
    tree::snapshot,
};

/// What a repository's default branch is called, where no remote says which it is.
const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// Where unreviewed work starts.
#[derive(Default)]
pub struct Base {
    /// How a person would name it.
    pub name: String,
    /// The commit whose signers count. None in a repository without commits.
    pub tip: Option<String>,
    /// The last commit that this branch shares with it.
    pub fork: Option<String>,
}

/// The base that a person or CI names, for the commit `head`.
pub fn named(project: &Project, name: &str, head: &str) -> Result<Base> {
    let tip = project.git().commit(name)?;
    let Ok(fork) = project.git().line(&["merge-base", &tip, head]) else {
        return invalid(match project.git().has_cut_history() {
            true => {
                "this clone is shallow, and ends before the branch left the base; fetch the full \
                 history with `git fetch --unshallow`"
            }
            false => "the base shares no history with this branch; name the branch that it joins",
        });
    };
    Ok(Base { name: name.to_owned(), tip: Some(tip), fork: Some(fork) })
}

/// The commit from which unreviewed work is counted: the merge base of HEAD and the default branch,
/// preferring a remote's copy of that branch. On the default branch itself with no remote, it is
/// where the oldest unfinished plan began, or else HEAD.
pub fn of_work_tree(project: &Project, state: &State) -> Result<Base> {
    let git = project.git();
    let default = default_branch(git)?.filter(|name| Some(name) != git.branch().as_ref());
    if let Some(base) = default.and_then(|name| named(project, &name, "HEAD").ok()) {
        return Ok(base);
    }
    let Ok(head) = git.commit("HEAD") else { return Ok(Base::default()) };
    let local_plans = state.decisions.plans.iter().chain(&state.decisions.revoked);
    let in_state = local_plans.filter_map(|plan| start_of(project, plan));
    let plans = files::entries(&project.root.join(GATES));
    let in_gates =
        plans.iter().filter_map(|plan| start_if_unfinished(project, plan.file_name()?.to_str()?));
    let earliest = |fork: String, start: String| {
        git.line(&["merge-base", "--end-of-options", &fork, &start]).unwrap_or(fork)
    };
    let fork = in_state.chain(in_gates).fold(head.clone(), earliest);
    let name = if fork == head { "HEAD" } else { &fork[..12] }.to_owned();
    Ok(Base { name, tip: Some(fork.clone()), fork: Some(fork) })
}

fn default_branch(git: Git) -> Result<Option<String>> {
    let places = ["refs/remotes/*", "refs/heads"];
    let names = || ["HEAD"].into_iter().chain(USUAL_NAMES);
    let patterns =
        places.iter().flat_map(|place| names().map(move |name| format!("{place}/{name}")));
    let patterns: Vec<_> = patterns.collect();
    let mut words = vec!["for-each-ref", "--format=%(refname) %(symref)"];
    words.extend(patterns.iter().map(String::as_str));
    Ok(likeliest_default(&git.text(&words)?))
}

/// Each line of `refs` is a ref, a space, and the ref that it points to if it is symbolic.
fn likeliest_default(refs: &str) -> Option<String> {
    let rank = |(full, _): &(&str, &str)| {
        let (place, name) = full.rsplit_once('/').unwrap_or_default();
        // In a fork, `origin` is one's own copy, and `upstream` is where the work is merged.
        let remotes = ["refs/remotes/upstream", "refs/remotes/origin"];
        let remote = remotes.iter().position(|known| *known == place).unwrap_or(remotes.len());
        (place == "refs/heads", remote, USUAL_NAMES.iter().position(|usual| *usual == name))
    };
    let (full, target) = refs.lines().filter_map(|line| line.split_once(' ')).min_by_key(rank)?;
    Some(if target.is_empty() { full } else { target }.splitn(3, '/').nth(2)?.to_owned())
}

/// Plans that an older release approved name no commit, and have only their slice's snapshot.
pub fn start_of(project: &Project, plan: &ActivePlan) -> Option<String> {
    let of_snapshot =
        || Some(snapshot::load(project, &plan.work.baseline).ok()?.head()?.to_owned());
    plan.commit.clone().or_else(of_snapshot)
}

/// The commit that a plan's approval names, unless each of its slices has been reviewed, or a
/// later review of all changes has covered what it left. A patch has no review of its own.
pub fn start_if_unfinished(project: &Project, name: &str) -> Option<String> {
    let gate_file = |gate: &str| project.root.join(gate_path(name, gate));
    let read = |file: &Path| Statement::read_unverified(&files::read_source(file)?);
    let is_reviewed = |slice: &Slice| gate_file(&signing::slice_gate(&slice.id)).exists();
    // Of a plan that was deleted, nobody can tell that it was finished.
    let plan = drafts::text(project, name).ok().and_then(|text| Plan::parse(&text).ok());
    if plan.is_some_and(|plan| plan.slices().iter().all(is_reviewed)) {
        return None;
    }
    let approval = read(&gate_file(PLAN_GATE))?;
    let start = approval.commit?;
    let reaches_back = |base: &String| {
        project
            .git()
            .text(&["merge-base", "--is-ancestor", "--end-of-options", base, &start])
            .is_ok()
    };
    let mut reviews =
        files::files_below(&project.root.join(GATES).join(NO_PLAN)).filter_map(|file| read(&file));
    let is_covered = reviews.any(|review| {
        review.time > approval.time && review.commit.as_ref().is_some_and(reaches_back)
    });
    (!is_covered).then_some(start)
}

#[cfg(test)]
mod tests {
    use super::likeliest_default;

    #[test]
    fn a_remotes_own_default_comes_before_a_usual_name_and_a_local_branch() {
        for (refs, expected) in [
            ("", None),
            ("refs/heads/develop \nrefs/heads/master \n", Some("master")),
            ("refs/heads/main \nrefs/remotes/work/master \n", Some("work/master")),
            (
                "refs/remotes/origin/HEAD refs/remotes/origin/next\nrefs/remotes/origin/main \n",
                Some("origin/next"),
            ),
            ("refs/remotes/origin/main \nrefs/remotes/upstream/main \n", Some("upstream/main")),
        ] {
            assert_eq!(likeliest_default(refs).as_deref(), expected, "{refs}");
        }
    }
}
