//! What the engine is told about its surroundings.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use phaselock_gate::path::{native, resolve};

use crate::{host::Host, layout::home::Home};

/// `doctor` sets this variable for the hook that it tries.
pub const TRIAL_VARIABLE: &str = "PHASELOCK_TRIAL";

/// What the engine needs from the process that embeds it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Environment {
    /// The per-user folder, with the approval key and the model.
    pub home: PathBuf,
    /// The user's home folder, where hosts keep their own settings.
    pub user_home: PathBuf,
    /// The `phaselock` command, which a hook starts to build the index.
    pub program: PathBuf,
    /// A person can be asked: standard input is a terminal.
    pub has_terminal: bool,
    /// How long a stop hook may wait for a decision while a desk is open. By default it does not.
    pub longest_wait: Duration,
    /// The hook was installed for waiting. A host that can wait in the background has such a hook
    /// beside its ordinary one.
    pub is_waiting_hook: bool,
    /// When the desk that makes this call was opened, in milliseconds.
    pub(crate) desk_opened: Option<u64>,
    /// The project's folder, if the host gave it in an environment variable.
    pub(crate) project_folder: Option<PathBuf>,
    /// The host that identified itself through an environment variable, if any.
    pub(crate) announced_host: Option<Host>,
    /// The hook is only being tried, and must record nothing.
    pub(crate) is_trial: bool,
}

impl Environment {
    /// Reads `PHASELOCK_HOME`, `HOME` and the hosts' variables through `variable`.
    pub fn from_variables(variable: impl Fn(&'static str) -> Option<OsString>) -> Self {
        let path = |name| {
            let path = std::path::absolute(native(variable(name)?.as_ref())).ok()?;
            // Other systems have second names for everyday folders, as `/tmp` is for
            // `/private/tmp` on macOS.
            let may_be_alias = !cfg!(target_os = "linux");
            Some(if may_be_alias || path.components().any(|part| part.as_os_str() == "..") {
                resolve(&path, true)
            } else {
                path
            })
        };
        // A hook runs in Git Bash, which makes up `HOME` in this order. A person's console has no
        // `HOME`, and must find the same key.
        let home_drive = || {
            let mut folder = variable("HOMEDRIVE")?;
            folder.push(variable("HOMEPATH")?);
            Some(resolve(folder.as_ref(), true)).filter(|folder| folder.is_dir())
        };
        let user_home = path("HOME")
            .or_else(home_drive)
            .or_else(|| path("USERPROFILE"))
            .unwrap_or_else(|| "/nonexistent".into());
        let is_announced = |host: &Host| {
            host.protocol().announcing_variable.is_some_and(|name| variable(name).is_some())
        };
        Self {
            home: path("PHASELOCK_HOME")
                .unwrap_or_else(|| user_home.join(".local/share/phaselock")),
            user_home,
            program: "phaselock".into(),
            has_terminal: false,
            longest_wait: Duration::ZERO,
            is_waiting_hook: false,
            desk_opened: None,
            is_trial: variable(TRIAL_VARIABLE).is_some(),
            project_folder: Host::all().find_map(|host| path(host.protocol().project_variable?)),
            announced_host: Host::all().filter(is_announced).max(),
        }
    }

    pub(crate) fn home_folder(&self) -> Home<'_> {
        Home(&self.home)
    }
}
