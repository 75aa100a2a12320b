//! BERT's uncased WordPiece tokenizer. The vocabulary is a finite-state transducer (FST), so a
//! single pass over a word finds the longest piece that matches.

use fst::raw::{Fst, Output};
use unicode_categories::UnicodeCategories;
use unicode_normalization::UnicodeNormalization;

const UNKNOWN: u32 = 100;
const START: u32 = 101;
const END: u32 = 102;
const SPECIAL: [(&str, u32); 5] =
    [("[PAD]", 0), ("[UNK]", UNKNOWN), ("[CLS]", START), ("[SEP]", END), ("[MASK]", 103)];
const LONGEST_WORD: usize = 100;

/// The text's token ids, at most `limit` of them including the start and end markers. It stops
/// reading the text when the limit is reached.
pub(super) fn tokenize(vocabulary: &Fst<&[u8]>, text: &str, limit: usize) -> Vec<u32> {
    let mut out = Pieces { vocabulary, ids: vec![START], word: String::new() };
    let mut skip_to = 0;
    for (at, c) in text.char_indices() {
        if out.ids.len() >= limit {
            break;
        } else if at < skip_to {
            continue;
        }
        let special = || SPECIAL.iter().find(|(name, _)| text[at..].starts_with(name));
        if let Some((name, id)) = (c == '[').then(special).flatten() {
            out.end_word();
            out.ids.push(*id);
            skip_to = at + name.len();
        } else if matches!(c, ' ' | '\t' | '\n' | '\r') {
            out.end_word();
        } else if c.is_ascii_graphic() {
            out.push(c.to_ascii_lowercase());
        } else if c == '\u{fffd}' || c.is_other() {
            continue;
        } else if c.is_whitespace() {
            out.end_word();
        } else {
            let alone = is_han(c);
            if alone {
                out.end_word();
            }
            let letters = std::iter::once(c).nfd().filter(|c| !c.is_mark_nonspacing());
            letters.flat_map(char::to_lowercase).for_each(|c| out.push(c));
            if alone {
                out.end_word();
            }
        }
    }
    out.end_word();
    out.ids.truncate(limit - 1);
    out.ids.push(END);
    out.ids
}

fn is_han(c: char) -> bool {
    matches!(u32::from(c), 0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x2A6DF
        | 0x2A700..=0x2B81F | 0x2B920..=0x2CEAF | 0x2F800..=0x2FA1F)
}

struct Pieces<'a> {
    vocabulary: &'a Fst<&'a [u8]>,
    ids: Vec<u32>,
    word: String,
}

impl Pieces<'_> {
    fn push(&mut self, c: char) {
        if c.is_ascii_punctuation() || (!c.is_ascii() && c.is_punctuation()) {
            self.end_word();
            self.word.push(c);
            self.end_word();
        } else {
            self.word.push(c);
        }
    }

    fn end_word(&mut self) {
        let first = self.ids.len();
        let mut rest = self.word.as_bytes();
        let fits = self.word.chars().count() <= LONGEST_WORD;
        while !rest.is_empty() {
            let prefix: &[u8] = if self.ids.len() == first { b"" } else { b"##" };
            let Some((length, id)) = fits.then(|| self.longest(prefix, rest)).flatten() else {
                self.ids.truncate(first);
                self.ids.push(UNKNOWN);
                break;
            };
            self.ids.push(id);
            rest = &rest[length..];
        }
        self.word.clear();
    }

    fn longest(&self, prefix: &[u8], text: &[u8]) -> Option<(usize, u32)> {
        let (mut node, mut output, mut best) = (self.vocabulary.root(), Output::zero(), None);
        for (n, byte) in prefix.iter().chain(text).enumerate() {
            let Some(edge) = node.find_input(*byte).map(|n| node.transition(n)) else { break };
            output = output.cat(edge.out);
            node = self.vocabulary.node(edge.addr);
            if node.is_final() && n >= prefix.len() {
                best = Some((n + 1 - prefix.len(), output.cat(node.final_output()).value() as u32));
            }
        }
        best
    }
}
