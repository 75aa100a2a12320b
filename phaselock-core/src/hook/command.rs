//! Shell commands and opaque tools: read first, then watched.

use std::path::{Path, PathBuf};

use phaselock_gate::{
    Action, Denial, Facts, Route, decide,
    path::resolve,
    shell::{Analysis, Effect, OverLimit, Shell},
};

use super::{
    Hook, Tool,
    before::{Guarded, Passage},
};
use crate::{config::CONFIG, git::Git, standing::is_protected, text::slashed};

/// The commands that belong to a person or to the host.
const RESERVED: &str = "approve,reject,revoke,allow,pause,resume,accept,waive,init,uninstall,signers,hook,plan close,rules import,eval judge";

pub(super) struct Command<'a> {
    pub text: &'a str,
    pub analysis: Analysis,
    writes: Vec<(PathBuf, Route)>,
    /// Each may lie in a project that the command can change.
    pub places: Vec<PathBuf>,
}

fn reserved(arguments: &[String]) -> Option<&'static str> {
    let words: Vec<_> =
        arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
    let asks_for_help = arguments.last().is_some_and(|word| word == "--help" || word == "-h")
        && !arguments.iter().any(|word| word == "--");
    RESERVED.split(',').find(|command| {
        !asks_for_help && words.starts_with(&command.split(' ').collect::<Vec<_>>())
    })
}

impl<'a> Hook<'a> {
    pub(super) fn command(&self) -> Result<Command<'a>, OverLimit> {
        let (environment, keys) =
            (&self.engine.environment, resolve(&self.engine.home().keys(), true));
        let (mut analysis, mut writes, mut places) = (Analysis::default(), Vec::new(), Vec::new());
        let text = match &self.event.tool {
            Tool::Shell { command, folder } => {
                let cwd = folder
                    .as_ref()
                    .map_or_else(|| self.cwd.clone(), |folder| self.locate(folder, true));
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
                        Effect::RemoveFolder => writes.extend(
                            self.protected_in(&write.path).map(|path| (path, Route::Removal)),
                        ),
                        _ => writes.push((write.path.clone(), Route::Removal)),
                    }
                }
                places.push(cwd);
                command
            }
            Tool::Opaque { text, writes: paths } => {
                (analysis.opaque, analysis.reads_secret) = (true, text.contains(&slashed(&keys)));
                writes.extend(paths.iter().map(|path| (self.locate(path, true), Route::Tool)));
                text
            }
            _ => "",
        };
        places.extend(self.folders().chain(analysis.folders.iter().cloned()));
        if !analysis.only_reads() {
            // A script reaches the projects below its folder: all, from the top of a monorepo.
            if Git::at(&self.cwd).top().is_some() {
                let is_at_top = self.engine.root_at(&self.cwd).is_none();
                let is_reached = |root: &PathBuf| {
                    root.strip_prefix(&self.cwd)
                        .is_ok_and(|below| is_at_top || text.contains(&slashed(below)))
                };
                places.extend(
                    self.engine.home().projects().filter(|root| is_reached(root) && root.exists()),
                );
            }
            // A script may be pointed at another work tree.
            let words = text.split(|c: char| c.is_whitespace() || "'\"=(),;".contains(c));
            places.extend(
                words
                    .filter(|word| word.starts_with('/') || word.starts_with("../"))
                    .take(20)
                    .map(|word| self.locate(word, true)),
            );
            places.extend(writes.iter().map(|(path, _)| path.clone()));
        }
        places.dedup();
        Ok(Command { text, analysis, writes, places })
    }

    fn protected_in(&self, folder: &Path) -> Option<PathBuf> {
        let own = self.engine.root_at(folder).filter(|root| {
            folder.strip_prefix(root).is_ok_and(|path| is_protected(&slashed(path)))
        });
        let roots = self
            .folders()
            .chain([folder.to_owned()])
            .filter_map(|place| Some(self.engine.root_at(&place)?.join(CONFIG)));
        let keys = resolve(&self.engine.home().keys(), true);
        own.map(|_| folder.to_owned())
            .or_else(|| roots.chain([keys]).find(|path| path.starts_with(folder)))
    }

    pub(super) fn before_command(&self, guarded: &mut Guarded<'a>) -> Passage {
        let Command { text, analysis, writes, places } = match self.command() {
            Ok(command) => command,
            Err(_) if self.home_project().is_none() => return Ok(()),
            Err(limit) => {
                return Err(Denial::new(
                    "limit",
                    format!("{limit}."),
                    "do it in smaller commands.",
                )
                .into());
            }
        };
        if analysis.reads_secret {
            decide(Action::ReadKey, &Facts::default())?;
        } else if analysis.only_reads() {
            return Ok(());
        }
        let owners = self.judge_writes(&writes, guarded)?;
        places.iter().try_for_each(|place| guarded.at(self, place).map(drop))?;
        for (project, standing) in &guarded.0 {
            let actions = analysis
                .phaselock
                .iter()
                .filter_map(|arguments| reserved(arguments))
                .map(Action::RunReserved);
            let actions = actions
                .chain(analysis.opaque.then_some(Action::RunOpaque))
                .chain(analysis.publishes.then_some(Action::Publish));
            actions.into_iter().try_for_each(|action| decide(action, &standing.facts))?;
            if places[0].starts_with(&project.root) {
                project.keep_guard_on(&analysis)?;
            }
        }
        for (project, standing) in &guarded.0 {
            project.notice_host(&standing.state)?;
            project.begin_command(
                standing,
                &self.call_key(text),
                &self.event.conversation,
                text,
                &analysis,
            )?;
        }
        self.log_passed(&writes, &owners, guarded);
        Ok(())
    }
}
