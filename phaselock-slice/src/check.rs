//! What makes a plan fit to show to a person.

use crate::{Pattern, Plan, Problem, Slice, Tier, graph, plan::Lines, prose};

const MOST_PATCH_FILES: usize = 3;

/// What [`Plan::check`] needs to know about the project. The default is an empty one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Surroundings {
    /// The project's existing files, relative to its root, sorted.
    pub files: Vec<String>,
    /// The most existing files that one slice may match.
    pub most_files: usize,
    /// Paths that need at least the given tier.
    pub tiers: Vec<(Pattern, Tier)>,
    /// Tells whether a path is protected, which means that no plan may open it.
    pub is_protected: fn(&str) -> bool,
    /// Further patterns that no plan may list, each with what is wrong with it.
    pub refused: Vec<(Pattern, String)>,
}

impl Default for Surroundings {
    fn default() -> Self {
        Self {
            files: Vec::new(),
            most_files: 50,
            tiers: Vec::new(),
            is_protected: |_| false,
            refused: Vec::new(),
        }
    }
}

impl Surroundings {
    fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a String> {
        let start = self.files.partition_point(|file| file.as_str() < prefix);
        self.files[start..].iter().take_while(move |file| file.starts_with(prefix))
    }

    fn fault(&self, file: &Pattern, tier: Tier) -> Option<String> {
        let named = !file.is_wildcard();
        let needed = self.tiers.iter().filter(|(paths, _)| named && paths.matches(file.as_str()));
        let needed = needed.map(|(_, tier)| *tier).max().filter(|needed| *needed > tier);
        if let Some(fault) = file.fault() {
            Some(fault)
        } else if (self.is_protected)(file.as_str()) {
            Some("is protected, and no plan can open it; ask the person to change it".into())
        } else if let Some((_, fault)) = self.refused.iter().find(|(it, _)| it == file) {
            Some(fault.clone())
        } else if file.as_str().starts_with("path/to/") {
            Some("is a placeholder; name the real file".into())
        } else if named && self.under(&format!("{file}/")).next().is_some() {
            Some(format!("is a folder; name its files, or write \"{file}/**\""))
        } else if !named && tier == Tier::Patch {
            Some(
                "is a wildcard; a patch names its files, so list them or use `tier: standard`"
                    .into(),
            )
        } else {
            needed.map(|needed| format!("needs `tier: {needed}` in this project"))
        }
    }
}

impl Plan {
    /// Every problem, in line order. A plan without problems can be approved.
    pub fn check(&self, project: &Surroundings) -> Vec<Problem> {
        let order = graph::order(self);
        let first = order.as_ref().ok().and_then(|order| order.first().copied());
        let mut problems = order.err().unwrap_or_default();
        for (slice, lines) in self.slices.iter().zip(&self.lines) {
            self.check_slice(slice, lines, project, &mut problems);
        }
        problems.extend(self.shape_problem(first));
        self.check_prose(&mut problems);
        problems.sort();
        problems
    }

    fn check_slice(
        &self,
        slice: &Slice,
        lines: &Lines,
        project: &Surroundings,
        problems: &mut Vec<Problem>,
    ) {
        let id = &slice.id;
        let mut report = |line, message| problems.push(Problem::at(line, message));
        let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
        if id.is_empty() || id.len() > 64 || !id.chars().all(is_plain) {
            report(
                lines.id,
                format!("the id `{id}` must be up to 64 letters, digits, `-`, `_` or `.`"),
            );
        }
        if slice.files.is_empty() {
            report(lines.id, format!("slice `{id}` has no files; list what it writes"));
        }
        let mut matched: Vec<&String> = Vec::new();
        for (file, line) in slice.files.iter().zip(&lines.files) {
            match project.fault(file, self.tier) {
                Some(fault) => report(*line, format!("`{file}` {fault}")),
                None => {
                    matched.extend(project.under(file.literal_prefix()).filter(|f| file.matches(f)))
                }
            }
        }
        matched.sort_unstable();
        matched.dedup();
        // An exploration is bounded by the lines that it changes instead.
        if matched.len() > project.most_files && self.tier != Tier::Explore {
            let (count, most) = (matched.len(), project.most_files);
            report(
                lines.files[0],
                format!(
                    "slice `{id}` matches {count} existing files, over the limit of {most}; \
                     narrow or split it"
                ),
            );
        }
    }

    fn shape_problem(&self, first: Option<usize>) -> Option<Problem> {
        let Some(last) = self.lines.last() else {
            return Some(Problem::at(
                1,
                "the plan has no slices; declare one, with `id` and `files`",
            ));
        };
        match self.tier {
            Tier::Patch if self.slices.len() > 1 || last.files.len() > MOST_PATCH_FILES => {
                let message = "a patch is one slice of at most three files; use `tier: standard`";
                Some(Problem::at(last.id, message))
            }
            Tier::Explore if self.slices.len() > 1 => {
                Some(Problem::at(last.id, "an exploration is one slice; use `tier: standard`"))
            }
            Tier::Complex => {
                let (slice, lines) = (&self.slices[first?], &self.lines[first?]);
                let other = slice.files.iter().find(|file| !is_test(file.as_str()))?;
                let message = format!(
                    "a complex plan starts with a slice of tests, but `{}` has `{other}`; \
                     put tests first",
                    slice.id
                );
                Some(Problem::at(lines.id, message))
            }
            _ => None,
        }
    }

    fn check_prose(&self, problems: &mut Vec<Problem>) {
        let mut in_code = false;
        let mut placeholders = Vec::new();
        for (text, line) in self.body().lines().zip(self.body_line..) {
            in_code ^= text.trim_start().starts_with("```");
            if !in_code && prose::is_placeholder(text) {
                placeholders.push(line);
                problems.push(Problem::at(line, "this is placeholder text; write the real thing"));
            }
        }
        if self.tier.sections().is_empty()
            && placeholders.is_empty()
            && !prose::has_real_text(self.body())
        {
            problems.push(Problem::at(
                self.body_line,
                match self.tier {
                    Tier::Explore => "say in a sentence what you are looking for",
                    _ => "say in a sentence what the patch does",
                },
            ));
        }
        problems.extend(self.tier.sections().iter().filter_map(|name| self.section_problem(name)));
    }

    fn section_problem(&self, name: &str) -> Option<Problem> {
        let (line, fault) = match self.section(name) {
            Some(section) if prose::has_real_text(&section.text) => return None,
            Some(section) => {
                (section.line, "is empty or a placeholder; write at least a sentence".to_owned())
            }
            None => (self.body_line, format!("is missing; a {} plan needs `## {name}`", self.tier)),
        };
        Some(Problem::at(line, format!("the section \"{name}\" {fault}")))
    }
}

fn is_test(path: &str) -> bool {
    let usual = [
        "test", "tests", "testing", "testdata", "spec", "specs", "conftest", "phpunit", "e2e",
        "fixtures",
    ];
    path.split(|c: char| !c.is_alphanumeric()).any(|word| {
        usual.iter().any(|usual| word.eq_ignore_ascii_case(usual))
            || ["Test", "Tests", "Spec"].iter().any(|ending| word.ends_with(ending))
    })
}
