//! Shell commands and opaque tools: read first, then watched.

use std::path::{Path, PathBuf};

use phaselock_gate::{
    Action, Denial, Facts, Route, decide,
    path::resolve,
    reserved_command,
    shell::{Analysis, Effect, OverLimit, Shell},
};

use super::{
    call::{self, Hook},
    git_guard,
    writes::{self, Guarded, Passage},
};
use crate::{
    access::person,
    host::Tool,
    layout::CONFIG,
    ledger::commands,
    project::{classes::is_protected, discovery},
    sys::git::Git,
    text::slashed,
};

pub struct ParsedCommand<'a> {
    pub text: &'a str,
    pub analysis: Analysis,
    writes: Vec<(PathBuf, Route)>,
    /// Each may lie in a project that the command can change.
    pub places: Vec<PathBuf>,
}

pub fn parse<'a>(hook: &Hook<'a>) -> std::result::Result<ParsedCommand<'a>, OverLimit> {
    let (environment, keys) = (&hook.environment, resolve(&hook.home().keys(), true));
    let (mut analysis, mut writes, mut places) = (Analysis::default(), Vec::new(), Vec::new());
    let text = match &hook.event.tool {
        Tool::Shell { command, folder } => {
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
            analysis = shell.analyse(command)?;
            for write in &analysis.writes {
                match write.effect {
                    Effect::Edit => writes.push((write.path.clone(), Route::Shell)),
                    // Its files are listed too, so the folder counts only for what it is or holds.
                    Effect::RemoveFolder => writes
                        .extend(protected_in(hook, &write.path).map(|path| (path, Route::Removal))),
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
    if !analysis.only_reads() {
        // A script reaches the projects below its folder: all, from the top of a monorepo.
        if Git::at(&hook.cwd).top().is_some() {
            let is_at_top = discovery::root_of(hook.environment, &hook.cwd).is_none();
            let is_reached = |root: &PathBuf| {
                root.strip_prefix(&hook.cwd)
                    .is_ok_and(|below| is_at_top || text.contains(&slashed(below)))
            };
            places.extend(hook.home().projects().filter(|root| is_reached(root) && root.exists()));
        }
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
    Ok(ParsedCommand { text, analysis, writes, places })
}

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
    let ParsedCommand { text, analysis, writes, places } = match parse(hook) {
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
    for (project, access) in &guarded.0 {
        let actions = analysis
            .phaselock
            .iter()
            .filter_map(|arguments| reserved_command(arguments))
            .map(Action::RunReserved);
        let actions = actions
            .chain(analysis.opaque.then_some(Action::RunOpaque))
            .chain(analysis.publishes.then_some(Action::Publish));
        actions.into_iter().try_for_each(|action| decide(action, &access.facts))?;
        if places[0].starts_with(&project.root) {
            git_guard::check(project, &analysis)?;
        }
    }
    for (project, access) in &guarded.0 {
        person::notice_host(project, &access.state)?;
        commands::begin(
            project,
            access,
            &call::key(hook, text),
            &hook.event.conversation,
            text,
            &analysis,
        )?;
    }
    writes::log_passed(hook, &writes, &owners, guarded);
    Ok(())
}
