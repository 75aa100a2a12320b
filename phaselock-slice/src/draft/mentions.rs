//! Which words of a sentence could name something that it asks to write.

use super::headings::{is_among, words};

const CREATING: &str = "create add write new generate scaffold initialize implement";
const TAKING_OUT: &str = "remove delete move extract export re-export drop rename split strip";
const CHANGING: &str = "update edit modify change fix extend replace refactor rewrite wire \
    register configure document define build convert migrate integrate";
const READING: &str = "read see run rerun re-run execute verify confirm check review inspect \
    consult study reuse follow mirror leave don't never reference references";
/// These make a reference of the file that comes right after them.
const POINTING: &str = "per using via against with by cf uses calls imports matching matches run";
/// These make references of the existing files in the rest of their clause.
const COMPARING: &str = "see like following mirroring mirrors similar same reuse reusing based \
    defined described specified documented shown unlike";
const NO_CHANGE: [&str; 6] =
    ["no change", "unchanged", "read only", "reference only", "for reference", "untouched"];

/// A word that may be a path.
#[derive(Debug)]
pub(super) struct Mention<'a> {
    pub word: &'a str,
    /// It follows a word such as "like", so it is an example if it exists.
    pub may_be_example: bool,
    /// Its sentence makes something new.
    pub may_be_new: bool,
    /// The one folder that its sentence names, as in "Create `a.py` in `src/`".
    pub folder: Option<&'a str>,
}

fn is_writing(word: &str) -> bool {
    [CREATING, TAKING_OUT, CHANGING].iter().any(|verbs| is_among(word, verbs))
}

/// Whether a sentence of the text opens with an instruction to write.
pub(super) fn asks_to_write(text: &str) -> bool {
    sentences(text).iter().any(|sentence| is_writing(&opening(sentence)))
}

/// The possible paths that the text does not merely read, run or point to. In background text,
/// only those count that follow an instruction to write.
pub(super) fn mentions(text: &str, is_background: bool) -> Vec<Mention<'_>> {
    sentences(text).iter().flat_map(|sentence| in_sentence(sentence, is_background)).collect()
}

fn in_sentence<'a>(sentence: &[&'a str], is_background: bool) -> Vec<Mention<'a>> {
    let plain: Vec<_> = sentence.iter().map(|token| bare(token).to_lowercase()).collect();
    let has = |verbs| plain.iter().any(|word| is_among(word, verbs));
    let said = words(&plain.join(" ")).join(" ");
    if !is_writing(&opening(sentence)) && NO_CHANGE.iter().any(|phrase| said.contains(phrase)) {
        return Vec::new();
    }
    let (may_be_new, takes_out) = (has(CREATING), has(TAKING_OUT));
    let folders = sentence.iter().map(|token| bare(token)).filter(|word| word.ends_with('/'));
    let folders: Vec<_> = folders.collect();
    let folder = folders.first().copied().filter(|_| folders.len() == 1);
    let mut found = Vec::new();
    let (mut writes, mut opens_clause) = (!is_background, true);
    let (mut is_pointed_at, mut may_be_example) = (false, false);
    let mut writes_outside_brackets = None;
    for (n, (token, word)) in sentence.iter().zip(&plain).enumerate() {
        if token.starts_with('(') {
            (writes_outside_brackets, opens_clause) = (Some(writes), true);
        }
        let is_negated =
            word == "not" && n > 0 && is_among(&plain[n - 1], "do must should will does");
        if is_negated || word == "without" && plain.get(n + 1).is_some_and(|w| w.ends_with("ing")) {
            (writes, opens_clause) = (false, false);
        } else if is_label(token) {
            continue;
        } else if word.contains(['.', '/', '\\']) || word.ends_with("file") && word != "file" {
            if writes && !is_pointed_at {
                found.push(Mention { word: bare(token), may_be_example, may_be_new, folder });
            }
            opens_clause = false;
        } else if is_among(word, "and or then also but first finally manually") {
            opens_clause = true;
        } else if !is_among(word, "the existing") {
            let is_verb = opens_clause && !token.starts_with('`');
            // After "do not edit a.py or", the next verb is still forbidden.
            if is_verb && is_writing(word) && (n == 0 || plain[n - 1] != "or") {
                (writes, may_be_example) = (true, false);
            } else if is_verb && is_among(word, READING) && !is_second_verb(&plain[..n]) {
                writes = false;
            }
            is_pointed_at = is_among(word, POINTING) || (word == "from" && !takes_out);
            may_be_example |= is_among(word, COMPARING);
            opens_clause = false;
        }
        if token.ends_with(':') || is_among(token, "- – — | → ->") {
            opens_clause = true;
        }
        if token.ends_with(',') && !word.contains('.') {
            (may_be_example, is_pointed_at) = (false, false);
        }
        if token.trim_end_matches([',', '.', ':']).ends_with(')')
            && let Some(before) = writes_outside_brackets.take()
        {
            (writes, may_be_example, is_pointed_at) = (before, false, false);
        }
    }
    found
}

/// In "Write and run a test in a.py", the reading verb takes nothing away from the writing one.
/// Neither does one that describes the new code, as in "Add a test: verify totals in a.py".
fn is_second_verb(before: &[String]) -> bool {
    before.iter().any(|word| is_writing(word)) && !before.iter().any(|word| is_file_like(word))
}

fn is_file_like(word: &str) -> bool {
    word.contains('.') && word.contains(char::is_alphabetic)
}

/// Whether it is a task's number or tag, such as `T012`, `1.2`, `[P]` or `[US1]`.
fn is_label(token: &str) -> bool {
    let is_numbered = token.contains(|c: char| c.is_ascii_digit());
    (token.starts_with('[') && token.ends_with(']'))
        || (is_numbered && token.chars().filter(|c| c.is_alphabetic()).count() <= 1)
}

fn opening(sentence: &[&str]) -> String {
    let first = sentence.iter().find(|token| !is_label(token));
    first.map(|token| bare(token).to_lowercase()).unwrap_or_default()
}

/// A token without the quotes and punctuation around it.
fn bare(token: &str) -> &str {
    if let Some(code) = token.split('`').nth(1) {
        return code;
    }
    let word = token.trim_start_matches(['(', '"', '\'', '“', '‘']);
    let ends = ['.', ',', ';', ':', '!', '?', '"', '\'', '”', '’', ')'];
    word.trim_end_matches(ends).trim_end_matches("'s")
}

/// Each sentence's tokens. Inline code stays in one token, so a command is never taken apart.
fn sentences(text: &str) -> Vec<Vec<&str>> {
    let mut in_code = false;
    let tokens = text.split(|c: char| {
        in_code ^= c == '`';
        !in_code && (c.is_whitespace() || "，。、：；（）".contains(c))
    });
    let tokens: Vec<_> = tokens.filter(|token| !token.is_empty()).collect();
    let ends_sentence = |token: &&str| {
        token.ends_with(['.', ';', '!', '?'])
            && !is_among(token.trim_start_matches('('), "e.g. i.e. cf. etc. vs.")
    };
    tokens.split_inclusive(ends_sentence).map(<[_]>::to_vec).collect()
}
