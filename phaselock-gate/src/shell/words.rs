//! Word expansion: braces, tilde, variables, substitutions, splitting and globs.

use std::path::Path;

use brush_parser::word::{
    self, BraceExpressionMember, BraceExpressionOrText, Parameter, ParameterExpr, TildeExpr,
    WordPiece,
};

use super::{DEEPEST_NESTING, UNKNOWN, is_known, walk::Walker};

const MOST_FIELDS: usize = 5000;
/// The longest value that is tracked, so that a variable that doubles itself cannot fill memory.
const LONGEST_VALUE: usize = 1 << 16;

/// One argument, and the same with its quoted characters escaped for globbing.
#[derive(Default)]
struct Field {
    text: String,
    glob: String,
    has_wildcard: bool,
    is_present: bool,
}

impl Field {
    fn push(&mut self, text: &str, is_quoted: bool) {
        self.text += text;
        self.is_present |= is_quoted || !text.is_empty();
        for c in text.chars() {
            let is_wildcard = matches!(c, '*' | '?' | '[');
            if (is_wildcard && is_quoted) || matches!(c, '{' | '\\') {
                self.glob.push('\\');
            }
            self.has_wildcard |= is_wildcard && !is_quoted;
            self.glob.push(c);
        }
    }
}

impl Walker<'_> {
    /// The arguments that a word becomes.
    pub fn expand(&mut self, word: &str) -> Vec<String> {
        // Parsing is the costly part, and most words are plain.
        if !word.contains(['$', '`', '\'', '"', '\\', '~', '{', '*', '?', '[']) {
            return vec![word.to_owned()];
        }
        let has_braces =
            word.contains('{') && !word.starts_with('\'') && word.matches('{').count() <= 8;
        let braces =
            has_braces.then(|| word::parse_brace_expansions(word, &self.options).ok()?).flatten();
        let words = braces.map_or(Some(vec![word.to_owned()]), |parts| alternatives(&parts));
        let Some(words) = words else { return vec![self.expand_whole(word) + UNKNOWN] };
        let fields: Vec<_> =
            words.iter().flat_map(|word| self.fields(word, false, false)).collect();
        fields
            .into_iter()
            .filter(|field| field.is_present)
            .flat_map(|field| self.glob(field))
            .collect()
    }

    /// Expands a word without splitting or globbing it, as in an assignment.
    pub fn expand_whole(&mut self, word: &str) -> String {
        self.fields(word, true, false).swap_remove(0).text
    }

    /// Expands text in which quotes are ordinary characters, as in a here-document.
    pub fn expand_text(&mut self, text: &str) -> String {
        if text.contains(['$', '`']) {
            self.fields(text, true, true).swap_remove(0).text
        } else {
            text.to_owned()
        }
    }

    fn fields(&mut self, word: &str, is_quoted: bool, is_text: bool) -> Vec<Field> {
        let mut fields = vec![Field::default()];
        // The word parser backtracks, so deep brackets after a `$` would take exponential time.
        let pieces = if !is_single_quoted(word)
            && word.contains('$')
            && bracket_depth(word) > DEEPEST_NESTING / 4
        {
            self.note_depth(word);
            None
        } else if is_text {
            word::parse_heredoc(word, &self.options).ok()
        } else {
            word::parse(word, &self.options).ok()
        };
        match pieces {
            Some(pieces) => self.pieces(&pieces, word, is_quoted, &mut fields),
            None => {
                self.found.opaque = true;
                self.find_phaselock(word);
                fields[0].push(UNKNOWN, true);
            }
        }
        fields
    }

    fn pieces(
        &mut self,
        pieces: &[word::WordPieceWithSource],
        word: &str,
        is_quoted: bool,
        fields: &mut Vec<Field>,
    ) {
        let push = |fields: &mut Vec<Field>, text: &str, is_quoted| {
            fields.last_mut().into_iter().for_each(|field| field.push(text, is_quoted));
        };
        for piece in pieces {
            let value = match &piece.piece {
                WordPiece::Text(text) => {
                    push(fields, text, is_quoted);
                    continue;
                }
                WordPiece::SingleQuotedText(text) => {
                    push(fields, text, true);
                    continue;
                }
                WordPiece::EscapeSequence(text) => {
                    push(fields, text.get(1..).unwrap_or_default(), true);
                    continue;
                }
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    push(fields, "", true);
                    self.pieces(inner, word, true, fields);
                    continue;
                }
                WordPiece::AnsiCQuotedText(text) => {
                    push(fields, if text.contains('\\') { UNKNOWN } else { text }, true);
                    continue;
                }
                WordPiece::TildeExpansion(TildeExpr::Home) => self.variable("HOME"),
                WordPiece::TildeExpansion(_) => None,
                WordPiece::ParameterExpansion(ParameterExpr::Parameter {
                    parameter: Parameter::Named(name),
                    indirect: false,
                }) => self.variable(name),
                WordPiece::ParameterExpansion(ParameterExpr::Parameter {
                    parameter: Parameter::Positional(n),
                    indirect: false,
                }) => self.variable(&n.to_string()),
                WordPiece::ParameterExpansion(ParameterExpr::RemoveSmallestSuffixPattern {
                    parameter: Parameter::Named(name),
                    indirect: false,
                    pattern: Some(ending),
                }) if ending == ".*"
                    || ending.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) =>
                {
                    self.variable(name).filter(|value| is_known(value)).map(|value| {
                        let stem = if ending == ".*" {
                            value.rsplit_once('.').map(|(stem, _)| stem)
                        } else {
                            value.strip_suffix(ending)
                        };
                        stem.unwrap_or(&value).to_owned()
                    })
                }
                WordPiece::ParameterExpansion(_) | WordPiece::ArithmeticExpression(_) => {
                    // A default value or arithmetic can hold a command, and `@P` runs a variable's
                    // text.
                    let inner = word.get(piece.start_index + 1..piece.end_index).unwrap_or("$(");
                    self.found.opaque |= inner.contains("$(")
                        || inner.contains(['`', '@']) && !among_plain_lists(inner);
                    None
                }
                WordPiece::CommandSubstitution(source)
                | WordPiece::BackquotedCommandSubstitution(source) => self
                    .subshell(|walker| walker.script(source))
                    .map(|text| text.trim_end_matches('\n').to_owned()),
            };
            let value =
                value.filter(|value| value.len() <= LONGEST_VALUE).unwrap_or(UNKNOWN.into());
            if is_quoted {
                push(fields, &value, true);
                continue;
            }
            for (n, part) in value.split([' ', '\t', '\n']).enumerate() {
                fields.extend((n > 0).then(Field::default));
                push(fields, part, false);
            }
        }
    }

    fn variable(&self, name: &str) -> Option<String> {
        match name {
            "PWD" => self.scope.cwd.as_ref()?.to_str().map(str::to_owned),
            _ => self.scope.variables.get(name).cloned(),
        }
    }

    /// The files that a pattern matches, or else the pattern itself.
    pub fn matches(&self, pattern: &str) -> Vec<String> {
        let mut field = Field::default();
        field.push(pattern, false);
        self.glob(field)
    }

    fn glob(&self, field: Field) -> Vec<String> {
        if !field.has_wildcard || !is_known(&field.text) || field.text.len() > 4096 {
            return vec![field.text];
        }
        let mut paths = vec![String::new()];
        for (n, (glob, text)) in field.glob.split('/').zip(field.text.split('/')).enumerate() {
            paths.iter_mut().filter(|_| n > 0).for_each(|path| path.push('/'));
            if !glob.contains(['*', '?', '[']) {
                paths.iter_mut().for_each(|path| *path += text);
                continue;
            }
            let mut matched = Vec::new();
            for path in &paths {
                let Some(folder) = self.locate(if path.is_empty() { "." } else { path }) else {
                    return vec![UNKNOWN.into()];
                };
                let names = folder
                    .read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .filter_map(|entry| entry.file_name().into_string().ok());
                let names = names.filter(|name| {
                    (text.starts_with('.') || !name.starts_with('.'))
                        && phaselock_glob::Dialect::PLAIN.matches(glob, name)
                });
                matched.extend(names.map(|name| format!("{path}{name}")).take(MOST_FIELDS + 1));
                if matched.len() > MOST_FIELDS {
                    return vec![UNKNOWN.into()];
                }
            }
            paths = matched;
        }
        paths.retain(|path| {
            self.locate(path).is_some_and(|path| Path::symlink_metadata(&path).is_ok())
        });
        paths.sort();
        if paths.is_empty() { vec![field.text] } else { paths }
    }
}

fn is_single_quoted(word: &str) -> bool {
    word.strip_prefix('\'')
        .and_then(|word| word.strip_suffix('\''))
        .is_some_and(|inner| !inner.contains('\''))
}

/// Whether an expansion with `@` is just a list, such as `$@` or `${list[@]}`, and runs nothing.
fn among_plain_lists(inner: &str) -> bool {
    !inner.contains('`') && (inner == "@" || inner == "{@}" || inner.ends_with("[@]}"))
}

fn bracket_depth(word: &str) -> usize {
    super::walk::deepest(
        word.bytes().map(|b| isize::from(b"({[".contains(&b)) - isize::from(b")}]".contains(&b))),
    )
}

/// The words of a brace expansion; none if there are too many.
fn alternatives(parts: &[BraceExpressionOrText]) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    for part in parts {
        let choices = match part {
            BraceExpressionOrText::Text(text) => vec![text.clone()],
            BraceExpressionOrText::Expr(members) => {
                members.iter().map(choices).collect::<Option<Vec<_>>>()?.concat()
            }
        };
        if words.len() * choices.len() > MOST_FIELDS {
            return None;
        }
        words = words
            .iter()
            .flat_map(|word| choices.iter().map(move |choice| format!("{word}{choice}")))
            .collect();
    }
    Some(words)
}

fn choices(member: &BraceExpressionMember) -> Option<Vec<String>> {
    match member {
        BraceExpressionMember::Child(parts) => alternatives(parts),
        BraceExpressionMember::NumberSequence { start, end, increment: 1 }
            if start.abs_diff(*end) < 1000 =>
        {
            Some((*start.min(end)..=*start.max(end)).map(|n| n.to_string()).collect())
        }
        _ => None,
    }
}
