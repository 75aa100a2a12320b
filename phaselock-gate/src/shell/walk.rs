//! Walks the syntax tree, following the working folder and plain variables.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use brush_parser::{
    ParserOptions, Token,
    ast::{
        self, CommandPrefixOrSuffixItem as Item, CompoundCommand, IoFileRedirectKind,
        IoFileRedirectTarget, IoRedirect,
    },
};

use super::{
    Analysis, DEEPEST_NESTING, Effect, OverLimit, Shell, UNKNOWN, Write, among, containers::Place,
    is_known,
};
use crate::{Class, classify, path};

/// Loops multiply work; past this many commands the rest is opaque.
const MOST_COMMANDS: usize = 20_000;
/// A made-up folder that stands for wherever `mktemp` puts its files.
pub(super) const SCRATCH: &str = "/dev/scratch";

/// The shell's state that a subshell copies, and whose changes end with the subshell.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub cwd: Option<PathBuf>,
    pub previous: Option<PathBuf>,
    pub stack: Vec<Option<PathBuf>>,
    pub variables: HashMap<String, String>,
    pub place: Place,
    /// The input of the shell itself, which its commands inherit.
    pub input: Option<Arc<str>>,
}

pub(super) struct Walker<'a> {
    pub shell: &'a Shell<'a>,
    pub found: Analysis,
    pub scope: Scope,
    pub options: ParserOptions,
    /// Folders that the command makes before it uses them.
    pub made: HashSet<PathBuf>,
    /// The current command's input, where the text shows it.
    pub stdin: Option<String>,
    /// How the last command ended, if it only tested whether a file exists.
    pub tested: Option<bool>,
    functions: HashMap<String, CompoundCommand>,
    depth: usize,
    commands: usize,
    over_limit: Option<OverLimit>,
}

pub(super) fn analyse(shell: &Shell, command: &str) -> Result<Analysis, OverLimit> {
    let scope = Scope {
        cwd: Some(shell.cwd.to_owned()),
        variables: shell.variables.iter().cloned().collect(),
        ..Scope::default()
    };
    let (found, options, made) = Default::default();
    let mut walker = Walker {
        shell,
        found,
        scope,
        options,
        made,
        stdin: None,
        tested: None,
        functions: HashMap::new(),
        depth: 0,
        commands: 0,
        over_limit: None,
    };
    walker.script(command);
    walker.found.writes.sort();
    walker.found.writes.dedup();
    walker.over_limit.map_or(Ok(walker.found), Err)
}

/// The greatest depth of nesting, given +1 for each opening bracket and -1 for each closing one.
pub(super) fn deepest(steps: impl Iterator<Item = isize>) -> usize {
    let depths = steps.scan(0usize, |depth, step| {
        *depth = depth.saturating_add_signed(step);
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn substitution_depth(source: &str) -> usize {
    deepest(source.as_bytes().windows(2).map(|pair| match pair {
        [b'$', b'(' | b'{' | b'['] => 1,
        [_, b')' | b'}' | b']'] => -1,
        _ => 0,
    }))
}

/// Puts a newline between the brackets of `( (`. The parser would take them for the `((` of
/// arithmetic, which would hide the commands inside.
fn with_subshells_apart(tokens: Vec<Token>) -> Vec<Token> {
    let mut apart: Vec<Token> = Vec::with_capacity(tokens.len());
    for token in tokens {
        if let (Some(Token::Operator(first, left)), Token::Operator(second, right)) =
            (apart.last(), &token)
            && first == "("
            && second == "("
            && left.start.index + 1 != right.start.index
        {
            apart.push(Token::Operator("\n".into(), right.clone()));
        }
        apart.push(token);
    }
    apart
}

impl Walker<'_> {
    /// Refuses the command if this word, which was too deep to parse, is also past the nesting
    /// limit.
    pub fn note_depth(&mut self, word: &str) {
        if substitution_depth(word) > DEEPEST_NESTING {
            self.over_limit = Some(OverLimit::Nesting);
        }
    }

    /// Walks shell source, and gives its output if that is known.
    pub fn script(&mut self, source: &str) -> Option<String> {
        if !is_known(source) {
            self.found.opaque = true;
        }
        // The limit is looser for raw text, because a here-document may hold unbalanced brackets.
        if substitution_depth(source) > 8 * DEEPEST_NESTING {
            self.over_limit = Some(OverLimit::Nesting);
            return None;
        }
        let tokens =
            brush_parser::uncached_tokenize_str(source, &self.options.tokenizer_options()).ok();
        let groups = tokens.iter().flatten().map(|token| match token {
            Token::Operator(text, _) => isize::from(text == "(") - isize::from(text == ")"),
            Token::Word(text, _) => {
                isize::from(among(text, "{ then do case"))
                    - isize::from(among(text, "} fi elif done esac"))
            }
        });
        let negations = tokens.as_deref().unwrap_or_default().split(|token| token.to_str() != "!");
        if deepest(groups) > DEEPEST_NESTING
            || negations.map(<[_]>::len).any(|run| run > DEEPEST_NESTING)
        {
            self.over_limit = Some(OverLimit::Nesting);
            return None;
        }
        let Some(program) = tokens.and_then(|tokens| {
            brush_parser::parse_tokens(&with_subshells_apart(tokens), &self.options).ok()
        }) else {
            self.found.opaque = true;
            self.find_phaselock(source);
            return None;
        };
        self.nested(|walker| {
            let outputs: Vec<_> =
                program.complete_commands.iter().map(|list| walker.list(list)).collect();
            outputs.into_iter().collect()
        })
    }

    /// Walks one level deeper, unless that would pass the nesting limit.
    pub fn nested(&mut self, walk: impl FnOnce(&mut Self) -> Option<String>) -> Option<String> {
        if self.depth > DEEPEST_NESTING || self.over_limit.is_some() {
            self.over_limit = Some(OverLimit::Nesting);
            return None;
        }
        self.depth += 1;
        let output = walk(self);
        self.depth -= 1;
        output
    }

    /// Walks code whose changes to the folder and the variables are discarded afterwards.
    pub fn subshell(&mut self, walk: impl FnOnce(&mut Self) -> Option<String>) -> Option<String> {
        let saved = self.scope.clone();
        let output = walk(self);
        self.scope = saved;
        output
    }

    /// Walks code that may not run; whatever it changes is unknown afterwards.
    fn maybe(&mut self, walk: impl FnOnce(&mut Self) -> Option<String>) {
        let before = self.scope.clone();
        walk(self);
        if self.scope.cwd != before.cwd {
            self.scope.cwd = None;
        }
        self.scope.variables.retain(|name, value| before.variables.get(name) == Some(value));
    }

    /// Walks a conditional branch. If a file test rules the branch out, as in `[ -f a ] || touch a`
    /// where `a` exists, its writes are dropped and the command becomes opaque: it may run, and the
    /// work tree is compared afterwards.
    fn branch(&mut self, is_ruled_out: bool, walk: impl FnOnce(&mut Self) -> Option<String>) {
        let writes = is_ruled_out.then(|| self.found.writes.clone());
        self.maybe(walk);
        self.tested = None;
        if let Some(writes) = writes.filter(|writes| *writes != self.found.writes) {
            (self.found.writes, self.found.opaque) = (writes, true);
        }
    }

    fn list(&mut self, list: &ast::CompoundList) -> Option<String> {
        let mut outputs = Vec::new();
        for ast::CompoundListItem(chain, _) in &list.0 {
            outputs.push(self.pipeline(&chain.first));
            for link in &chain.additional {
                match link {
                    ast::AndOr::And(pipeline) if self.tested == Some(false) => {
                        self.branch(true, |walker| walker.pipeline(pipeline))
                    }
                    ast::AndOr::And(pipeline) => drop(self.pipeline(pipeline)),
                    ast::AndOr::Or(pipeline) => {
                        self.branch(self.tested == Some(true), |walker| walker.pipeline(pipeline))
                    }
                }
                outputs.push(None);
            }
        }
        outputs.into_iter().collect()
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline) -> Option<String> {
        if let [only] = &pipeline.seq[..] {
            let output = self.command(only, None);
            self.tested = self.tested.map(|holds| holds != pipeline.bang);
            return output;
        }
        pipeline
            .seq
            .iter()
            .fold(None, |piped, command| self.subshell(|walker| walker.command(command, piped)))
    }

    fn command(&mut self, command: &ast::Command, piped: Option<String>) -> Option<String> {
        self.commands += 1;
        self.tested = None;
        if self.commands > MOST_COMMANDS {
            self.found.opaque = true;
            return None;
        }
        match command {
            ast::Command::Simple(simple) => return self.simple(simple, piped),
            ast::Command::Compound(compound, redirects) => {
                self.redirects(redirects.as_ref());
                self.nested(|walker| walker.compound(compound));
            }
            ast::Command::Function(function) => {
                self.functions.insert(function.fname.to_string(), function.body.0.clone());
                // A function may shadow a known reader, and its arguments are not known here.
                self.found.opaque = true;
                self.subshell(|walker| {
                    walker.scope = Scope { place: walker.scope.place.clone(), ..Scope::default() };
                    walker.nested(|walker| walker.compound(&function.body.0))
                });
            }
            ast::Command::ExtendedTest(test, redirects) => {
                self.redirects(redirects.as_ref());
                self.expand_text(&test.expr.to_string());
            }
        }
        None
    }

    fn compound(&mut self, compound: &CompoundCommand) -> Option<String> {
        match compound {
            CompoundCommand::BraceGroup(group) => drop(self.list(&group.list)),
            CompoundCommand::Subshell(group) => {
                drop(self.subshell(|walker| walker.list(&group.list)))
            }
            CompoundCommand::Arithmetic(sum) => drop(self.expand_text(&sum.expr.value)),
            CompoundCommand::ArithmeticForClause(clause) => {
                for part in
                    [&clause.initializer, &clause.condition, &clause.updater].into_iter().flatten()
                {
                    self.expand_text(&part.value);
                }
                self.maybe(|walker| walker.list(&clause.body.list));
            }
            CompoundCommand::ForClause(clause) => {
                let words = clause.values.iter().flatten();
                let mut values: Vec<_> = words.flat_map(|word| self.expand(&word.value)).collect();
                if values.is_empty() {
                    values.push(UNKNOWN.into());
                }
                for value in values {
                    self.assign(&clause.variable_name, value);
                    self.list(&clause.body.list);
                }
            }
            CompoundCommand::CaseClause(clause) => {
                self.expand(&clause.value.value);
                for case in &clause.cases {
                    case.patterns.iter().for_each(|pattern| drop(self.expand_text(&pattern.value)));
                    self.maybe(|walker| walker.list(case.cmd.as_ref()?));
                }
            }
            CompoundCommand::IfClause(clause) => {
                self.list(&clause.condition);
                self.branch(self.tested == Some(false), |walker| walker.list(&clause.then));
                for other in clause.elses.iter().flatten() {
                    self.maybe(|walker| walker.list(other.condition.as_ref()?));
                    self.maybe(|walker| walker.list(&other.body));
                }
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.list(&clause.0);
                self.maybe(|walker| walker.list(&clause.1.list));
            }
            CompoundCommand::Coprocess(process) => {
                drop(self.subshell(|walker| walker.command(&process.body, None)))
            }
        }
        None
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, mut stdin: Option<String>) -> Option<String> {
        let mut words =
            simple.word_or_name.as_ref().map(|name| self.expand(&name.value)).unwrap_or_default();
        let prefix = simple.prefix.iter().flat_map(|prefix| &prefix.0).map(|item| (item, true));
        let suffix = simple.suffix.iter().flat_map(|suffix| &suffix.0).map(|item| (item, false));
        let mut is_redirected = false;
        for (item, is_prefix) in prefix.chain(suffix) {
            match item {
                Item::IoRedirect(redirect) => is_redirected |= self.redirect(redirect, &mut stdin),
                Item::AssignmentWord(assignment, _) if is_prefix => {
                    let value = match &assignment.value {
                        ast::AssignmentValue::Scalar(word) if !assignment.append => {
                            self.expand_whole(&word.value)
                        }
                        other => self.expand_text(&other.to_string()) + UNKNOWN,
                    };
                    let name = assignment.name.to_string();
                    if simple.word_or_name.is_none() {
                        self.assign(&name, value)
                    } else {
                        self.note_variable(&name)
                    }
                }
                Item::AssignmentWord(_, word) => words.push(self.expand_whole(&word.value)),
                Item::Word(word) => words.extend(self.expand(&word.value)),
                Item::ProcessSubstitution(_, group) => {
                    self.subshell(|walker| walker.nested(|walker| walker.list(&group.list)));
                    words.push("/dev/fd/63".into());
                }
            }
        }
        self.stdin = stdin;
        // The function is removed during its call, so that a recursive one cannot loop here.
        if let Some((name, body)) = words.first().and_then(|name| self.functions.remove_entry(name))
        {
            self.subshell(|walker| {
                walker.scope.variables.extend(
                    words.iter().enumerate().map(|(n, word)| (n.to_string(), word.clone())),
                );
                walker.nested(|walker| walker.compound(&body))
            });
            self.functions.insert(name, body);
            return None;
        }
        self.run(&words).filter(|_| !is_redirected)
    }

    pub fn assign(&mut self, name: &str, value: String) {
        self.note_variable(name);
        self.scope.variables.insert(name.to_owned(), value);
    }

    /// Makes the command opaque if setting this variable can make a reader run other code.
    pub fn note_variable(&mut self, name: &str) {
        let starts = ["LD_", "DYLD_", "GIT_", "BASH", "RIPGREP_", "LESS", "TAR_", "AWK", "XDG_"];
        self.found.opaque |= !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            || among(name, "PATH ENV HOME PAGER EDITOR SHELLOPTS PS4 CDPATH")
            || starts.iter().any(|start| name.starts_with(start));
    }

    fn redirects(&mut self, redirects: Option<&ast::RedirectList>) {
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut None);
        }
    }

    /// Records what a redirection reads or writes. Returns whether it may divert the output.
    fn redirect(&mut self, redirect: &IoRedirect, stdin: &mut Option<String>) -> bool {
        let (word, is_input) = match redirect {
            IoRedirect::HereDocument(_, document) => {
                let text = &document.doc.value;
                *stdin = Some(if document.requires_expansion {
                    self.expand_text(text)
                } else {
                    text.clone()
                });
                return false;
            }
            IoRedirect::HereString(_, word) => {
                *stdin = Some(self.expand_whole(&word.value) + "\n");
                return false;
            }
            IoRedirect::OutputAndError(word, _) => (word, false),
            IoRedirect::File(_, kind, target) => match target {
                IoFileRedirectTarget::Fd(_) => return true,
                IoFileRedirectTarget::Duplicate(word)
                    if word.value.chars().all(|c| c.is_ascii_digit() || c == '-') =>
                {
                    return true;
                }
                IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word) => (
                    word,
                    matches!(kind, IoFileRedirectKind::Read | IoFileRedirectKind::DuplicateInput),
                ),
                IoFileRedirectTarget::ProcessSubstitution(_, group) => {
                    self.subshell(|walker| walker.nested(|walker| walker.list(&group.list)));
                    return true;
                }
            },
        };
        for target in self.expand(&word.value) {
            if is_input {
                self.note_read(&target);
                *stdin = self.read_file(&target);
            } else {
                self.write(&target, Effect::Edit);
            }
        }
        !is_input
    }

    /// The absolute form of a word, if it and the working folder are known.
    pub fn locate(&self, word: &str) -> Option<PathBuf> {
        let path = &*path::native(Path::new(word));
        if word.is_empty() || !is_known(word) {
            None
        } else if path.has_root() {
            self.scope.place.file(path)
        } else {
            Some(self.scope.cwd.as_ref()?.join(path))
        }
    }

    /// A small regular file's text, such as a patch.
    pub fn read_file(&self, word: &str) -> Option<String> {
        let path = self
            .locate(word)
            .filter(|path| self.found.writes.iter().all(|write| write.path != *path))?;
        path.metadata().ok().filter(|file| file.is_file() && file.len() < 1 << 20)?;
        std::fs::read_to_string(path).ok()
    }

    /// Records whether a word names the secret folder, its parent, or a file in it.
    pub fn note_read(&mut self, word: &str) {
        let Some(secret) = self.shell.secret else { return };
        let named =
            self.locate(word.rsplit('=').next().unwrap_or(word)).filter(|_| word.len() < 4096);
        let named = named.map(|path| path::resolve(&path, true));
        self.found.reads_secret |= named
            .is_some_and(|path| path.starts_with(secret) || Some(&*path) == secret.parent())
            || secret.to_str().is_some_and(|secret| word.contains(secret));
    }

    pub fn write(&mut self, word: &str, effect: Effect) {
        match self.locate(word) {
            Some(path) => self.write_path(&path, effect),
            None => self.found.opaque = true,
        }
    }

    pub fn write_path(&mut self, path: &Path, effect: Effect) {
        let devices = "/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2 /dev/fd/63";
        if path.to_str().is_some_and(|path| among(path, devices)) {
            return;
        }
        self.found.has_effects = true;
        let path = path::resolve(path, effect == Effect::Edit);
        if effect == Effect::Edit || path.symlink_metadata().is_ok() {
            self.found.writes.push(Write { path, effect });
        } else if !matches!(classify(&path.to_string_lossy()), Class::Protected | Class::Sensitive)
        {
            // A file that the command both makes and removes is only scratch.
            self.found.writes.retain(|write| !write.path.starts_with(&path));
        }
    }

    /// Searches raw text for `phaselock` commands. This is for code that cannot be walked, such as
    /// the arguments of `tmux`.
    pub fn find_phaselock(&mut self, text: &str) {
        let words = text
            .split(|c: char| !c.is_alphanumeric() && c != '-' && c != '.')
            .filter(|word| !word.is_empty());
        let words: Vec<_> = words.collect();
        for (n, _) in words.iter().enumerate().filter(|(_, word)| **word == "phaselock") {
            self.found
                .phaselock
                .push(words[n + 1..].iter().take(2).map(|word| (*word).to_owned()).collect());
        }
    }
}
