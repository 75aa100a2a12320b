//! Utilities that take a script of their own: sed, awk, perl and the patch tools.

use super::{Effect, arguments::Arguments, patch, walk::Walker};

impl Walker<'_> {
    /// Records the writes of a script utility. Returns whether those are all that it can write.
    pub fn script_utility(&mut self, name: &str, words: &[String]) -> bool {
        match name {
            "sed" | "gsed" => self.sed(words),
            "awk" | "gawk" | "mawk" | "nawk" => self.awk(words),
            "perl" | "ruby" => {
                let arguments = Arguments::leading(words, "-e -E -I -M? -m? -i? -F? -r");
                let files = arguments
                    .operands
                    .get(usize::from(!arguments.has("-e -E"))..)
                    .unwrap_or_default();
                arguments.value("-i").into_iter().for_each(|suffix| self.in_place(files, suffix));
                false
            }
            "patch" => {
                let arguments =
                    Arguments::parse(words, "-p -i -d -o -F --strip --input --directory --output");
                if arguments.has("--dry-run") && !arguments.has("-o --output") {
                    return true;
                }
                self.subshell(|walker| {
                    let file = arguments.value("-i --input").or(arguments.operands.get(1));
                    arguments.values("-d --directory").for_each(|folder| walker.enter(folder));
                    match arguments.value("-o --output").or(arguments.operands.first()) {
                        Some(target) => walker.write(target, Effect::Edit),
                        None => {
                            walker.apply_diff(file, arguments.value("-p --strip")?.parse().ok()?)
                        }
                    }
                    None
                });
                false
            }
            "apply_patch" | "applypatch" => {
                let text = words.first().cloned().or(self.stdin.take()).unwrap_or_default();
                for file in patch::agent_patch(&text) {
                    self.write(
                        &file.path,
                        if file.is_removed { Effect::Remove } else { Effect::Edit },
                    );
                }
                false
            }
            _ => false,
        }
    }

    /// Notes the files of a unified diff, from a file or stdin.
    pub fn apply_diff(&mut self, file: Option<&String>, strip: usize) {
        let diff = match file.filter(|file| *file != "-") {
            Some(file) => self.read_file(file),
            None => self.stdin.take(),
        };
        for path in patch::diff_paths(&diff.unwrap_or_default(), strip) {
            self.write(&path, Effect::Edit);
        }
    }

    fn in_place(&mut self, files: &[String], backup_suffix: &str) {
        for file in files {
            match self.locate(file) {
                Some(path) => self.replace(&path),
                None => self.found.opaque = true,
            }
            if !backup_suffix.is_empty() {
                self.write(&format!("{file}{backup_suffix}"), Effect::Edit);
            }
        }
    }

    fn sed(&mut self, words: &[String]) -> bool {
        // BSD sed takes the empty suffix as a word of its own.
        let words: Vec<_> = words.iter().filter(|word| !word.is_empty()).cloned().collect();
        let arguments = Arguments::parse(&words, "-e -f -l -i? --expression --file");
        let has_script_option = arguments.has("-e -f --expression --file");
        let (inline, files) = arguments
            .operands
            .split_at(usize::from(!has_script_option).min(arguments.operands.len()));
        arguments
            .value("-i --in-place")
            .into_iter()
            .for_each(|suffix| self.in_place(files, suffix));
        let mut is_plain = !arguments.has("-f --file --follow-symlinks");
        for script in arguments.values("-e --expression").chain(inline) {
            match sed_outputs(script) {
                Some(outputs) => self.edit_all(&outputs),
                None => is_plain = false,
            }
        }
        is_plain
    }

    fn awk(&mut self, words: &[String]) -> bool {
        let arguments = Arguments::leading(words, "-F -v -f -i --include");
        let Some((program, files)) = arguments.operands.split_first() else { return false };
        if arguments.values("-i --include").any(|library| library == "inplace") {
            self.in_place(
                &files.iter().filter(|word| !word.contains('=')).cloned().collect::<Vec<_>>(),
                "",
            );
        }
        self.edit_all(&awk_outputs(program));
        let has_options = words.iter().take_while(|word| *word != program).any(|word| {
            word.starts_with('-') && !word.starts_with("-F") && !word.starts_with("-v")
        });
        let after_print = program.split_once("print").map_or("", |(_, rest)| rest);
        !(has_options
            || after_print.contains('>')
            || program.replace("||", "").contains(['|', '@'])
            || program.contains("system"))
    }
}

/// The files that a sed script writes; none if it runs commands or is not understood.
fn sed_outputs(script: &str) -> Option<Vec<String>> {
    fn skip_past(chars: &mut std::str::Chars, end: char) -> Option<()> {
        loop {
            match chars.next()? {
                '\\' => drop(chars.next()),
                c if c == end => return Some(()),
                _ => {}
            }
        }
    }
    let (mut outputs, mut chars) = (Vec::new(), script.chars());
    while let Some(c) = chars.next() {
        match c {
            '/' => skip_past(&mut chars, '/')?,
            's' | 'y' => {
                let end = chars.next()?;
                skip_past(&mut chars, end).and_then(|()| skip_past(&mut chars, end))?;
                chars = chars.as_str().trim_start_matches(['g', 'p', 'i', 'I', 'm', 'M']).chars();
            }
            'w' | 'W' => outputs.push(
                chars.by_ref().take_while(|c| *c != '\n').collect::<String>().trim().to_owned(),
            ),
            'a' | 'i' | 'c' | 'r' | 'R' | '#' => drop(skip_past(&mut chars, '\n')),
            'b' | 't' | 'T' | ':' => drop(chars.find(|c| matches!(c, ';' | '\n'))),
            _ if c.is_ascii_digit()
                || c.is_whitespace()
                || ",;$!{}~+=IMpPdDnNgGhHxlqQzF".contains(c) => {}
            _ => return None,
        }
    }
    Some(outputs)
}

/// The literal names that `print` is redirected to.
fn awk_outputs(program: &str) -> Vec<String> {
    let (mut outputs, mut is_printing, mut depth) = (Vec::new(), false, 0);
    // After a split at quotes, the even parts are code and the odd parts are string literals.
    let parts: Vec<_> = program.split('"').collect();
    for (n, code) in parts.iter().enumerate().step_by(2).filter(|_| !program.contains("\\\"")) {
        for (at, c) in code.char_indices() {
            match c {
                '(' => depth += 1,
                ')' => depth -= 1,
                ';' | '}' | '\n' => is_printing = false,
                _ => is_printing |= code[at..].starts_with("print"),
            }
        }
        let ends_there = parts
            .get(n + 2)
            .is_some_and(|next| next.trim_start_matches(' ').starts_with([';', '}', '\n']));
        if is_printing && depth == 0 && code.trim_end().ends_with('>') && ends_there {
            outputs.push(parts[n + 1].to_owned());
        }
    }
    outputs
}
