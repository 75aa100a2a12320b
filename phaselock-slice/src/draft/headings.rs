//! What a heading says about the text below it.

use super::mentions::asks_to_write;

const PHASE_WORDS: &str = "phase step stage task milestone part slice sprint session wave pr";
const CHOICE_WORDS: &str = "option approach alternative decision risk question scenario level";
const BACKGROUND: &str = "context,background,overview,summary,why,goal,goals,problem,analysis,\
    notes,risks,findings,research,architecture,prerequisites,assumptions,verification,verify,\
    acceptance criteria,success criteria,call path,invariants,seams,failure modes";
const BACKGROUND_OPENINGS: &str = "current ,existing ,root cause,problem statement,\
    verification ,manual test,manual verif,final verif,open question";
const EXCLUDED_PHRASES: &str = "out of scope,not in scope,non goals,future work,not doing,\
    future enhancements,for reference,reference only,no changes,not modif,not chang,not touch";
/// In a numbered heading these describe a feature, as in "Step 2: Add a read-only mode".
const EXCLUDED_UNLESS_NUMBERED: &str =
    "alternatives,references,reference files,to reuse,to read,read only,unchanged,not to ";
const CHANGE_STEMS: &str = "modif chang creat new edit updat touch delet affect critical summary";

/// What the files under a heading are named for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    Work,
    /// A list of the files that change, such as "Files to modify".
    FileList,
    /// Explanation, in which only an instruction to write a file counts.
    Background,
    /// What will not be done.
    Excluded,
}

/// How a heading is numbered. A plan's phases are the headings with its best kind of number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Numbering {
    /// As in "Phase 2".
    Phase,
    /// As in "2. Storage".
    Bare,
    /// As in "Etapa 2", which may be a phase in another language.
    OtherWord,
}

/// The lower-case runs of letters and digits.
pub(super) fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// Whether a list of words with spaces between them has this one.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The kind of a heading's number, and the text after it.
pub(super) fn numbering(heading: &str) -> Option<(Numbering, &str)> {
    let heading = heading.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (first, rest) = heading.split_once(' ').unwrap_or((heading, ""));
    let is_number = |word: &str| {
        let letters = word.chars().filter(|c| c.is_alphabetic()).count();
        word.starts_with(|c: char| c.is_ascii_digit()) && letters <= 1
    };
    if is_number(first) {
        return Some((Numbering::Bare, rest));
    }
    let (second, rest) = rest.split_once([' ', ':', '：']).unwrap_or((rest, ""));
    let first = first.to_lowercase();
    if is_among(&first, PHASE_WORDS) {
        let label = second.trim_end_matches(['.', ')']);
        let is_letter = label.len() == 1 || label.chars().all(|c| "IVX".contains(c));
        (is_number(label) || (is_letter && label.starts_with(char::is_uppercase)))
            .then_some((Numbering::Phase, rest))
    } else {
        (is_number(second) && !is_among(&first, CHOICE_WORDS))
            .then_some((Numbering::OtherWord, rest))
    }
}

pub(super) fn topic(heading: &str) -> Topic {
    let title = numbering(heading).map_or(heading, |(_, title)| title);
    // A file's name in a heading says nothing about the topic, whatever words it is made of.
    let prose: Vec<_> = title.split(' ').filter(|word| !word.contains(['`', '.'])).collect();
    let title = prose.join(" ");
    let all = words(&title);
    let spaced = format!(" {} ", all.join(" "));
    let lead = title.split(['&', '/', '(', ':']).next().unwrap_or_default();
    let lead = words(lead.split(" and ").next().unwrap_or_default()).join(" ");
    let has = |start: &str| spaced.contains(&format!(" {start}"));
    let is_excluded = EXCLUDED_PHRASES.split(',').any(has)
        || (numbering(heading).is_none() && EXCLUDED_UNLESS_NUMBERED.split(',').any(has));
    if is_excluded && !asks_to_write(&title) {
        Topic::Excluded
    } else if lead == "impact"
        || lead == "files"
        || (has("file") && all.len() <= 6 && CHANGE_STEMS.split(' ').any(has))
    {
        Topic::FileList
    } else if BACKGROUND.split(',').any(|name| name == lead)
        || BACKGROUND_OPENINGS.split(',').any(|opening| lead.starts_with(opening))
    {
        Topic::Background
    } else {
        Topic::Work
    }
}
