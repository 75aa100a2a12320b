//! The decision: a pure function of an action and facts.

use crate::Class;

/// Where the work tree's plan stands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// No plan is approved.
    #[default]
    Locked,
    /// The named plan waits for a person.
    Waiting(String),
    /// The named slice is open.
    Open(String),
    /// The named slice waits for a person.
    InReview(String),
    /// Phaselock cannot tell. The text names the fault and its repair.
    Broken(String),
}

/// How much a hold closes. Each level includes the ones before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Hold {
    /// Nothing is held.
    #[default]
    None,
    /// Finishing a slice, commits and pushes.
    Publishing,
    /// Opaque commands too: there was a further stray change.
    Opaque,
    /// Every write: a protected file was changed.
    Everything,
}

/// The state that a decision rests on.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Facts {
    /// Where the plan stands.
    pub phase: Phase,
    /// The open slice's files, for a denial to list.
    pub open_files: Vec<String>,
    /// How much is held.
    pub hold: Hold,
    /// The files that started the hold.
    pub held_files: Vec<String>,
    /// Changes that nobody has answered for, and that the command at hand would commit or push.
    pub unanswered_files: Vec<String>,
    /// The slices that are queued for review, on a branch that the command at hand would push.
    pub queued_slices: Vec<String>,
    /// A person suspended the gate.
    pub paused: bool,
}

/// How a list of patterns reaches a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cover {
    /// It does not.
    #[default]
    None,
    /// Through a wildcard.
    Wildcard,
    /// By its name.
    Named,
}

/// How a file is changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// One of the host's file tools.
    Tool,
    /// A write that shows in a shell command.
    Shell,
    /// A removal, by a file tool or in a shell command.
    Removal,
    /// A program wrote it, as a comparison of the work tree found.
    Program,
}

/// One file to be changed, and what is known about it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Target {
    /// Relative to the project's root.
    pub path: String,
    /// Its class.
    pub class: Class,
    /// How it is changed.
    pub route: Route,
    /// Git ignores it. Leaving this false is safe: it only ever opens a path.
    pub ignored: bool,
    /// Git lists it as unmerged. Leaving this false is safe too.
    pub conflicted: bool,
    /// How the current slice reaches it.
    pub slice: Cover,
    /// How a person's grant reaches it.
    pub grant: Cover,
    /// The tier that it needs, if the plan's is lower.
    pub needs_tier: Option<String>,
}

impl Target {
    /// A target that nothing opens yet, classified by its path.
    pub fn new(path: impl Into<String>, route: Route) -> Self {
        let path = path.into();
        Self {
            class: crate::classify(&path),
            path,
            route,
            ignored: false,
            conflicted: false,
            slice: Cover::None,
            grant: Cover::None,
            needs_tier: None,
        }
    }
}

/// What the agent is about to do.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Action<'a> {
    /// Change a file.
    Write(&'a Target),
    /// Run something whose writes cannot be told beforehand.
    RunOpaque,
    /// Commit, push or finish a slice.
    Publish,
    /// Push, which is also judged as [`Publish`](Self::Publish).
    Push,
    /// Run the named command, which is a person's or a host's.
    RunReserved(&'a str),
    /// Read the approval key.
    ReadKey,
}

/// What was refused, by which rule, and the one next step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Phaselock rule {rule}: {reason} Next step: {next}")]
#[non_exhaustive]
pub struct Denial {
    /// A stable name, such as `no-plan`.
    pub rule: String,
    /// What was refused, and why.
    pub reason: String,
    /// What to do instead.
    pub next: String,
}

impl Denial {
    /// A denial by a rule of the caller's own.
    pub fn new(rule: &str, reason: impl Into<String>, next: impl Into<String>) -> Self {
        Self { rule: rule.to_owned(), reason: reason.into(), next: next.into() }
    }
}

/// Passing means "no opinion": the host's own permission checks still apply.
pub fn decide(action: Action, facts: &Facts) -> Result<(), Denial> {
    match (action, &facts.phase) {
        (Action::Write(target), _) => decide_write(target, facts),
        (Action::RunReserved(command), _) => Err(Denial::new(
            "person-only",
            format!("`phaselock {command}` is not the agent's to run."),
            "tell the person what you need, and stop.",
        )),
        (Action::ReadKey, _) => Err(Denial::new(
            "approval-key",
            "the approval key is the person's alone.",
            "go on without it.",
        )),
        (_, Phase::Broken(fault)) => Err(broken("This command", fault)),
        _ if facts.paused => Ok(()),
        (Action::RunOpaque, _) if facts.hold >= Hold::Opaque => Err(held("This command", facts)),
        (Action::Publish, _) if facts.hold > Hold::None => {
            Err(held("Committing, pushing or finishing a slice", facts))
        }
        (Action::Push, _) if !facts.queued_slices.is_empty() => Err(Denial::new(
            "queued",
            format!(
                "nothing may be pushed while slices wait for review: {}.",
                list(&facts.queued_slices)
            ),
            "commit if you like, and go on; push once the person has reviewed them.",
        )),
        (Action::Publish, _) if !facts.unanswered_files.is_empty() => Err(Denial::new(
            "stray-change",
            format!(
                "this would commit or push changes that no plan opened and nobody has answered \
                 for: {}.",
                list(&facts.unanswered_files)
            ),
            "stage and commit only your own files, by name; the person can `phaselock accept` or \
             `restore` the rest.",
        )),
        _ => Ok(()),
    }
}

/// What to do instead of editing a file that belongs to a tool.
pub fn next_step_for_managed(path: &str) -> &'static str {
    if path.split('/').any(|part| part == "vendor") {
        "change the project's own code, or run that tool. If a Composer package itself must \
         change, plan a Composer patch: a diff in patches/, listed under extra.patches in \
         composer.json."
    } else {
        "change the project's own code, or run that tool."
    }
}

fn decide_write(target: &Target, facts: &Facts) -> Result<(), Denial> {
    let path = &target.path;
    let deny = |rule, reason: String, next: &str| Err(Denial::new(rule, reason, next));
    let opens = |cover| {
        cover >= if target.class == Class::Sensitive { Cover::Named } else { Cover::Wildcard }
    };

    let amend = "ask the person for it, with `phaselock slice add FILE`.";
    match (target.class, &facts.phase) {
        // A git that was killed leaves this lock behind, and nothing works until it is gone.
        (Class::Protected, _) if target.route == Route::Removal && is_index_lock(path) => Ok(()),
        (Class::Protected, _) => {
            let next = "if it must change, ask the person to change it. Plans go in \
             .phaselock/plans/NAME.md.";
            deny("protected", format!("{path} is protected, and no plan opens it."), next)
        }
        (Class::Draft, _) => Ok(()),
        (_, Phase::Broken(fault)) => Err(broken(&format!("Writing {path}"), fault)),
        _ if facts.paused => Ok(()),
        (Class::ToolManaged, _) if target.ignored => match target.route {
            Route::Removal | Route::Program => Ok(()),
            _ => deny(
                "tool-managed",
                format!("{path} belongs to the tool that generates it."),
                next_step_for_managed(path),
            ),
        },
        (Class::Ordinary, _) if target.ignored => Ok(()),
        _ if facts.hold == Hold::Everything => Err(held(&format!("Writing {path}"), facts)),
        _ if target.conflicted || opens(target.grant) => Ok(()),
        (_, Phase::Locked) => deny(
            "no-plan",
            format!("{path} cannot be written, because no plan is approved."),
            "run `phaselock plan new NAME` (add `--tier patch` for a small fix, or `--tier \
             explore` for a bug whose place is unknown), fill in .phaselock/plans/NAME.md, then \
             ask the person to run `phaselock approve`.",
        ),
        (_, Phase::Waiting(plan)) => deny(
            "plan-waiting",
            format!(
                "{path} cannot be written, because the plan `{plan}` is not approved as it stands."
            ),
            "ask the person to run `phaselock approve`, and stop.",
        ),
        (_, Phase::InReview(slice)) => deny(
            "in-review",
            format!("{path} cannot be written while slice `{slice}` is in review."),
            "ask the person to run `phaselock approve`, and stop.",
        ),
        (_, Phase::Open(slice)) => match &target.needs_tier {
            _ if target.slice == Cover::None => deny(
                "outside-slice",
                format!("{path} is not in the open slice `{slice}` ({}).", list(&facts.open_files)),
                "finish this slice and run `phaselock slice done`. If it needs this file, ask for \
                 it with `phaselock slice add FILE`. An unrelated fix takes a plan of its own, \
                 which parks this one.",
            ),
            _ if !opens(target.slice) => deny(
                "sensitive",
                format!("{path} is sensitive, and opens only when a slice names it outright."),
                amend,
            ),
            Some(tier) => deny(
                "tier",
                format!("{path} needs a plan of the {tier} tier."),
                "raise the plan's tier, then ask the person to approve the change.",
            ),
            None => Ok(()),
        },
    }
}

fn is_index_lock(path: &str) -> bool {
    let parts: Vec<_> = path.split('/').collect();
    matches!(
        parts[..],
        [.., ".git", "index.lock"] | [.., ".git", "worktrees" | "modules", _, "index.lock"]
    )
}

fn broken(what: &str, fault: &str) -> Denial {
    let reason = format!("{what} is denied while the guard is broken: {fault}.");
    Denial::new("broken", reason, "tell the person this, and stop. Reading still works.")
}

fn held(what: &str, facts: &Facts) -> Denial {
    Denial::new(
        "hold",
        format!(
            "{what} is denied during a hold: {} changed without approval.",
            list(&facts.held_files)
        ),
        "run `phaselock restore`; for what remains, ask the person to restore or accept it.",
    )
}

/// Names the first twenty items, and counts the rest.
#[doc(hidden)]
pub fn list(items: &[String]) -> String {
    const SHOWN: usize = 20;
    match items.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
