//! Chooses the rules for one message: by findings, by the prompt, and by the files at hand.

use phaselock_lint::{Finding, language_of};
use writ::{Briefing, Index, Query};

use super::{call::Hook, session::Session};
use crate::{
    access::Access,
    host::Moment,
    project::Project,
    rules::{index, languages, prompts},
};

const MOST_RULES_BY_PATH: usize = 3;

/// What the rules of one message are chosen by, besides a prompt.
pub struct Subjects<'a> {
    /// The message is the first of a context, or answers a prompt.
    pub is_opening: bool,
    /// The state has changed since the agent was last told of it.
    pub has_moved_on: bool,
    /// Files that this conversation has written for the first time.
    pub first_written: Vec<String>,
    pub findings: &'a [Finding],
}

/// Adds to `briefing` the `always` rules, then those behind findings, those that fit the prompt,
/// and those for the files at hand.
pub fn choose(
    hook: &Hook,
    project: &Project,
    access: &Access,
    session: &Session,
    subjects: &Subjects,
    briefing: &mut Briefing,
) -> std::result::Result<(), writ::Error> {
    let (event, encoder) = (hook.event, index::encoder(hook.home()));
    let Some(index) = index::at_once(project, encoder.as_ref(), event.moment == Moment::Start)
    else {
        return Ok(());
    };
    if subjects.is_opening {
        briefing.add_always(&index)?;
    }
    let mut needed = Vec::new();
    for finding in subjects.findings {
        needed.extend(
            rules_behind(&index, finding)?
                .into_iter()
                .filter(|rule| !needed.contains(rule))
                .collect::<Vec<_>>(),
        );
    }
    prompts::note_needed_rules(
        project,
        &event.conversation,
        needed.iter().map(|rule| rule.id.clone()).collect(),
    );
    needed.into_iter().try_for_each(|rule| briefing.add(&index, rule))?;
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
    }
    let mut query = Query::new("");
    query.paths = subjects
        .first_written
        .iter()
        .chain(slice.iter().filter(|_| subjects.has_moved_on))
        .cloned()
        .collect();
    query.languages =
        query.paths.iter().filter_map(|path| language_of(path)).map(str::to_owned).collect();
    (query.limit, query.skip_always) = (MOST_RULES_BY_PATH + session.rules_sent.len(), true);
    let by_path = if query.paths.is_empty() { Vec::new() } else { index.for_paths(&query)? };
    by_path
        .into_iter()
        .filter(|rule| !session.rules_sent.contains(&rule.id))
        .take(MOST_RULES_BY_PATH)
        .try_for_each(|rule| briefing.add(&index, rule))
}

/// A rule may list a whole sniff, such as `Magento2.Security.XssTemplate`, for all its codes.
fn rules_behind(
    index: &Index,
    finding: &Finding,
) -> std::result::Result<Vec<writ::Rule>, writ::Error> {
    if finding.tool == "phaselock" {
        return Ok(index.rule(&finding.rule)?.into_iter().collect());
    }
    let codes = std::iter::once(&*finding.rule)
        .chain(finding.rule.rsplit_once('.').map(|(sniff, _)| sniff));
    Ok(codes
        .map(|code| index.with_lint_code(code))
        .collect::<std::result::Result<Vec<_>, _>>()?
        .concat())
}
