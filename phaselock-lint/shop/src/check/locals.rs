//! Where each variable of a function gets its value. The order of statements is ignored, so a
//! variable has a known type only if it is set in one place.

use std::{collections::HashMap, ops::Range};

use crate::php::{
    class::Member,
    source::Source,
    tokens::Sort,
    types::{tagged, variable_and_type},
};

#[derive(Clone, PartialEq)]
pub enum Origin {
    Declared(String),
    Documented(String),
    /// What a `@var` comment in the code says, and the one expression that sets the variable.
    Hinted(String, Option<Range<usize>>),
    Expression(Range<usize>),
    /// Each element of an expression, in a `foreach`.
    Element(Range<usize>),
    Unknown,
}

pub fn of<'a>(
    source: &Source<'a>,
    body: Range<usize>,
    parameters: &'a [Member],
) -> HashMap<&'a str, Origin> {
    let (tokens, mut origins, mut documented) = (&source.tokens, HashMap::new(), HashMap::new());
    let set = |all: &mut HashMap<&'a str, Origin>, name: &'a str, origin: Origin| {
        let known = all.entry(name.trim_start_matches('$')).or_insert(origin.clone());
        if *known != origin {
            *known = Origin::Unknown;
        }
    };
    for parameter in parameters {
        let origin = match &parameter.declared {
            _ if parameter.marks.has("variadic") => Origin::Unknown,
            declared if declared.is_empty() => Origin::Documented(parameter.documented.clone()),
            declared => Origin::Declared(declared.clone()),
        };
        set(&mut origins, &parameter.name, origin);
    }
    let variables = |range: Range<usize>| {
        range.filter(|at| tokens.at(*at).sort == Sort::Variable).map(|at| tokens.code(at))
    };
    let mut tested = HashMap::new();
    for at in body {
        let token = tokens.at(at);
        for (name, kind) in tagged(token.doc, "@var").map(variable_and_type) {
            let name = if name.is_empty() { token.text } else { name };
            set(&mut documented, name, Origin::Documented(source.resolve_type(kind)));
        }
        let mut unknown = 0..0;
        match (tokens.code(at), tokens.code(at + 1)) {
            (name, "=" | "??=") if token.sort == Sort::Variable && tokens.before(at) != "::" => {
                let value = at + 2..tokens.until(at + 2, &[";", ","]);
                if value.len() != 1 || !tokens.is(value.start, "null") {
                    set(&mut origins, name, Origin::Expression(value));
                }
            }
            (name, "instanceof") if token.sort == Sort::Variable => {
                // Past `if (!$a instanceof B) { throw`, the variable is a B.
                let leaves = matches!(tokens.code(at + 5), "throw" | "return" | "continue");
                let is_demand = tokens.before(at) == "!" && tokens.is(at + 3, ")") && leaves;
                let is_alone = tokens.is(at.wrapping_sub(3), "if");
                let kind = tokens.name(at + 2).filter(|_| is_demand && is_alone);
                let origin = kind.map(|kind| Origin::Documented(source.resolve_type(kind)));
                set(&mut tested, name, origin.unwrap_or(Origin::Unknown));
            }
            ("foreach", "(") => {
                let (split, end) = (tokens.until(at + 2, &["as"]), tokens.at(at + 1).partner);
                let is_plain = tokens.at(end - 1).sort == Sort::Variable;
                unknown = split..end - usize::from(is_plain);
                if is_plain {
                    set(&mut origins, tokens.code(end - 1), Origin::Element(at + 2..split));
                }
            }
            ("function" | "fn" | "list" | "catch", "(") => unknown = at..tokens.after(at + 1),
            ("]", "=") if matches!(tokens.before(token.partner), ";" | "{" | "}" | "(") => {
                unknown = token.partner..at;
            }
            ("&" | "global" | "static", _) => unknown = at..at + 2,
            _ => {}
        }
        variables(unknown).for_each(|name| set(&mut origins, name, Origin::Unknown));
    }
    for (name, hint) in documented {
        let origin = match (hint, origins.remove(name)) {
            (Origin::Documented(kind), Some(Origin::Expression(value))) => {
                Origin::Hinted(kind, Some(value))
            }
            (Origin::Documented(kind), _) => Origin::Hinted(kind, None),
            (other, _) => other,
        };
        origins.insert(name, origin);
    }
    for (name, origin) in tested {
        let is_set_once = matches!(origins.get(name), Some(Origin::Expression(_)));
        origins.insert(name, if is_set_once { origin } else { Origin::Unknown });
    }
    origins
}
