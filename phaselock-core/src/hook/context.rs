//! Composes one message to the agent: notes, findings, the state and rules, each once.

use phaselock_gate::Phase;
use phaselock_lint::Finding;
use writ::Briefing;

use super::{
    call::{self, Hook},
    rule_choice::{self, Subjects},
    session::{self, Session},
};
use crate::{
    access::{self, Access, person},
    error::Result,
    host::{LONGEST_CONTEXT, Moment, Start, Verdict},
    ledger::source_edits,
    lint::report::Report,
    project::Project,
    rules::{index, languages, prompts, sources::summary},
    state::{State, command::Occasion, store},
    status,
    sys::{clock::now, files},
    text::{clip, json, short_digest},
};

const RULES_HEADING: &str =
    "Project rules that apply (`phaselock rules show ID` gives one in full):";

/// What there is to tell the agent after one event.
#[derive(Default)]
pub struct News {
    pub notes: Vec<String>,
    /// The files just written.
    pub files: Vec<String>,
    pub report: Report,
    /// The call wrote a plan.
    pub has_planned: bool,
    /// The call was `phaselock wait`, which prints the decision itself.
    pub has_waited: bool,
    /// The call may have opened the next slice, whose files and rules are then told.
    pub may_have_opened: bool,
}

/// Valid JSON within `room` bytes: errors first, and a count of what is left out.
pub fn findings_json(findings: &[Finding], room: usize) -> String {
    let (mut shown, mut used) = (Vec::new(), 40);
    for mut finding in findings.iter().cloned() {
        finding.message = clip(&finding.message, 400);
        let text = json(&finding);
        // Gemini's reply spells each angle bracket in six characters, so room is left for that.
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

/// Answers a conversation's start, a compaction or a prompt.
pub fn converse(hook: &Hook, project: &Project) -> Result<Verdict> {
    let is_prompt = hook.event.moment == Moment::Prompt;
    let access = call::access(
        hook,
        project,
        if is_prompt { Occasion::TurnEnded } else { Occasion::NextCall },
    )?;
    source_edits::catch_up(project);
    if hook.event.moment == Moment::Start {
        languages::refresh(project);
        person::notice_host(project, &access.state)?;
    }
    Ok(tell(hook, project, access, News::default(), LONGEST_CONTEXT)?
        .map_or(Verdict::None, Verdict::Context))
}

/// News that has not reached the agent yet. A denial carries it, since every host shows those.
pub fn overdue_news(hook: &Hook, project: &Project, state: &State) -> Option<String> {
    let conversation = &hook.event.conversation;
    if state.decisions.remark.is_none() && !session::has_undelivered(project, conversation) {
        return None;
    }
    let news = session::update(project, conversation, |session| {
        Ok([
            session.take_remark(state).unwrap_or_default(),
            std::mem::take(&mut session.undelivered),
        ]
        .join("\n"))
    });
    news.ok().map(|news| news.trim().to_owned()).filter(|news| !news.is_empty())
}

/// The message for this event, in at most `room` bytes; none if there is nothing new to say.
pub fn tell(
    hook: &Hook,
    project: &Project,
    mut access: Access,
    mut news: News,
    room: usize,
) -> Result<Option<String>> {
    if !access.state.untold.is_empty() && hook.event.moment != Moment::Compaction {
        news.notes.extend(store::update(project, |state| Ok(std::mem::take(&mut state.untold)))?);
    }
    let Hook { event, .. } = hook;
    session::update(project, &event.conversation, |session| {
        let is_told =
            is_second_firing(hook, project, session, &news) && event.moment == Moment::After;
        if is_told || (event.moment == Moment::Compaction && !hook.takes_context) {
            return Ok(None);
        }
        session.has_written |= news.has_planned || !news.files.is_empty();
        if event.moment == Moment::Prompt || news.has_waited || !news.files.is_empty() {
            session.caught_up = now();
        }
        let remark = session.take_remark(&access.state).filter(|_| !news.has_waited);
        let mut parts: Vec<_> = news.notes.iter().cloned().chain(remark).collect();
        let is_opening = event.moment != Moment::After || session.is_blank || news.may_have_opened;
        let has_moved_on =
            is_opening && tell_situation(hook, project, &mut access, session, &mut parts);
        for run in
            news.report.runs.iter().filter(|run| {
                access.state.decisions.waivers.iter().all(|waiver| waiver.id != run.tool)
            })
        {
            parts.extend(
                run.trouble()
                    .filter(|_| run.blocks() || session.absent_tools.insert(run.tool.clone()))
                    .map(|trouble| format!("Phaselock: {trouble}.")),
            );
        }
        parts.dedup();
        let mut text = clip(&parts.join("\n"), room * 2 / 3);
        if !news.report.findings.is_empty() {
            let findings = findings_json(&news.report.findings, (room - text.len()) * 3 / 4);
            text += &format!(
                "\nPhaselock: new in this work; errors block `phaselock slice done`.\n{findings}"
            );
        }
        let first_written = session.notice_files(&news.files);
        if project.fault.is_none()
            && (is_opening || !news.files.is_empty() || !news.report.findings.is_empty())
        {
            let room = room.saturating_sub(text.len() + RULES_HEADING.len() + 2);
            let loaded = summary::loaded_by(project, hook.host, event.moment == Moment::Start);
            let mut briefing =
                Briefing::new(&session.rules_sent | &loaded, project.config.rules.budget, room);
            let subjects = Subjects {
                is_opening,
                has_moved_on,
                written: &news.files,
                first_written,
                findings: &news.report.findings,
            };
            if rule_choice::choose(hook, project, &access, session, &subjects, &mut briefing)
                .is_err()
            {
                let _ = files::remove(&project.local("index.writ"));
                index::rebuild_later(project);
            }
            let (rules, sent) = briefing.finish();
            session.rules_sent = &sent - &loaded;
            text.extend((!rules.is_empty()).then(|| format!("\n{RULES_HEADING}\n{rules}")));
        }
        let text = text.trim();
        if !hook.takes_context && !text.is_empty() {
            session.undelivered =
                clip(&format!("{text}\n{}", session.undelivered), LONGEST_CONTEXT);
        }
        Ok((!text.is_empty()).then(|| text.to_owned()))
    })
}

/// Whether a hook that is registered twice has just reported this same event. If the event shows
/// that the context was wiped, this also forgets what the conversation was told.
fn is_second_firing(hook: &Hook, project: &Project, session: &mut Session, news: &News) -> bool {
    let event = hook.event;
    let is_wiped = event.moment == Moment::Compaction
        || (event.moment == Moment::Start && event.start == Start::Wiped);
    if event.moment == Moment::After && !is_wiped {
        session.is_repeat("conversation", "after");
        let contents =
            news.files.iter().filter_map(|file| files::read_source(&project.root.join(file)));
        let content = json(&(&news.notes, &news.report.findings, contents.collect::<Vec<_>>()));
        return !(news.files.is_empty() && news.notes.is_empty())
            && session.is_repeat(&call::key(hook, &json(&news.files)), &content);
    }
    let content =
        if is_wiped { "wiped".into() } else { format!("{:?} {}", event.start, event.text) };
    let is_repeat = session.is_repeat("conversation", &content);
    if !is_repeat && is_wiped {
        (session.rules_sent, session.files, session.absent_tools, session.remark) =
            Default::default();
    }
    if !is_repeat && (is_wiped || (event.moment == Moment::Start && event.start == Start::Resumed))
    {
        session.is_blank = true;
    }
    if !is_repeat && event.moment == Moment::Prompt && !event.text.is_empty() {
        prompts::note_prompt(project, &event.conversation, &event.text);
    }
    is_repeat
}

/// Adds the state to `parts` if it is news, and says whether it did. That a project is merely
/// locked is news only at a conversation's start.
fn tell_situation(
    hook: &Hook,
    project: &Project,
    access: &mut Access,
    session: &mut Session,
    parts: &mut Vec<String>,
) -> bool {
    access::notice_waiting_plan(project, access, 3);
    let situation = status::situation(project, access);
    let is_plain = access.facts.phase == Phase::Locked
        && access.facts.held_files.is_empty()
        && access.lapse.is_none()
        && !access.writable.paused
        && access.writable.granted.is_empty();
    let is_news = std::mem::take(&mut session.is_blank)
        || match &session.situation {
            Some(told) => *told != short_digest(&situation),
            None => !is_plain || hook.event.moment == Moment::Start,
        };
    if is_news {
        session.situation = Some(short_digest(&situation));
        parts.push(situation);
    }
    is_news
}
