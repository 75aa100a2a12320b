//! Programs that run another command.

use super::{Effect, UNKNOWN, among, arguments::Arguments, walk::Walker};

/// Wrappers that just run a command. Each row holds the name, the options that take a value, and
/// how many operands precede the command.
const PLAIN: [(&str, &str, usize); 13] = [
    ("builtin", "", 0),
    ("busybox", "", 0),
    ("command", "", 0),
    ("doas", "-u", 0),
    ("exec", "-a", 0),
    ("ionice", "-c -n", 0),
    ("nice", "-n", 0),
    ("nohup", "", 0),
    ("setsid", "", 0),
    ("stdbuf", "-i -o -e", 0),
    ("sudo", "-u -g --user --group", 0),
    ("timeout", "-k -s --kill-after --signal", 1),
    ("unbuffer", "", 0),
];

impl Walker<'_> {
    /// Records what a wrapper's inner command does. Returns whether `name` is a wrapper whose work
    /// could be followed.
    pub fn wrapper(&mut self, name: &str, words: &[String]) -> bool {
        match name {
            "command" if Arguments::leading(words, "").has("-v -V") => {}
            "sh" | "bash" | "dash" | "zsh" | "ksh" => return self.shell(words),
            "pwsh" | "powershell" => return self.start_powershell(words),
            "eval" => drop(self.script(&words.join(" "))),
            "env" => return self.env(words),
            "xargs" => return self.xargs(words),
            "find" => self.find(words),
            "time" => {
                let arguments = Arguments::leading(words, "-f -o --format --output");
                self.output_option(&arguments, "-o --output");
                self.inner(&arguments.operands);
            }
            "script" | "flock" => {
                let arguments = Arguments::parse(words, "-c --command");
                match arguments.value("-c --command") {
                    Some(source) => drop(self.subshell(|walker| walker.script(source))),
                    None => self
                        .inner(Arguments::leading(words, "").operands.get(1..).unwrap_or_default()),
                }
                return false;
            }
            _ => {
                let Some((_, valued, skipped)) =
                    PLAIN.iter().find(|(wrapper, ..)| *wrapper == name)
                else {
                    return false;
                };
                self.found.has_effects |= name == "nohup";
                self.inner(
                    Arguments::leading(words, valued).operands.get(*skipped..).unwrap_or_default(),
                );
            }
        }
        true
    }

    fn inner(&mut self, words: &[String]) {
        self.nested(|walker| walker.run(words));
    }

    fn shell(&mut self, words: &[String]) -> bool {
        let arguments = Arguments::leading(words, "-o -O");
        let (source, positional) = match arguments.operands.split_first() {
            _ if arguments.has("-n")
                && !arguments.has("-i")
                && !words.iter().any(|word| word.starts_with('+')) =>
            {
                return true;
            }
            Some((source, rest)) if arguments.has("-c") => (source.clone(), rest),
            None => (self.stdin.take().unwrap_or(UNKNOWN.into()), &[][..]),
            Some(_) => return false,
        };
        self.subshell(|walker| {
            walker.scope.input = walker.stdin.as_deref().map(Into::into);
            let is_inherited =
                |name: &String| walker.shell.variables.iter().any(|(known, _)| known == name);
            walker.scope.variables.retain(|name, _| is_inherited(name));
            walker.scope.variables.extend(
                positional.iter().enumerate().map(|(n, word)| (n.to_string(), word.clone())),
            );
            walker.script(&source)
        });
        !arguments.has("-i --rcfile --init-file")
    }

    fn env(&mut self, words: &[String]) -> bool {
        let arguments = Arguments::leading(words, "-u -C -S --unset --chdir --split-string");
        let assignments = arguments.operands.iter().map_while(|word| Some(word.split_once('=')?.0));
        let count = assignments.inspect(|name| self.note_export(name)).count();
        self.subshell(|walker| {
            arguments.values("-C --chdir").for_each(|folder| walker.enter(folder));
            walker.inner(&arguments.operands[count..]);
            walker.script(arguments.value("-S --split-string")?)
        });
        !arguments.has("-S --split-string")
    }

    fn xargs(&mut self, words: &[String]) -> bool {
        let valued = "-I -i? -n -P -L -d -a -s -E --max-args --max-procs --delimiter --arg-file";
        let arguments = Arguments::leading(words, valued);
        let is_plain = |text: &String| {
            !arguments.has("-0 -d -a -n -L --null --delimiter --arg-file --max-args")
                && !text.contains(['"', '\'', '\\'])
        };
        let input = self.stdin.take().filter(is_plain).unwrap_or(UNKNOWN.into());
        match arguments.value("-I -i --replace") {
            _ if arguments.operands.is_empty() => {}
            Some(mark) => {
                let mark = if mark.is_empty() { "{}" } else { mark };
                self.found.opaque |= input.lines().count() > 1000;
                for line in input.lines().take(1000) {
                    self.inner(
                        &arguments
                            .operands
                            .iter()
                            .map(|word| word.replace(mark, line.trim()))
                            .collect::<Vec<_>>(),
                    );
                }
            }
            None => self.inner(
                &[arguments.operands, input.split_whitespace().map(str::to_owned).collect()]
                    .concat(),
            ),
        }
        true
    }

    fn find(&mut self, words: &[String]) {
        self.found.opaque |= words.iter().any(|word| word == "-delete" || !super::is_known(word));
        let starts = words.iter().take_while(|word| !word.starts_with(['-', '(', '!']));
        let files = starts.map(|start| format!("{}/*", start.trim_end_matches('/')));
        let is_managed = |file: &String| {
            crate::classify(file.trim_start_matches("./")) == crate::Class::ToolManaged
        };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if among(word, "-fprint -fprint0 -fprintf -fls") {
                self.write(words.next().map_or(UNKNOWN, String::as_str), Effect::Edit);
            } else if among(word, "-exec -execdir -ok -okdir") {
                let command = words.by_ref().take_while(|word| !among(word, "; +"));
                let command: Vec<_> = command.collect();
                // No comparison sees a folder such as `vendor`, so a bulk edit there is judged now.
                let is_editor = command.first().is_some_and(|program| among(program, "sed perl"));
                let managed = is_editor.then(|| files.clone().find(is_managed)).flatten();
                let file = managed.as_deref().unwrap_or(UNKNOWN);
                let command: Vec<_> = command.iter().map(|word| word.replace("{}", file)).collect();
                self.subshell(|walker| {
                    walker.scope.cwd.take_if(|_| word.ends_with("dir"));
                    walker.nested(|walker| walker.run(&command))
                });
            }
        }
    }
}
