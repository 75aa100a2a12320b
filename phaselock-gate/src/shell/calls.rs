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
