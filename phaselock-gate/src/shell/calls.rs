//! Lists the programs that a command calls, for the rules' command checks.

use super::{Call, among, arguments::Arguments, packages, walk::Walker};

impl Walker<'_> {
    /// Records a call of `program`, which may be several words, with the current input.
    pub fn note_call(&mut self, program: &str, arguments: &[String]) {
        let words = program.split(' ').map(str::to_owned).chain(arguments.iter().cloned());
        let input = self.stdin.as_deref().map(Into::into).or_else(|| self.scope.input.clone());
        self.found.calls.push(Call { words: words.collect(), input });
    }

    /// Records the tool that an interpreter or a package runner starts, as in `php bin/magento`.
    pub fn note_started_tool(&mut self, name: &str, words: &[String]) {
        let runs = |word: &String| among(word, "exec dlx run");
        let inner = match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "php" => {
                let arguments = Arguments::leading(words, "-c -d -r -z");
                if arguments.has("-l -r") { Vec::new() } else { arguments.operands }
            }
            "python" | "node" | "ruby" | "sh" | "bash" => {
                let arguments = Arguments::leading(words, "-W -X -o");
                if arguments.has("-c -e -n -p") { Vec::new() } else { arguments.operands }
            }
            "npx" | "bunx" | "uvx" | "corepack" => {
                Arguments::leading(words, "-p --package").operands
            }
            "pnpm" | "yarn" | "npm" | "composer" | "bundle" | "uv" | "poetry" => match words {
                [first, rest @ ..]
                    if runs(first) && (first != "run" || among(name, "uv poetry")) =>
                {
                    Arguments::leading(rest, "").operands
                }
                _ => return,
            },
            "cross-env" => words.iter().skip_while(|word| word.contains('=')).cloned().collect(),
            "nvm" | "fnm" | "volta" | "asdf" | "mise" | "direnv" => match words {
                [first, rest @ ..] if among(first, "exec x run") => managed_command(name, rest),
                _ => return,
            },
            "docker-compose" => return self.note_call("docker compose", words),
            _ => return,
        };
        let Some((program, arguments)) = inner.split_first() else { return };
        let name = program.rsplit('/').next().unwrap_or(program);
        self.note_call(program, arguments);
        self.found.usual_outputs.extend(packages::usual_outputs(name, arguments));
        self.nested(|walker| {
            walker.note_started_tool(name, arguments);
            None
        });
    }
}

/// The command that a version manager runs, from the words after its `exec`.
fn managed_command(manager: &str, words: &[String]) -> Vec<String> {
    if manager == "mise" {
        return words.iter().skip_while(|word| *word != "--").skip(1).cloned().collect();
    }
    let operands = Arguments::leading(words, "--using --node --npm --pnpm --yarn --env").operands;
    let is_version = |word: &String| {
        word.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
            || word.starts_with("lts/")
    };
    let has_lead =
        manager == "direnv" || (manager == "nvm" && operands.first().is_some_and(is_version));
    operands.into_iter().skip(usize::from(has_lead)).collect()
}
