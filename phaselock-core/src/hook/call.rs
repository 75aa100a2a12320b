//! One hook call: its event, and the folders and files that the payload means.

use std::path::{Path, PathBuf};

use phaselock_gate::path::{native, portable, resolve};

use super::session;
use crate::{
    access::{self, Access},
    error::Result,
    host::{Event, Protocol},
    layout::home::Home,
    ledger::commands,
    project::{Project, discovery, environment::Environment},
    state::command::Occasion,
    text::short_digest,
};

/// One event, and the surroundings in which it is answered.
#[derive(Clone)]
pub struct Hook<'a> {
    pub environment: &'a Environment,
    /// The folder in which the hook's process started.
    pub folder: &'a Path,
    pub event: &'a Event,
    /// The name of the host that called.
    pub host: &'static str,
    /// Whether the host passes context from this event on to the model.
    pub takes_context: bool,
    /// Whether the host has a hook of its own for waiting, which it runs in the background.
    pub waits_in_background: bool,
    /// The agent's working folder, with links resolved.
    pub cwd: PathBuf,
}

impl<'a> Hook<'a> {
    pub fn new(
        environment: &'a Environment,
        folder: &'a Path,
        protocol: &Protocol,
        event: &'a Event,
    ) -> Self {
        let base = environment.project_folder.as_deref().unwrap_or(folder);
        let given = event.cwd.as_deref().map(portable).filter(|cwd| !is_foreign(cwd));
        let cwd = resolve(&base.join(native(given.unwrap_or_default().as_ref())), true);
        let takes_context = protocol.takes_context.contains(&event.moment);
        let waits_in_background = protocol.waits_in_background;
        Self {
            environment,
            folder,
            event,
            host: protocol.name,
            takes_context,
            waits_in_background,
            cwd,
        }
    }

    pub fn home(&self) -> Home<'_> {
        self.environment.home_folder()
    }
}

/// Whether it is a Windows path such as `C:/shop`, seen on a system that has no drives.
fn is_foreign(path: &str) -> bool {
    path.get(1..3) == Some(":/") && Path::new(path).is_relative()
}

/// The folders that the conversation is about, the likeliest first.
pub fn folders(hook: &Hook) -> impl Iterator<Item = PathBuf> {
    let own = hook.environment.project_folder.as_deref().unwrap_or(hook.folder);
    std::iter::once(hook.cwd.clone())
        .chain((*own != hook.cwd).then_some(own).into_iter().map(|own| resolve(own, true)))
}

pub fn home_project(hook: &Hook) -> Option<Project> {
    folders(hook).find_map(|folder| discovery::project_at(hook.environment, &folder))
}

/// The file that a path in the payload means.
pub fn locate(hook: &Hook, path: &str, follow_last: bool) -> PathBuf {
    // Where a backslash is an ordinary character, `..\..\x` is a file in the working folder.
    let is_literal = cfg!(unix)
        && path.starts_with("..\\")
        && !hook.event.cwd.as_deref().is_some_and(|cwd| is_foreign(&portable(cwd)));
    let path = if is_literal { path.to_owned() } else { portable(path) };
    let cwd =
        hook.event.cwd.as_deref().map(portable).filter(|cwd| is_foreign(cwd)).unwrap_or_default();
    let cwd = format!("{}/", cwd.trim_end_matches('/'));
    // Git Bash writes `D:/a` as `/d/a`.
    let drive = cwd.get(..1).filter(|_| cwd.len() > 1).unwrap_or("/");
    let path = path
        .strip_prefix(&format!("/{}/", drive.to_lowercase()))
        .map_or(path.clone(), |rest| format!("{drive}:/{rest}"));
    let full = match path.split_at_checked(cwd.len()) {
        Some((start, rest)) if is_foreign(&path) && start.eq_ignore_ascii_case(&cwd) => {
            hook.cwd.join(rest)
        }
        _ => match path.strip_prefix("~/") {
            Some(rest) => hook.environment.user_home.join(rest),
            None => hook.cwd.join(native(path.as_ref())),
        },
    };
    resolve(&full, follow_last)
}

/// A key that is the same in the hooks before and after one tool call. It is made from the host's
/// id of the call, or from `content` if the host gives none.
pub fn key(hook: &Hook, content: &str) -> String {
    short_digest(format!(
        "{}\0{}",
        hook.event.conversation,
        hook.event.call.as_deref().unwrap_or(content)
    ))
}

/// What the agent may do, once any comparison that is overdue on this occasion has been made up.
pub fn access(hook: &Hook, project: &Project, occasion: Occasion) -> Result<Access> {
    let mut access = access::refreshed(project)?;
    let is_unplanned = access.state.active().is_none() && access.state.parent.is_none();
    if hook.event.is_subagent && is_unplanned && is_adopted(hook, project)? {
        access = access::current(project)?;
    }
    match commands::catch_up(project, &access.state, occasion, &hook.event.conversation)? {
        true => access::current(project),
        false => Ok(access),
    }
}

/// Ties a subagent's work tree to the one in which its parent's conversation works.
fn is_adopted(hook: &Hook, project: &Project) -> Result<bool> {
    let main = project.git().common_folder().and_then(|git| Some(git.parent()?.to_owned()));
    let below_the_top = project.git().top().and_then(|top| project.root.strip_prefix(top).ok());
    let places = [
        hook.environment.project_folder.clone(),
        project.root.parent().map(PathBuf::from),
        main.zip(below_the_top).map(|(main, below)| main.join(below)),
    ];
    for place in places.into_iter().flatten().map(|place| resolve(&place, true)) {
        if let Some(root) = discovery::root_of(hook.environment, &place)
            && session::has_visited(root, &hook.event.session)
            && access::parent::adopt(project, root)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}
