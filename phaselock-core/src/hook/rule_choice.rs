//! Chooses the rules for one message: by findings, by the prompt, and by the work at hand.

use std::collections::BTreeSet;

use phaselock_lint::{Finding, language_of};
use writ::{Briefing, Index, Query};

use super::{call::Hook, session::Session, work_rules};
use crate::{
    access::Access,
    host::Moment,
    project::Project,
    rules::{
        index, languages, prompts,
        sent::{self, SendReason, SentRule},
    },
};

type Result<T> = std::result::Result<T, writ::Error>;

/// What the rules of one message are chosen by, besides a prompt.
pub struct Subjects<'a> {
    /// The message is the first of a context, or answers a prompt.
    pub is_opening: bool,
    /// The state has changed since the agent was last told of it.
    pub has_moved_on: bool,
    /// The files just written.
    pub written: &'a [String],
    /// Files that this conversation has written for the first time.
    pub first_written: Vec<String>,
    pub findings: &'a [Finding],
}

/// Adds to `briefing` the `always` rules, then those behind findings, those that fit the prompt,
/// and those for the work at hand. It logs why each was sent.
pub fn choose(
    hook: &Hook,
    project: &Project,
    access: &Access,
    session: &Session,
    subjects: &Subjects,
    briefing: &mut Briefing,
) -> Result<()> {
    let (event, encoder) = (hook.event, index::encoder(hook.home()));
    let Some(index) = index::at_once(project, encoder.as_ref(), event.moment == Moment::Start)
    else {
        return Ok(());
    };
    let (_, known) = briefing.clone().finish();
    let mut reasons = Reasons { index: &index, known, sent: Vec::new() };
    if subjects.is_opening {
        briefing.add_always(&index)?;
        reasons.note(briefing, SendReason::Always, "")?;
    }
    let mut needed = BTreeSet::new();
    for finding in subjects.findings {
        for rule in rules_behind(&index, finding)? {
            if needed.insert(rule.id.clone()) {
                briefing.add(&index, rule)?;
                let detail = format!("{} in {}", finding.rule, finding.path);
                reasons.note(briefing, SendReason::Finding, &detail)?;
            }
        }
    }
    prompts::note_needed_rules(project, &event.conversation, needed);
    let slice = &access.facts.open_files;
    // Some hosts send our reason for blocking a stop back to us as a prompt, which needs no rules.
    if event.moment == Moment::Prompt
        && !event.text.trim().is_empty()
        && !event.text.starts_with("Phaselock:")
    {
        let mut query =
            index.query(&event.text, encoder.as_ref()).unwrap_or_else(|_| Query::new(&event.text));
        let words = query
            .text
            .split(|c: char| c.is_whitespace() || "`'\"(),@".contains(c))
            .map(|word| word.trim_end_matches(['.', ':', '?']));
        let named = words
            .filter(|word| {
                language_of(word).is_some()
                    && (word.contains('/') || project.root.join(word).exists())
            })
            .map(str::to_owned);
        let at_hand: Vec<_> = slice.iter().chain(&session.files).cloned().chain(named).collect();
        query.languages = languages::for_search(project, &at_hand);
        // A slice such as `src/**` could hold any kind of file, so then no rule is left out by
        // path.
        if at_hand.iter().all(|path| !path.ends_with('*')) {
            query.paths = at_hand;
        }
        briefing.add_relevant(&index, &query)?;
        reasons.note(briefing, SendReason::Prompt, "")?;
    }
    let written = [subjects.written, &subjects.first_written];
    let mut for_work = work_rules::for_writes(project, access, &index, written, &reasons.known)?;
    if subjects.has_moved_on {
        for_work.extend(work_rules::for_slice(project, access, &index, &reasons.known)?);
    }
    for (id, reason, sign) in for_work {
        index.rule(&id)?.map(|rule| briefing.add(&index, rule)).transpose()?;
        reasons.note(briefing, reason, &sign)?;
    }
    sent::note(project, &event.conversation, reasons.sent);
    Ok(())
}

/// Why each rule came into a briefing.
struct Reasons<'a> {
    index: &'a Index,
    /// The ids that the agent had, and those that are accounted for in `sent`.
    known: BTreeSet<String>,
    sent: Vec<SentRule>,
}

impl Reasons<'_> {
    /// Puts down to `reason` whatever the briefing has gained since the last note.
    fn note(&mut self, briefing: &Briefing, reason: SendReason, detail: &str) -> Result<()> {
        let (_, now) = briefing.clone().finish();
        let gained = now.difference(&self.known).filter_map(|id| self.index.rule(id).transpose());
        let gained = gained.collect::<Result<Vec<_>>>()?;
        self.sent.extend(gained.iter().map(|rule| {
            let needs_it = gained.iter().find(|other| other.depends_on.contains(&rule.id));
            match needs_it.filter(|_| reason != SendReason::Always) {
                Some(other) => SentRule::new(rule, SendReason::Dependency, &other.id),
                None => SentRule::new(rule, reason, detail),
            }
        }));
        self.known = now;
        Ok(())
    }
}

/// A rule may list a whole sniff, such as `Magento2.Security.XssTemplate`, for all its codes.
fn rules_behind(index: &Index, finding: &Finding) -> Result<Vec<writ::Rule>> {
    if finding.tool == "phaselock" {
        return Ok(index.rule(&finding.rule)?.into_iter().collect());
    }
    let codes = std::iter::once(&*finding.rule)
        .chain(finding.rule.rsplit_once('.').map(|(sniff, _)| sniff));
    Ok(codes.map(|code| index.with_lint_code(code)).collect::<Result<Vec<_>>>()?.concat())
}
