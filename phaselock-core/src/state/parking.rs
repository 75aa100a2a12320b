//! Which plan is the active one, as branches are switched and plans begin and end.

use std::collections::BTreeSet;

use super::{
    Decisions, State,
    plan::{ActivePlan, Aside},
};
use crate::{error::Result, sys::git::Git};

/// Whom waivers and remarks belong to: the branch's active plan, or with none the branch.
fn owner(decisions: &Decisions, branch: &Option<String>) -> String {
    let plan = decisions.active_on(branch).map(|plan| plan.name.clone());
    plan.unwrap_or_else(|| format!("/{}", branch.as_deref().unwrap_or_default()))
}

fn put_aside(decisions: &mut Decisions, branch: &Option<String>) {
    let (waivers, remark) = (std::mem::take(&mut decisions.waivers), decisions.remark.take());
    if !waivers.is_empty() || (remark.is_some() && decisions.active_on(branch).is_some()) {
        decisions.aside.insert(owner(decisions, branch), Aside { waivers, remark });
    }
}

fn take_up(decisions: &mut Decisions, branch: &Option<String>) {
    let aside = decisions.aside.remove(&owner(decisions, branch)).unwrap_or_default();
    decisions.waivers.extend(aside.waivers);
    decisions.remark = decisions.remark.take().or(aside.remark);
}

/// Makes this the active plan, and parks the one that was.
pub fn activate(state: &mut State, plan: ActivePlan) {
    let State { decisions, branch, .. } = state;
    if decisions.active_on(branch).is_some_and(|active| active.name != plan.name) {
        put_aside(decisions, branch);
    }
    decisions.plans.retain(|known| known.name != plan.name);
    let on_this_branch = decisions.plans.iter_mut().filter(|known| known.branch == *branch);
    on_this_branch.for_each(|known| known.is_parked = true);
    decisions.plans.push(plan);
    take_up(decisions, branch);
}

/// Ends a plan, and brings back the one that it parked. `branch` is the checked-out one, and
/// `digest` names the text that is not to wait again.
pub fn end(decisions: &mut Decisions, branch: &Option<String>, name: &str, digest: Option<String>) {
    if decisions.active_on(branch).is_none_or(|active| active.name == name) {
        decisions.waivers.clear();
    }
    let position = decisions.plans.iter().position(|plan| plan.name == name);
    let ended = position.map(|position| decisions.plans.remove(position));
    decisions.ended.extend(digest.map(|digest| (name.to_owned(), digest)));
    decisions.looks.retain(|key, _| key.split('/').next() != Some(name));
    decisions.aside.remove(name);
    if let Some(ended) = ended.filter(|ended| !ended.is_parked)
        && let Some(parked) = decisions.plans.iter_mut().rfind(|plan| plan.branch == ended.branch)
    {
        parked.is_parked = false;
        take_up(decisions, branch);
    }
}

/// When the branch has changed, takes its plans along if the new branch was made from it.
pub fn follow_branch(git: Git, state: &mut State) -> Result<()> {
    let Some(branch) = git.branch().filter(|now| Some(now) != state.branch.as_ref()) else {
        return Ok(());
    };
    let (from, to) = (state.branch.replace(branch.clone()), &state.branch);
    let decisions = &mut state.decisions;
    let follows = |plan: &ActivePlan| {
        decisions.active_on(to).is_none()
            && !plan.other_branches.contains(&branch)
            && from.as_ref().is_none_or(|from| is_made_from(git, &branch, from, plan))
    };
    let is_followed = decisions.active_on(&from).is_some_and(follows);
    if !is_followed && from.is_some() {
        put_aside(decisions, &from);
        decisions.answer = None;
    }
    for plan in decisions.plans.iter_mut().filter(|plan| plan.branch != *to) {
        if is_followed && plan.branch == from {
            (plan.other_branches, plan.branch) = (git.branches()?, to.clone());
        } else {
            plan.other_branches.insert(branch.clone());
        }
    }
    take_up(decisions, to);
    Ok(())
}

fn is_made_from(git: Git, new: &str, old: &str, plan: &ActivePlan) -> bool {
    let (new_ref, old_ref) = (format!("refs/heads/{new}"), format!("refs/heads/{old}"));
    let log = |name: &str| git.text(&["reflog", "show", "--format=%gs", name, "--"]);
    let logs = [log(&new_ref), log("HEAD")].map(Result::unwrap_or_default);
    let was_renamed = git.commit(&old_ref).is_err();
    was_renamed
        || starts_at(&logs, new, old, &plan.other_branches).unwrap_or_else(|| {
            git.text(&["merge-base", "--is-ancestor", &old_ref, &new_ref]).is_ok()
        })
}

/// Whether the reflogs, of `new` and of HEAD, say that `new` started at the branch `old` or at one
/// of the `others`. Two branches may share a commit, so ancestry alone cannot tell.
fn starts_at(logs: &[String; 2], new: &str, old: &str, others: &BTreeSet<String>) -> Option<bool> {
    let mut start = logs[0].lines().last()?.strip_prefix("branch: Created from ")?;
    if start == "HEAD" {
        let mut moves =
            logs[1].lines().filter_map(|line| line.strip_prefix("checkout: moving from "));
        start = moves.find_map(|step| step.strip_suffix(new)?.strip_suffix(" to "))?;
    }
    let is_named = |branch: &str| start == branch || start.ends_with(&format!("/{branch}"));
    match is_named(old) {
        true => Some(true),
        false => others.iter().any(|other| is_named(other)).then_some(false),
    }
}

#[cfg(test)]
mod tests {
    use super::starts_at;

    #[test]
    fn a_branch_starts_where_its_reflog_says() {
        for (source, head, expected) in [
            ("feature", "", Some(true)),
            ("main", "checkout: moving from feature to new", Some(false)),
            ("refs/remotes/origin/main", "", Some(false)),
            ("HEAD", "commit: x\ncheckout: moving from feature to new", Some(true)),
            (
                "HEAD",
                "checkout: moving from main to new\ncheckout: moving from feature to main",
                Some(false),
            ),
            ("1a2b3c", "", None),
        ] {
            let logs = [format!("commit: x\nbranch: Created from {source}"), head.to_owned()];
            assert_eq!(
                starts_at(&logs, "new", "feature", &["main".into()].into()),
                expected,
                "{logs:?}"
            );
        }
    }
}
