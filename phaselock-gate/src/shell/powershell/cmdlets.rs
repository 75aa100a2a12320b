//! What each PowerShell command does, by its name.

use super::{parameters::Argument, writers};
use crate::shell::{UNKNOWN, among, walk::Walker};

/// Cmdlets that neither write nor read the content of the files that they are given.
const INERT: &str = "get-childitem get-item test-path resolve-path split-path join-path \
    convert-path get-location get-date get-process get-service get-command get-alias get-member \
    get-executionpolicy get-psdrive get-nettcpconnection get-variable get-itemproperty \
    write-output write-host write-warning write-error write-verbose out-null out-host out-string \
    select-object where-object sort-object group-object measure-object compare-object get-unique \
    format-table format-list format-wide convertfrom-json convertto-json convertfrom-csv \
    convertto-csv start-sleep";
const READERS: &str = "get-content select-string get-filehash format-hex import-csv";
/// Each row holds a cmdlet, its aliases, and those that it has only on Windows.
const ALIASES: &[(&str, &str, &str)] = &[
    ("get-childitem", "gci dir", "ls"),
    ("get-content", "gc type", "cat"),
    ("get-item", "gi", ""),
    ("get-location", "gl pwd", ""),
    ("get-process", "gps", "ps"),
    ("get-command", "gcm", ""),
    ("get-member", "gm", ""),
    ("resolve-path", "rvpa", ""),
    ("write-output", "echo", "write"),
    ("select-string", "sls", ""),
    ("select-object", "select", ""),
    ("where-object", "where ?", ""),
    ("foreach-object", "foreach %", ""),
    ("sort-object", "", "sort"),
    ("group-object", "group", ""),
    ("measure-object", "measure", ""),
    ("compare-object", "", "compare diff"),
    ("format-table", "ft", ""),
    ("format-list", "fl", ""),
    ("start-sleep", "", "sleep"),
    ("set-location", "cd sl chdir", ""),
    ("push-location", "pushd", ""),
    ("pop-location", "popd", ""),
    ("add-content", "", "ac"),
    ("clear-content", "clc", ""),
    ("tee-object", "", "tee"),
    ("export-csv", "epcsv", ""),
    ("new-item", "ni", ""),
    ("new-folder", "md", "mkdir"),
    ("remove-item", "ri del erase rd", "rm rmdir"),
    ("copy-item", "cpi copy", "cp"),
    ("move-item", "mi move", "mv"),
    ("rename-item", "rni ren", ""),
    ("invoke-webrequest", "iwr irm invoke-restmethod", ""),
    ("invoke-expression", "iex", ""),
];
const LAUNCHERS: &str = "start-process saps start cmd wsl";
/// Names that mean one thing to Bash and another to PowerShell.
const FALSE_FRIENDS: &str = "set eval export declare local readonly typeset read unset";
/// Programs of Windows that write, and have the name of one that does not.
const FALSE_FRIENDS_ON_WINDOWS: &str = "sort expand";

/// Whether it is the full name of a cmdlet that can be used only to read.
pub(in crate::shell) fn may_only_read(name: &str) -> bool {
    let name = name.to_lowercase();
    among(&name, INERT) || among(&name, READERS) || among(&name, "invoke-webrequest set-location")
}

impl Walker<'_> {
    /// Records what one command does, and gives its output if that is known.
    pub(super) fn invoke(
        &mut self,
        program: &str,
        arguments: &[Argument],
        is_piped: bool,
    ) -> Option<String> {
        let given = program.to_lowercase();
        let alias = ALIASES.iter().find(|(_, everywhere, on_windows)| {
            among(&given, everywhere) || (cfg!(windows) && among(&given, on_windows))
        });
        let name = alias.map_or(given.as_str(), |(name, ..)| name);
        let words: Vec<_> = arguments.iter().flat_map(|it| it.values.iter().cloned()).collect();
        let is_cmdlet = alias.is_some() || among(name, INERT) || among(name, READERS);
        if !is_cmdlet && !writers::is_writer(name) && ALIASES.iter().all(|row| row.0 != name) {
            return self.native(program, arguments);
        }
        // A common parameter such as `-OutVariable` changes what a variable holds.
        let sets_variable = |(name, _): (String, _)| {
            among(&name, "ov pv ev wv iv")
                || ["outv", "pi", "errorv", "warningv", "informationv"]
                    .iter()
                    .any(|start| name.starts_with(start))
        };
        self.found.opaque |= arguments.iter().filter_map(Argument::parameter).any(sets_variable);
        if !among(name, INERT) {
            for word in words.iter().take(200) {
                let value = word.strip_prefix('-').and_then(|word| word.split_once(':'));
                self.note_read(&writers::path(self, value.map_or(word, |(_, value)| value)));
            }
        }
        match (name, arguments) {
            ("write-output", [only]) if words.len() == 1 && only.parameter().is_none() => {
                return words.into_iter().next();
            }
            ("get-location", []) => return self.scope.cwd.as_ref()?.to_str().map(str::to_owned),
            ("join-path", [first, second])
                if words.len() == 2 && first.parameter().or(second.parameter()).is_none() =>
            {
                return Some(words.join("/"));
            }
            _ if among(name, INERT) || among(name, READERS) => {}
            // Given a name, as in `% Delete`, it calls that method.
            ("foreach-object", _) => self.found.opaque |= !arguments.iter().all(|it| it.is_block),
            ("invoke-expression", _) => {
                let source = words.last().cloned().or(self.stdin.take());
                self.powershell(source.as_deref().unwrap_or(UNKNOWN));
                self.found.opaque = true;
            }
            ("pop-location", _) => {
                self.scope.cwd = self.scope.stack.pop().flatten().filter(|_| words.is_empty());
            }
            ("set-location" | "push-location", _) => {
                if name == "push-location" {
                    self.scope.stack.push(self.scope.cwd.clone());
                }
                self.set_location(arguments);
            }
            _ => {
                self.note_call(program, &words);
                let is_understood = self.writer(name, arguments, is_piped).is_some();
                self.found.opaque |= !is_understood;
            }
        }
        None
    }

    fn native(&mut self, program: &str, arguments: &[Argument]) -> Option<String> {
        let program = program.replace('\\', "/");
        let (folder, name) = program.split_at(program.rfind('/').map_or(0, |at| at + 1));
        let name = name.to_lowercase();
        let name = name.trim_end_matches(".exe").trim_end_matches(".cmd");
        let mut words = vec![format!("{folder}{name}")];
        for argument in arguments {
            let word = argument.values.join(",");
            match argument.is_bare {
                true if word.starts_with('~') => words.push(writers::path(self, &word)),
                true => words.extend(self.matches(&word)),
                false => words.push(word),
            }
        }
        if among(name, LAUNCHERS) {
            let plain = words.iter().filter(|word| !word.starts_with('-')).map(String::as_str);
            let text = plain.collect::<Vec<_>>().join(" ");
            self.find_phaselock(&text.to_lowercase().replace(".exe", ""));
        }
        if name == "cd.." {
            self.enter("..");
            return None;
        } else if among(name, FALSE_FRIENDS)
            || (cfg!(windows) && among(name, FALSE_FRIENDS_ON_WINDOWS))
        {
            self.found.opaque = true;
            return None;
        }
        // After `--%` the rest of the line is passed on by other rules.
        self.found.opaque |= words.iter().any(|word| word == "--%");
        Some(self.run(&words)?.trim_end_matches('\n').to_owned())
    }
}
