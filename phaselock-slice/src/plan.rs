//! The plan format.

use std::{cmp::Ordering, fmt};

use serde::{Deserialize, Serialize};
use serde_saphyr::Spanned;

use crate::{Pattern, Section, meaning, prose};

const VERSION: u32 = 1;
const LARGEST_PLAN: usize = 4 << 20;

/// How much a plan must say, and how many approvals it takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tier {
    /// Needs a sentence, and one slice of at most three named files.
    #[serde(alias = "Patch")]
    Patch,
    /// Needs the sections Call path, Invariants and Seams.
    #[default]
    #[serde(alias = "Standard")]
    Standard,
    /// Needs the standard sections, a Failure modes section, and a first slice of tests.
    #[serde(alias = "Complex")]
    Complex,
    /// For a bug whose place is unknown. Needs a sentence, and one slice that may have any globs.
    #[serde(alias = "Explore")]
    Explore,
}

/// A higher tier may open all that a lower one may. An exploration comes just after a patch.
impl Ord for Tier {
    fn cmp(&self, other: &Self) -> Ordering {
        let order = [Self::Patch, Self::Explore, Self::Standard, Self::Complex];
        let rank = |tier| order.iter().position(|known| known == tier);
        rank(self).cmp(&rank(other))
    }
}

impl PartialOrd for Tier {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Tier {
    /// The sections that this tier asks for, in order.
    pub fn sections(self) -> &'static [&'static str] {
        match self {
            Self::Patch | Self::Explore => &[],
            Self::Standard => &prose::SECTIONS[..3],
            Self::Complex => &prose::SECTIONS,
        }
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Patch => "patch",
            Self::Standard => "standard",
            Self::Complex => "complex",
            Self::Explore => "explore",
        })
    }
}

/// A set of files that is written, checked and reviewed together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Slice {
    /// Unique in the plan.
    pub id: String,
    /// The slices that must be approved first.
    pub after: Vec<String>,
    /// What it may write.
    pub files: Vec<Pattern>,
    /// A shell command that must pass before review.
    pub verify: Option<String>,
}

/// Something wrong in a plan, and its repair.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, thiserror::Error)]
#[error("line {line}: {message}")]
#[non_exhaustive]
pub struct Problem {
    /// The line in the file, counted from one.
    pub line: usize,
    /// What is wrong and how to repair it.
    pub message: String,
}

impl Problem {
    pub(crate) fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }
}

/// A parsed plan. It may still fail [`Plan::check`].
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) tier: Tier,
    pub(crate) slices: Vec<Slice>,
    pub(crate) lines: Vec<Lines>,
    pub(crate) body_line: usize,
    body: String,
    title: String,
    sections: Vec<Section>,
}

/// The line numbers of one slice's parts in the plan file.
#[derive(Clone, Debug)]
pub(crate) struct Lines {
    pub id: usize,
    pub after: Vec<usize>,
    pub files: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FrontMatter {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    tier: Tier,
    slices: Vec<Declared>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declared {
    id: Spanned<String>,
    after: Option<Vec<Spanned<String>>>,
    files: Vec<Spanned<String>>,
    verify: Option<String>,
}

impl Plan {
    /// Removes a byte-order mark and turns CRLF into LF. An approval signs this form of the text.
    pub fn normalise(text: &str) -> String {
        text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
    }

    /// Reads YAML front matter and Markdown, of at most 4 MiB.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        if text.len() > LARGEST_PLAN {
            return Err(Problem::at(1, "the plan is over the limit of 4 MiB; split it"));
        }
        let text = Self::normalise(text);
        let lines: Vec<_> = text.lines().collect();
        let is_fence = |line: &&str| line.trim_end() == "---";
        let open =
            lines.iter().position(|line| !line.trim().is_empty()).filter(|n| is_fence(&lines[*n]));
        let open = open.ok_or(Problem::at(
            1,
            "start with `---`, then `tier:` and `slices:`, on lines that end with LF or CRLF",
        ))?;
        let length = lines[open + 1..].iter().position(is_fence);
        let close =
            open + 1 + length.ok_or(Problem::at(open + 1, "end the front matter with `---`"))?;
        let version = |line: &&str| line.strip_prefix("version:")?.trim().parse::<u32>().ok();
        if let Some(found) = lines[..close].iter().find_map(version).filter(|n| *n > VERSION) {
            let message = format!("this plan has format version {found}; upgrade to read it");
            return Err(Problem::at(open + 1, message));
        }
        let front: FrontMatter =
            serde_saphyr::from_str(&lines[..close].join("\n")).map_err(|error| {
                let line = error.location().map_or(1, |at| at.line() as usize);
                let hint = "lists go in brackets, and a glob in quotes";
                Problem::at(
                    line,
                    format!("{}; correct the front matter ({hint})", error.without_snippet()),
                )
            })?;
        let (body, body_line) = (lines[close + 1..].join("\n"), close + 2);
        let (title, sections) = prose::outline(&body, body_line);
        let (slices, lines) = front.slices.into_iter().map(Declared::split).unzip();
        Ok(Self { tier: front.tier, slices, lines, body_line, body, title, sections })
    }

    /// The declared tier.
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// The slices as declared; [`Schedule`](crate::Schedule) orders them.
    pub fn slices(&self) -> &[Slice] {
        &self.slices
    }

    /// The first heading. It is empty if there is none, or if it opens one of the known sections.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// All the Markdown after the front matter.
    pub fn body(&self) -> &str {
        &self.body
    }

    /// A text that two plans share if their parsed front matter and their Markdown say the same,
    /// however a formatter has laid them out.
    pub fn meaning(&self) -> String {
        let mut text = format!("{}\n", self.tier);
        for Slice { id, after, files, verify } in &self.slices {
            let files: Vec<_> = files.iter().map(Pattern::as_str).collect();
            text += &format!("slice {id:?} {after:?} {files:?} {verify:?}\n");
        }
        text + &meaning::of_markdown(&self.body)
    }

    /// A section by its name in [`Tier::sections`].
    pub fn section(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name == name)
    }
}

impl Declared {
    fn split(self) -> (Slice, Lines) {
        let line = |item: &Spanned<String>| item.referenced.line() as usize;
        let after = self.after.unwrap_or_default();
        let lines = Lines {
            id: line(&self.id),
            after: after.iter().map(line).collect(),
            files: self.files.iter().map(line).collect(),
        };
        let slice = Slice {
            id: self.id.value,
            after: after.into_iter().map(|id| id.value).collect(),
            files: self.files.iter().map(|file| Pattern::new(&file.value)).collect(),
            verify: self.verify.filter(|command| !command.trim().is_empty()),
        };
        (slice, lines)
    }
}
