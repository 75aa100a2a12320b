//! Reads a GraphQL schema, as far as names go.

/// A name or a string, and its offset.
pub type Word<'a> = (&'a str, usize);

#[derive(Default)]
pub struct Schema<'a> {
    pub types: Vec<Definition<'a>>,
    /// Each type that a field, an argument, a union or `implements` names.
    pub references: Vec<Word<'a>>,
    /// Each directive that names a class, and that class.
    pub classes: Vec<(&'a str, Word<'a>)>,
}

pub struct Definition<'a> {
    pub keyword: &'a str,
    pub name: Word<'a>,
    pub is_extension: bool,
    /// Each field, and whether it has a resolver.
    pub fields: Vec<(Word<'a>, bool)>,
}

fn tokens(text: &str) -> Vec<Word<'_>> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at..];
        let length = match c {
            '#' => rest.find('\n'),
            '"' if rest.starts_with("\"\"\"") => rest[3..].find("\"\"\"").map(|end| end + 6),
            '"' => {
                let mut is_escaped = true;
                let is_end = |c| {
                    !std::mem::replace(&mut is_escaped, false) && {
                        is_escaped = c == '\\';
                        c == '"'
                    }
                };
                rest.find(is_end).map(|end| end + 1)
            }
            _ if c.is_alphanumeric() || c == '_' => {
                rest.find(|c: char| !c.is_alphanumeric() && c != '_')
            }
            _ => Some(c.len_utf8()),
        };
        let length = length.unwrap_or(rest.len());
        if !c.is_whitespace() && !"#,![]\u{feff}".contains(c) {
            tokens.push((&rest[..length], at));
        }
        at += length;
    }
    tokens
}

pub fn parse(text: &str) -> Schema<'_> {
    let (tokens, mut schema) = (tokens(text), Schema::default());
    let word = |at: usize| tokens.get(at).map_or("", |token| token.0);
    let (mut at, mut braces, mut brackets, mut is_listing) = (0, 0, 0, false);
    while let Some(&token) = tokens.get(at) {
        let (before, last) = (word(at.wrapping_sub(1)), schema.types.last_mut());
        match token.0 {
            "@" => {
                let (directive, is_bare) = (word(at + 1), word(at + 2) != "(");
                let end = (at..tokens.len()).find(|at| word(*at) == ")").unwrap_or(tokens.len());
                let end = if is_bare { at + 1 } else { end };
                for at in (at..end).filter(|at| matches!(word(*at), "class" | "cacheIdentity")) {
                    let class = (word(at + 2).trim_matches('"'), token.1);
                    schema.classes.push((directive, class));
                }
                let field = last.and_then(|last| last.fields.last_mut());
                field.into_iter().for_each(|field| field.1 |= directive == "resolver");
                at = end;
            }
            "{" => (braces, is_listing) = (braces + 1, false),
            "}" => braces -= 1,
            "(" => brackets += 1,
            ")" => brackets -= 1,
            "type" | "interface" | "input" | "enum" | "union" | "scalar"
                if braces == 0 && brackets == 0 && at + 1 < tokens.len() =>
            {
                let (keyword, name, is_extension) = (token.0, tokens[at + 1], before == "extend");
                schema.types.push(Definition { keyword, name, is_extension, fields: Vec::new() });
                (at, is_listing) = (at + 1, false);
            }
            "implements" if braces == 0 => is_listing = true,
            _ if !token.0.starts_with(char::is_alphabetic) => {}
            _ if is_listing || braces == 1 && before == ":" => schema.references.push(token),
            _ if braces == 0 && matches!(before, "=" | "|") => {
                let is_union = last.is_some_and(|last| last.keyword == "union");
                schema
                    .references
                    .extend((is_union && token.0.contains(char::is_lowercase)).then_some(token));
            }
            _ if braces == 1 && brackets == 0 && matches!(word(at + 1), ":" | "(") => {
                last.into_iter().for_each(|last| last.fields.push((token, false)));
            }
            _ => {}
        }
        at += 1;
    }
    schema
}
