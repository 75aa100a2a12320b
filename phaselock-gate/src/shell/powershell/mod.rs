//! Reads PowerShell: its statements, pipelines, variables and redirections.
//!
//! Common cmdlets are known, and other programs are judged as they are in Bash. Whatever else the
//! language can do is opaque.

mod cmdlets;
mod parameters;
mod tokens;
mod writers;

pub(super) use cmdlets::may_only_read;
use parameters::Argument;
use tokens::{Fault, Piece, Token, Word};

use super::{Effect, OverLimit, UNKNOWN, among, is_known, walk::Walker};

const BRANCHES: &str = "if elseif else foreach while try catch finally";

impl Walker<'_> {
    /// Walks PowerShell source.
    pub fn powershell(&mut self, source: &str) {
        self.found.opaque |= !is_known(source);
        match tokens::split(source) {
            Ok(tokens) => drop(self.statements(&tokens)),
            Err(Fault::TooDeep) => self.over_limit = Some(OverLimit::Nesting),
            Err(Fault::Syntax) => {
                self.found.opaque = true;
                self.find_phaselock(&source.to_lowercase().replace(".exe", ""));
            }
        }
    }

    /// Follows `pwsh -Command`. Returns whether the call runs nothing else.
    pub fn start_powershell(&mut self, words: &[String]) -> bool {
        let (mut words, mut is_plain) = (words.iter(), true);
        let mut folder = None;
        let source = loop {
            let Some(word) = words.next() else { return false };
            let option = word.to_lowercase();
            match option.strip_prefix('-') {
                Some(name) if !name.is_empty() && "command".starts_with(name) => {
                    break words.map(String::as_str).collect::<Vec<_>>().join(" ");
                }
                Some("noprofile" | "nop" | "noninteractive" | "noni" | "nologo" | "nol") => {}
                Some("executionpolicy" | "ep" | "ex") => drop(words.next()),
                Some("workingdirectory" | "wd") => folder = words.next(),
                Some("file" | "f") => return false,
                Some(_) => is_plain = false,
                // Windows PowerShell takes this for a command, and later ones for a script's name.
                None => {
                    let rest = [word].into_iter().chain(words).map(String::as_str);
                    is_plain = false;
                    break rest.collect::<Vec<_>>().join(" ");
                }
            }
        };
        let source =
            if source == "-" { self.stdin.take().unwrap_or(UNKNOWN.into()) } else { source };
        self.subshell(|walker| {
            walker.scope.variables.retain(|name, _| !name.starts_with('$'));
            folder.into_iter().for_each(|folder| walker.enter(&writers::path(walker, folder)));
            walker.powershell(&source);
            None
        });
        is_plain
    }

    /// Gives the value, if there is one statement and its value is known.
    fn statements(&mut self, tokens: &[Token]) -> Option<String> {
        self.nested(|walker| {
            let mut values = Vec::new();
            for chain in tokens.split(|token| matches!(token, Token::End)) {
                let mut links = chain.split(|token| matches!(token, Token::Otherwise));
                values.extend(links.next().filter(|it| !it.is_empty()).map(|it| walker.step(it)));
                for link in links {
                    walker.maybe(|walker| walker.step(link));
                    values.push(None);
                }
            }
            values.pop().filter(|_| values.is_empty()).flatten()
        })
    }

    fn step(&mut self, tokens: &[Token]) -> Option<String> {
        let keyword = tokens.first()?.bare().unwrap_or_default().to_lowercase();
        match tokens {
            [target, Token::Equals, rest @ ..] if let Some(name) = target.variable() => {
                let value = self.nested(|walker| walker.step(rest));
                self.set_variable(name, value);
            }
            [_, rest @ ..] if among(&keyword, "return exit throw") => {
                self.nested(|walker| walker.step(rest));
            }
            _ if among(&keyword, BRANCHES) => self.branches(tokens),
            _ => {
                let mut piped = None;
                for (n, stage) in tokens.split(|token| matches!(token, Token::Pipe)).enumerate() {
                    self.stdin = piped.map(|text| text + "\n");
                    piped = self.stage_of_pipeline(stage, n > 0);
                }
                return piped;
            }
        }
        None
    }

    fn branches(&mut self, mut tokens: &[Token]) {
        while let [token, rest @ ..] = tokens {
            match token {
                Token::Group(inner) => match &inner[..] {
                    [item, word, list @ ..]
                        if let Some(name) = item.variable()
                            && word.bare().is_some_and(|word| word.eq_ignore_ascii_case("in")) =>
                    {
                        self.statements(list);
                        self.set_variable(name, None);
                    }
                    _ => drop(self.statements(inner)),
                },
                Token::Block(_) => drop(self.value(token)),
                _ if token.bare().is_some_and(|word| among(&word.to_lowercase(), BRANCHES)) => {}
                // A statement may follow a block without a semicolon.
                _ => return drop(self.nested(|walker| walker.step(tokens))),
            }
            tokens = rest;
        }
    }

    fn set_variable(&mut self, name: &str, value: Option<String>) {
        match name.split_once(':') {
            Some(("env", name)) => self.note_export(&name.to_uppercase()),
            // `${C:\a.txt} = 1` writes a file, and `$function:ls = {}` replaces a reader.
            Some(_) => self.found.opaque = true,
            None => self.found.opaque |= name.starts_with("ps"),
        }
        // In a loop, the commands before this one see the new value too.
        let old = self.scope.variables.insert(format!("${name}"), value.unwrap_or(UNKNOWN.into()));
        self.found.opaque |= name != "null" && old.is_some_and(|old| is_known(&old));
    }

    fn stage_of_pipeline(&mut self, tokens: &[Token], is_piped: bool) -> Option<String> {
        let (stdin, mut kept, mut tokens) = (self.stdin.take(), Vec::new(), tokens.iter());
        while let Some(token) = tokens.next() {
            match token {
                Token::Opaque => self.found.opaque = true,
                Token::Redirect => {
                    let target = tokens.next();
                    if target.and_then(Token::variable) != Some("null") {
                        let file = target.and_then(|target| self.value(target));
                        let is_whole = !matches!(tokens.as_slice(), [Token::Member, ..]);
                        let file = file.filter(|_| is_whole).unwrap_or(UNKNOWN.into());
                        for file in self.items(&file) {
                            self.write(&file, Effect::Edit);
                        }
                    }
                }
                _ => kept.push(token),
            }
        }
        let (name, rest) = match &kept[..] {
            [Token::Call, name, rest @ ..] => (name, rest),
            [dot, name, rest @ ..] if dot.bare() == Some(".") => (name, rest),
            [name, rest @ ..] if is_command(name, is_piped) => (name, rest),
            _ => return self.expression(&kept),
        };
        let name = self.value(name).filter(|_| !matches!(rest, [Token::Member, ..]));
        let arguments = self.arguments(rest);
        self.stdin = stdin;
        self.invoke(name.as_deref().unwrap_or(UNKNOWN), &arguments, is_piped)
    }

    fn expression(&mut self, tokens: &[&Token]) -> Option<String> {
        let mut value = None;
        for token in tokens {
            // An assignment or a cast can write, so only operators and plain values pass.
            let is_harmless = match token {
                Token::Word(Word { pieces, is_quoted: false }) => pieces.iter().all(|piece| {
                    !matches!(piece, Piece::Text(text)
                        if ["=", "[", ":", "++", "--"].iter().any(|sign| text.contains(sign))
                        && !text.eq_ignore_ascii_case("[math]::round"))
                }),
                Token::Equals | Token::Call => false,
                _ => true,
            };
            if !is_harmless {
                self.found.opaque = true;
                self.scope.variables.retain(|name, _| !name.starts_with('$'));
            }
            value = self.value(token);
        }
        // What is assigned to a property or added to a variable may be a command's output.
        if let Some(at) = tokens.iter().position(|token| is_assignment(token)) {
            let words = tokens[at + 1..].iter().map_while(|token| token.bare());
            self.find_phaselock(&words.collect::<Vec<_>>().join(" "));
        }
        value.filter(|_| tokens.len() == 1)
    }

    fn arguments(&mut self, tokens: &[&Token]) -> Vec<Argument> {
        let (mut arguments, mut continues) = (Vec::<Argument>::new(), false);
        for token in tokens {
            self.found.opaque |= matches!(token, Token::Call | Token::Equals);
            let value = self.value(token).unwrap_or(UNKNOWN.into());
            match (token, arguments.last_mut()) {
                (Token::Comma, _) => {}
                (Token::Member, Some(last)) => last.values = vec![UNKNOWN.into()],
                (_, Some(last)) if continues => last.values.push(value),
                _ => arguments.push(Argument {
                    values: vec![value],
                    is_bare: matches!(token, Token::Word(word) if !word.is_quoted
                        && matches!(word.pieces.first(), Some(Piece::Text(_)))),
                    is_block: matches!(token, Token::Block(_)),
                }),
            }
            continues = matches!(token, Token::Comma);
        }
        arguments
    }

    /// Walks the code in a token, and gives its text if it has one.
    fn value(&mut self, token: &Token) -> Option<String> {
        match token {
            Token::Word(word) => {
                let text: String = word.pieces.iter().map(|piece| self.piece(piece)).collect();
                // A variable that doubles itself must not fill memory.
                return Some(text).filter(|text| text.len() <= 1 << 16);
            }
            Token::Group(inner) => return self.statements(inner),
            Token::Block(inner) => self.maybe(|walker| walker.statements(inner)),
            Token::Table(inner) => {
                for entry in inner.split(|token| matches!(token, Token::End)) {
                    self.table_entry(entry);
                }
            }
            _ => {}
        }
        None
    }

    fn table_entry(&mut self, entry: &[Token]) {
        let plain = |text: &str| text.chars().all(|c| c.is_alphanumeric() || c == '_');
        match entry {
            [] => {}
            [key, Token::Equals, rest @ ..] => {
                self.found.opaque |= key.bare().is_some_and(|key| !plain(key));
                self.value(key);
                self.statements(rest);
            }
            // In `Name={ ... }` the sign is part of the key's word.
            [key, rest @ ..]
                if key.bare().and_then(|it| it.strip_suffix('=')).is_some_and(plain) =>
            {
                self.statements(rest);
            }
            _ => {
                self.found.opaque = true;
                entry.iter().for_each(|token| drop(self.value(token)));
            }
        }
    }

    fn piece(&mut self, piece: &Piece) -> String {
        let known = match piece {
            Piece::Text(text) => Some(text.clone()),
            Piece::Code(inner) => self.statements(inner),
            Piece::Variable(name) => {
                let variables = &self.scope.variables;
                let inherited = || match name.as_str() {
                    "pwd" => self.scope.cwd.as_ref()?.to_str().map(str::to_owned),
                    "home" | "env:userprofile" => variables.get("HOME").cloned(),
                    "true" | "false" => Some(name.clone()),
                    _ => variables.get(&name.strip_prefix("env:")?.to_uppercase()).cloned(),
                };
                variables.get(&format!("${name}")).cloned().or_else(inherited)
            }
        };
        known.unwrap_or(UNKNOWN.into())
    }
}

/// Whether a stage of a pipeline that starts with this token is a command, and not an expression.
fn is_command(token: &Token, is_piped: bool) -> bool {
    let Token::Word(Word { pieces, is_quoted: false }) = token else { return false };
    let Some(Piece::Text(text)) = pieces.first() else { return false };
    let is_number = text.starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_digit() || c == '.');
    let is_operator = among(&text.to_lowercase(), "-not ! -join -split [math]::round");
    is_piped || !(is_number || is_operator || text.starts_with('['))
}

fn is_assignment(token: &Token) -> bool {
    matches!(token, Token::Equals) || token.bare().is_some_and(|word| word.ends_with('='))
}
