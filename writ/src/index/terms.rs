//! Turns text into terms: stems, pairs of stems, and pairs of tokens around a symbol.

use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};

/// A term's kind is its first byte in the lexicon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Kind {
    Word = b'w',
    Pair = b'p',
    Symbol = b's',
    /// A stem in a rule's title. Its stored score is the share of the title that it makes up.
    Title = b't',
    Language = b'l',
    Glob = b'g',
    LintCode = b'c',
    Always = b'a',
    Cued = b'u',
}

impl Kind {
    pub fn key(self, text: &str) -> Vec<u8> {
        [&[self as u8], text.as_bytes()].concat()
    }
}

const LONGEST_PART: usize = 64;

#[rustfmt::skip]
fn is_stop_word(word: &str) -> bool {
    matches!(word,
        "a" | "an" | "the" | "and" | "or" | "but" | "of" | "to" | "in" | "on" | "at" | "by" | "for"
        | "from" | "with" | "as" | "is" | "are" | "was" | "were" | "be" | "been" | "being" | "it"
        | "its" | "this" | "that" | "these" | "those" | "there" | "i" | "we" | "you" | "he" | "she"
        | "they" | "me" | "my" | "our" | "your" | "us" | "them" | "their" | "so" | "if" | "then"
        | "than" | "do" | "does" | "did" | "has" | "have" | "had" | "can" | "could" | "will"
        | "would" | "should" | "may" | "might" | "what" | "which" | "who" | "how" | "why" | "when"
        | "where" | "s" | "t" | "d" | "ll" | "m" | "re" | "ve" | "just" | "also" | "very"
        | "please")
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Splits `getHTTPResponse_2` into `get`, `HTTP`, `Response` and `2`. Scripts written without
/// spaces are split into single characters, and their words are then matched by the pair terms.
fn parts(mut identifier: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        identifier = identifier.trim_start_matches('_');
        let mut chars = identifier.char_indices().peekable();
        let mut previous = chars.next()?.1;
        let stands_alone = |c: char| matches!(u32::from(c), 0x3040..=0x9FFF);
        let mut end = identifier.len();
        while let Some((at, c)) = chars.next() {
            let starts_word = c.is_uppercase()
                && (!previous.is_uppercase()
                    || chars.peek().is_some_and(|(_, next)| next.is_lowercase()));
            if c == '_'
                || starts_word
                || c.is_numeric() != previous.is_numeric()
                || stands_alone(c)
                || stands_alone(previous)
            {
                end = at;
                break;
            }
            previous = c;
        }
        let (part, rest) = identifier.split_at(end);
        identifier = rest;
        Some(part)
    })
}

pub(super) struct Analyser {
    stemmer: Stemmer,
    /// A cache of each word's stem. Stemming is most of the cost of indexing, and words repeat.
    stems: HashMap<String, String>,
    remembers: bool,
    key: Vec<u8>,
}

impl Analyser {
    pub fn new(remembers: bool) -> Self {
        Self {
            stemmer: Stemmer::create(Algorithm::English),
            stems: HashMap::new(),
            remembers,
            key: Vec::new(),
        }
    }

    fn stem(&mut self, word: String) -> String {
        if word.len() < 3 || word.len() > LONGEST_PART {
            word[..word.floor_char_boundary(LONGEST_PART)].to_owned()
        } else if self.remembers {
            self.stems
                .entry(word)
                .or_insert_with_key(|word| self.stemmer.stem(word).into_owned())
                .clone()
        } else {
            self.stemmer.stem(&word).into_owned()
        }
    }

    /// The distinct stems of a text, sorted, without stop words or joined identifiers.
    pub fn stems(&mut self, text: &str) -> Vec<String> {
        let words = text.split(|c| !is_word_character(c)).flat_map(parts).map(str::to_lowercase);
        let mut stems: Vec<_> =
            words.filter(|word| !is_stop_word(word)).map(|word| self.stem(word)).collect();
        stems.sort_unstable();
        stems.dedup();
        stems
    }

    /// Calls `found` with the lexicon key of each word, pair and symbol term.
    pub fn terms(&mut self, text: &str, found: &mut impl FnMut(&[u8])) {
        for line in text.lines() {
            self.words(line, found);
            self.symbols(&line.to_lowercase(), found);
        }
    }

    fn emit(&mut self, kind: Kind, pieces: &[&str], found: &mut impl FnMut(&[u8])) {
        self.key.clear();
        self.key.push(kind as u8);
        pieces.iter().for_each(|piece| self.key.extend(piece.as_bytes()));
        found(&self.key);
    }

    fn words(&mut self, line: &str, found: &mut impl FnMut(&[u8])) {
        let mut previous: Option<(String, bool)> = None;
        for identifier in line.split(|c| !is_word_character(c)) {
            let mut count = 0;
            for word in parts(identifier).map(str::to_lowercase) {
                count += 1;
                let is_stop = is_stop_word(&word);
                let stem = self.stem(word);
                if !is_stop {
                    self.emit(Kind::Word, &[&stem], found);
                }
                if let Some((before, _)) = previous.filter(|(_, was_stop)| !(is_stop && *was_stop))
                {
                    self.emit(Kind::Pair, &[&before, " ", &stem], found);
                }
                previous = Some((stem, is_stop));
            }
            if count > 1 {
                let joined = self.stem(identifier.to_lowercase().replace('_', ""));
                self.emit(Kind::Word, &[&joined], found);
            }
        }
    }

    fn symbols(&mut self, mut line: &str, found: &mut impl FnMut(&[u8])) {
        let mut previous: Option<(&str, bool)> = None;
        while let Some(c) = line.chars().next() {
            let is_word = is_word_character(c);
            let length = if is_word {
                line.find(|c| !is_word_character(c)).unwrap_or(line.len())
            } else {
                c.len_utf8()
            };
            let token;
            (token, line) = line.split_at(length);
            if c == '`' || !(is_word || c.is_ascii_punctuation()) {
                continue;
            }
            let is_usable = !matches!(c, '\'' | '"') && length <= LONGEST_PART;
            if let Some((before, was_word)) = previous
                && is_usable
                && !(is_word && was_word)
                && !matches!(c, '.' | ',')
            {
                self.emit(Kind::Symbol, &[before, token], found);
            }
            previous = is_usable.then_some((token, is_word));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_split_at_case_digits_and_underscores() {
        assert_eq!(
            parts("__getHTTPResponse_v2").collect::<Vec<_>>(),
            ["get", "HTTP", "Response", "v", "2"]
        );
    }

    #[test]
    fn a_call_gives_stems_the_whole_name_a_pair_and_symbols() {
        let mut keys = Vec::new();
        Analyser::new(false).terms("`loadOrders()`", &mut |key| {
            keys.push(String::from_utf8_lossy(key).into_owned())
        });
        assert_eq!(keys, ["wload", "worder", "pload order", "wloadord", "sloadorders(", "s()"]);
    }
}
