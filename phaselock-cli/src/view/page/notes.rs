//! What is shown under a line of a diff: findings with their rules, and last round's comments.

use maud::{Markup, html};
use phaselock_core::{Comment, LastLook, Review};
use phaselock_lint::{Finding, Severity};
use writ::Rule;

use super::markdown;
use crate::view::one_line;

pub struct Note {
    /// The line of the new text that it follows, or zero for the whole file.
    pub line: usize,
    pub markup: Markup,
}

fn finding(finding: &Finding, rule: Option<&Rule>) -> Note {
    let is_error = finding.severity == Severity::Error;
    let markup = html! {
        div.note.finding.error[is_error] {
            p.note-head {
                b { (if is_error { "Error" } else { "Warning" }) } " "
                code { (finding.rule) } " from " (finding.tool)
            }
            p { (finding.message) }
            @if let Some(rule) = rule {
                details {
                    summary { "The rule " (rule.id) ": " (rule.title) }
                    (markdown::prose(&format!("{}\n\n{}", rule.statement, rule.details)))
                }
            }
        }
    };
    Note { line: finding.line as usize, markup }
}

pub fn earlier_comment(comment: &Comment) -> Markup {
    html! {
        div.note.earlier {
            p.note-head { b { "You said last time" } " " code { (one_line(&comment.place())) } }
            @if !comment.quote.is_empty() { pre.quote { (comment.quote) } }
            p.said { (comment.text) }
        }
    }
}

pub fn on_file(path: &str, review: Option<&Review>, last_look: Option<&LastLook>) -> Vec<Note> {
    let findings = review.into_iter().flat_map(|review| {
        let here = review.evidence.findings.iter().filter(|found| found.path == path);
        here.map(|found| finding(found, review.rules.get(&found.rule)))
    });
    let comments = last_look.into_iter().flat_map(|look| &look.comments);
    let comments = comments.filter(|comment| comment.path == path).map(|comment| Note {
        line: if comment.is_on_removed { 0 } else { comment.line.max(comment.end_line) },
        markup: earlier_comment(comment),
    });
    findings.chain(comments).collect()
}
