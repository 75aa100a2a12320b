//! What `rules why` and `rules check` say of the rules that were sent.

use console::style;
use phaselock_core::{RuleUse, SendReason, SentRule, SentRules};

use super::{counted, lines, one_line};

const MOST_NAMED: usize = 10;

fn cause(SentRule { reason, detail, .. }: &SentRule) -> String {
    match reason {
        SendReason::Always => "It goes into every conversation.".into(),
        SendReason::Prompt => "It fitted a prompt.".into(),
        SendReason::Finding => format!("There was a finding: {detail}."),
        SendReason::Path => format!("The agent wrote {detail}."),
        SendReason::Cue => format!("The agent added {detail}."),
        SendReason::Slice => format!("A slice opened with {detail}."),
        SendReason::Dependency => format!("{detail} depends on it."),
        _ => detail.clone(),
    }
}

pub fn why(sent: &SentRules) -> String {
    let Some(conversation) = &sent.conversation else {
        return "No rule has been sent yet.".into();
    };
    let entry = |rule: &SentRule| {
        format!(
            "{}  {}  {}\n    {}",
            style(one_line(&rule.time)).dim(),
            style(one_line(&format!("[{}]", rule.id))).bold(),
            one_line(&rule.title),
            one_line(&cause(rule))
        )
    };
    format!("Sent in the conversation {}:\n{}", one_line(conversation), lines(&sent.rules, entry))
}

/// Whole lines, or nothing before the first conversation.
pub fn usage(usage: &RuleUse) -> String {
    let mut text = String::new();
    if !usage.most.is_empty() {
        let most = usage.most.iter().map(|(id, times)| format!("{id} ({times})"));
        let (span, most) = (counted(usage.conversations, "conversation"), Vec::from_iter(most));
        text += &(one_line(&format!("Sent most in {span}: {}.", most.join(", "))) + "\n");
    }
    if usage.conversations > 0 && !usage.never.is_empty() {
        let (named, rest) = usage.never.split_at(usage.never.len().min(MOST_NAMED));
        let more = match rest.len() {
            0 => String::new(),
            count => format!(", and {count} more that `--json` lists"),
        };
        text += &(one_line(&format!("Never sent: {}{more}.", named.join(", "))) + "\n");
    }
    text
}
