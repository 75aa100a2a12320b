//! What a person says along with a decision, and how it is put to the agent.

use serde::Deserialize;

use super::file_diff::FileDiff;
use crate::{
    error::{Result, invalid},
    state::answer::Comment,
    text::clip,
};

const LONGEST_QUOTE: usize = 600;

/// What a person says along with a decision.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Feedback {
    /// About the whole.
    pub reason: String,
    /// About particular lines.
    pub comments: Vec<Comment>,
    /// For stray changes: the files that the decision is about. With none, it is about all.
    pub paths: Vec<String>,
    /// With the approval of a plan or a slice: how many halts the agent may then go past.
    /// `usize::MAX` means all.
    pub ahead: Option<usize>,
}

impl Feedback {
    /// Reads what a person typed. Each line of the form `path:line: text` is a comment.
    pub fn parse(typed: &str) -> Self {
        let reason: Vec<_> = typed.lines().filter(|line| Comment::parse(line).is_none()).collect();
        Self {
            reason: reason.join("\n").trim().to_owned(),
            comments: typed.lines().filter_map(Comment::parse).collect(),
            ..Self::default()
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.reason.trim().is_empty() && self.comments.is_empty()
    }

    pub(crate) fn require_words(&self) -> Result<()> {
        match self.is_empty() {
            true => invalid("give a reason; it is what the agent works from"),
            false => Ok(()),
        }
    }

    /// The same, with each comment quoting its lines from the files that were shown.
    pub(crate) fn quoting(&self, files: &[FileDiff]) -> Self {
        let comments = self.comments.iter().map(|comment| with_quote(comment, files)).collect();
        Self { comments, ..self.clone() }
    }

    /// The text that follows the sentence which says what was decided.
    pub(crate) fn for_agent(&self) -> String {
        let mut text = match self.reason.trim() {
            "" => String::new(),
            reason => format!(" Their reason: {reason}"),
        };
        text.extend((!self.comments.is_empty()).then_some("\nTheir comments:"));
        for comment in &self.comments {
            text += &format!("\n{}: {}", comment.place(), comment.text);
            text.extend(comment.quote.lines().map(|line| format!("\n    | {line}")));
        }
        text
    }
}

pub fn with_quote(comment: &Comment, files: &[FileDiff]) -> Comment {
    let texts = files.iter().find(|file| file.path == comment.path).and_then(FileDiff::texts);
    let lines = texts.filter(|_| comment.quote.is_empty() && comment.line > 0).map(|[old, new]| {
        let lines = if comment.is_on_removed { old } else { new }.lines().skip(comment.line - 1);
        Vec::from_iter(lines.take(comment.end_line.saturating_sub(comment.line) + 1)).join("\n")
    });
    let quote = clip(lines.as_ref().unwrap_or(&comment.quote), LONGEST_QUOTE);
    Comment { quote, ..comment.clone() }
}

#[cfg(test)]
mod tests {
    use super::{super::file_diff::of_texts, Feedback};

    #[test]
    fn the_agent_gets_each_comments_path_line_code_and_text() {
        let feedback = Feedback::parse("Nearly\na.py:2-3: name these\nb.py:1: and here");
        assert_eq!(
            feedback.quoting(&[of_texts("a.py", "", "one\ntwo\nthree\nfour\n")]).for_agent(),
            " Their reason: Nearly\nTheir comments:\na.py:2-3: name these\n    | two\n    | three\n\
             b.py:1: and here"
        );
    }
}
