//! Binds a cmdlet's arguments to its parameters, by name, by prefix and by position.

use crate::shell::among;

const COMMON_VALUED: &str = "erroraction ea warningaction wa informationaction progressaction";
const COMMON_SWITCHES: &str = "verbose debug whatif confirm";

pub(super) struct Argument {
    /// Several, if they are separated by commas.
    pub values: Vec<String>,
    /// It starts with plain text, and so may be a parameter's name.
    pub is_bare: bool,
    pub is_block: bool,
}

impl Argument {
    /// The name in `-Name` or `-Name:value`, in lower case, and the value.
    pub fn parameter(&self) -> Option<(String, Option<&str>)> {
        let text = self.values.first().filter(|_| self.is_bare)?.strip_prefix('-')?;
        let (name, value) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
        text.starts_with(char::is_alphabetic).then(|| (name.to_lowercase(), value))
    }
}

/// The parameters of a cmdlet that are understood. Each list is separated by spaces.
pub(super) struct Signature {
    pub positional: &'static str,
    pub named: &'static str,
    pub switches: &'static str,
}

pub(super) struct Bound(Vec<(&'static str, Vec<String>)>);

impl Bound {
    pub fn values(&self, name: &str) -> &[String] {
        self.0.iter().find(|(bound, _)| *bound == name).map_or(&[], |(_, values)| values)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(bound, _)| *bound == name)
    }
}

impl Signature {
    /// None if an argument is not understood.
    pub fn bind(&self, arguments: &[Argument]) -> Option<Bound> {
        let (mut bound, mut loose, mut arguments) = (Bound(vec![]), vec![], arguments.iter());
        while let Some(argument) = arguments.next() {
            let Some((given, attached)) = argument.parameter() else {
                loose.push(argument.values.clone());
                continue;
            };
            let name = self.meant_by(&given)?;
            let is_switch = among(name, self.switches) || among(name, COMMON_SWITCHES);
            let values = match attached {
                Some("false") if is_switch => continue,
                Some("true") | None if is_switch => Vec::new(),
                _ if is_switch => return None,
                Some("") | None => arguments.next()?.values.clone(),
                Some(first) => [&[first.to_owned()], &argument.values[1..]].concat(),
            };
            bound.0.push((name, values));
        }
        let is_taken = |name: &str| bound.has(name) || (name == "path" && bound.has("literalpath"));
        let free: Vec<_> = self.positional.split(' ').filter(|name| !is_taken(name)).collect();
        if loose.len() > free.len() {
            return None;
        }
        bound.0.extend(free.into_iter().zip(loose));
        Some(bound)
    }

    /// A whole name wins over a prefix, and the cmdlet's own parameters over the common ones.
    fn meant_by(&self, given: &str) -> Option<&'static str> {
        let own = [self.positional, self.named, self.switches].map(str::split_whitespace);
        let own: Vec<_> = own.into_iter().flatten().collect();
        let common: Vec<_> = COMMON_VALUED.split(' ').chain(COMMON_SWITCHES.split(' ')).collect();
        if let Some(name) = own.iter().chain(&common).find(|name| **name == given) {
            return Some(name);
        }
        let begun = |names: Vec<&'static str>| -> Vec<_> {
            names.into_iter().filter(|name| name.starts_with(given)).collect()
        };
        match (&begun(own)[..], &begun(common)[..]) {
            ([name], _) | ([], [name]) => Some(*name),
            _ => None,
        }
    }
}
