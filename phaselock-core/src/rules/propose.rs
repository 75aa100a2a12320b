//! Rules that the agent suggests. They are not in force until a person approves.

use writ::{IndexBuilder, Rule, RuleBook};

use crate::{
    Engine,
    error::{Result, invalid, refuse},
    project::{PROPOSALS, Project, RULES},
    store,
};

pub(super) fn file_name(id: &str) -> String {
    let plain: String = id
        .chars()
        .take(100)
        .map(|c| if c.is_alphanumeric() || c == '-' || c == '_' { c } else { '_' })
        .collect();
    if plain == id {
        format!("{id}.md")
    } else {
        format!("{plain}-{}.md", &crate::text::digest(id)[..8])
    }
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

impl Project<'_> {
    /// The path and text of the first proposal that is a rule.
    pub fn pending_proposal(&self) -> Option<(String, String)> {
        let files = store::entries(&self.root.join(PROPOSALS))
            .into_iter()
            .filter(|file| file.extension().is_some_and(|end| end == "md"));
        files
            .filter_map(|file| Some((self.relative(&file), store::read_source(&file)?)))
            .find(|(_, text)| one_rule(text).is_ok())
    }

    /// Where a proposal would go, if it adds something. None of its code is run.
    pub fn place_for_proposal(&self, text: &str) -> Result<String> {
        let (rule, book) = (one_rule(text)?, self.rule_book(true));
        let path = format!("{RULES}/{}", file_name(&rule.id));
        if book.has(&rule.id) || self.root.join(&path).exists() {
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
            rule.check.as_ref().is_some_and(|check| check.to_string().contains("\"command\":"));
        if let Some(fault) =
            (!has_command).then(|| super::audit::disprove(&rule, &self.root).pop()).flatten()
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
}

impl Engine {
    /// Checks a rule in Markdown against the existing ones, and leaves it for a person to approve.
    /// Gives its path.
    pub fn propose_rule(&self, markdown: &str) -> Result<String> {
        let project = self.project()?;
        let path = project.place_for_proposal(markdown)?.replacen(RULES, PROPOSALS, 1);
        if let Some((waiting, _)) = project.pending_proposal().filter(|(_, text)| text == markdown)
        {
            return Ok(waiting);
        }
        store::publish(&project.root.join(&path), markdown)?;
        project.log("propose", &path);
        Ok(path)
    }
}
