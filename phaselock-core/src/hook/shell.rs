//! Shell commands and opaque tools: read first, then watched.

use std::path::{Path, PathBuf};

use phaselock_gate::{
    Action, Denial, Facts, Route, decide,
    path::resolve,
    reserved_command,
    shell::{Analysis, Effect, Mount, OverLimit, Shell},
};

use super::{
    bound,
    call::{self, Hook},
    command_checks, commit_guard, git_guard, session,
    writes::{self, Guarded, Passage},
};
use crate::{
    access::person,
    host::Tool,
    layout::CONFIG,
    ledger::{
        commands::{self, Starting},
        publishing,
    },
    project::{classes::is_protected, container, discovery},
    state::{
        command::{Kind, Occasion},
        journal,
    },
    sys::git::Git,
    text::slashed,
};

pub struct ParsedCommand<'a> {
    pub text: &'a str,
    pub analysis: Analysis,
    writes: Vec<(PathBuf, Route)>,
    /// The folders and files that the command touches. The project around each is judged and
    /// compared.
    pub places: Vec<PathBuf>,
    /// The roots of projects below its folder that it does not point at. They are only compared.
    pub nearby: Vec<PathBuf>,
}

#[derive(Debug, PartialEq)]
enum Language {
    Bash,
    PowerShell,
    /// The host's default, which a person can change to Git Bash without the hook being told.
    LikelyPowerShell,
}

fn language(host: &str, tool: &str, is_windows: bool) -> Language {
    match tool {
        "powershell" => Language::PowerShell,
        // Codex calls its tool `Bash`, whichever shell runs it.
        "bash" | "monitor" if host != "codex" => Language::Bash,
        _ if is_windows && host != "generic" => Language::LikelyPowerShell,
        _ => Language::Bash,
    }
}

/// Reads the command as PowerShell, and keeps what would need watching if Bash ran it.
fn analyse_as_either(shell: &Shell, command: &str) -> std::result::Result<Analysis, OverLimit> {
    let (mut found, as_bash) = (shell.analyse_powershell(command)?, shell.analyse(command)?);
    found.opaque |= found.only_reads() && as_bash.has_effects;
    found.reads_secret |= as_bash.reads_secret;
    if found.opaque {
        found.publishes |= as_bash.publishes;
        found.pushes |= as_bash.pushes;
    }
    Ok(found)
}

pub fn parse<'a>(hook: &Hook<'a>) -> std::result::Result<ParsedCommand<'a>, OverLimit> {
    let (environment, keys) = (&hook.environment, resolve(&hook.home().keys(), true));
    let (mut analysis, mut writes, mut places) = (Analysis::default(), Vec::new(), Vec::new());
    let text = match &hook.event.tool {
        Tool::Shell { command, folder, name, is_word_list } => {
            let cwd = folder
                .as_ref()
                .map_or_else(|| hook.cwd.clone(), |folder| call::locate(hook, folder, true));
            let ask_git = |folder: &Path, words: &[&str]| Git::at(folder).text(words).ok();
            let mut shell = Shell::new(&cwd);
            shell.variables = vec![
                ("HOME".into(), slashed(&environment.user_home)),
                ("PHASELOCK_HOME".into(), slashed(&environment.home)),
            ];
            shell.secret = Some(&keys);
            shell.git = &ask_git;
            shell.mount =
                &|folder| container::around(folder).map(|it| Mount::new(it.here, it.there));
            analysis = match language(hook.host, name, cfg!(windows)) {
                _ if *is_word_list => shell.analyse(command)?,
                Language::Bash => shell.analyse(command)?,
                Language::PowerShell => shell.analyse_powershell(command)?,
                Language::LikelyPowerShell => analyse_as_either(&shell, command)?,
            };
            for write in &analysis.writes {
                match write.effect {
                    Effect::Edit => writes.push((write.path.clone(), Route::Shell)),
                    // The folder's files are listed too, so it counts only if it is or holds
                    // something protected.
                    Effect::RemoveFolder => writes
                        .extend(protected_in(hook, &write.path).map(|path| (path, Route::Removal))),
                    // Removing what is not there changes nothing.
                    _ if write.path.symlink_metadata().is_err()
                        && !is_guards_own(hook, &write.path) => {}
                    _ => writes.push((write.path.clone(), Route::Removal)),
                }
            }
            places.push(cwd);
            command
        }
        Tool::Opaque { text, writes: paths } => {
            (analysis.opaque, analysis.reads_secret) = (true, text.contains(&slashed(&keys)));
            writes.extend(paths.iter().map(|path| (call::locate(hook, path, true), Route::Tool)));
            text
        }
        _ => "",
    };
    places.extend(call::folders(hook).chain(analysis.folders.iter().cloned()));
    let mut nearby = Vec::new();
    if !analysis.only_reads() {
        let (pointed_at, others) = projects_below(hook, text);
        places.extend(pointed_at);
        nearby.extend(others.into_iter().filter(|_| analysis.opaque));
        // A script may be pointed at another work tree.
        let words = text.split(|c: char| c.is_whitespace() || "'\"=(),;".contains(c));
        places.extend(
            words
                .filter(|word| word.starts_with('/') || word.starts_with("../"))
                .take(20)
                .map(|word| call::locate(hook, word, true)),
        );
        places.extend(writes.iter().map(|(path, _)| path.clone()));
    }
    places.dedup();
    Ok(ParsedCommand { text, analysis, writes, places, nearby })
}

/// The guarded projects below the working folder that a script could reach: first those that the
/// command points at, then others that are worth a comparison.
fn projects_below(hook: &Hook, text: &str) -> (Vec<PathBuf>, Vec<PathBuf>) {
    // From a home folder with dozens of projects, comparing all would slow every command.
    const MOST_NEARBY: usize = 8;
    let is_in_a_project = discovery::root_of(hook.environment, &hook.cwd).is_some();
    let is_top_of_a_monorepo = !is_in_a_project && Git::at(&hook.cwd).top().is_some();
    let is_below =
        |root: &PathBuf| root.starts_with(&hook.cwd) && *root != hook.cwd && root.exists();
    let is_pointed_at = |root: &PathBuf| {
        is_top_of_a_monorepo
            || root.strip_prefix(&hook.cwd).is_ok_and(|below| text.contains(&slashed(below)))
    };
    let (pointed_at, mut others): (Vec<_>, Vec<_>) =
        hook.home().projects().filter(is_below).partition(is_pointed_at);
    let are_few = others.len() <= MOST_NEARBY;
    others.retain(|root| {
        !is_in_a_project && (are_few || session::has_visited(root, &hook.event.conversation))
    });
    (pointed_at, others)
}

/// Whether the file is protected, in a project or outside one.
fn is_guards_own(hook: &Hook, file: &Path) -> bool {
    let root = discovery::root_of(hook.environment, file);
    root.is_none_or(|root| file.strip_prefix(root).is_ok_and(|path| is_protected(&slashed(path))))
}

/// Something protected that removing this folder would take with it.
fn protected_in(hook: &Hook, folder: &Path) -> Option<PathBuf> {
    let own = discovery::root_of(hook.environment, folder)
        .filter(|root| folder.strip_prefix(root).is_ok_and(|path| is_protected(&slashed(path))));
    let roots = call::folders(hook)
        .chain([folder.to_owned()])
        .filter_map(|place| Some(discovery::root_of(hook.environment, &place)?.join(CONFIG)));
    let keys = resolve(&hook.home().keys(), true);
    own.map(|_| folder.to_owned())
        .or_else(|| roots.chain([keys]).find(|path| path.starts_with(folder)))
}

pub fn before_command(hook: &Hook, guarded: &mut Guarded) -> Passage {
    let ParsedCommand { text, analysis, writes, places, nearby } = match parse(hook) {
        Ok(command) => command,
        Err(_) if call::home_project(hook).is_none() => return Ok(()),
        Err(limit) => {
            return Err(
                Denial::new("limit", format!("{limit}."), "do it in smaller commands.").into()
            );
        }
    };
    if analysis.reads_secret {
        decide(Action::ReadKey, &Facts::default())?;
    } else if analysis.only_reads() {
        return Ok(());
    }
    let owners = writes::judge(hook, &writes, guarded)?;
    places.iter().try_for_each(|place| guarded.at(hook, place).map(drop))?;
    for (project, access) in &mut guarded.0 {
        if analysis.publishes {
            *access = call::access(hook, project, Occasion::Publishing)?;
            access.facts.unanswered_files =
                publishing::unanswered(project, &access.state, &analysis)?;
        }
        if analysis.pushes {
            access.facts.queued_slices = publishing::queued(project, &access.state, text)?;
        }
        let actions = analysis
            .phaselock
            .iter()
            .filter_map(|arguments| reserved_command(arguments))
            .map(Action::RunReserved);
        let actions = actions
            .chain(analysis.opaque.then_some(Action::RunOpaque))
            .chain(analysis.publishes.then_some(Action::Publish))
            .chain(analysis.pushes.then_some(Action::Push));
        actions.into_iter().try_for_each(|action| decide(action, &access.facts))?;
        command_checks::check(hook, project, access, &analysis.calls)?;
        commit_guard::check(project, &analysis)?;
        bound::check_command(project, access, &writes)?;
        if places[0].starts_with(&project.root) {
            git_guard::check(project, &analysis)?;
        }
    }
    let is_shell = matches!(hook.event.tool, Tool::Shell { .. });
    let mut command = Starting {
        call: &call::key(hook, text),
        conversation: &hook.event.conversation,
        kind: if is_shell { Kind::Shell } else { Kind::Tool },
        text,
        analysis: &analysis,
        folder: &places[0],
    };
    for (project, access) in &guarded.0 {
        person::notice_host(project, &access.state)?;
        commands::begin(project, &access.writable, &command)?;
    }
    command.kind = Kind::Nearby;
    for root in
        nearby.iter().filter(|root| guarded.0.iter().all(|(project, _)| project.root != **root))
    {
        let project = discovery::load(hook.environment, root);
        // A fault in a project that the command does not point at must not stop the command.
        let begun = call::access(hook, &project, Occasion::NextCall)
            .and_then(|access| commands::begin(&project, &access.writable, &command));
        if let Err(error) = begun {
            journal::log(&project, "unwatched", &error.to_string());
        }
    }
    writes::log_passed(hook, &writes, &owners, guarded);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{Language, Path, Shell, analyse_as_either, language};

    #[test]
    fn the_language_follows_the_tool_and_then_the_system() {
        for (host, tool, is_windows, expected) in [
            ("claude", "powershell", false, Language::PowerShell),
            ("claude", "bash", true, Language::Bash),
            ("codex", "bash", true, Language::LikelyPowerShell),
            ("codex", "bash", false, Language::Bash),
            ("cursor", "", true, Language::LikelyPowerShell),
            ("gemini", "run_shell_command", false, Language::Bash),
        ] {
            assert_eq!(language(host, tool, is_windows), expected, "{host} {tool}");
        }
    }

    #[test]
    fn a_command_that_writes_only_in_bash_is_still_watched() {
        let analyse =
            |command| analyse_as_either(&Shell::new(Path::new("/shop")), command).unwrap();
        assert!(analyse("echo `touch a`").opaque);
        assert!(analyse("Get-Content a 2>$null").only_reads());
    }
}
