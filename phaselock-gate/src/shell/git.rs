//! Git's commands: readers, changes to its own records, moves of the tree, and ordinary writes.

use super::{Effect, Stash, Write, among, arguments::Arguments, is_known, walk::Walker};

const READERS: &str = "status diff log show blame annotate grep ls-files ls-tree rev-parse \
    rev-list cat-file describe shortlog whatchanged merge-base name-rev show-ref for-each-ref \
    check-ignore check-attr diff-tree diff-index diff-files count-objects range-diff cherry \
    show-branch version var";
/// Commands that change only git's own records, and no file in the work tree.
const BOOKKEEPING: &str = "branch tag notes gc prune repack reflog update-ref symbolic-ref \
    ls-remote hash-object write-tree commit-tree fsck";

impl Walker<'_> {
    /// Records what a git command does, and gives its output if that is known.
    pub fn git(&mut self, words: &[String]) -> Option<String> {
        let global = Arguments::leading(words, "-C -c --git-dir --work-tree --namespace");
        let is_harmless = |setting: &String| {
            ["user.", "color.", "core.quotepath", "advice.", "commit.gpgsign", "core.editor=true"]
                .iter()
                .any(|key| setting.starts_with(key))
        };
        self.found.opaque |= global.has("--git-dir --work-tree --exec-path --config-env")
            || !global.values("-c").all(is_harmless);
        let (command, words) = global.operands.split_first()?;
        self.subshell(|walker| {
            global.values("-C").for_each(|folder| walker.enter(folder));
            if command == "rev-parse" && words == ["--show-toplevel"] {
                return walker.ask_git(&["rev-parse", "--show-toplevel"]);
            }
            let is_understood = walker.git_command(command, words);
            // An unknown word may be an option or a path. In a commit it is taken as the message.
            walker.found.opaque |=
                !is_understood || (command != "commit" && !words.iter().all(|word| is_known(word)));
            None
        })
    }

    fn git_command(&mut self, command: &str, words: &[String]) -> bool {
        let valued =
            "-m -F -X --message --output --source --onto --strategy --strategy-option --file";
        let arguments = Arguments::parse(words, valued);
        let first = arguments.operands.first().map_or("", String::as_str);
        let only_lists = match command {
            "branch" | "tag" => {
                let filters = "-l --list --contains --no-contains --merged --no-merged --points-at";
                let flags = "-a -r -v --all --remotes --show-current --sort --format";
                arguments.has_only(&[filters, flags])
                    && (first.is_empty() || arguments.exactly(filters).next().is_some())
            }
            "stash" | "worktree" | "remote" | "submodule" => {
                among(first, "list show get-url status")
                    || (command == "remote" && first.is_empty())
            }
            "fsck" => arguments.has_only(&["--full --no-dangling --unreachable --no-progress"]),
            "reflog" => !among(first, "expire delete drop"),
            "config" => {
                arguments.has("--get --get-all --get-regexp -l --list")
                    || among(first, "get list")
                    || (arguments.operands.len() == 1
                        && first.contains('.')
                        && !arguments.has("--unset --unset-all --remove-section"))
            }
            "apply" => {
                arguments.has("--check --stat --numstat --summary") && !arguments.has("--apply")
            }
            "clean" | "rm" | "mv" => arguments.has("-n --dry-run"),
            _ => among(command, READERS),
        };
        if only_lists {
            self.found.prints_old_content |= among(command, "show cat-file");
            self.output_option(&arguments, "--output");
            return !arguments.has("-O --open-files-in-pager --ext-diff");
        }
        self.found.has_effects = true;
        match command {
            "push" => (self.found.publishes, self.found.pushes) = (true, true),
            "commit" => {
                self.found.publishes = true;
                self.stage(&arguments, "-a --all", "-p --patch --interactive --pathspec-from-file");
            }
            "config" | "remote" if !among(first, "update prune") => self.write_git_file("config"),
            "update-index" if arguments.has("--assume-unchanged --skip-worktree") => {
                self.write_git_file("index")
            }
            "fetch" => return self.is_configured_remote(first),
            "pull" => {
                self.found.moves_tree = true;
                return self.is_configured_remote(first);
            }
            "stash" if among(first, "drop clear create store") => {}
            "stash" => {
                self.found.moves_tree = true;
                self.found.applies_stash |= among(first, "apply pop branch");
                let levels = [
                    (arguments.has("-a --all"), Stash::Ignored),
                    (arguments.has("-u --include-untracked"), Stash::Untracked),
                    (!among(first, "apply pop branch"), Stash::Tracked),
                ];
                self.found.stashes = self
                    .found
                    .stashes
                    .max(levels.into_iter().find_map(|(is_on, level)| is_on.then_some(level)));
                return !among(first, "apply pop branch")
                    || self.are_known_commits(&arguments.operands[1..]);
            }
            "merge" | "rebase" | "cherry-pick" | "revert" => {
                self.found.moves_tree = true;
                let runs_commands =
                    command == "rebase" && arguments.has("-x --exec -i --interactive");
                return !runs_commands && self.are_known_commits(&arguments.operands);
            }
            "switch" | "checkout" => return self.checkout(command, words),
            "restore" => {
                let arguments = Arguments::parse(words, "-s --source");
                if arguments.has("-W --worktree") || !arguments.has("-S --staged") {
                    let source = arguments.value("-s --source").map(String::as_str);
                    return self.check_out_paths(
                        source.or(arguments.has("-S --staged").then_some("HEAD")),
                        &arguments.operands,
                    );
                }
            }
            "reset" if arguments.has("--hard --merge --keep") => {
                self.found.switches_to.extend(arguments.operands.first().cloned());
                // A hard reset moves the tree, but can also discard uncommitted work. It is
                // reported as opaque too, so that such a loss starts a hold.
                self.found.moves_tree = true;
                return false;
            }
            "bisect" => {
                self.found.moves_tree = true;
                return false;
            }
            "reset" => {}
            "add" | "stage" => {
                self.found.stages = true;
                let takes_all = if arguments.operands.is_empty() { "-A --all " } else { "" };
                self.stage(
                    &arguments,
                    "-u --update",
                    &format!("{takes_all}-p -i --pathspec-from-file"),
                );
            }
            "rm" | "apply" if arguments.has("--cached") => {}
            "rm" => {
                self.found.overwrites_with_git = true;
                return self.each_listed(
                    &["ls-files", "-z", "--"],
                    &arguments.operands,
                    Effect::Remove,
                );
            }
            "mv" => self.transfer("mv", words),
            "apply" => {
                let arguments = Arguments::parse(words, "-p --directory --include --exclude");
                if !arguments.has("--directory --include --exclude") {
                    self.apply_diff(
                        arguments.operands.first(),
                        arguments.value("-p").and_then(|n| n.parse().ok()).unwrap_or(1),
                    );
                }
                return false;
            }
            "clean" => {
                self.found.overwrites_with_git = true;
                return self.clean(words);
            }
            _ => return among(command, BOOKKEEPING),
        }
        true
    }

    /// Notes what `add` or `commit` takes in. The two lists are its flags for every tracked file,
    /// and for files that the command's text does not tell.
    fn stage(&mut self, arguments: &Arguments, every_tracked: &str, untold: &str) {
        self.found.stages_tracked |= arguments.has(every_tracked);
        let place = |word: &String| {
            let is_plain = !word.starts_with(':') && !word.contains(['*', '?', '[']);
            let path = self.locate(word).filter(|_| is_plain);
            path.map_or_else(|| "/".into(), |path| crate::path::resolve(&path, false))
        };
        let places: Vec<_> = arguments.operands.iter().map(place).collect();
        self.found.staged_paths.extend(places);
        self.found.staged_paths.extend(arguments.has(untold).then(|| "/".into()));
    }

    fn ask_git(&self, words: &[&str]) -> Option<String> {
        (self.shell.git)(self.scope.cwd.as_deref()?, words)
    }

    fn write_git_file(&mut self, name: &str) {
        let path = self
            .ask_git(&["rev-parse", "--git-path", name])
            .and_then(|path| self.locate(path.trim_end()));
        self.found.writes.extend(
            path.map(|path| Write {
                path: crate::path::resolve(&path, true),
                effect: Effect::Edit,
            }),
        );
    }

    fn is_configured_remote(&self, name: &str) -> bool {
        name.is_empty()
            || self
                .ask_git(&["remote"])
                .is_some_and(|list| list.lines().any(|remote| remote == name))
    }

    fn commit(&self, revision: &str) -> Option<String> {
        self.ask_git(&[
            "rev-parse",
            "-q",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }

    /// Whether each revision is reachable from a ref. Any other commit may hold content that the
    /// agent made up, so moving to it is not trusted.
    fn are_known_commits(&self, revisions: &[String]) -> bool {
        let is_on_a_ref = |id: String| {
            self.ask_git(&["for-each-ref", "--count=1", "--contains", id.trim()])
                .is_some_and(|refs| !refs.is_empty())
        };
        let is_known = |revision: &String| {
            revision.starts_with("stash@") || self.commit(revision).is_none_or(is_on_a_ref)
        };
        revisions.iter().all(|revision| revision != "FETCH_HEAD" && is_known(revision))
    }

    fn checkout(&mut self, command: &str, words: &[String]) -> bool {
        let arguments = Arguments::parse(words, "-b -B -c -C --create --force-create --orphan");
        let operands = &arguments.operands;
        let is_path = |word: &String| {
            command == "checkout"
                && self.locate(word).is_some_and(|p| p.exists() || word.contains('*'))
                && self.commit(word).is_none()
        };
        let revisions = match arguments.before_dashes {
            Some(count) => count,
            None if operands.first().is_some_and(is_path) => 0,
            None => operands.len().min(1),
        };
        let (revision, paths) = operands.split_at(revisions);
        if !paths.is_empty() {
            return self.check_out_paths(revision.first().map(String::as_str), paths);
        }
        self.found.switches_to.extend(
            revision.iter().map(|name| if name == "-" { "@{-1}".into() } else { name.clone() }),
        );
        if arguments.has("-f --force --discard-changes -p --patch --orphan --pathspec-from-file") {
            self.found.moves_tree = true;
            return false;
        }
        self.found.moves_tree |= !revision.is_empty();

        self.are_known_commits(revision)
    }

    fn check_out_paths(&mut self, source: Option<&str>, paths: &[String]) -> bool {
        self.found.overwrites_with_git = true;
        let words = ["diff", "--name-only", "--no-renames", "--relative", "-z", "--end-of-options"];
        let words: Vec<_> = words.into_iter().chain(source).chain(["--"]).collect();
        self.each_listed(&words, paths, Effect::Edit)
    }

    fn each_listed(&mut self, words: &[&str], paths: &[String], effect: Effect) -> bool {
        let words: Vec<_> = words.iter().copied().chain(paths.iter().map(String::as_str)).collect();
        let Some(listed) = self.ask_git(&words).filter(|_| !paths.is_empty()) else { return false };
        listed.split_terminator('\0').for_each(|file| self.write(file, effect));
        true
    }

    fn clean(&mut self, words: &[String]) -> bool {
        let arguments = Arguments::parse(words, "-e --exclude");
        let excluded: Vec<_> =
            arguments.values("-e --exclude").map(|glob| format!("--exclude={glob}")).collect();
        let mut dry_run = vec!["-c", "core.quotepath=false", "clean", "-n"];
        dry_run.extend(["-d", "-x", "-X"].into_iter().filter(|flag| arguments.has(flag)));
        dry_run.extend(
            excluded
                .iter()
                .map(String::as_str)
                .chain(["--"])
                .chain(arguments.operands.iter().map(String::as_str)),
        );
        let Some(listed) = self.ask_git(&dry_run) else { return false };
        listed
            .lines()
            .filter_map(|line| line.strip_prefix("Would remove "))
            .for_each(|path| self.remove(path, true));
        true
    }
}
