//! A check on the commands that an agent runs: a program, and words that it must be given.

use phaselock_glob::Dialect;
use serde::{Deserialize, Serialize};

use super::{sql, wording};

/// Programs whose first operand says what they do. `git stash push` is no `git push`.
const WITH_SUBCOMMANDS: &str = "git npm pnpm yarn bun composer cargo go pip uv poetry docker \
    kubectl helm terraform gh ddev warden magento magerun console artisan";
/// Programs on Symfony's console, which takes `s:un` for `setup:uninstall`.
const WITH_ABBREVIATIONS: &str = "magento magerun console artisan";
/// Programs for which every option that takes a value before the subcommand is known.
const VALUED_OPTIONS: [(&str, &str); 3] = [
    ("git", "-C -c --git-dir --work-tree --namespace"),
    ("magento", "--magento-init-params --bootstrap"),
    ("magerun", "--root-dir"),
];
/// Each row holds a program, a word that the check must have if any, and words that mean the same.
const SYNONYMS: [(&str, &str, &str); 10] = [
    ("git", "push", "--force -f +*"),
    ("git", "push", "--delete -d"),
    ("git", "clean", "--force -f"),
    ("git", "commit", "--no-verify -n"),
    ("npm", "", "install i add"),
    ("pnpm", "", "install i"),
    ("rm", "", "--recursive -r -R"),
    ("rm", "", "--force -f"),
    ("docker", "down", "--volumes -v"),
    ("composer", "", "update u upgrade"),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Invocation {
    /// The commands, each as its words. A word may hold `*`, and alternatives between `|`.
    pub commands: Vec<Vec<String>>,
    /// If there are any, the call must also be given an SQL statement of one of these kinds.
    pub sql: Vec<String>,
    /// Words that make the call harmless, such as `--dry-run`.
    pub unless: Vec<String>,
    pub unless_planned: bool,
}

/// What a call does that a check objects to.
pub(super) enum Offence {
    /// For each word of the check, the spellings by which a plan may name it.
    Words(Vec<Vec<String>>),
    Statement(String),
}

pub(super) fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// A program's name without its folder, its extension or its version.
pub(super) fn program_name(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word);
    let name = name.split_once('@').map_or(name, |(name, _)| name);
    let name = [".exe", ".cmd", ".phar"].iter().fold(name, |name, end| name.trim_end_matches(end));
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "n98-magerun" | "magerun" => "magerun",
        stem @ ("php" | "python" | "pip") => stem,
        _ => name,
    }
}

impl Invocation {
    pub fn of(lines: &[String]) -> Result<Self, String> {
        let command = |line: &String| match &wording::commands(line, false)[..] {
            [words] if !words[0].starts_with('-') => Ok(words.clone()),
            _ => Err(format!(
                "`{line}` is not one program and its words, so it was not run and matches nothing. \
                 List each command under `invokes`, or write `script` to run it on a file"
            )),
        };
        let commands: Vec<_> = lines.iter().map(command).collect::<Result<_, _>>()?;
        if commands.is_empty() {
            return Err("its list of commands is empty".into());
        }
        Ok(Self { commands, sql: Vec::new(), unless: Vec::new(), unless_planned: false })
    }

    /// Texts of which a matching call's program contains one.
    pub fn needles(&self) -> Vec<String> {
        let names = self.commands.iter().flat_map(|words| words[0].split('|')).map(program_name);
        names.map(|name| name.split(['*', '?', '[', '{']).next().unwrap_or(name).into()).collect()
    }

    pub fn offences(&self, call: &[String], input: Option<&str>) -> Vec<Offence> {
        let Some((program, arguments)) = call.split_first() else { return Vec::new() };
        let given = Given::new(program_name(program), arguments);
        let mut harmless = self.unless.iter().map(String::as_str).chain(["--help"]);
        if harmless.any(|word| given.words.iter().any(|given| is_word(word, given))) {
            return Vec::new();
        }
        let Some(words) = self.commands.iter().find_map(|wanted| given.matched(wanted)) else {
            return Vec::new();
        };
        if self.sql.is_empty() {
            return vec![Offence::Words(words)];
        }
        let texts = arguments.iter().map(|word| sql::without_option(word)).chain(input);
        texts.flat_map(|text| sql::statements(text, &self.sql)).map(Offence::Statement).collect()
    }
}

/// The words of one call.
struct Given<'a> {
    program: &'a str,
    words: Vec<&'a str>,
}

impl<'a> Given<'a> {
    fn new(program: &'a str, arguments: &'a [String]) -> Self {
        let (mut words, mut rest) = (Vec::new(), arguments.iter());
        while let Some(word) = rest.next() {
            words.push(word.as_str());
            // A message is only text, whatever it says.
            if among(program, "git gh") && among(word, "-m -am --message --grep --title --body") {
                rest.next();
            }
        }
        Self { program, words }
    }

    /// The spellings of each wanted word, if the call has them all.
    fn matched(&self, wanted: &[String]) -> Option<Vec<Vec<String>>> {
        let (programs, wanted) = wanted.split_first()?;
        programs.split('|').find(|name| is_word(program_name(name), self.program))?;
        let (mut found, mut next) = (Vec::new(), 0);
        for word in wanted.iter().flat_map(|word| unbundled(word)) {
            let spellings = self.spellings(&word, wanted);
            let is_option = word.starts_with('-');
            let range = match next {
                _ if is_option => 0..self.words.len(),
                0 => 0..self.subcommand_end(),
                _ => next..self.words.len(),
            };
            let (at, spelling) = range.into_iter().find_map(|at| {
                let fits = |spelling: &&&str| self.fits(spelling, self.words[at]);
                Some((at, *spellings.iter().find(fits)?))
            })?;
            next = if is_option { next } else { at + 1 };
            found.push(vec![spelling.to_owned(), self.words[at].to_owned()]);
        }
        found.extend(found.is_empty().then(|| vec![self.program.to_owned()]));
        Some(found)
    }

    fn spellings<'w>(&self, word: &'w str, wanted: &[String]) -> Vec<&'w str> {
        let rows = SYNONYMS.iter().filter(|(program, with, same)| {
            *program == self.program
                && (with.is_empty() || wanted.iter().any(|word| word == with))
                && word.split('|').any(|word| among(word.trim_end_matches('*'), same))
        });
        word.split('|').chain(rows.flat_map(|(.., same)| same.split(' '))).collect()
    }

    /// The position after the last word that could be the subcommand.
    fn subcommand_end(&self) -> usize {
        let valued = VALUED_OPTIONS.iter().find(|(program, _)| *program == self.program);
        let may_take_a_value = |word: &str| match valued {
            Some((_, options)) => among(word, options),
            None => word.starts_with('-') && !word.contains('='),
        };
        let is_subcommand = |at: &usize| {
            !self.words[*at].starts_with(['-', '+'])
                && (*at == 0 || !may_take_a_value(self.words[at - 1]))
        };
        let first = (0..self.words.len()).find(is_subcommand);
        first
            .filter(|_| among(self.program, WITH_SUBCOMMANDS))
            .map_or(self.words.len(), |at| at + 1)
    }

    fn fits(&self, wanted: &str, given: &str) -> bool {
        is_word(wanted, given)
            || among(self.program, WITH_ABBREVIATIONS) && abbreviates(given, wanted)
    }
}

/// `-rf` asks for both `-r` and `-f`. A longer word, such as `-delete`, is one option.
fn unbundled(word: &str) -> Vec<String> {
    match short_options(word) {
        Some(letters) if letters.len() <= 3 => letters.chars().map(|c| format!("-{c}")).collect(),
        _ => vec![word.to_owned()],
    }
}

fn short_options(word: &str) -> Option<&str> {
    let are_letters = |rest: &&str| !rest.is_empty() && rest.chars().all(char::is_alphabetic);
    word.strip_prefix('-').filter(are_letters)
}

fn is_word(wanted: &str, given: &str) -> bool {
    if wanted.starts_with('-') != given.starts_with('-') {
        return false;
    }
    let letter = short_options(wanted).filter(|letter| letter.len() == 1);
    // A word is not a path, so `*` must match a slash too.
    let flat = |text: &str| text.replace('/', "\u{1}");
    wanted == given
        || wanted.starts_with("--") && given.split('=').next() == Some(wanted)
        || letter.zip(short_options(given)).is_some_and(|(letter, all)| all.contains(letter))
        || wanted.contains('*') && Dialect::PLAIN.matches(&flat(wanted), &flat(given))
}

fn abbreviates(given: &str, name: &str) -> bool {
    let given = given.to_ascii_lowercase();
    given.contains(':')
        && given.split(':').count() == name.split(':').count()
        && given.split(':').zip(name.split(':')).all(|(short, part)| part.starts_with(short))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_matches_by_its_program_and_words() {
        for (wanted, call, expected) in [
            ("git push --force", "git push origin main --force", true),
            ("git push --force", "/usr/bin/git -C shop --no-pager push -uf", true),
            ("git push --force", "git push origin +feature/a", true),
            ("git push --force", "git push --force-with-lease", false),
            ("git push --force*", "git push --force-with-lease=main", true),
            ("git push --force*", "git push -fu origin a", true),
            ("git push --force*", "git push origin +a", true),
            ("npm", "npm@10 ci", true),
            ("git push --force", "git push", false),
            ("git push", "git --no-pager stash push", false),
            ("git commit --no-verify", "git commit -m --no-verify", false),
            ("npm install", "npm --prefix web i left-pad", true),
            ("npm install", "npm run install", false),
            ("npm install", "npm install --help", false),
            ("npm", "pnpm install", false),
            ("npm|yarn", "yarn", true),
            ("rm -rf build", "rm -f --recursive dist build", true),
            ("rm -rf", "rm -f a", false),
            ("bin/magento setup:uninstall", "magento -n S:un", true),
            ("bin/magento setup:uninstall", "bin/magento s:up", false),
            ("bin/magento setup:uninstall", "bin/magento help setup:uninstall", false),
            ("n98-magerun db:drop", "n98-magerun2.phar --root-dir shop db:dr", true),
        ] {
            let words: Vec<_> = call.split(' ').map(str::to_owned).collect();
            let found = Invocation::of(&[wanted.into()]).unwrap().offences(&words, None);
            assert_eq!(!found.is_empty(), expected, "{wanted}: {call}");
        }
    }
}
