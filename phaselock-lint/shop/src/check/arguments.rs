//! Whether a call's arguments fit the parameters.

use std::ops::Range;

use super::{Report, SIGNATURE};
use crate::{
    classes,
    php::{class::Member, tokens::Tokens, types},
    shop::Shop,
};

/// Whether no value of the type `given` can be of the type `wanted`.
pub fn clashes(shop: &Shop, given: &str, wanted: &str) -> bool {
    let is_scalar = |kind| matches!(kind, "int" | "float" | "bool" | "string");
    let (Some(given), Some(wanted)) = (types::only(given), types::only(wanted)) else {
        return false;
    };
    let is_real =
        |name| classes::class(shop, name).is_some_and(|class| !class.marks.has("virtual"));
    match (types::class_of(given), types::class_of(wanted)) {
        (Some(given), Some(wanted)) => {
            is_real(given)
                && is_real(wanted)
                && !classes::any_heir(shop, given, |heir| !heir.is_whole() || heir.includes(wanted))
        }
        (Some(given), None) => {
            is_real(given) && matches!(wanted, "array" | "int" | "float" | "bool")
        }
        (None, Some(_)) => given == "array" || is_scalar(given),
        (None, None) => {
            given == "array" && is_scalar(wanted) || wanted == "array" && is_scalar(given)
        }
    }
}

pub struct Call<'a> {
    /// The method with its class, for a message.
    pub label: String,
    pub method: &'a Member,
    /// The position of the opening bracket.
    pub open: usize,
    pub is_sure: bool,
    pub is_installed: bool,
}

/// `type_of` gives an argument's type where PHP enforces it.
pub fn check(
    report: &mut Report,
    tokens: &Tokens,
    call: &Call,
    type_of: &dyn Fn(&Range<usize>) -> Option<String>,
) {
    let Call { label, method, open, .. } = call;
    let arguments = tokens.list(*open);
    if method.marks.has("virtual") || arguments.iter().any(|part| tokens.is(part.start, "...")) {
        return;
    }
    let name_of =
        |part: &Range<usize>| tokens.name(part.start).filter(|_| tokens.is(part.start + 1, ":"));
    let is_open = method.parameters.last().is_some_and(|last| last.marks.has("variadic"));
    let unknown =
        arguments.iter().filter_map(name_of).find(|name| method.parameter(name).is_none());
    let mut pairs =
        arguments.iter().take_while(|part| name_of(part).is_none()).zip(&method.parameters);
    let clash = pairs.find_map(|(part, parameter)| {
        let given =
            Some(parameter).filter(|p| !p.declared.is_empty()).and_then(|_| type_of(part))?;
        clashes(report.shop, &given, &parameter.declared).then_some((given, parameter))
    });
    let message = if arguments.len() < method.required() {
        format!("{label} needs {} arguments, but is given {}", method.required(), arguments.len())
    } else if let Some(name) = unknown.filter(|_| !is_open) {
        format!("{label} has no parameter ${name}")
    } else if let Some((given, parameter)) = clash {
        format!("{label} takes ${} as {}, but is given {given}", parameter.name, parameter.declared)
    } else {
        return;
    };
    let problem =
        report.warn(SIGNATURE, tokens.at(*open).offset, message, "PHP throws at this call");
    problem.error_if(call.is_sure).settled_if(call.is_installed);
}
