//! What a Magento shop's files mean beyond their own text: what they override, and what they patch.

use super::file_diff::{self, FileDiff};
use crate::{
    magento::{overrides, patches},
    project::Project,
    sys::files,
};

/// Fills in `overrides` and `patches`.
pub fn explain(project: &Project, changed: &mut [FileDiff]) {
    if !project.config.is_magento() {
        return;
    }
    let paths = Vec::from_iter(changed.iter().map(|file| file.path.clone()));
    // A note tells of a link, a mode or hidden content, which a second diff would distract from.
    for file in changed.iter_mut().filter(|file| file.change != "deleted" && file.note.is_none()) {
        let Some([_, text]) = file.texts() else { continue };
        let patched = patches::targets(&project.root, &file.path, text);
        // Two new files could otherwise each be shown as a mere copy of the other.
        let original = overrides::original(&project.root, &file.path);
        let compared = original.filter(|it| !paths.contains(it)).and_then(|original| {
            let old = files::read_source(&project.file(&original))?;
            let [old, new] = [old.as_str(), text]
                .map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
            Some(Box::new(file_diff::of_texts(&original, &old, &new)))
        });
        (file.overrides, file.patches) = (compared, patched);
    }
}
