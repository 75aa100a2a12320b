//! The forms of a cue, and the files and text in which a cue counts.

use phaselock_glob::Dialect;

/// A shorter name in a plan is too likely to be an ordinary word.
const SHORTEST_NAME: usize = 8;

/// One entry of a rule's `cues`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cue<'a> {
    pub place: Place<'a>,
    /// The code that the work must add. If it is empty, any change counts.
    pub code: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place<'a> {
    /// Code in one of the rule's languages, other than tests.
    Source,
    Test,
    File(&'a str),
    NewFile(&'a str),
}

impl<'a> Cue<'a> {
    pub fn parse(text: &'a str) -> Self {
        let split = |rest: &'a str| {
            let rest = rest.trim_start();
            rest.split_once(' ').unwrap_or((rest, ""))
        };
        let (place, code) = match text.split_once(':') {
            Some(("file", rest)) => (Place::File(split(rest).0), split(rest).1),
            Some(("new", rest)) => (Place::NewFile(split(rest).0), split(rest).1),
            Some(("test", code)) => (Place::Test, code.trim_start()),
            _ => (Place::Source, text),
        };
        Self { place, code }
    }

    /// Why the cue can never count, if it cannot.
    pub fn fault(&self) -> Option<String> {
        match self.place {
            Place::File("") | Place::NewFile("") => Some("it names no file".into()),
            Place::File(glob) | Place::NewFile(glob) => {
                Dialect::RULE.validate(glob).err().map(|error| error.to_string())
            }
            Place::Source if self.code.trim().is_empty() => Some("it is empty".into()),
            Place::Source | Place::Test => None,
        }
    }

    /// Whether prose names the cue's code. A plan writes `beginTransaction` for the cue
    /// `->beginTransaction(`, so a name that no ordinary word resembles is enough.
    pub fn is_named_in(&self, prose: &str) -> bool {
        let name = self.code.trim_matches(|c: char| !c.is_alphanumeric());
        let has_hump = name
            .as_bytes()
            .windows(2)
            .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        let is_distinct =
            name.len() >= SHORTEST_NAME && (has_hump || name.contains(['_', '.', ':']));
        let is_word = self.code.chars().all(|c| c.is_alphabetic() || c == ' ');
        (is_distinct && prose.contains(name)) || (!is_word && prose.contains(self.code))
    }
}

/// Whether a cue's glob names the file. A test lies in a folder that mirrors the code's, as in
/// `Test/Unit/Plugin`, so it counts only for a glob that speaks of tests.
pub fn names_file(glob: &str, path: &str, is_test: bool) -> bool {
    let is_for_tests = || ["test", "spec"].iter().any(|word| glob.to_lowercase().contains(word));
    Dialect::RULE.matches(&Dialect::RULE.normalise(glob), path) && (!is_test || is_for_tests())
}

pub fn is_test(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let in_folder = folders.split('/').any(|folder| {
        ["test", "tests", "__tests__", "e2e"].iter().any(|it| folder.eq_ignore_ascii_case(it))
    });
    let marks = [".test.", ".spec.", "_test.", "_spec.", "Test."];
    in_folder
        || name.starts_with("test_")
        || name.starts_with("tests.")
        || marks.iter().any(|mark| name.contains(mark))
}

/// Whether the file is prose, data or a tool's output, in which code is only quoted.
pub fn only_quotes_code(path: &str) -> bool {
    let endings = ".md .mdx .rst .txt .csv .json .jsonl .lock .svg .map .snap .po .min.js .min.css";
    endings.split(' ').any(|ending| path.ends_with(ending))
}

/// How often the code occurs in the text, outside the lines that are comments.
pub fn occurrences(code: &str, text: &str) -> usize {
    let is_live = |(at, _): &(usize, &str)| {
        let line = text[..*at].rsplit('\n').next().unwrap_or_default();
        let line = line.trim_start_matches('\u{feff}').trim_start();
        !["//", "/*", "* ", "# ", "<!--"].iter().any(|mark| line.starts_with(mark))
    };
    // Looking for a first match is several times faster, and most cues have none.
    if text.contains(code) { text.match_indices(code).filter(is_live).count() } else { 0 }
}
