//! What a class declares, and its form in the index.

use std::fmt::{self, Write};

/// The modifiers of a declaration, and what kind of class it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks(u16);

const WORDS: [&str; 12] = [
    "final",
    "abstract",
    "private",
    "protected",
    "static",
    "interface",
    "trait",
    "enum",
    "optional",
    "variadic",
    // A method that only a `@method` tag declares, or a class that Magento generates.
    "virtual",
    // A property that its own class never sets.
    "unset",
];

impl Marks {
    #[inline]
    fn bit(word: &str) -> u16 {
        WORDS.iter().position(|known| known.eq_ignore_ascii_case(word)).map_or(0, |at| 1 << at)
    }

    pub fn with(self, word: &str) -> Self {
        Self(self.0 | Self::bit(word))
    }

    pub fn has(self, word: &str) -> bool {
        self.0 & Self::bit(word) != 0
    }

    pub fn first_of(self, words: &[&'static str]) -> Option<&'static str> {
        words.iter().copied().find(|word| self.has(word))
    }
}

/// A method, property, constant or parameter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Member {
    pub name: String,
    pub marks: Marks,
    /// The type that PHP enforces, with full names.
    pub declared: String,
    /// The type in the doc comment.
    pub documented: String,
    /// The value of a constant or a property, if that is one plain string.
    pub value: String,
    pub parameters: Vec<Member>,
}

impl Member {
    pub fn required(&self) -> usize {
        let is_required = |parameter: &Member| !parameter.marks.has("optional");
        self.parameters.iter().rposition(is_required).map_or(0, |at| at + 1)
    }

    pub fn is_public(&self) -> bool {
        self.marks.first_of(&["private", "protected"]).is_none()
    }

    pub fn parameter(&self, name: &str) -> Option<&Member> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    fn encode(&self, tag: char, text: &mut String) {
        let Self { name, marks, declared, documented, value, .. } = self;
        let marks = marks.0;
        let _ = write!(text, "\x1e{tag}{name}\x1f{marks}\x1f{declared}\x1f{documented}\x1f{value}");
        self.parameters.iter().for_each(|parameter| parameter.encode('a', text));
    }

    fn decode(text: &str) -> Self {
        let mut fields = text.split('\x1f');
        let mut next = || fields.next().unwrap_or_default();
        Self {
            name: next().into(),
            marks: Marks(next().parse().unwrap_or_default()),
            declared: next().into(),
            documented: next().into(),
            value: next().into(),
            parameters: Vec::new(),
        }
    }
}

/// Shows a method's signature.
impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let typed = |member: &Member| {
            if member.declared.is_empty() { &member.documented } else { &member.declared }.clone()
        };
        let parameter = |parameter: &Member| {
            let (dots, default) = match parameter.marks.first_of(&["variadic", "optional"]) {
                Some("variadic") => ("...", ""),
                Some(_) => ("", " = …"),
                None => ("", ""),
            };
            format!("{} {dots}${}{default}", typed(parameter), parameter.name).trim().to_owned()
        };
        for word in WORDS[..5].iter().filter(|word| self.marks.has(word)) {
            write!(f, "{word} ")?;
        }
        let parameters: Vec<_> = self.parameters.iter().map(parameter).collect();
        write!(f, "{}({})", self.name, parameters.join(", "))?;
        if typed(self).is_empty() { Ok(()) } else { write!(f, ": {}", typed(self)) }
    }
}

/// A class, interface, trait or enum.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Class {
    pub name: String,
    pub marks: Marks,
    pub parent: Option<String>,
    pub interfaces: Vec<String>,
    pub traits: Vec<String>,
    pub methods: Vec<Member>,
    pub properties: Vec<Member>,
    pub constants: Vec<Member>,
}

impl Class {
    /// What it inherits from, in the order in which PHP looks for a method.
    pub fn bases(&self) -> impl Iterator<Item = &String> {
        self.traits.iter().chain(&self.parent).chain(&self.interfaces)
    }

    pub fn method(&self, name: &str) -> Option<&Member> {
        self.methods.iter().find(|method| method.name.eq_ignore_ascii_case(name))
    }

    pub fn kind(&self) -> &'static str {
        let kind = self.marks.first_of(&["interface", "trait", "enum"]);
        kind.unwrap_or(if self.marks.has("abstract") { "abstract class" } else { "class" })
    }

    pub fn is_concrete(&self) -> bool {
        self.kind() == "class"
    }

    pub fn encode(&self) -> String {
        let mut text = format!("{}\x1f{}", self.name, self.marks.0);
        let bases = [('e', self.parent.as_slice()), ('i', &self.interfaces), ('t', &self.traits)];
        for (tag, names) in bases {
            text.extend(names.iter().map(|name| format!("\x1e{tag}{name}")));
        }
        let members = [('m', &self.methods), ('p', &self.properties), ('c', &self.constants)];
        for (tag, members) in members {
            members.iter().for_each(|member| member.encode(tag, &mut text));
        }
        text
    }

    pub fn decode(text: &str) -> Self {
        let mut parts = text.split('\x1e');
        let Member { name, marks, .. } = Member::decode(parts.next().unwrap_or_default());
        let mut class = Self { name, marks, ..Self::default() };
        for (tag, rest) in parts.filter_map(|part| part.split_at_checked(1)) {
            match (tag, class.methods.last_mut()) {
                ("e", _) => class.parent = Some(rest.into()),
                ("i", _) => class.interfaces.push(rest.into()),
                ("t", _) => class.traits.push(rest.into()),
                ("m", _) => class.methods.push(Member::decode(rest)),
                ("a", Some(method)) => method.parameters.push(Member::decode(rest)),
                ("p", _) => class.properties.push(Member::decode(rest)),
                _ => class.constants.push(Member::decode(rest)),
            }
        }
        class
    }
}
