//! Whether a decision is about a plan as it stands, although a formatter may have rewritten it.
//!
//! Decisions name a text by its digest. Local ones are compared through the saved copy of that
//! text, and a gate file also carries the digest of the text's meaning, for other clones.

use phaselock_gate::Statement;
use phaselock_slice::{Plan, Section, Tier};

use crate::{project::Project, sys::files, text::digest, tree::objects};

fn of_text(text: &str) -> Option<String> {
    Plan::parse(text).ok().map(|plan| digest(plan.meaning()))
}

fn of_saved_copy(project: &Project, id: &str) -> Option<String> {
    let copy = files::read_source(&objects::path(project, id));
    of_text(&copy.filter(|copy| digest(copy) == id)?)
}

/// The digest of the text that a gate rests on. A review puts its own after a colon.
fn text_digest(signed: &str) -> &str {
    signed.split(':').next().unwrap_or(signed)
}

/// Whether `text` says the same as the plan whose digest is `decided`.
pub fn is_same(project: &Project, decided: &str, text: &str) -> bool {
    digest(text) == decided
        || of_saved_copy(project, decided).is_some_and(|saved| Some(saved) == of_text(text))
}

/// Whether a plan's approval, or the review of one of its slices, rests on this `plan`, whose text
/// has the digest `current`.
pub fn is_about_plan(project: &Project, gate: &Statement, current: &str, plan: &Plan) -> bool {
    let signed = text_digest(&gate.digest);
    let meaning = || gate.meaning.clone().or_else(|| of_saved_copy(project, signed));
    signed == current || meaning() == Some(digest(plan.meaning()))
}

/// Whether a gate approves this section.
pub fn is_about_section(gate: &Statement, section: &Section) -> bool {
    gate.digest == digest(&section.text) || gate.meaning == Some(digest(section.meaning()))
}

/// The meaning of the text that a new gate's digest names: the plan, which now reads `text`, one
/// of its sections, or a saved copy.
pub fn to_sign(project: &Project, signed: &str, text: &str) -> Option<String> {
    let (signed, plan) = (text_digest(signed), Plan::parse(text).ok()?);
    if digest(text) == signed {
        return Some(digest(plan.meaning()));
    }
    let mut sections = Tier::Complex.sections().iter().filter_map(|name| plan.section(name));
    match sections.find(|section| digest(&section.text) == signed) {
        Some(section) => Some(digest(section.meaning())),
        None => of_saved_copy(project, signed),
    }
}
