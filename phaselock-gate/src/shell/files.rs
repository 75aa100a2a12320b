//! Utilities that copy, move, remove and create files.

use std::path::{Path, PathBuf};

use super::{Effect, among, arguments::Arguments, walk::Walker};
use crate::path::resolve;

const MOST_COPIED: usize = 5000;

impl Walker<'_> {
    /// Records the writes of a file utility. Returns whether those are all that it can write.
    pub fn file_utility(&mut self, name: &str, words: &[String]) -> bool {
        let parse = |valued| Arguments::parse(words, valued);
        match name {
            "cp" | "mv" | "ln" | "install" => self.transfer(name, words),
            "rm" | "unlink" => {
                let arguments = parse("");
                arguments
                    .operands
                    .iter()
                    .for_each(|word| self.remove(word, arguments.has("-r -R --recursive")));
            }
            // Git does not track folders, so making or removing an empty one is no write.
            "mkdir" | "rmdir" => {
                self.found.has_effects = true;
                let folders: Vec<_> = parse("-m --mode")
                    .operands
                    .iter()
                    .filter_map(|word| self.locate(word))
                    .collect();
                self.made.extend(
                    folders
                        .iter()
                        .flat_map(|folder| folder.ancestors())
                        .map(|folder| resolve(folder, true)),
                );
            }
            "tee" | "sponge" => self.edit_all(&parse("").operands),
            "touch" => self.edit_all(&parse("-d -r -t --date --reference").operands),
            "truncate" => self.edit_all(&parse("-s -r --size --reference").operands),
            "shred" => self.edit_all(&parse("-n -s").operands),
            "chmod" => return self.chmod(words),
            "dd" => {
                let targets: Vec<_> = words
                    .iter()
                    .filter_map(|word| word.strip_prefix("of="))
                    .map(str::to_owned)
                    .collect();
                self.edit_all(&targets);
            }
            "sort" => {
                let arguments = parse("-o -k -t -S -T --output");
                self.output_option(&arguments, "-o --output");
                return !arguments.has("--compress-program");
            }
            "shuf" | "iconv" => self.output_option(&parse("-o --output"), "-o --output"),
            "uniq" | "xxd" => {
                let valued = if name == "uniq" { "-f -s -w" } else { "-c -g -l -s -o -n" };
                self.edit_all(parse(valued).operands.get(1..).unwrap_or_default());
            }
            "curl" => return self.curl(words),
            "wget" => {
                self.output_option(&parse("-O --output-document"), "-O --output-document");
                return false;
            }
            "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" => {
                return self.compress(name, &parse("-S"));
            }
            "unzip" => return parse("").has("-l -p -t -Z"),
            "tar" => return self.tar(words),
            _ => return false,
        }
        true
    }

    fn chmod(&mut self, words: &[String]) -> bool {
        let mut rest = words.iter().filter(|word| {
            !word.starts_with("--") && !matches!(word.as_str(), "-R" | "-v" | "-f" | "-c")
        });
        let adds_execute =
            rest.next().is_some_and(|mode| among(mode, "+x u+x a+x ug+x 755 775 0755"));
        let (folders, mut files): (Vec<_>, Vec<_>) =
            rest.cloned().partition(|word| self.is_folder(word));
        // Agents often run `chmod +x` on a script that is already executable, which changes
        // nothing.
        files.retain(|word| {
            !(adds_execute && self.locate(word).is_some_and(|path| is_executable(&path)))
        });
        self.found.has_effects = true;
        self.edit_all(&files);
        folders.is_empty()
    }

    fn compress(&mut self, name: &str, arguments: &Arguments) -> bool {
        if arguments.has("-c -l -t --stdout --list --test") {
            return true;
        }
        let ending = [("zip2", ".bz2"), ("xz", ".xz")]
            .iter()
            .find(|(part, _)| name.contains(part))
            .map_or(".gz", |(_, ending)| ending);
        for word in arguments.operands.iter().filter(|_| !arguments.has("-r -S")) {
            self.write(
                &word.strip_suffix(ending).map_or_else(|| format!("{word}{ending}"), str::to_owned),
                Effect::Edit,
            );
            if !arguments.has("-k --keep") {
                self.remove(word, false);
            }
        }
        false
    }

    /// Records an edit of each word, except `-` and folders.
    pub fn edit_all(&mut self, words: &[String]) {
        for word in words {
            if word != "-" && !self.is_folder(word) {
                self.write(word, Effect::Edit);
            }
        }
    }

    fn is_folder(&self, word: &str) -> bool {
        self.locate(word)
            .is_some_and(|path| path.is_dir() || self.made.contains(&resolve(&path, true)))
    }

    /// Records a removal. For a folder, each file in it that git does not ignore is recorded too.
    pub fn remove(&mut self, word: &str, is_recursive: bool) {
        let Some(path) = self.locate(word) else { return self.write(word, Effect::Remove) };
        let path = resolve(&path, word.ends_with('/'));
        if !path.symlink_metadata().is_ok_and(|file| file.is_dir()) {
            self.write_path(&path, Effect::Remove);
        } else if is_recursive {
            self.write_path(&path, Effect::RemoveFolder);
            let listed = (self.shell.git)(&path, &["ls-files", "-z", "-co", "--exclude-standard"]);
            for file in listed.iter().flat_map(|list| list.split_terminator('\0')) {
                self.write_path(&path.join(file), Effect::Remove);
            }
        }
    }

    /// Records the writes of `cp`, `mv`, `ln` or `install`.
    pub fn transfer(&mut self, name: &str, words: &[String]) {
        let mut arguments =
            Arguments::parse(words, "-t -S -m -o -g --target-directory --suffix --mode");
        self.found.has_effects = true;
        self.found.opaque |= arguments.has("--parents -b --backup");
        if name == "install" && arguments.has("-d --directory") {
            return;
        }
        let named_folder = arguments.value("-t --target-directory").cloned();
        let destination = match &named_folder {
            Some(folder) => folder.clone(),
            None if name == "ln" && arguments.operands.len() == 1 => ".".into(),
            None => arguments.operands.pop().unwrap_or_default(),
        };
        let Some(base) = self.locate(&destination) else {
            return self.write(&destination, Effect::Edit);
        };
        let replaces_link = name == "ln" && arguments.has("-n") && base.is_symlink();
        let is_into = !arguments.has("-T --no-target-directory")
            && !replaces_link
            && (named_folder.is_some()
                || arguments.operands.len() > 1
                || self.is_folder(&destination));
        for word in &arguments.operands {
            let Some(source) = self.locate(word) else {
                self.write(if is_into { word } else { &destination }, Effect::Edit);
                continue;
            };
            let target = if is_into && !word.ends_with("/.") {
                base.join(source.file_name().unwrap_or_default())
            } else {
                base.clone()
            };
            if name != "ln" && source.is_dir() && !source.is_symlink() {
                self.made.insert(resolve(&target, true));
                for file in self.files_in(&source) {
                    self.write_path(&target.join(file), Effect::Edit);
                }
            } else if name == "cp" {
                self.write_path(&target, Effect::Edit);
            } else {
                self.replace(&target);
            }
            let is_symbolic = arguments.has("-s --symbolic");
            if name == "mv" {
                self.remove(word, true);
            } else if (name == "ln" && !is_symbolic) || (name == "cp" && arguments.has("-l --link"))
            {
                // A hard link counts as a write to its source, because the gate could not tell
                // later that a write to the link changes the source.
                self.write_path(&source, Effect::Edit);
            }
        }
    }

    /// Records a write that replaces a link instead of following it.
    pub fn replace(&mut self, path: &Path) {
        self.write_path(path, if path.is_symlink() { Effect::Remove } else { Effect::Edit });
    }

    fn files_in(&mut self, root: &Path) -> Vec<PathBuf> {
        let (mut files, mut folders) = (Vec::new(), vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            for entry in root.join(&folder).read_dir().into_iter().flatten().flatten() {
                let list = if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    &mut folders
                } else {
                    &mut files
                };
                list.push(folder.join(entry.file_name()));
            }
            if files.len() > MOST_COPIED {
                self.found.opaque = true;
                break;
            }
        }
        files
    }

    fn tar(&mut self, words: &[String]) -> bool {
        let mut words = words.to_vec();
        words
            .iter_mut()
            .take(1)
            .filter(|first| !first.starts_with('-'))
            .for_each(|first| first.insert(0, '-'));
        let arguments = Arguments::parse(&words, "-f -C -T -X -I --file --directory --exclude");
        let creates = arguments.has("-c -r -u --create --append --update");
        if creates {
            self.output_option(&arguments, "-f --file");
        }
        let is_plain = |word: &String| {
            !word.starts_with("--")
                || ["--file", "--list", "--create", "--gzip", "--exclude"]
                    .iter()
                    .any(|o| word.starts_with(o))
        };
        (creates || arguments.has("-t --list"))
            && words.iter().all(is_plain)
            && !arguments.has("-I -F -g")
    }
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| std::os::unix::fs::MetadataExt::mode(&found) & 0o100 != 0)
}

#[cfg(not(unix))]
fn is_executable(path: &Path) -> bool {
    path.exists()
}
