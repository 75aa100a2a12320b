//! Runs one call of a formatter.

use std::{fs, path::Path, process::Command};

use super::{
    signs::Usage,
    tools::{Input, Place, Tool},
};
use crate::{Outcome, Run, Settings, custom::place_files, launch};

const SECONDS: u64 = 120;

type Failure = (Outcome, String);

/// One formatter, and files that it formats in the same way.
pub(super) struct Call<'a> {
    pub root: &'a Path,
    pub name: &'a str,
    pub tool: &'static Tool,
    pub settings: Option<&'a Settings>,
    pub usage: Usage,
    pub files: Vec<String>,
}

impl Call<'_> {
    pub fn run(&self) -> Run {
        let done = match self.tool.input {
            Input::Pipe => self.files.iter().try_for_each(|file| self.pipe(file)),
            Input::File | Input::Files => self.start(&self.usage.folder, None).map(drop),
        };
        let (outcome, detail) = done.err().unwrap_or((Outcome::Clean, String::new()));
        let detail = detail.replace(&format!("{}/", self.root.display()), "");
        let required = self.settings.is_some();
        Run { outcome, required, formats: true, ..Run::failed(self.name, detail) }
    }

    fn pipe(&self, file: &str) -> Result<(), Failure> {
        let failed = |error| (Outcome::Failed, format!("{file}: {error}"));
        let path = self.root.join(file);
        let before = fs::read_to_string(&path).map_err(failed)?;
        // A tool that reads stdin looks for its settings from the working folder upward.
        let after = self.start(path.parent().unwrap_or(self.root), Some(before.as_bytes()))?;
        // A tool that skips the file may print nothing.
        if after.trim().is_empty() || after == before {
            return Ok(());
        }
        fs::write(&path, after).map_err(failed)
    }

    /// Runs the program in `folder`, and gives what it printed.
    fn start(&self, folder: &Path, input: Option<&[u8]>) -> Result<String, Failure> {
        let words = self.words(folder);
        let mut command = Command::new(&words[0]);
        let start = self.settings.map(|settings| settings.working_folder(self.root, folder));
        command.args(&words[1..]).current_dir(start.as_deref().unwrap_or(folder));
        let seconds = self.settings.and_then(|settings| settings.timeout).unwrap_or(SECONDS);
        let output = launch::to_its_end(&mut command, input, seconds)?;
        match output.code {
            Some(code) if self.tool.good_statuses.contains(&code) => Ok(output.stdout),
            _ => Err((Outcome::Failed, launch::gist(&output))),
        }
    }

    fn words(&self, folder: &Path) -> Vec<String> {
        let Self { root, tool, usage, .. } = self;
        let settings = self.settings.cloned().unwrap_or_default();
        let mut words = settings.program_words(root, usage.program.as_deref(), tool.program);
        words.extend(tool.arguments.split_whitespace().map(str::to_owned));
        words.extend((tool.more_arguments)(&Place { root, folder, is_hooked: usage.is_hooked }));
        words.extend(usage.flags.iter().chain(&settings.args).cloned());
        if tool.input == Input::Pipe {
            return words;
        }
        let outward = |file: &String| settings.outward(root, &root.join(file));
        place_files(words, &self.files.iter().map(outward).collect::<Vec<_>>())
    }
}
