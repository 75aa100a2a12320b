//! What has changed since a person last read a plan or a slice.

use std::collections::BTreeMap;

use serde::Serialize;

use super::file_diff::{self, FileDiff};
use crate::{
    error::Result,
    project::Project,
    state::{
        Decisions,
        answer::{Comment, Look, SeenFile},
    },
    tree::{diff, objects},
};

/// The last round of a review, in which the person sent the work back.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LastLook {
    /// What has changed since then.
    pub files: Vec<FileDiff>,
    /// The reason that they gave.
    pub reason: String,
    /// Their comments, each moved to where its lines are now.
    pub comments: Vec<Comment>,
}

/// The text of each file before and after, with the note on its change.
type Seen<'a> = BTreeMap<&'a str, ([&'a str; 2], &'a Option<String>)>;

pub fn key(plan: &str, slice: Option<&str>) -> String {
    slice.map_or(plan.to_owned(), |slice| format!("{plan}/{slice}"))
}

/// Saves what is on the screen, to compare the next round with.
pub fn save(
    project: &Project,
    files: &[FileDiff],
    reason: &str,
    comments: &[Comment],
) -> Result<Look> {
    let mut seen = BTreeMap::new();
    for file in files {
        let Some(texts) = file.texts() else { continue };
        let [before, after] = texts.map(|text| objects::save(project, text.as_bytes()));
        let texts = [before?, after?];
        seen.insert(file.path.clone(), SeenFile { texts, note: file.note.clone() });
    }
    Ok(Look { files: seen, reason: reason.to_owned(), comments: comments.to_vec() })
}

/// None if there was no earlier round, or if its copies are gone, so that everything is shown.
pub fn last(
    project: &Project,
    decisions: &Decisions,
    key: &str,
    now: &[FileDiff],
) -> Option<LastLook> {
    let look = decisions.looks.get(key)?;
    let load = |id: &String| String::from_utf8(objects::load(project, id).ok()?).ok();
    let texts =
        look.files.values().map(|file| Some([load(&file.texts[0])?, load(&file.texts[1])?]));
    let texts = texts.collect::<Option<Vec<_>>>()?;
    let seen = look.files.iter().zip(&texts).map(|((path, file), [before, after])| {
        (path.as_str(), ([before.as_str(), after.as_str()], &file.note))
    });
    let files = changes(&seen.collect(), now);
    let comments = look.comments.iter().map(|comment| moved(comment, &files)).collect();
    Some(LastLook { files, reason: look.reason.clone(), comments })
}

/// What differs between two showings of the same thing.
pub fn between(earlier: &[FileDiff], now: &[FileDiff]) -> Vec<FileDiff> {
    let seen = earlier.iter().filter_map(|file| Some((&*file.path, (file.texts()?, &file.note))));
    changes(&seen.collect(), now)
}

fn changes(seen: &Seen, now: &[FileDiff]) -> Vec<FileDiff> {
    let since = |file: &FileDiff| match (seen.get(&*file.path), file.texts()) {
        // If the starting point has moved, the earlier round showed another change than this one.
        (Some(([before, after], note)), Some([old, new]))
            if *before == old && **note == file.note && file.change != "deleted" =>
        {
            (*after != new).then(|| file_diff::of_texts(&file.path, after, new))
        }
        _ => Some(file.clone()),
    };
    let undone = seen.iter().filter(|(path, _)| now.iter().all(|file| file.path != **path));
    let undone = undone.map(|(path, ([before, after], _))| {
        let mut file = file_diff::of_texts(path, after, before);
        file.note = Some("no longer part of this review".into());
        file
    });
    now.iter().filter_map(since).chain(undone).collect()
}

fn moved(comment: &Comment, changes: &[FileDiff]) -> Comment {
    let file = changes.iter().find(|file| file.path == comment.path && !comment.is_on_removed);
    let Some([old, new]) = file.and_then(FileDiff::texts) else { return comment.clone() };
    let [line, end_line] =
        [comment.line, comment.end_line].map(|line| diff::follow_line(old, new, line));
    Comment { line, end_line, ..comment.clone() }
}

#[cfg(test)]
mod tests {
    use super::{between, file_diff::of_texts};

    #[test]
    fn only_what_differs_from_the_earlier_round_is_shown() {
        let file = |path, after| of_texts(path, "0\n", after);
        let earlier = [file("same", "1\n"), file("changed", "1\n"), file("undone", "1\n")];
        let now = [file("same", "1\n"), file("changed", "2\n"), file("new", "1\n")];
        let shown = between(&earlier, &now).into_iter();
        let shown: Vec<_> =
            shown.map(|file| format!("{} {}", file.path, &file.diff[16..])).collect();
        assert_eq!(shown, ["changed -1\n+2\n", "new -0\n+1\n", "undone -1\n+0\n"]);
    }

    #[test]
    fn a_file_whose_starting_point_has_moved_is_shown_whole() {
        let (earlier, now) = (of_texts("a", "0\n", "1\n"), of_texts("a", "9\n", "1\n"));
        assert!(between(&[earlier], &[now])[0].diff.ends_with("-9\n+1\n"));
    }
}
