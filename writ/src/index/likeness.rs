//! Detects rules that are near duplicates of each other.

use super::terms::Analyser;
use crate::Rule;

/// A rule's words in the form used for comparing. They are stemmed once, and can then be compared
/// with any number of other rules.
#[derive(Clone, Debug)]
pub(crate) struct Wording {
    pub id: String,
    pub conflicts_with: Vec<String>,
    length: usize,
    stems: Vec<String>,
}

impl Wording {
    pub fn new(rule: &Rule) -> Self {
        let length = rule.statement.len();
        let text = if length < 20 { rule.embedding_text() } else { rule.statement.clone() };
        let stems = Analyser::new(false).stems(&text[..text.floor_char_boundary(400)]);
        Self { id: rule.id.clone(), conflicts_with: rule.conflicts_with.clone(), length, stems }
    }

    /// Whether two rules say the same in nearly the same words.
    pub fn repeats(&self, other: &Self) -> bool {
        if self.length.max(other.length) > 2 * self.length.min(other.length) + 20
            || self.conflicts_with.contains(&other.id)
            || other.conflicts_with.contains(&self.id)
        {
            return false;
        }
        let shared =
            self.stems.iter().filter(|stem| other.stems.binary_search(stem).is_ok()).count();
        shared > 0 && shared * 5 >= (self.stems.len() + other.stems.len() - shared) * 4
    }
}
