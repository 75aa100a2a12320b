//! Walks the syntax tree, following the working folder and plain variables.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::Arc,
};

use brush_parser::{
    ParserOptions, Token,
    ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand},
};

use super::{
    Analysis, DEEPEST_NESTING, OverLimit, Shell, UNKNOWN, among, containers::Place, documents,
    is_known,
};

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
    /// The here-documents that were lifted out of substitutions.
    pub documents: Vec<String>,
    /// The command has changed the environment, which can make a viewer write or run something.
    pub has_exports: bool,
    /// A command of Bash has the name of a PowerShell cmdlet that reads.
    pub has_cmdlets: bool,
    functions: HashMap<String, CompoundCommand>,
    depth: usize,
    commands: usize,
    pub over_limit: Option<OverLimit>,
}

#[derive(Clone, Copy)]
pub(super) enum Language {
    Bash,
    PowerShell,
}

pub(super) fn analyse(
    shell: &Shell,
    command: &str,
    language: Language,
) -> Result<Analysis, OverLimit> {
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
        documents: Vec::new(),
        has_exports: false,
        has_cmdlets: false,
        functions: HashMap::new(),
        depth: 0,
        commands: 0,
        over_limit: None,
    };
    match language {
        Language::Bash => drop(walker.script(command)),
        Language::PowerShell => walker.powershell(command),
    }
    // Some hosts do not say which shell they use. Bash would not find a cmdlet, and PowerShell
    // would run it, so the text must only read in both.
    if walker.has_cmdlets && matches!(language, Language::Bash) && !walker.found.opaque {
        let in_powershell = analyse(shell, command, Language::PowerShell);
        walker.found.opaque = !in_powershell.is_ok_and(|found| found.only_reads());
    }
    walker.found.opaque |= command.contains(documents::MARK);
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
    pub fn script(&mut self, written: &str) -> Option<String> {
        self.found.opaque |= !is_known(written);
        let source = &documents::lift(written, &mut self.documents);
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
            self.find_phaselock(written);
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
    pub fn maybe(&mut self, walk: impl FnOnce(&mut Self) -> Option<String>) {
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

    pub fn list(&mut self, list: &ast::CompoundList) -> Option<String> {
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
                        self.note_export(&name)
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

    /// Notes a variable that the programs of the command will see.
    pub fn note_export(&mut self, name: &str) {
        self.note_variable(name);
        self.has_exports |= !among(name, "NO_COLOR CI LANG LC_ALL TZ IFS");
    }

    /// Makes the command opaque if setting this variable can make a reader run other code.
    fn note_variable(&mut self, name: &str) {
        let starts = ["LD_", "DYLD_", "GIT_", "BASH", "RIPGREP_", "LESS", "TAR_", "AWK", "XDG_"];
        self.found.opaque |= !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            || among(
                name,
                "PATH ENV HOME PAGER EDITOR SHELLOPTS PS4 CDPATH KUBECONFIG NODE_OPTIONS",
            )
            || starts.iter().any(|start| name.starts_with(start));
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
