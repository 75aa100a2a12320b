//! Reads the members of a class.

use std::ops::Range;

use super::{
    class::{Marks, Member},
    source::{Declaration, Function, Source},
    tokens::{Sort, Tokens},
    types::{is_plain, tagged, variable_and_type},
};

const MODIFIERS: [&str; 8] =
    ["public", "protected", "private", "static", "abstract", "final", "readonly", "var"];

/// The modifiers from `at` on, and the position after them.
fn modifiers(tokens: &Tokens, mut at: usize) -> (Marks, usize) {
    let mut marks = Marks::default();
    while MODIFIERS.iter().any(|word| tokens.is(at, word)) {
        // `private(set)` leaves reading as it is.
        if tokens.is(at + 1, "(") && tokens.is(at + 2, "set") {
            at += 4;
        } else {
            (marks, at) = (marks.with(tokens.code(at)), at + 1);
        }
    }
    (marks, at)
}

fn declared_type(source: &Source, range: Range<usize>, found: &mut Declaration) -> String {
    let tokens = &source.tokens;
    let is_class = |at: &usize| tokens.name(*at).is_some_and(|name| !is_plain(name));
    found.mentions.extend(range.clone().filter(is_class));
    let written: String = range.map(|at| tokens.code(at)).collect();
    source.resolve_type(written.trim_end_matches(['.', '&']))
}

/// The string in `NAME = 'string'`, where `at` is the name.
fn value(tokens: &Tokens, at: usize) -> String {
    let text = tokens.text(&(at + 2..tokens.until(at, &[",", ";"])));
    text.filter(|text| text.len() < 200 && !text.contains(char::is_control)).unwrap_or("").into()
}

fn variable(tokens: &Tokens, range: Range<usize>) -> Option<usize> {
    range.into_iter().find(|at| tokens.at(*at).sort == Sort::Variable)
}

pub fn read(source: &Source, found: &mut Declaration, class_doc: &str) {
    let (tokens, mut start) = (&source.tokens, found.body.start);
    let mut aliases = Vec::new();
    while start < found.body.end {
        let (doc, (marks, at)) = (tokens.at(start).doc, modifiers(tokens, start));
        let end = tokens.until(at, &[";", "{"]);
        if tokens.is(at, "function") {
            method(source, found, marks, at..end, doc);
        } else if tokens.is(at, "use") {
            for at in (at + 1..end).filter(|at| tokens.name(*at).is_some()) {
                found.class.traits.push(source.resolve(tokens.code(at)));
                found.mentions.push(at);
            }
            let renamed = (end..tokens.after(end)).filter(|at| tokens.is(*at, "as"));
            aliases.extend(renamed.filter_map(|at| tokens.name(modifiers(tokens, at + 1).1)));
        } else if tokens.is(at, "const") || tokens.is(at, "case") {
            for at in (at + 1..end).filter(|at| matches!(tokens.code(at + 1), "=" | ";")) {
                let constant = |name: &str| Member {
                    name: name.into(),
                    marks,
                    value: value(tokens, at),
                    ..Member::default()
                };
                let is_name = tokens.is(at + 1, "=") || tokens.is(at - 1, "case");
                found.class.constants.extend(tokens.name(at).filter(|_| is_name).map(constant));
            }
        } else if let Some(first) = variable(tokens, at..end) {
            let declared = declared_type(source, at..first, found);
            let documented = tagged(doc, "@var").next().map(|rest| variable_and_type(rest).1);
            for at in (first..end).filter(|at| tokens.at(*at).sort == Sort::Variable) {
                let is_bare = matches!(tokens.code(at + 1), ";" | ",");
                found.class.properties.push(Member {
                    name: tokens.code(at)[1..].into(),
                    marks: if is_bare && !is_set(tokens, at) { marks.with("unset") } else { marks },
                    declared: declared.clone(),
                    documented: source.resolve_type(documented.unwrap_or_default()),
                    value: value(tokens, at),
                    parameters: Vec::new(),
                });
            }
        }
        start = tokens.after(end);
    }
    type_injected_properties(tokens, found);
    let documented = tagged(class_doc, "@method")
        .filter_map(|rest| rest.split_once('(')?.0.split_whitespace().next_back());
    let marks = Marks::default().with("virtual");
    let virtual_method = |name: &str| Member { name: name.into(), marks, ..Member::default() };
    found.class.methods.extend(aliases.into_iter().chain(documented).map(virtual_method));
}

/// Whether the property that is declared at `at` is ever used other than to call on it.
fn is_set(tokens: &Tokens, at: usize) -> bool {
    let name = &tokens.code(at)[1..];
    (at + 1..tokens.all.len()).chain(0..at).any(|at| match tokens.at(at) {
        token if token.sort == Sort::Name => token.text == name && !tokens.is(at + 1, "->"),
        token => token.sort != Sort::Text && tokens.before(at) == "->",
    })
}

fn method(source: &Source, found: &mut Declaration, marks: Marks, head: Range<usize>, doc: &str) {
    let tokens = &source.tokens;
    let open = tokens.until(head.start, &["(", ";", "{"]);
    let Some(name) = tokens.name(open - 1).filter(|_| tokens.is(open, "(")) else { return };
    let documented: Vec<_> = tagged(doc, "@param").map(variable_and_type).collect();
    let mut parameters = Vec::new();
    for part in tokens.list(open) {
        let (promotion, start) = modifiers(tokens, part.start);
        let Some(at) = variable(tokens, start..part.end) else { continue };
        let marks = match (tokens.before(at), tokens.code(at + 1)) {
            ("...", _) => promotion.with("variadic").with("optional"),
            (_, "=") => promotion.with("optional"),
            _ => promotion,
        };
        let tag = documented.iter().find(|(variable, _)| *variable == tokens.code(at));
        let parameter = Member {
            name: tokens.code(at)[1..].into(),
            marks,
            declared: declared_type(source, start..at, found),
            documented: source.resolve_type(tag.map_or("", |(_, kind)| kind)),
            ..Member::default()
        };
        found.class.properties.extend((start > part.start).then(|| parameter.clone()));
        parameters.push(parameter);
    }
    let returned = tagged(doc, "@return").next().map(|rest| match rest {
        _ if rest.starts_with("$this") => rest.split_whitespace().next().unwrap_or_default(),
        _ => variable_and_type(rest).1,
    });
    let declared = declared_type(source, tokens.after(open) + 1..head.end, found);
    found.class.methods.push(Member {
        name: name.into(),
        marks: if tokens.is(head.end, ";") { marks.with("abstract") } else { marks },
        declared,
        documented: source.resolve_type(returned.unwrap_or_default()),
        value: String::new(),
        parameters,
    });
    found.functions.push(Function { at: open - 1, body: head.end..tokens.after(head.end) });
}

/// Gives an untyped property the type of the constructor's parameter that it is set from.
fn type_injected_properties(tokens: &Tokens, found: &mut Declaration) {
    let class = &mut found.class;
    let Some((constructor, function)) =
        class.methods.iter().zip(&found.functions).find(|(method, _)| method.name == "__construct")
    else {
        return;
    };
    let is_assignment = |at: &usize| {
        tokens.code(*at) == "$this" && tokens.is(at + 1, "->") && tokens.is(at + 3, "=")
    };
    let assignments: Vec<_> = found.body.clone().filter(is_assignment).collect();
    for &at in &assignments {
        let name = tokens.code(at + 2);
        let is_only = assignments.iter().filter(|at| tokens.code(**at + 2) == name).count() == 1;
        let parameter = (tokens.code(at + 4).strip_prefix('$'))
            .and_then(|name| constructor.parameter(name))
            .filter(|_| is_only && function.body.contains(&at))
            .filter(|_| matches!(tokens.code(at + 5), ";" | "??") || tokens.is(at + 6, ":"));
        let declared = parameter.map(|parameter| parameter.declared.clone()).unwrap_or_default();
        match class.properties.iter_mut().find(|property| property.name == name) {
            Some(property) if property.declared.is_empty() => property.declared = declared,
            Some(_) => {}
            None => {
                class.properties.push(Member { name: name.into(), declared, ..Member::default() });
            }
        }
    }
}
