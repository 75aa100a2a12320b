//! Fits rules into an agent's context.

use std::collections::BTreeSet;

use super::{Index, Query, likeness::Wording};
use crate::{Rule, error::Result};

/// Prose has about four bytes to a token, and rules have a little fewer because they contain code.
const BYTES_PER_TOKEN: f32 = 3.5;
const MOST_IN_FULL: usize = 2;
const SHORTEST_LINE: usize = 60;
const LONGEST_LINE: usize = 200;

/// The rules for one message to an agent. Each starts with `[ID]`.
#[derive(Clone, Debug)]
pub struct Briefing {
    sent: BTreeSet<String>,
    text: String,
    /// `room` is the bytes left in the message, and `budget` the bytes left for ranked rules.
    room: usize,
    budget: usize,
    in_full: usize,
    chosen: Vec<Wording>,
}

impl Briefing {
    /// `sent` holds the ids that the agent already has. Ranked rules get `tokens`; the whole
    /// text stays within `bytes`.
    pub fn new(sent: BTreeSet<String>, tokens: usize, bytes: usize) -> Self {
        let budget = (tokens as f32 * BYTES_PER_TOKEN) as usize;
        Self { sent, text: String::new(), room: bytes, budget, in_full: 0, chosen: Vec::new() }
    }

    /// Adds the `always` rules, which do not count against the token budget. They go in full, or as
    /// one line each if the message is too small. Any that still do not fit are left for the next
    /// message.
    pub fn add_always(&mut self, index: &Index) -> Result<()> {
        let rules: Vec<_> =
            index.always()?.into_iter().filter(|rule| !self.sent.contains(&rule.id)).collect();
        let fits = rules.iter().map(|rule| full(rule).len()).sum::<usize>() <= self.room;
        let share = self.room / rules.len().max(1);
        for rule in &rules {
            let most = share.saturating_sub(rule.id.len() + 7).max(SHORTEST_LINE);
            self.push(&rule.id, &if fits { full(rule) } else { summary(rule, most) });
        }
        Ok(())
    }

    /// Searches, and adds each hit that has enough [evidence](super::Hit::evidence). For most of
    /// what people type to an agent, that is none.
    pub fn add_relevant(&mut self, index: &Index, query: &Query) -> Result<()> {
        let results = index.search(&Query { skip_always: true, ..query.clone() })?;
        for (rank, hit) in results.hits.iter().filter(|hit| hit.evidence >= 0.0).enumerate() {
            // Only the top ranks are sent in full. If those were sent earlier, a weaker rule does
            // not take their place.
            if rank >= MOST_IN_FULL {
                self.in_full = MOST_IN_FULL;
            }
            self.add(index, index.read(hit.number)?)?;
        }
        Ok(())
    }

    /// Adds one rule and those that it depends on, unless it was sent or repeats another.
    pub fn add(&mut self, index: &Index, rule: Rule) -> Result<()> {
        let wording = Wording::new(&rule);
        if self.sent.contains(&rule.id) || self.chosen.iter().any(|chosen| chosen.repeats(&wording))
        {
            self.chosen.push(wording);
            return Ok(());
        }
        let mut group = vec![rule];
        let mut next = 0;
        while let Some(needs) = group.get(next).map(|rule| rule.depends_on.clone()) {
            for id in needs {
                if !self.sent.contains(&id) && group.iter().all(|rule| rule.id != id) {
                    group.extend(index.rule(&id)?);
                }
            }
            next += 1;
        }
        let needed: usize = group[1..].iter().map(|rule| line(rule).len()).sum();
        let links = self.links(&group[0]);
        let room = self.budget.min(self.room).saturating_sub(needed + links.len());
        // A rule is sent in full only if that leaves a quarter of the room for the next few rules'
        // one-line summaries.
        let in_full = Some(full(&group[0]))
            .filter(|text| self.in_full < MOST_IN_FULL && text.len() <= room * 3 / 4);
        let brief = || {
            Some(summary(&group[0], room / 2))
                .filter(|_| self.in_full == 0 && room > 2 * LONGEST_LINE)
        };
        let first = in_full.or_else(brief).unwrap_or_else(|| line(&group[0]));
        if first.len() > room {
            return Ok(());
        }
        self.in_full += 1;
        self.budget -= first.len() + links.len() + needed;
        self.push(&group[0].id, &(first + &links));
        group[1..].iter().for_each(|rule| self.push(&rule.id, &line(rule)));
        self.chosen.push(wording);
        self.chosen.extend(group[1..].iter().map(Wording::new));
        Ok(())
    }

    /// The text, and the ids that the agent has once it is sent.
    pub fn finish(self) -> (String, BTreeSet<String>) {
        (self.text.trim_end().to_owned(), self.sent)
    }

    fn links(&self, rule: &Rule) -> String {
        let opposed = self
            .chosen
            .iter()
            .filter(|other| other.conflicts_with.contains(&rule.id))
            .map(|other| &other.id);
        let conflicts: BTreeSet<_> =
            rule.conflicts_with.iter().chain(opposed).map(String::as_str).collect();
        let related = rule
            .related
            .iter()
            .filter(|id| !self.sent.contains(*id) && self.in_full < MOST_IN_FULL);
        let lists = [
            ("Conflicts with", conflicts.into_iter().collect::<Vec<_>>()),
            ("Related:", related.map(String::as_str).collect()),
        ];
        lists
            .iter()
            .filter(|(_, ids)| !ids.is_empty())
            .map(|(label, ids)| format!("{label} {}.\n", ids.join(", ")))
            .collect()
    }

    fn push(&mut self, id: &str, text: &str) {
        if text.len() <= self.room {
            self.room -= text.len();
            self.text += text;
            self.sent.insert(id.to_owned());
        }
    }
}

fn full(rule: &Rule) -> String {
    // An `always` rule is sent without its details, which would cost tokens in every conversation,
    // unless its statement ends in a colon that introduces them.
    let details = if rule.always && !rule.statement.ends_with(':') { "" } else { &rule.details };
    format!(
        "{}\n",
        format!("[{}] {}\n{}\n{details}", rule.id, rule.title, rule.statement).trim_end()
    )
}

fn summary(rule: &Rule, most: usize) -> String {
    // An imported rule's title is the chain of headings above it, which many rules share. A long
    // one is shortened by dropping the outer headings first.
    let starts = std::iter::once(0).chain(rule.title.match_indices(": ").map(|(at, _)| at + 2));
    let title = starts
        .map(|start| &rule.title[start..])
        .reduce(|kept, next| if kept.len() > most / 2 { next } else { kept });
    let title = title.unwrap_or_default();
    let title = if title.len() < rule.title.len() {
        &title[..title.floor_char_boundary(most / 3)]
    } else {
        title
    };
    let words = [title, ":"].concat()
        + " "
        + &rule.statement.split_whitespace().collect::<Vec<_>>().join(" ");
    let cut = words.floor_char_boundary(most);
    format!("[{}] {}{}\n", rule.id, &words[..cut], if cut < words.len() { "…" } else { "" })
}

fn line(rule: &Rule) -> String {
    summary(rule, LONGEST_LINE)
}
