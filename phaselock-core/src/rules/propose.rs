//! Rules that the agent suggests. They are not in force until a person approves.

use phaselock_lint::Check;
use writ::{IndexBuilder, Rule, RuleBook};

use super::{audit, book};
use crate::{
    error::{Result, invalid, refuse},
    layout::{PROPOSALS, RULES},
    project::Project,
    state::{answer::Comment, journal},
    sys::files,
    text::{clip, digest},
};

/// A safe file name for a rule. If the id had to be altered, a digest keeps the name unique.
pub fn file_name(id: &str) -> String {
    let plain: String = id
        .chars()
        .take(100)
        .map(|c| if c.is_alphanumeric() || c == '-' || c == '_' { c } else { '_' })
        .collect();
    if plain == id { format!("{id}.md") } else { format!("{plain}-{}.md", &digest(id)[..8]) }
}

fn one_rule(text: &str) -> Result<Rule> {
    let mut book = RuleBook::default();
    book.read("proposal.md", text.as_bytes());
    match (book.problems.first(), book.rules.pop()) {
        (Some(problem), _) => invalid(problem.to_string()),
        (None, Some(rule))
            if book.rules.is_empty() && (rule.title != rule.id || !rule.statement.is_empty()) =>
        {
            Ok(rule)
        }
        _ => invalid("a proposal is one rule: front matter with an `id`, a title, and what to do"),
    }
}

/// The path and text of each proposal that parses as one rule.
pub fn waiting(project: &Project) -> impl Iterator<Item = (String, String)> {
    let files = files::entries(&project.root.join(PROPOSALS))
        .into_iter()
        .filter(|file| file.extension().is_some_and(|end| end == "md"));
    files
        .filter_map(|file| Some((project.relative(&file), files::read_source(&file)?)))
        .filter(|(_, text)| one_rule(text).is_ok())
}

/// The path that a proposed rule would get once approved. A faulty or duplicate rule is refused. A
/// check that runs a program is not tried, because nobody has approved it yet.
pub fn destination(project: &Project, text: &str) -> Result<String> {
    let (rule, book) = (one_rule(text)?, book::load(project, true));
    let path = format!("{RULES}/{}", file_name(&rule.id));
    if book.has(&rule.id) || project.root.join(&path).exists() {
        return refuse(format!("a rule has the id {} already; choose another", rule.id));
    } else if let Some(id) = rule
        .depends_on
        .iter()
        .chain(&rule.conflicts_with)
        .chain(&rule.related)
        .find(|id| !book.has(id))
    {
        return refuse(format!("{} links to {id}, which does not exist", rule.id));
    }
    let has_command =
        book::checks_of(&rule).is_ok_and(|checks| checks.iter().any(Check::runs_a_program));
    if let Some(fault) =
        (!has_command).then(|| audit::disprove(&rule, &project.root).pop()).flatten()
    {
        return refuse(fault);
    }
    match IndexBuilder::new(book.rules).build()?.near_duplicate(&rule)? {
        Some(twin) => refuse(format!(
            "this is a near duplicate of {} ({}), which says it already",
            twin.id, twin.title
        )),
        None => Ok(path),
    }
}

/// Checks a rule in Markdown against the existing ones, and leaves it for a person to approve.
/// Gives its path.
pub fn propose_rule(project: &Project, markdown: &str) -> Result<String> {
    let path = destination(project, markdown)?.replacen(RULES, PROPOSALS, 1);
    if let Some((waiting, _)) = waiting(project).find(|(_, text)| text == markdown) {
        return Ok(waiting);
    }
    files::publish(&project.root.join(&path), markdown)?;
    journal::log(project, "propose", &path);
    Ok(path)
}

/// Makes a proposed rule of a reviewer's comment, with the code that it is on as the bad example.
pub fn from_comment(project: &Project, comment: &Comment) -> Result<String> {
    let text = comment.text.split_whitespace().collect::<Vec<_>>().join(" ");
    if text.is_empty() {
        return invalid("write the comment first; it becomes the rule's text");
    }
    let book = book::load(project, true);
    let is_free =
        |id: &String| !book.has(id) && !project.root.join(PROPOSALS).join(file_name(id)).exists();
    let id = (1..).map(|n| format!("TEAM-{n:03}")).find(is_free).unwrap_or_default();
    let language = phaselock_lint::language_of(&comment.path);
    let languages = language.map_or(String::new(), |name| format!("languages: [{name}]\n"));
    let title = clip(text.split(". ").next().unwrap_or(&text).trim_end_matches('.'), 100);
    let statement = text.trim_start_matches('#');
    let mut rule = format!("---\nid: {id}\n{languages}---\n\n# {title}\n\n{statement}\n");
    if let Some(language) = language.filter(|_| !comment.quote.trim().is_empty()) {
        let fence = "`".repeat(3.max(comment.quote.matches('`').count() + 1));
        rule += &format!("\n## Bad\n\n{fence}{language}\n{}\n{fence}\n", comment.quote);
    }
    propose_rule(project, &rule)
}
