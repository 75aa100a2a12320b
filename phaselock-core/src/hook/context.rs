//! Composes one message to the agent: notes, findings, the state and rules, each once.

use phaselock_gate::Phase;
use phaselock_lint::{Finding, language_of};
use writ::{Briefing, Index, Query};

use super::{Hook, LONGEST_CONTEXT, Moment, Verdict, session::Session};
use crate::{
    Report,
    error::Result,
    project::Project,
    standing::Standing,
    state::State,
    store,
    text::{clip, json, short_digest},
};

const RULES_HEADING: &str =
    "Project rules that apply (`phaselock rules show ID` gives one in full):";
const MOST_RULES_BY_PATH: usize = 3;

/// What one event brings.
#[derive(Default)]
pub struct News {
    pub notes: Vec<String>,
    /// The files just written.
    pub files: Vec<String>,
    pub report: Report,
}

/// Valid JSON within `room` bytes: errors first, and a count of what is left out.
pub fn findings_json(findings: &[Finding], room: usize) -> String {
    let (mut shown, mut used) = (Vec::new(), 40);
    for mut finding in findings.iter().cloned() {
        finding.message = clip(&finding.message, 400);
        let text = json(&finding);
        // A host may have to escape angle brackets.
        used += text.len() + 1 + 5 * text.matches(['<', '>']).count();
        if used > room {
            break;
        }
        shown.push(text);
    }
    let omitted = Some(findings.len() - shown.len())
        .filter(|count| *count > 0)
        .map_or(String::new(), |count| format!(",\"omitted\":{count}"));
    format!("{{\"findings\":[{}]{omitted}}}", shown.join(","))
}

impl Session {
    pub fn take_remark(&mut self, state: &State) -> Option<String> {
        let (time, remark) =
            state.decisions.remark.as_ref().filter(|(time, _)| *time != self.remark)?;
        self.remark = *time;
        Some(format!("Phaselock: {}", clip(remark, 2500)))
    }
}

impl Hook<'_> {
    /// A start, a compaction or a prompt.
    pub(super) fn converse(&self, project: &Project) -> Result<Verdict> {
        let standing = project.standing()?;
        if self.event.moment == Moment::Start {
            project.refresh_languages();
            project.notice_host(&standing.state)?;
        } else if self.event.moment == Moment::Prompt {
            project.forget_commands(&standing.state, &self.event.conversation)?;
        }
        Ok(self
            .tell(project, standing, News::default(), LONGEST_CONTEXT)?
            .map_or(Verdict::None, Verdict::Context))
    }

    /// What the agent has not had yet, for a denial to carry.
    pub(super) fn overdue_news(&self, project: &Project, state: &State) -> Option<String> {
        let conversation = &self.event.conversation;
        let has_backlog = || {
            store::read_source(&project.session_file(conversation))
                .is_some_and(|text| !text.contains("\"undelivered\":\"\""))
        };
        if state.decisions.remark.is_none() && !has_backlog() {
            return None;
        }
        let news = project.with_session(conversation, |session| {
            Ok([
                session.take_remark(state).unwrap_or_default(),
                std::mem::take(&mut session.undelivered),
            ]
            .join("\n"))
        });
        news.ok().map(|news| news.trim().to_owned()).filter(|news| !news.is_empty())
    }

    pub(super) fn tell(
        &self,
        project: &Project,
        mut standing: Standing,
        news: News,
        room: usize,
    ) -> Result<Option<String>> {
        let Hook { event, .. } = self;
        project.with_session(&event.conversation, |session| {
            let is_told = self.is_second_firing(project, session, &news) && event.moment == Moment::After;
            if is_told || (event.moment == Moment::Compaction && !self.takes_context) {
                return Ok(None);
            }
            let mut parts: Vec<_> = news.notes.iter().cloned().chain(session.take_remark(&standing.state)).collect();
            let is_opening = event.moment != Moment::After || session.is_blank;
            let has_moved_on = is_opening && self.tell_situation(project, &mut standing, session, &mut parts);
            for run in news.report.runs.iter().filter(|run| standing.state.decisions.waivers.iter().all(|waiver| waiver.id != run.tool)) {
                parts.extend(run.trouble().filter(|_| run.blocks() || session.absent_tools.insert(run.tool.clone())).map(|trouble| format!("Phaselock: {trouble}.")));
            }
            parts.dedup();
            let mut text = clip(&parts.join("\n"), room * 2 / 3);
            if !news.report.findings.is_empty() {
                let findings = findings_json(&news.report.findings, (room - text.len()) * 3 / 4);
                text += &format!("\nPhaselock: new in this work; errors block `phaselock slice done`.\n{findings}");
            }
            let first_written = session.notice_files(&news.files);
            if project.fault.is_none() && (is_opening || !first_written.is_empty() || !news.report.findings.is_empty()) {
                let room = room.saturating_sub(text.len() + RULES_HEADING.len() + 2);
                let mut briefing = Briefing::new(session.rules_sent.clone(), project.config.rules.budget, room);
                let subjects = Subjects { is_opening, has_moved_on, first_written, findings: &news.report.findings };
                if self.choose_rules(project, &standing, session, &subjects, &mut briefing).is_err() {
                    let _ = store::remove(&project.local("index.writ"));
                    project.rebuild_later();
                }
                let (rules, sent) = briefing.finish();
                session.rules_sent = sent;
                text.extend((!rules.is_empty()).then(|| format!("\n{RULES_HEADING}\n{rules}")));
            }
            let text = text.trim();
            if !self.takes_context && !text.is_empty() {
                session.undelivered = clip(&format!("{text}\n{}", session.undelivered), LONGEST_CONTEXT);
            }
            Ok((!text.is_empty()).then(|| text.to_owned()))
        })
    }

    /// Also starts a fresh context, where the event is the first sign of one.
    fn is_second_firing(&self, project: &Project, session: &mut Session, news: &News) -> bool {
        let event = self.event;
        let is_wiped = event.moment == Moment::Compaction
            || (event.moment == Moment::Start && matches!(&*event.text, "compact" | "clear"));
        if event.moment == Moment::After && !is_wiped {
            session.is_repeat("conversation", "after");
            let contents =
                news.files.iter().filter_map(|file| store::read_source(&project.root.join(file)));
            let content = json(&(&news.notes, &news.report.findings, contents.collect::<Vec<_>>()));
            return !(news.files.is_empty() && news.notes.is_empty())
                && session.is_repeat(&self.call_key(&json(&news.files)), &content);
        }
        let is_repeat =
            session.is_repeat("conversation", if is_wiped { "wiped" } else { &event.text });
        if !is_repeat && is_wiped {
            (session.rules_sent, session.files, session.absent_tools, session.remark) =
                Default::default();
        }
        if !is_repeat && (is_wiped || (event.moment == Moment::Start && event.text == "resume")) {
            session.is_blank = true;
        }
        if !is_repeat && event.moment == Moment::Prompt && !event.text.is_empty() {
            project.note_prompt(&event.conversation, &event.text);
        }
        is_repeat
    }

    /// Says whether the state was told. A prompt need not hear that a project is plainly locked.
    fn tell_situation(
        &self,
        project: &Project,
        standing: &mut Standing,
        session: &mut Session,
        parts: &mut Vec<String>,
    ) -> bool {
        project.notice_waiting_plan(standing, 3);
        let situation = project.situation(standing);
        let is_plain = standing.facts.phase == Phase::Locked
            && standing.facts.held_files.is_empty()
            && standing.lapse.is_none()
            && !standing.opening.paused
            && standing.opening.granted.is_empty();
        let is_news = std::mem::take(&mut session.is_blank)
            || match &session.situation {
                Some(told) => *told != short_digest(&situation),
                None => !is_plain || self.event.moment == Moment::Start,
            };
        if is_news {
            session.situation = Some(short_digest(&situation));
            parts.push(situation);
        }
        is_news
    }

    fn choose_rules(
        &self,
        project: &Project,
        standing: &Standing,
        session: &Session,
        subjects: &Subjects,
        briefing: &mut Briefing,
    ) -> std::result::Result<(), writ::Error> {
        let (event, encoder) = (self.event, self.engine.encoder());
        let Some(index) = project.index_now(encoder.as_ref(), event.moment == Moment::Start) else {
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
        project.note_needed_rules(
            &event.conversation,
            needed.iter().map(|rule| rule.id.clone()).collect(),
        );
        needed.into_iter().try_for_each(|rule| briefing.add(&index, rule))?;
        let slice = &standing.facts.open_files;
        // Phaselock's own words come back as a prompt, on hosts that follow up a blocked stop.
        if event.moment == Moment::Prompt
            && !event.text.trim().is_empty()
            && !event.text.starts_with("Phaselock:")
        {
            let mut query = index
                .query(&event.text, encoder.as_ref())
                .unwrap_or_else(|_| Query::new(&event.text));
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
            let at_hand: Vec<_> =
                slice.iter().chain(&session.files).cloned().chain(named).collect();
            query.languages = project.languages(&at_hand);
            // A folder's wildcard could hold any file.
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
}

/// What the rules of one message are chosen by, besides a prompt.
struct Subjects<'a> {
    is_opening: bool,
    has_moved_on: bool,
    first_written: Vec<String>,
    findings: &'a [Finding],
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
