//! Whether a Composer patch applies to what is installed, and which files it changes.

mod lists;
mod unified;

use std::{collections::BTreeSet, path::Path};

use lists::Declared;
use phaselock_lint::{Due, Finding, Severity};
use unified::{FilePatch, Mode, apply};

use super::packages::{Packages, shop_of, tidy};
use crate::sys::files;

pub const RULE: &str = "M2-VENDOR-001";

/// Gives a project-relative file's text.
type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A patch's changes to one file, and that file's path from the project's root.
type Change = (String, FilePatch);

fn is_patch(path: &str) -> bool {
    path.ends_with(".patch") || path.ends_with(".diff")
}

fn may_list_patches(path: &str) -> bool {
    path.ends_with("composer.json") || (path.ends_with(".json") && path.contains("patch"))
}

fn finding(severity: Severity, path: &str, line: u32, message: &str) -> Finding {
    let mut finding = Finding::new("phaselock", RULE, severity, path, message).at(line, 1);
    finding.anchor[1] = format!("{path} {message}");
    finding
}

/// The installed files that the patch at `path` changes, if the shop declares it.
pub fn targets(root: &Path, path: &str, text: &str) -> Vec<String> {
    if !is_patch(path) {
        return Vec::new();
    }
    let packages = Packages::of_shop(root, shop_of(root, path));
    let declared = lists::declared(&packages, &|path| files::read_source(&root.join(path)));
    let own = declared.iter().filter(|patch| patch.source == path);
    let changes = own.flat_map(|patch| changes(&packages, patch, text));
    Vec::from_iter(BTreeSet::from_iter(changes.map(|(target, _)| target)))
}

/// The changes of a patch, at the depth at which most of its files exist.
fn changes(packages: &Packages, patch: &Declared, text: &str) -> Vec<Change> {
    let files = unified::parse(text).unwrap_or_default();
    let folder = match &patch.package {
        Some(name) => packages.package(name).unwrap_or(format!("{}vendor/{name}/", packages.shop)),
        None => packages.shop.clone(),
    };
    let target = |file: &FilePatch, depth: usize| {
        tidy(&format!("{folder}{}", file.path.splitn(depth.saturating_add(1), '/').nth(depth)?))
    };
    let existing = |depth: &usize| {
        let targets = files.iter().filter_map(|file| target(file, *depth));
        targets.filter(|target| packages.file(target).is_file()).count()
    };
    let depth = patch.depths.iter().copied().rev().max_by_key(existing).unwrap_or(1);
    let named = |file: FilePatch| (target(&file, depth).unwrap_or_else(|| file.path.clone()), file);
    files.into_iter().map(named).collect()
}

/// Checks the patches among `paths`, and those that a file among them declares. `earlier` reads a
/// file as it was before the work, since that version of a patch may be the one that is applied.
pub fn check(root: &Path, paths: &[String], read: Read, earlier: Read) -> Vec<Finding> {
    let concerned = paths.iter().filter(|path| is_patch(path) || may_list_patches(path));
    let mut findings = Vec::new();
    for shop in BTreeSet::from_iter(concerned.map(|path| shop_of(root, path))) {
        let packages = Packages::of_shop(root, shop);
        let (declared, former) =
            (lists::declared(&packages, read), lists::declared(&packages, earlier));
        let load = |patches: &[Declared], read: Read| {
            let of = |it: &Declared| changes(&packages, it, &read(&it.source).unwrap_or_default());
            Vec::from_iter(patches.iter().map(of))
        };
        let (changes, former) = (load(&declared, read), load(&former, earlier));
        let stack = Stack { packages: &packages, declared: &declared, changes, former };
        for (number, patch) in declared.iter().enumerate() {
            let is_changed = paths.contains(&patch.source) || paths.contains(&patch.list);
            if is_changed && !patch.is_conditional {
                findings.extend(stack.faults(number, read(&patch.source)));
            }
        }
        let is_unlisted = |path: &&String| {
            is_patch(path)
                && path.strip_prefix(shop).is_some_and(|it| it.starts_with("patches/"))
                && declared.iter().all(|patch| patch.source != **path)
                && read(path).is_some()
        };
        findings.extend(paths.iter().filter(is_unlisted).map(|path| {
            let message = "No list of patches was found to name this file. Unless a script of the \
                           shop applies it, list it under extra.patches in composer.json";
            let mut finding = finding(Severity::Warning, path, 1, message);
            finding.due = Due::SliceEnd;
            finding
        }));
    }
    findings
}

/// A shop's patches, any of which may be applied already.
struct Stack<'a> {
    packages: &'a Packages<'a>,
    declared: &'a [Declared],
    /// Those of each declared patch.
    changes: Vec<Vec<Change>>,
    /// Those of each patch before the work.
    former: Vec<Vec<Change>>,
}

impl Stack<'_> {
    fn faults(&self, number: usize, text: Option<String>) -> Vec<Finding> {
        let Declared { source, list, package, .. } = &self.declared[number];
        let error = |line, message: &str| vec![finding(Severity::Error, source, line, message)];
        let Some(text) = text else {
            let message = format!("The patch {source} does not exist, so Composer cannot apply it");
            let mut finding = finding(Severity::Error, list, 1, &message);
            finding.due = Due::OnceCreated;
            return vec![finding];
        };
        match unified::parse(&text) {
            Err(line) => {
                let message = "This hunk does not have the numbers of lines that its header \
                               gives, so the patch will be rejected or cut short";
                return error(line, message);
            }
            // Git's own headers can rename a file or change its mode with no hunk.
            Ok(files) if files.is_empty() && !text.contains("diff ") && !text.contains("*** ") => {
                return error(1, "This holds no diff, so the patch will be rejected");
            }
            Ok(_) => {}
        }
        let is_installed = !self.packages.installed().is_empty();
        match package {
            Some(name) if self.packages.package(name).is_none() => {
                let message = format!("{name} is not installed, so {source} is not applied");
                Vec::from_iter(is_installed.then(|| finding(Severity::Warning, list, 1, &message)))
            }
            None if !self.packages.file(&self.packages.shop).join("vendor").is_dir() => Vec::new(),
            _ => self.changes[number].iter().filter_map(|it| self.misfit(number, it)).collect(),
        }
    }

    /// The target as the patch will meet it: with every patch taken out, and the others put in
    /// again as far as they fit. Their order is left open, because the tools differ in it.
    fn states(&self, number: usize, target: &str) -> Option<Vec<Vec<String>>> {
        fn on<'c>(patches: &'c [Vec<Change>], target: &str) -> Vec<(usize, &'c FilePatch)> {
            let all = patches.iter().enumerate();
            let all = all.flat_map(|(number, changes)| changes.iter().map(move |it| (number, it)));
            all.filter(|(_, it)| it.0 == target).map(|(number, it)| (number, &it.1)).collect()
        }
        let (current, former) = (on(&self.changes, target), on(&self.former, target));
        let is_created = current.iter().any(|(_, file)| file.is_new);
        let text = self.packages.read(target).or_else(|| is_created.then(String::new))?;
        let mut states = vec![Vec::from_iter(text.lines().map(str::to_owned))];
        let undone = [&former, &current, &current].map(|patches| patches.iter().rev());
        let undone = undone.into_iter().flatten().map(|(_, file)| (file, Mode::Reverse));
        let others = current.iter().filter(|(other, _)| *other != number);
        for (file, mode) in undone.chain(others.map(|(_, file)| (file, Mode::Fuzzy))) {
            states.extend(apply(&file.hunks, states.last()?, mode));
        }
        Some(states)
    }

    fn misfit(&self, number: usize, (target, file): &Change) -> Option<Finding> {
        let patch = &self.declared[number];
        let is_doubtful = self.may_hold_unknown_changes(patch);
        let report = |is_certain: bool, line, message: String| {
            let severity = if is_certain { Severity::Error } else { Severity::Warning };
            Some(finding(severity, &patch.source, line, &message))
        };
        let Some(states) = self.states(number, target) else {
            let is_deleted = apply(&file.hunks, &[], Mode::Reverse).is_ok();
            let message = format!(
                "The patch changes {target}, which does not exist, so it will be rejected. Its \
                 paths start at {}",
                patch.package.as_ref().map_or("the shop's root", |_| "the package's folder")
            );
            return report(!is_doubtful, file.line, message).filter(|_| !is_deleted);
        };
        let fits = |mode| states.iter().any(|text| apply(&file.hunks, text, mode).is_ok());
        if fits(Mode::Exact) {
            return None;
        }
        let line = apply(&file.hunks, states.last()?, Mode::Exact).err()?;
        let misfit = format!("This hunk does not match the installed {target}");
        if !patch.is_strict && fits(Mode::Fuzzy) {
            let outcome = "in its context, so git will reject it and `patch` will guess its place";
            report(false, line, format!("{misfit} {outcome}"))
        } else if is_doubtful {
            let doubt = "which may hold another version of a patch; reinstall the package to tell";
            report(false, line, format!("{misfit}, {doubt}"))
        } else {
            report(true, line, format!("{misfit}, so the patch will be rejected"))
        }
    }

    /// Whether the package may have been patched in a way that cannot be taken out again: from an
    /// address, or by a version of this patch that is gone.
    fn may_hold_unknown_changes(&self, patch: &Declared) -> bool {
        let Some(name) = &patch.package else { return false };
        let source = patch.source.strip_prefix(&self.packages.shop).unwrap_or(&patch.source);
        let record = self.packages.installed().iter().find(|it| it["name"] == name.as_str());
        let report = self.packages.package(name).map(|folder| folder + "PATCHES.txt");
        self.declared.iter().any(|other| other.is_remote() && other.package == patch.package)
            || record.is_some_and(|it| it["extra"]["patches_applied"].to_string().contains(source))
            || report.and_then(|it| self.packages.read(&it)).is_some_and(|it| it.contains(source))
    }
}
