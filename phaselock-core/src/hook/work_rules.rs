//! Finds the rules for the work at hand: a slice that has opened, and files just written.

use std::collections::BTreeSet;

use phaselock_glob::has_wildcard;
use phaselock_lint::language_of;
use phaselock_slice::Plan;
use writ::{Index, Query, Rule};

use crate::{
    access::Access,
    lint,
    project::Project,
    rules::{
        bearing::{self, Text, Work},
        sent::SendReason,
    },
    sys::files,
    tree::objects,
};

/// Any others come with a later write.
const MOST_IN_A_MESSAGE: usize = 4;

/// A larger file is a tool's output, and is not searched for cues.
const LARGEST_SEARCHED: u64 = 512 * 1024;

/// A rule's id, why it is to be sent, and the sign that brought it.
pub type Chosen = (String, SendReason, String);

type Result<T> = std::result::Result<T, writ::Error>;

/// The rules for what the open slice is about to do, by its files and the approved plan's text.
pub fn for_slice(
    project: &Project,
    access: &Access,
    index: &Index,
    sent: &BTreeSet<String>,
) -> Result<Vec<Chosen>> {
    let paths = &access.facts.open_files;
    let rules = candidates(index, paths, sent)?;
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let prose = text_of_slice(project, access).unwrap_or_default();
    let work = paths.iter().map(|path| Work {
        path,
        is_new: !has_wildcard(path) && !project.file(path).exists(),
        text: Text::Planned(&prose),
    });
    let found = bearing::on(&rules, &Vec::from_iter(work)).into_iter().take(MOST_IN_A_MESSAGE);
    let sign = |found: &bearing::Bearing| match found.code.trim() {
        "" => found.path.to_owned(),
        code => format!("`{code}` in the plan"),
    };
    Ok(found.map(|found| (found.rule.id.clone(), SendReason::Slice, sign(&found))).collect())
}

fn text_of_slice(project: &Project, access: &Access) -> Option<String> {
    let text = objects::load(project, &access.state.active()?.digest).ok()?;
    let plan = Plan::parse(&String::from_utf8_lossy(&text)).ok()?;
    Some(bearing::text_for(access.writable.slice.as_ref()?, plan.slices(), plan.body()))
}

/// The rules for these kinds of file, and for the code that the work has added to them.
/// `first_written` holds the files that are new to the conversation.
pub fn for_writes(
    project: &Project,
    access: &Access,
    index: &Index,
    [written, first_written]: [&[String]; 2],
    sent: &BTreeSet<String>,
) -> Result<Vec<Chosen>> {
    let rules = candidates(index, written, sent)?;
    let mut chosen = Vec::<Chosen>::new();
    for path in written {
        let file = project.file(path);
        if rules.is_empty() || chosen.len() >= MOST_IN_A_MESSAGE {
            break;
        }
        let Ok(size) = file.metadata().map(|found| found.len()) else { continue };
        let after = (size <= LARGEST_SEARCHED).then(|| files::read_source(&file)).flatten();
        let work = |before| work_on(path, before, after.as_deref().unwrap_or_default());
        // A team can have hundreds of rules for one path, which must not trickle in at each write.
        let is_due = |rule: &&Rule| {
            (!rule.cues.is_empty() || first_written.contains(path))
                && chosen.iter().all(|(other, ..)| *other != rule.id)
        };
        // The earlier text may have to come from git, so it is fetched only if it could matter.
        let possible = bearing::on(rules.iter().filter(is_due), &[work(None)]);
        let before = match possible.iter().any(|found| !found.rule.cues.is_empty()) {
            true => lint::text_before_work(project, &access.state, path).unwrap_or_default(),
            false => None,
        };
        let found = bearing::on(possible.iter().map(|it| it.rule), &[work(before.as_deref())]);
        chosen.extend(found.iter().map(|found| {
            let reason = if found.code.is_empty() { SendReason::Path } else { SendReason::Cue };
            (found.rule.id.clone(), reason, found.sign())
        }));
    }
    chosen.truncate(MOST_IN_A_MESSAGE);
    Ok(chosen)
}

fn work_on<'a>(path: &'a str, before: Option<&'a str>, after: &'a str) -> Work<'a> {
    let text = Text::Written { before: before.unwrap_or_default(), after };
    Work { path, is_new: before.is_none(), text }
}

/// The unsent rules that have cues, and the most severe of those that have only paths.
fn candidates(index: &Index, paths: &[String], sent: &BTreeSet<String>) -> Result<Vec<Rule>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let mut query = Query::new("");
    (query.paths, query.skip_always) = (paths.to_vec(), true);
    // A `file:` cue counts in any language, so these are not narrowed by language.
    let mut rules = index.outlines_with_cues(&query)?;
    query.languages =
        paths.iter().filter_map(|path| language_of(path)).map(str::to_owned).collect();
    let cued = rules.iter().filter(|rule| !rule.paths.is_empty()).count();
    query.limit = MOST_IN_A_MESSAGE + sent.len() + cued;
    rules.extend(index.for_paths(&query)?.into_iter().filter(|rule| rule.cues.is_empty()));
    rules.retain(|rule| !sent.contains(&rule.id));
    Ok(rules)
}
