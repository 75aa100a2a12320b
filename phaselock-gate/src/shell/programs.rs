//! What each program does, by its name.

use super::{
    Effect, UNKNOWN, among,
    arguments::Arguments,
    is_known, packages, powershell, viewers,
    walk::{SCRATCH, Walker},
};

/// Programs that neither write nor read the content of the files that they are given.
const INERT: &str = ": true false echo test [ ls stat du df pwd basename dirname realpath \
    readlink which type whereis whoami id groups uname date sleep seq expr printenv nproc uptime \
    free ps pgrep tty yes exit return break continue shift wait set umask ulimit";
/// Programs that read files, and have no option that makes them write or run anything.
const READERS: &str = "cat tac head tail wc nl grep egrep fgrep zgrep zcat cut tr paste join \
    comm cmp diff column fold fmt expand unexpand rev od hexdump strings base64 md5sum sha1sum \
    sha256sum sha512sum shasum cksum b2sum md5 jq";
/// Programs that only read, unless one of the options beside them is given.
const CAUTIOUS_READERS: [(&str, &str); 6] = [
    ("rg", "--pre --hostname-bin"),
    ("fd", "-x -X --exec --exec-batch"),
    ("tree", "-o -R"),
    ("file", "-C --compile"),
    ("xmllint", "-o --output --shell"),
    ("yq", "-i --inplace -s --split-exp"),
];
/// Programs that run their arguments later, or on another terminal.
const LAUNCHERS: &str =
    "tmux screen expect at batch watch ssh su osascript xterm parallel trap alias";

impl Walker<'_> {
    /// Records what one simple command does, and gives its output if that is known.
    pub fn run(&mut self, words: &[String]) -> Option<String> {
        let (program, arguments) = words.split_first()?;
        let (folder, name) = program.rsplit_once('/').unwrap_or(("/bin", program));
        let name = name.trim_end_matches(".exe");
        if !among(name, INERT) && name != "printf" {
            arguments.iter().take(200).for_each(|word| self.note_read(word));
        }
        if !among(name, INERT) && !among(name, READERS) {
            self.note_call(program, arguments);
            self.note_started_tool(name, arguments);
            self.container_tool(program, name, arguments);
        }
        if name == "phaselock" {
            let is_report = arguments.first().is_none_or(|command| {
                among(command, "status log inbox wait help --help --version")
            });
            self.found.has_effects |= !is_report;
            self.found.opaque |=
                program != "phaselock" || arguments.first().is_some_and(|word| !is_known(word));
            self.found.phaselock.push(arguments.to_vec());
            return None;
        }
        self.found.usual_outputs.extend(packages::usual_outputs(name, arguments));
        self.found.installs |= packages::installs(name, arguments);
        if !among(folder, "/bin /usr/bin /usr/local/bin /opt/homebrew/bin") || !is_known(name) {
            self.found.opaque = true;
            if !is_known(name) {
                self.found.phaselock.extend(
                    arguments
                        .first()
                        .filter(|word| *word == "approve")
                        .map(|word| vec![word.clone()]),
                );
            }
            return None;
        }
        match name {
            "echo" if arguments.first().is_some_and(|word| word.starts_with('-')) => None,
            "echo" => Some(arguments.join(" ") + "\n"),
            "printf" => self.printf(arguments),
            "pwd" => self.scope.cwd.as_ref()?.to_str().map(str::to_owned),
            "cat" if arguments.is_empty() => self.stdin.take(),
            // Only SQL is read, for the checks on a database's client. Any other `cat` stays cheap.
            "cat"
                if let [file] = arguments
                    && file.ends_with(".sql") =>
            {
                self.read_file(file)
            }
            "mktemp" => self.mktemp(arguments),
            _ if self.only_shows(name, arguments) => None,
            "git" => self.git(arguments),
            "gh" | "glab" if arguments.get(1).is_some_and(|word| word == "checkout") => {
                (self.found.moves_tree, self.found.opaque) = (true, true);
                None
            }
            "[" | "test" => {
                self.tested = self.file_test(arguments).filter(|_| self.found.only_reads());
                None
            }
            _ if among(name, INERT) || among(name, READERS) => None,
            _ if name.contains('-') && powershell::may_only_read(name) => {
                self.has_cmdlets = true;
                None
            }
            _ => {
                let known = self.builtin(name, arguments)
                    || self.wrapper(name, arguments)
                    || self.utility(name, arguments);
                self.found.opaque |= !known;
                if among(name, LAUNCHERS) {
                    self.find_phaselock(&arguments.join(" "));
                }
                None
            }
        }
    }

    fn only_shows(&self, name: &str, words: &[String]) -> bool {
        // An unknown word may turn out to be an option.
        !self.has_exports
            && words.iter().all(|word| is_known(word))
            && viewers::only_shows(name, words)
    }

    fn file_test(&self, words: &[String]) -> Option<bool> {
        let words: Vec<_> = words.iter().map(String::as_str).filter(|word| *word != "]").collect();
        let (is_negated, [test, word]) =
            (words.first() == Some(&"!"), words.strip_prefix(&["!"]).unwrap_or(&words))
        else {
            return None;
        };
        let path = self.locate(word)?;
        let holds = match *test {
            "-e" => path.exists(),
            "-f" => path.is_file(),
            "-d" => path.is_dir(),
            _ => return None,
        };
        Some(holds != is_negated)
    }

    fn utility(&mut self, name: &str, words: &[String]) -> bool {
        // An unknown word may turn out to be an option.
        self.found.opaque |= !words.iter().all(|word| is_known(word));
        match CAUTIOUS_READERS.iter().find(|(reader, _)| *reader == name) {
            Some((_, risky)) => !Arguments::parse(words, "").has(risky),
            None => self.file_utility(name, words) || self.script_utility(name, words),
        }
    }

    fn builtin(&mut self, name: &str, words: &[String]) -> bool {
        let arguments = Arguments::parse(words, "");
        match (name, arguments.operands.first().map(String::as_str)) {
            ("cd", Some("-")) => std::mem::swap(&mut self.scope.cwd, &mut self.scope.previous),
            ("cd" | "pushd", target) => {
                if name == "pushd" {
                    self.scope.stack.push(self.scope.cwd.clone());
                }
                let home = self.scope.variables.get("HOME").filter(|_| name == "cd").cloned();
                self.enter(target.or(home.as_deref()).unwrap_or(UNKNOWN));
            }
            ("popd", _) => self.scope.cwd = self.scope.stack.pop().flatten(),
            ("export" | "declare" | "local" | "readonly" | "typeset", _) => {
                self.found.opaque |= arguments.has("-n -i");
                for (name, value) in
                    arguments.operands.iter().filter_map(|word| word.split_once('='))
                {
                    self.assign(name, value.to_owned());
                }
                self.has_exports |= name == "export" || arguments.has("-x");
            }
            ("read" | "unset" | "mapfile" | "readarray", _) => {
                self.found.opaque |= arguments.has("-C");
                for name in Arguments::parse(words, "-p -d -n -N -u").operands {
                    self.assign(&name, UNKNOWN.into());
                }
            }
            _ => return false,
        }
        true
    }

    /// Changes the working folder, as `cd` does.
    pub fn enter(&mut self, word: &str) {
        let folder = self.locate(word).map(|folder| crate::path::resolve(&folder, true));
        self.found.folders.extend(folder.clone());
        self.scope.previous = std::mem::replace(&mut self.scope.cwd, folder);
    }

    fn printf(&mut self, words: &[String]) -> Option<String> {
        match words {
            [format, values @ ..] if format == r"%s\n" => {
                Some(values.iter().map(|value| format!("{value}\n")).collect())
            }
            [option, ..] if option.starts_with("-v") => {
                self.found.opaque = true;
                self.scope.variables.clear();
                None
            }
            [text] if !text.contains('%') => {
                Some(text.replace(r"\n", "\n")).filter(|text| !text.contains('\\'))
            }
            _ => None,
        }
    }

    fn mktemp(&mut self, words: &[String]) -> Option<String> {
        let arguments = Arguments::parse(words, "-p --suffix");
        self.found.has_effects = true;
        if arguments.has("-p --tmpdir") || !(arguments.operands.is_empty() || arguments.has("-t")) {
            self.found.opaque = true;
            return None;
        }
        let path = format!("{SCRATCH}/{}", self.made.len());
        self.made.insert(
            if arguments.has("-d --directory") { path.clone() } else { format!("{path}.file") }
                .into(),
        );
        Some(path)
    }

    /// Records a write to each file that one of these options names, as in `sort -o FILE`.
    pub fn output_option(&mut self, arguments: &Arguments, options: &str) {
        for target in arguments.values(options).filter(|target| *target != "-") {
            self.write(target, Effect::Edit);
        }
    }
}
