//! Detects rules that are near duplicates of each other.

use std::sync::OnceLock;

use super::terms::Analyser;
use crate::Rule;

/// A rule's words in the form used for comparing. They are stemmed at most once, and only if
/// another rule is near enough in length to be compared with it.
#[derive(Clone, Debug)]
pub(crate) struct Wording {
    pub id: String,
    pub conflicts_with: Vec<String>,
    length: usize,
    text: String,
    stems: OnceLock<Vec<String>>,
}

impl Wording {
    pub fn new(rule: &Rule) -> Self {
        let length = rule.statement.len();
        let mut text = if length < 20 { rule.embedding_text() } else { rule.statement.clone() };
        text.truncate(text.floor_char_boundary(400));
        let (id, conflicts_with) = (rule.id.clone(), rule.conflicts_with.clone());
        Self { id, conflicts_with, length, text, stems: OnceLock::new() }
    }

    fn stems(&self) -> &[String] {
        self.stems.get_or_init(|| Analyser::new(false).stems(&self.text))
    }

    /// Whether two rules say the same in nearly the same words.
    pub fn repeats(&self, other: &Self) -> bool {
        if self.length.max(other.length) > 2 * self.length.min(other.length) + 20
            || self.conflicts_with.contains(&other.id)
            || other.conflicts_with.contains(&self.id)
        {
            return false;
        }
        let (own, others) = (self.stems(), other.stems());
        let shared = own.iter().filter(|stem| others.binary_search(stem).is_ok()).count();
        shared > 0 && shared * 5 >= (own.len() + others.len() - shared) * 4
    }
}
