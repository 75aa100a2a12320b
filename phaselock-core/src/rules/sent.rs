//! The local log of the rules that were sent to the agent, and why. It holds no prompt's text.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use writ::Rule;

use crate::{
    error::{Result, refuse},
    project::Project,
    state::journal,
    sys::clock::{now, timestamp},
};

const LOG: &str = "sent";
const MOST_NAMED: usize = 5;

/// Why a rule was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SendReason {
    /// It goes into every conversation.
    Always,
    /// It fitted a prompt.
    Prompt,
    /// A linter or a check found it broken.
    Finding,
    /// Its kind of file was written.
    Path,
    /// A write added code that one of its cues names.
    Cue,
    /// It fitted the files or the plan of a slice that opened.
    Slice,
    /// Another rule that was sent depends on it.
    Dependency,
}

/// One sending of one rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SentRule {
    /// When, in RFC 3339.
    pub time: String,
    /// The rule's id.
    pub id: String,
    /// The rule's title at that time.
    pub title: String,
    /// Why it was sent.
    pub reason: SendReason,
    /// The finding, file, code or rule that brought it. It is empty for the other reasons.
    pub detail: String,
}

impl SentRule {
    pub(crate) fn new(rule: &Rule, reason: SendReason, detail: &str) -> Self {
        let (id, title) = (rule.id.clone(), rule.title.clone());
        Self { time: timestamp(now()), id, title, reason, detail: detail.to_owned() }
    }
}

/// The rules that one conversation was sent, the oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SentRules {
    /// The host's id of the conversation. There is none if no rule has been sent yet.
    pub conversation: Option<String>,
    /// What it was sent.
    pub rules: Vec<SentRule>,
}

/// How much the rules in force are used. The `always` rules are left out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RuleUse {
    /// How many conversations the log holds.
    pub conversations: usize,
    /// The five rules that were sent most, each with how often.
    pub most: Vec<(String, usize)>,
    /// The ids of those that were never sent, the team's own first.
    pub never: Vec<String>,
}

pub fn note(project: &Project, conversation: &str, rules: Vec<SentRule>) {
    if !rules.is_empty() {
        let conversation = Some(conversation.to_owned());
        journal::append(project, LOG, &SentRules { conversation, rules });
    }
}

/// What was sent in the latest conversation whose id starts with `start`.
pub fn in_conversation(project: &Project, start: &str) -> Result<SentRules> {
    let messages: Vec<SentRules> = journal::records(project, LOG);
    let ids = || messages.iter().rev().filter_map(|message| message.conversation.as_ref());
    let found = ids().find(|id| *id == start).or_else(|| ids().find(|id| id.starts_with(start)));
    let conversation = found.cloned();
    if conversation.is_none() && !start.is_empty() {
        return refuse(format!(
            "no rule was sent in a conversation `{start}`; leave the id out for the latest one"
        ));
    }
    let own = messages.into_iter().filter(|message| message.conversation == conversation);
    Ok(SentRules { rules: own.flat_map(|message| message.rules).collect(), conversation })
}

pub fn usage(project: &Project, rules: &[Rule]) -> RuleUse {
    let messages: Vec<SentRules> = journal::records(project, LOG);
    let mut times = BTreeMap::<&str, usize>::new();
    for sent in messages.iter().flat_map(|message| &message.rules) {
        *times.entry(&sent.id).or_default() += 1;
    }
    let counted = rules.iter().filter(|rule| !rule.always);
    let (never, mut most): (Vec<_>, Vec<_>) = counted
        .map(|rule| (rule.id.clone(), times.get(&*rule.id).copied().unwrap_or(0)))
        .partition(|(_, times)| *times == 0);
    most.sort_by_key(|(_, times)| Reverse(*times));
    most.truncate(MOST_NAMED);
    let conversations = messages.iter().map(|message| &message.conversation);
    RuleUse {
        conversations: std::collections::BTreeSet::from_iter(conversations).len(),
        most,
        never: never.into_iter().map(|(id, _)| id).collect(),
    }
}
