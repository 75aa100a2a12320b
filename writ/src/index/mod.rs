//! The index: one immutable, memory-mapped file with the rules and the data for searching them.

mod best;
mod brief;
mod build;
mod evidence;
mod fitted;
mod lexical;
mod lexicon;
mod likeness;
mod postings;
mod search;
mod terms;
mod vectors;
mod wordings;

use std::{borrow::Cow, collections::BTreeSet, ops::Range, path::Path};

pub use brief::Briefing;
pub use build::IndexBuilder;
pub use evidence::Grounds;
pub(crate) use likeness::Wording;
use postings::Postings;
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
        // A search reads only a few pieces of the other large sections.
        #[cfg(target_os = "linux")]
        file.prefer_large_pages(Section::Sketch as usize, Section::Lexicon as usize);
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
            match self.id_of(middle).ok_or(FORMAT.damaged("a rule is unreadable"))?.as_str().cmp(id)
            {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return self.read(middle).map(Some),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        Ok(None)
    }

    /// The rules that go into every conversation.
    pub fn always(&self) -> Result<Vec<Rule>> {
        self.read_all(self.tagged(Kind::Always, [""])?)
    }

    /// The rules that list [cues](Rule::cues) and pass the query's filters. For speed, they have
    /// only their id, severity, languages, paths, cues and `always`; [`rule`](Self::rule) gives the
    /// rest.
    pub fn outlines_with_cues(&self, query: &Query) -> Result<Vec<Rule>> {
        let cued = self.tagged(Kind::Cued, [""])? & self.allowed(query)?;
        self.read_all(cued.iter().map(|n| n.saturating_add(self.len() as u32)))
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
            if let Some(postings) = self.postings(&kind.key(name))? {
                union |= postings.rules()?;
            }
        }
        Ok(union)
    }

    fn postings(&self, key: &[u8]) -> Result<Option<Postings<'_>>> {
        let found = crate::with_fst(self.bytes(Section::Lexicon), |fst| fst.get(key));
        let found = found.ok_or(FORMAT.damaged("its lexicon is unreadable"))?;
        found.map(|at| Postings::at(self, at.value() as usize)).transpose()
    }

    /// How many of the `allowed` rules are for one of these languages.
    fn count_for_languages(&self, allowed: &RoaringBitmap, names: &[String]) -> Result<u64> {
        match names {
            [name] if allowed.len() == self.len() as u64 => {
                Ok(self.postings(&Kind::Language.key(name))?.map_or(0, |it| it.count as u64))
            }
            _ => {
                let tagged = self.tagged(Kind::Language, names.iter().map(String::as_str))?;
                Ok(allowed.intersection_len(&tagged))
            }
        }
    }

    /// The JSON of a rule. The numbers after the last rule's are those of the outlines.
    fn text(&self, n: u32) -> Option<Cow<'_, [u8]>> {
        let offsets = self.file.array::<u64>(Section::Offsets as usize);
        let [start, end] = *offsets.get(n as usize..)?.first_chunk()?;
        self.piece(Section::Rules, start as usize..end as usize)
    }

    /// The id is a rule's first key, so the rest need not be parsed.
    fn id_of(&self, n: u32) -> Option<String> {
        let text = self.text(n)?;
        let rest = text.strip_prefix(br#"{"id":"#)?;
        String::deserialize(&mut serde_json::Deserializer::from_slice(rest)).ok()
    }

    fn read<T: serde::de::DeserializeOwned>(&self, n: u32) -> Result<T> {
        let parsed = self.text(n).and_then(|text| serde_json::from_slice(&text).ok());
        parsed.ok_or(FORMAT.damaged("a rule is unreadable"))
    }

    fn read_all(&self, numbers: impl IntoIterator<Item = u32>) -> Result<Vec<Rule>> {
        numbers.into_iter().map(|n| self.read(n)).collect()
    }

    fn bytes(&self, section: Section) -> &[u8] {
        self.file.section(section as usize)
    }

    fn piece(&self, section: Section, range: Range<usize>) -> Option<Cow<'_, [u8]>> {
        self.file.piece(section as usize, range)
    }

    /// The row of a rule's vector.
    fn row(&self, rule: u32) -> Result<Cow<'_, [u8]>> {
        let length = vectors::row_length(self.meta.dimensions);
        let row = self.piece(Section::Rows, rule as usize * length..(rule as usize + 1) * length);
        row.ok_or(FORMAT.damaged("a vector is unreadable"))
    }

    fn floats(&self, section: Section) -> &[f32] {
        self.file.array(section as usize)
    }

    /// The rows of a rule's statement and asks, one after another. A rule without asks has none.
    fn wordings(&self, rule: u32) -> Cow<'_, [u8]> {
        let section = if self.is_outdated() { &[] } else { self.bytes(Section::Wordings) };
        let place = wordings::place(section, self.len(), self.meta.dimensions, rule);
        place.and_then(|place| self.piece(Section::Wordings, place)).unwrap_or_default()
    }

    fn vectors(&self) -> vectors::Vectors<'_> {
        let (rows, sketch) = (self.bytes(Section::Rows), self.bytes(Section::Sketch));
        vectors::Vectors { dimensions: self.meta.dimensions, rows, sketch }
    }
}
