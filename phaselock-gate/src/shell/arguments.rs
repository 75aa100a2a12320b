//! Splits a utility's arguments into options and operands, as getopt would.

use super::among;

#[derive(Default)]
pub(super) struct Arguments {
    /// Each option with its dashes, and its value.
    options: Vec<(String, String)>,
    pub operands: Vec<String>,
    /// How many operands stood before `--`, if it was there.
    pub before_dashes: Option<usize>,
}

impl Arguments {
    /// Splits `words`. `valued` lists the options that take a value; a final `?`, as in `-i?`,
    /// means that the option takes one only if it is attached.
    pub fn parse(words: &[String], valued: &str) -> Self {
        Self::scan(words, valued, false)
    }

    /// Like `parse`, but options end at the first operand, as they do for `env` or `sudo`.
    pub fn leading(words: &[String], valued: &str) -> Self {
        Self::scan(words, valued, true)
    }

    fn scan(words: &[String], valued: &str, stop_at_operand: bool) -> Self {
        let (mut parsed, mut words) = (Self::default(), words.iter().cloned());
        while let Some(word) = words.next() {
            if word == "--" {
                parsed.before_dashes = Some(parsed.operands.len());
                break;
            } else if word.starts_with("--") {
                parsed.options.push(match word.split_once('=') {
                    Some((name, value)) => (name.to_owned(), value.to_owned()),
                    None if among(&word, valued) => (word, words.next().unwrap_or_default()),
                    None => (word, String::new()),
                });
            } else if word.starts_with('-') && word.len() > 1 {
                for (at, letter) in word.char_indices().skip(1) {
                    let (name, rest) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
                    if among(&name, valued) && rest.is_empty() {
                        parsed.options.push((name, words.next().unwrap_or_default()));
                    } else if among(&name, valued) || among(&format!("{name}?"), valued) {
                        parsed.options.push((name, rest.to_owned()));
                        break;
                    } else {
                        parsed.options.push((name, String::new()));
                    }
                }
            } else {
                parsed.operands.push(word);
                if stop_at_operand {
                    break;
                }
            }
        }
        parsed.operands.extend(words);
        parsed
    }

    /// The values of the named options. A long option may be cut short, as getopt allows.
    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a String> {
        let is_named = move |given: &str| {
            names
                .split(' ')
                .any(|name| name == given || (given.starts_with("--") && name.starts_with(given)))
        };
        self.options.iter().filter(move |(name, _)| is_named(name)).map(|(_, value)| value)
    }

    /// The values of the named options, for a program that takes no shortened ones.
    pub fn exactly<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a String> {
        self.options.iter().filter(move |(name, _)| among(name, names)).map(|(_, value)| value)
    }

    /// Whether every option that was given is in one of the lists, in full.
    pub fn has_only(&self, lists: &[&str]) -> bool {
        self.options.iter().all(|(name, _)| lists.iter().any(|list| among(name, list)))
    }

    /// The last value given to any of the named options.
    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a String> {
        self.values(names).last()
    }

    /// Whether any of the named options was given. `names` are separated by spaces.
    pub fn has(&self, names: &str) -> bool {
        self.value(names).is_some()
    }
}
