//! The index: one immutable, memory-mapped file with the rules and the data for searching them.

mod best;
mod brief;
mod build;
mod evidence;
mod fitted;
mod lexical;
mod lexicon;
mod likeness;
mod search;
mod terms;
mod vectors;
mod wordings;

use std::{collections::BTreeSet, path::Path};

pub use brief::Briefing;
pub use build::IndexBuilder;
pub use evidence::Grounds;
pub(crate) use likeness::Wording;
use roaring::RoaringBitmap;
pub use search::{Hit, Query, Results, Signals, Stages};
use serde::{Deserialize, Serialize};
use terms::Kind;

use crate::{
    Encoder, Rule,
    container::{Container, Format},
    error::Result,
};

/// Raise the version whenever the analyser changes too, because the index stores its terms.
const FORMAT: Format = Format { name: "index", magic: b"WRITINDX", version: 2, sections: 10 };

/// The sections of the file, in the order in which `build` writes them.
#[derive(Clone, Copy)]
enum Section {
    Meta,
    Mean,
    /// Version 1 has something else here, which is no longer read.
    Wordings,
    Severities,
    Offsets,
    Sketch,
    Lexicon,
    Postings,
    Rows,
    Rules,
}

#[derive(Serialize, Deserialize)]
struct Meta {
    dimensions: usize,
    model: Option<String>,
    globs: BTreeSet<String>,
    note: String,
}

/// A searchable rule book. It may be shared between threads.
pub struct Index {
    file: Container,
    meta: Meta,
}

impl Index {
    /// Maps an index and checks its checksum.
    pub fn open(path: &Path) -> Result<Self> {
        let index = Self::open_unverified(path)?;
        index.file.verify()?;
        Ok(index)
    }

    /// Maps an index in microseconds, checking only its shape. A damaged one may then give an
    /// error or wrong results, but never a panic.
    pub fn open_unverified(path: &Path) -> Result<Self> {
        let file = Container::open(FORMAT, path)?;
        // Large pages stop short of the rules' texts, which come last, because a search reads only
        // a few of those.
        #[cfg(target_os = "linux")]
        file.prefer_large_pages(Section::Rows as usize);
        Self::new(file)
    }

    fn new(file: Container) -> Result<Self> {
        let meta = serde_json::from_slice(file.section(Section::Meta as usize));
        let index =
            Self { meta: meta.map_err(|_| FORMAT.damaged("its description is unreadable"))?, file };
        let is_whole = index.vectors().holds(index.len())
            && index.floats(Section::Mean).len() == index.meta.dimensions;
        if is_whole { Ok(index) } else { Err(FORMAT.damaged("its vectors do not fit its rules")) }
    }

    /// Writes the index, replacing any earlier file in one step. Refuses to replace a newer format.
    pub fn save(&self, path: &Path) -> Result<()> {
        self.file.save(path)
    }

    /// How many rules it holds.
    pub fn len(&self) -> usize {
        self.bytes(Section::Severities).len()
    }

    /// Whether it holds no rule.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The text given to [`IndexBuilder::note`].
    pub fn note(&self) -> &str {
        &self.meta.note
    }

    /// Whether its vectors came from this encoder.
    pub fn is_embedded_by(&self, encoder: &Encoder) -> bool {
        self.meta.model == Some(encoder.id())
    }

    /// Whether it has an earlier format. It still works, but one built afresh ranks better.
    pub fn is_outdated(&self) -> bool {
        self.file.version() < FORMAT.version
    }

    /// Every rule, in order of id.
    pub fn rules(&self) -> impl Iterator<Item = Result<Rule>> {
        (0..self.len() as u32).map(|n| self.read(n))
    }

    /// The rule with this id.
    pub fn rule(&self, id: &str) -> Result<Option<Rule>> {
        let (mut low, mut high) = (0, self.len() as u32);
        while low < high {
            let middle = low.midpoint(high);
            let rule: Rule = self.read(middle)?;
            match rule.id.as_str().cmp(id) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Ok(Some(rule)),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        Ok(None)
    }

    /// The rules that go into every conversation.
    pub fn always(&self) -> Result<Vec<Rule>> {
        self.read_all(self.tagged(Kind::Always, [""])?)
    }

    /// The rules that list [cues](Rule::cues) and pass the query's filters.
    pub fn with_cues(&self, query: &Query) -> Result<Vec<Rule>> {
        self.read_all(self.tagged(Kind::Cued, [""])? & self.allowed(query)?)
    }

    /// The rules that list a linter's code.
    pub fn with_lint_code(&self, code: &str) -> Result<Vec<Rule>> {
        self.read_all(self.tagged(Kind::LintCode, [code])?)
    }

    /// Up to `limit` rules whose own globs match one of the query's paths, in its languages;
    /// the most severe first.
    pub fn for_paths(&self, query: &Query) -> Result<Vec<Rule>> {
        let matching =
            self.tagged(Kind::Glob, self.globs_matching(&query.paths))? & self.allowed(query)?;
        let mut numbers: Vec<_> = matching.into_iter().collect();
        numbers
            .sort_by_key(|n| std::cmp::Reverse(self.bytes(Section::Severities).get(*n as usize)));
        self.read_all(numbers.into_iter().take(query.limit))
    }

    fn globs_matching<'a>(&'a self, paths: &'a [String]) -> impl Iterator<Item = &'a str> {
        let matches = |glob: &&str| {
            paths.iter().any(|path| phaselock_glob::Dialect::RULE.matches(glob, path))
        };
        self.meta.globs.iter().map(String::as_str).filter(matches)
    }

    /// The rules that pass the query's filters. A rule that applies to any language or path is
    /// stored under a tag with an empty name.
    fn allowed(&self, query: &Query) -> Result<RoaringBitmap> {
        let mut allowed = RoaringBitmap::new();
        allowed.insert_range(0..self.len() as u32);
        if !query.languages.is_empty() {
            let names: Vec<_> = query.languages.iter().map(|name| name.to_lowercase()).collect();
            allowed &= self.tagged(Kind::Language, names.iter().map(String::as_str).chain([""]))?;
        }
        if !query.paths.is_empty() && !self.meta.globs.is_empty() {
            allowed &= self.tagged(Kind::Glob, self.globs_matching(&query.paths).chain([""]))?;
        }
        if query.skip_always {
            allowed -= self.tagged(Kind::Always, [""])?;
        }
        Ok(allowed)
    }

    fn tagged<'a>(
        &self,
        kind: Kind,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<RoaringBitmap> {
        let mut union = RoaringBitmap::new();
        for name in names {
            union |=
                self.postings(&kind.key(name))?.map(|postings| postings.rules).unwrap_or_default();
        }
        Ok(union)
    }

    fn postings(&self, key: &[u8]) -> Result<Option<lexicon::Postings<'_>>> {
        let found = crate::with_fst(self.bytes(Section::Lexicon), |fst| fst.get(key));
        let Some(at) = found.ok_or(FORMAT.damaged("its lexicon is unreadable"))? else {
            return Ok(None);
        };
        let postings = lexicon::postings(self.bytes(Section::Postings), at.value() as usize);
        postings.map(Some).ok_or(FORMAT.damaged("its postings are unreadable"))
    }

    fn read<T: serde::de::DeserializeOwned>(&self, n: u32) -> Result<T> {
        let offsets = self
            .file
            .array::<u64>(Section::Offsets as usize)
            .get(n as usize..)
            .and_then(<[u64]>::first_chunk);
        let text = offsets.and_then(|[start, end]| {
            self.bytes(Section::Rules).get(*start as usize..*end as usize)
        });
        text.and_then(|text| serde_json::from_slice(text).ok())
            .ok_or(FORMAT.damaged("a rule is unreadable"))
    }

    fn read_all(&self, numbers: impl IntoIterator<Item = u32>) -> Result<Vec<Rule>> {
        numbers.into_iter().map(|n| self.read(n)).collect()
    }

    fn bytes(&self, section: Section) -> &[u8] {
        self.file.section(section as usize)
    }

    fn floats(&self, section: Section) -> &[f32] {
        self.file.array(section as usize)
    }

    fn wordings(&self) -> wordings::Wordings<'_> {
        let section = if self.is_outdated() { &[] } else { self.bytes(Section::Wordings) };
        wordings::Wordings::new(section, self.len(), self.meta.dimensions)
    }

    fn vectors(&self) -> vectors::Vectors<'_> {
        let (rows, sketch) = (self.bytes(Section::Rows), self.bytes(Section::Sketch));
        vectors::Vectors { dimensions: self.meta.dimensions, rows, sketch }
    }
}
