//! The documents that make up a plan in another tool's form.

use std::path::Path;

use phaselock_slice::Draft;

use crate::{
    error::{Error, Result, invalid},
    sys::files,
};

/// In bytes. The documents of one source must fit in a plan together.
const LARGEST_DOCUMENT: u64 = 1 << 20;
const TASKS: &str = "tasks.md";
const PROPOSAL: &str = "proposal.md";
const OPENSPEC: [&str; 3] = [PROPOSAL, "design.md", TASKS];
const SPEC_KIT: [&str; 3] = ["spec.md", "plan.md", TASKS];

pub struct Source {
    pub title: String,
    /// The whole text of the document that holds the steps.
    pub steps: String,
    /// The Markdown of the documents that explain the steps.
    pub background: Vec<String>,
}

impl Source {
    /// Reads one file, or the spec-kit feature or OpenSpec change that the path is or belongs to.
    pub fn read(path: &Path) -> Result<Self> {
        let path = &path.canonicalize().map_err(Error::io(path))?;
        let path = &phaselock_gate::path::resolve(path, true);
        let Some((folder, names)) = document_set(path) else {
            if path.is_dir() {
                let folder = path.display();
                return invalid(format!("{folder} has no {TASKS} or {PROPOSAL}; name a file"));
            }
            let steps = steps_in(path)?;
            let title = Draft::title(&Draft::prose(&steps));
            let title = title.unwrap_or_else(|| shown(path.file_stem()));
            return Ok(Self { title, steps, background: Vec::new() });
        };
        let mut paths: Vec<_> = names.iter().map(|name| folder.join(name)).collect();
        paths.retain(|path| path.is_file());
        let main = paths.iter().position(|path| path.ends_with(TASKS)).unwrap_or(0);
        let steps = steps_in(&paths.remove(main))?;
        let background = paths.iter().map(|path| Ok(Draft::prose(&document(path)?)));
        // OpenSpec knows a change by its folder's name, and its documents often have no title.
        let title = Draft::title(&Draft::prose(&steps)).filter(|_| names != OPENSPEC);
        let title = title.unwrap_or_else(|| shown(folder.file_name()));
        Ok(Self { title, steps, background: background.collect::<Result<_>>()? })
    }
}

fn shown(name: Option<&std::ffi::OsStr>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// The folder of the set that the path stands for, and the names of its documents. The folder has
/// at least one of them.
fn document_set(path: &Path) -> Option<(&Path, [&'static str; 3])> {
    let is_part = |names: [&str; 3]| path.is_dir() || names.iter().any(|name| path.ends_with(name));
    let folder = if path.is_dir() { path } else { path.parent()? };
    // An OpenSpec change keeps its requirements in specs/<capability>/spec.md.
    let change = folder.ancestors().nth(2).filter(|_| path.ends_with("spec.md"));
    if is_part(OPENSPEC) && folder.join(PROPOSAL).is_file() {
        Some((folder, OPENSPEC))
    } else if is_part(SPEC_KIT) && folder.join(TASKS).is_file() {
        Some((folder, SPEC_KIT))
    } else {
        let is_change = |change: &&Path| {
            change.join(PROPOSAL).is_file() && path.starts_with(change.join("specs"))
        };
        change.filter(is_change).map(|change| (change, OPENSPEC))
    }
}

fn steps_in(path: &Path) -> Result<String> {
    let text = document(path)?;
    if Draft::prose(&text).is_empty() && !Draft::is_plan(&text) {
        return invalid(format!("{} is empty; name a file that holds a plan", path.display()));
    }
    Ok(text)
}

fn document(path: &Path) -> Result<String> {
    let (found, name) = (path.metadata().map_err(Error::io(path))?, path.display());
    if !found.is_file() {
        return invalid(format!("{name} is not a regular file; save the plan in one"));
    } else if found.len() > LARGEST_DOCUMENT {
        return invalid(format!("{name} is over the limit of 1 MiB; split the plan"));
    }
    let text = files::read_text(path)?.unwrap_or_default();
    if text.contains('\0') {
        return invalid(format!("{name} is not text; save the plan as Markdown in UTF-8"));
    }
    Ok(text)
}
