//! A PHP file: its namespace, its imports and its classes.

use std::ops::Range;

use super::{
    class::{Class, Marks},
    members,
    tokens::Tokens,
    types,
};

pub struct Source<'a> {
    pub tokens: Tokens<'a>,
    pub namespace: &'a str,
    /// Each alias, with its full name.
    pub imports: Vec<(&'a str, String)>,
    pub classes: Vec<Declaration>,
    pub namespaces: usize,
}

/// A class, and where its parts are among the tokens.
#[derive(Default)]
pub struct Declaration {
    pub class: Class,
    pub at: usize,
    /// One for each of the class's first methods. Those after them are virtual.
    pub functions: Vec<Function>,
    /// Each class that a declaration names, as opposed to code.
    pub mentions: Vec<usize>,
    pub body: Range<usize>,
}

pub struct Function {
    pub at: usize,
    pub body: Range<usize>,
}

impl<'a> Source<'a> {
    pub fn of(text: &'a str) -> Self {
        let (tokens, imports, classes) = (Tokens::of(text), Vec::new(), Vec::new());
        let mut source = Self { tokens, namespace: "", imports, classes, namespaces: 0 };
        let mut at = 0;
        while at < source.tokens.all.len() {
            at = source.statement(at);
        }
        source
    }

    fn statement(&mut self, at: usize) -> usize {
        let tokens = &self.tokens;
        if matches!(tokens.before(at), "::" | "->" | "new") {
            return at + 1;
        }
        match (tokens.code(at), tokens.name(at + 1)) {
            ("namespace", name) => {
                (self.namespace, self.namespaces) = (name.unwrap_or_default(), self.namespaces + 1);
                self.imports.clear();
            }
            ("use", Some(name)) if !matches!(name, "function" | "const") => {
                return self.import(at + 1);
            }
            ("class" | "interface" | "trait" | "enum", Some(_)) => {
                let declaration = self.declaration(at);
                let end = declaration.body.end.max(at + 1);
                self.classes.push(declaration);
                return end;
            }
            ("{", _) if tokens.code(at.wrapping_sub(2)) == "new" => return tokens.after(at),
            _ => {}
        }
        at + 1
    }

    fn import(&mut self, start: usize) -> usize {
        let (end, mut prefix) = (self.tokens.until(start, &[";"]), "");
        for at in start..end {
            let Some(name) = self.tokens.name(at) else { continue };
            if name.ends_with('\\') {
                prefix = name;
            } else if !self.tokens.is(at, "as") && !self.tokens.is(at - 1, "as") {
                let alias = self.tokens.name(at + 2).filter(|_| self.tokens.is(at + 1, "as"));
                let full = format!("{prefix}{name}").trim_start_matches('\\').to_owned();
                self.imports.push((alias.unwrap_or(crate::names::short(name)), full));
            }
        }
        end
    }

    fn declaration(&self, at: usize) -> Declaration {
        let tokens = &self.tokens;
        let (mut marks, mut first) = (Marks::default().with(tokens.code(at)), at);
        while matches!(tokens.before(first), "final" | "abstract" | "readonly") {
            (marks, first) = (marks.with(tokens.before(first)), first - 1);
        }
        let class = Class { name: self.within(tokens.code(at + 1)), marks, ..Class::default() };
        let open = tokens.until(at, &["{"]);
        let body = open + 1..tokens.at(open).partner;
        let mut found = Declaration { class, at: at + 1, body, ..Declaration::default() };
        let mut clause = "";
        for at in at + 2..open {
            match tokens.name(at) {
                Some(word) if tokens.is(at, "extends") || tokens.is(at, "implements") => {
                    clause = word;
                }
                Some(name) if !clause.is_empty() => {
                    if clause.eq_ignore_ascii_case("extends") && !marks.has("interface") {
                        found.class.parent = Some(self.resolve(name));
                    } else {
                        found.class.interfaces.push(self.resolve(name));
                    }
                    found.mentions.push(at);
                }
                _ => {}
            }
        }
        found.class.interfaces.extend(marks.has("enum").then(|| "BackedEnum".into()));
        members::read(self, &mut found, tokens.at(first).doc);
        found
    }

    fn within(&self, name: &str) -> String {
        if self.namespace.is_empty() { name.into() } else { [self.namespace, name].join("\\") }
    }

    /// The full name of a class as this file writes it.
    pub fn resolve(&self, name: &str) -> String {
        if let Some(full) = name.strip_prefix('\\') {
            return full.into();
        } else if let Some(rest) = name.strip_prefix("namespace\\") {
            return self.within(rest);
        }
        let (first, rest) = name.split_at(name.find('\\').unwrap_or(name.len()));
        match self.imports.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(first)) {
            Some((_, full)) => [full, rest].concat(),
            None => self.within(name),
        }
    }

    /// A type with full names. What is too intricate to follow becomes `mixed`.
    pub fn resolve_type(&self, written: &str) -> String {
        let part = |part: &str| {
            let name = part.trim_end_matches("[]");
            match name {
                "$this" | "self" | "static" => ["static", &part[name.len()..]].concat(),
                _ if types::is_plain(name) => part.to_ascii_lowercase(),
                _ if crate::names::is_identifier(name) => self.resolve(name) + &part[name.len()..],
                _ => "mixed".into(),
            }
        };
        match written.strip_prefix('?') {
            _ if written.is_empty() => String::new(),
            Some(rest) => part(rest) + "|null",
            None => written.split('|').map(part).collect::<Vec<_>>().join("|"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn php_8_4_is_read() {
        let source = Source::of(
            r"<?php namespace A; use B\{C, D as E}; use function f;
            #[Mark(1)] final readonly class K extends C implements E, \F {
                use T { run as protected go; }
                final public const string NAME = 'k', OTHER = 2;
                public private(set) ?E $e = null;
                public string $full { get => $this->a . ';'; set(string $v) { $this->e = $v; } }
                public function __construct(#[Mark] private C $c = new C(), (C&E)|null ...$more) {}
                /** @return E[] */ #[Mark] public static function &list(int $a): array {}
            }
            enum Suit: string { case Hearts = 'h'; }",
        );
        let class = &source.classes[0].class;
        assert_eq!(class.bases().collect::<Vec<_>>(), [r"A\T", r"B\C", r"B\D", "F"]);
        let names = |members: &[crate::php::class::Member]| {
            members.iter().map(|member| member.name.clone()).collect::<Vec<_>>()
        };
        assert_eq!(names(&class.constants), ["NAME", "OTHER"]);
        assert_eq!(names(&class.properties), ["e", "full", "c"]);
        assert_eq!(names(&class.methods), ["__construct", "list", "go"]);
        assert!(class.properties[0].is_public());
        assert_eq!(class.methods[0].required(), 0);
        assert_eq!(class.methods[1].to_string(), "static list(int $a): array");
        assert_eq!(class.methods[1].documented, r"B\D[]");
        assert_eq!(names(&source.classes[1].class.constants), ["Hearts"]);
        assert_eq!(&Class::decode(&class.encode()), class);
    }
}
