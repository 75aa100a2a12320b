//! The cmdlets that write files, and the paths that they are given.

use std::path::Path;

use super::parameters::{Argument, Bound, Signature};
use crate::shell::{Effect, UNKNOWN, among, is_known, walk::Walker};

/// `-Include`, `-Exclude` and `-Filter` are left out, so a command with one of them is opaque.
fn signature(name: &str) -> Option<Signature> {
    let (positional, named, switches) = match name {
        "set-content" | "add-content" => {
            ("path value", "literalpath encoding", "force nonewline passthru asbytestream")
        }
        "clear-content" => ("path", "literalpath", "force"),
        "out-file" => (
            "path encoding",
            "filepath literalpath width inputobject",
            "append force noclobber nonewline",
        ),
        "tee-object" => ("path", "filepath literalpath encoding inputobject", "append"),
        "export-csv" => (
            "path delimiter",
            "literalpath encoding inputobject",
            "append force noclobber notypeinformation",
        ),
        "new-item" => ("path", "name itemtype type value", "force"),
        "new-folder" => ("path", "name", "force"),
        "remove-item" => ("path", "literalpath", "recurse force"),
        "copy-item" => ("path destination", "literalpath", "recurse force passthru"),
        "move-item" => ("path destination", "literalpath", "force passthru"),
        "rename-item" => ("path newname", "literalpath", "force passthru"),
        "invoke-webrequest" => (
            "uri",
            "outfile method headers timeoutsec useragent",
            "usebasicparsing skipcertificatecheck skiphttperrorcheck",
        ),
        _ => return None,
    };
    Some(Signature { positional, named, switches })
}

pub(super) fn is_writer(name: &str) -> bool {
    signature(name).is_some()
}

/// A path with `/` and without `~`. It is unknown on a drive such as `Env:`, which holds no files.
pub(super) fn path(walker: &Walker, word: &str) -> String {
    let path = crate::path::portable(word);
    match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => walker
            .scope
            .variables
            .get("HOME")
            .map_or(UNKNOWN.into(), |home| format!("{home}{rest}")),
        None if path.contains(':') && !Path::new(&path).is_absolute() => UNKNOWN.into(),
        None => path,
    }
}

impl Walker<'_> {
    /// The paths that a word with wildcards may mean.
    pub(super) fn items(&mut self, word: &str) -> Vec<String> {
        let path = path(self, word);
        if !is_known(&path) || !path.contains(['*', '?', '[']) {
            return vec![path];
        }
        // PowerShell ignores case and has its own idea of hidden files, so it may match more.
        self.found.opaque = true;
        self.matches(&path).into_iter().filter(|found| *found != path).collect()
    }

    pub(super) fn set_location(&mut self, arguments: &[Argument]) {
        let signature = Signature { positional: "path", named: "literalpath", switches: "" };
        let folders = signature.bind(arguments).map(|bound| self.targets(&bound));
        match folders.as_deref() {
            Some([folder]) if !among(folder, "- +") => self.enter(folder),
            _ => self.enter(UNKNOWN),
        }
    }

    fn targets(&mut self, bound: &Bound) -> Vec<String> {
        let mut paths: Vec<_> =
            bound.values("literalpath").iter().map(|it| path(self, it)).collect();
        for word in bound.values("path").iter().chain(bound.values("filepath")) {
            paths.extend(self.items(word));
        }
        paths
    }

    /// Records the writes of a cmdlet. None if it may make others.
    pub(super) fn writer(&mut self, name: &str, given: &[Argument], is_piped: bool) -> Option<()> {
        let bound = signature(name)?.bind(given)?;
        if bound.has("whatif") {
            self.found.has_effects = true;
            return Some(());
        } else if name == "invoke-webrequest" {
            return self.request(&bound);
        }
        self.found.has_effects = true;
        if among(name, "new-item new-folder") {
            return self.new_item(&bound, name == "new-folder");
        }
        let targets = Some(self.targets(&bound)).filter(|targets| !targets.is_empty())?;
        match name {
            "remove-item" => targets.iter().for_each(|it| self.remove(it, bound.has("recurse"))),
            "copy-item" | "move-item" if !is_piped => {
                let destination = bound.values("destination").first().map_or(".", String::as_str);
                let destination = path(self, destination);
                for source in targets {
                    let is_folder = self.locate(&source).is_some_and(|path| path.is_dir());
                    let words = ["--".into(), source, destination.clone()];
                    match name {
                        "move-item" => self.transfer("mv", &words),
                        // Without `-Recurse`, only an empty folder is made.
                        _ if is_folder && !bound.has("recurse") => {}
                        _ => self.transfer("cp", &words),
                    }
                }
            }
            "rename-item" if !is_piped => {
                let source = targets.first()?.trim_end_matches('/');
                let folder = source.rfind('/').map_or("", |at| &source[..=at]);
                let new = path(self, bound.values("newname").first()?);
                let new = format!("{folder}{}", new.rsplit('/').next().filter(|_| is_known(&new))?);
                self.transfer("mv", &["-T".into(), "--".into(), source.into(), new]);
            }
            "copy-item" | "move-item" | "rename-item" => return None,
            _ => targets.iter().for_each(|file| self.write(file, Effect::Edit)),
        }
        Some(())
    }

    fn new_item(&mut self, bound: &Bound, makes_folder: bool) -> Option<()> {
        let kind = bound.values("itemtype").iter().chain(bound.values("type")).next();
        let kind = kind.map_or("file".into(), |kind| kind.to_lowercase());
        let mut paths: Vec<_> = bound.values("path").iter().map(|it| path(self, it)).collect();
        if let [name] = bound.values("name") {
            paths.extend(paths.is_empty().then(|| ".".into()));
            let name = path(self, name);
            paths.iter_mut().for_each(|folder| *folder = format!("{folder}/{name}"));
        }
        let are_known = !paths.is_empty() && paths.iter().all(|path| is_known(path));
        if makes_folder || "directory".starts_with(&kind) {
            paths.insert(0, "--".into());
            self.file_utility("mkdir", &paths);
        } else if "file".starts_with(&kind) {
            self.edit_all(&paths);
        } else {
            return None;
        }
        are_known.then_some(())
    }

    fn request(&mut self, bound: &Bound) -> Option<()> {
        let files: Vec<_> = bound.values("outfile").iter().map(|file| path(self, file)).collect();
        self.edit_all(&files);
        let fetches = |method: &String| among(&method.to_lowercase(), "get head options");
        (files.is_empty() && bound.values("method").iter().all(fetches)).then_some(())
    }
}
