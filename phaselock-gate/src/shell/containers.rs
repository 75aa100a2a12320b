//! Programs that run a command in a container or on another machine.
//!
//! Such a command always stays opaque, because what the container holds cannot be seen from here.

use std::path::{Path, PathBuf};

use super::{Effect, Mount, UNKNOWN, among, arguments::Arguments, walk::Walker};

/// Where DDEV, Warden, docker-magento and PHP's own images put a project.
const USUAL_FOLDER: &str = "/var/www/html";
/// Parts of the names of services whose working folder is not the project.
const OTHER_SERVICES: &str =
    "db database mysql mariadb postgres redis valkey elasticsearch opensearch rabbitmq varnish";
/// The scripts of docker-magento that run their arguments in the PHP container.
const SCRIPTS: &str = "cli clinotty cliq root rootnotty debug-cli";
const COMPOSE_OPTIONS: &str =
    "-f -p --file --project-name --profile --env-file --project-directory --ansi --progress";
const EXEC_OPTIONS: &str = "-e -u -w -v -p -l --env --env-file --user --workdir --index --volume \
    --publish --label --name --entrypoint --network --platform --mount";
const SSH_OPTIONS: &str = "-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W";

/// Whose files the paths of a command mean.
#[derive(Clone, Default)]
pub(super) enum Place {
    #[default]
    Here,
    Container(Mount),
    Elsewhere,
}

impl Place {
    /// The file on this machine that an absolute path means.
    pub fn file(&self, path: &Path) -> Option<PathBuf> {
        match self {
            Self::Here => Some(path.to_owned()),
            // `$PWD` expands to the folder as it is named here.
            Self::Container(mount) if path.starts_with(&mount.here) => Some(path.to_owned()),
            Self::Container(mount) => Some(mount.here.join(path.strip_prefix(&mount.there).ok()?)),
            Self::Elsewhere => None,
        }
    }
}

impl Walker<'_> {
    /// Follows the command that a container tool or `ssh` runs, if `program` is one.
    pub fn container_tool(&mut self, program: &str, name: &str, words: &[String]) {
        match name {
            "ddev" => self.ddev(words),
            "warden" | "den" => self.warden(words),
            "docker" | "podman" => self.docker(words),
            "docker-compose" | "podman-compose" => self.compose(words),
            "ssh" => {
                let operands = Arguments::leading(words, SSH_OPTIONS).operands;
                self.elsewhere(|walker| match operands.get(1..).unwrap_or_default() {
                    [] => walker.run_with("sh", &[]),
                    command => walker.run_with("sh -c", &[command.join(" ")]),
                });
            }
            _ if !program.trim_end_matches(name).ends_with("bin/") || program.starts_with('/') => {}
            "bash" => self.inside("", None, |walker| walker.run_with("bash", words)),
            _ if among(name, SCRIPTS) && self.may_enter_a_container(program) => {
                self.inside("", None, |walker| walker.run(words))
            }
            _ => {}
        }
    }

    /// Other projects have a `bin/cli` too, whose arguments are no command.
    fn may_enter_a_container(&self, script: &str) -> bool {
        self.locate(script).is_some_and(|path| path.with_file_name("clinotty").exists())
            || self.read_file(script).is_none_or(|text| {
                ["docker", "compose", "podman", "container"].iter().any(|sign| text.contains(sign))
            })
    }

    fn ddev(&mut self, words: &[String]) {
        let global = Arguments::leading(words, "");
        let Some((command, rest)) = global.operands.split_first() else { return };
        if among(command, "exec . ssh") {
            let arguments =
                Arguments::leading(rest, "-s -d -u -p --service --dir --user --project");
            let service = arguments.value("-s --service").map_or("", String::as_str);
            // DDEV joins the words for Bash to read, so an operator among them takes effect.
            let is_source = |word: &String| among(word, "> >> < | || && ;");
            let quoted = |word: &String| match word.contains(char::is_whitespace) {
                true => format!("'{}'", word.replace('\'', r"'\''")),
                false => word.clone(),
            };
            self.inside(service, arguments.value("-d --dir"), |walker| {
                match &arguments.operands[..] {
                    [] => walker.run_with("bash", &[]),
                    [source] => walker.run_with("bash -c", std::slice::from_ref(source)),
                    words if words.iter().any(is_source) => {
                        let source = words.iter().map(quoted).collect::<Vec<_>>().join(" ");
                        walker.run_with("bash -c", &[source])
                    }
                    words => walker.run(words),
                }
            });
        } else if among(
            command,
            "magento magerun magerun2 n98-magerun2 php composer mysql mariadb psql npm npx yarn \
             pnpm artisan console",
        ) {
            self.inside("", None, |walker| walker.run(&global.operands));
        }
    }

    fn warden(&mut self, words: &[String]) {
        match words {
            [command, rest @ ..] if command == "env" => {
                self.note_call("docker compose", rest);
                self.compose(rest);
            }
            [command, rest @ ..] if among(command, "shell debug") => {
                let rest = rest.strip_prefix(&["--".to_owned()]).unwrap_or(rest);
                self.inside("", None, |walker| walker.run_with("bash", rest));
            }
            [command, action, rest @ ..] if command == "db" && among(action, "connect import") => {
                self.elsewhere(|walker| walker.run_with("mysql", rest));
            }
            _ => {}
        }
    }

    fn docker(&mut self, words: &[String]) {
        let global = Arguments::leading(words, "-c -H -l --context --host --config --log-level");
        let operands = &global.operands[..];
        match operands.strip_prefix(&["container".to_owned()]).unwrap_or(operands) {
            [command, rest @ ..] if command == "compose" => self.compose(rest),
            [command, rest @ ..] if command == "cp" => self.copy_in(rest),
            [command, rest @ ..] if command == "run" => self.fresh_container(rest),
            [command, rest @ ..] if command == "exec" => {
                let arguments = Arguments::leading(rest, EXEC_OPTIONS);
                let Some((name, inner)) = arguments.operands.split_first() else { return };
                // A container that is called by name may be another project's.
                if ["php", "web", "app", "magento"].iter().any(|part| name.contains(part)) {
                    self.inside(name, arguments.value("-w --workdir"), |walker| walker.run(inner));
                } else {
                    self.elsewhere(|walker| walker.run(inner));
                }
            }
            _ => {}
        }
    }

    fn compose(&mut self, words: &[String]) {
        match &Arguments::leading(words, COMPOSE_OPTIONS).operands[..] {
            [command, rest @ ..] if command == "cp" => self.copy_in(rest),
            [command, rest @ ..] if among(command, "exec run") => {
                let arguments = Arguments::leading(rest, EXEC_OPTIONS);
                let Some((service, inner)) = arguments.operands.split_first() else { return };
                let entry = arguments.value("--entrypoint").map_or("", String::as_str);
                let folder = arguments.value("-w --workdir");
                self.inside(service, folder, |walker| walker.run_with(entry, inner));
            }
            _ => {}
        }
    }

    /// `docker run` sees only the folders that it is given.
    fn fresh_container(&mut self, words: &[String]) {
        let arguments = Arguments::leading(words, EXEC_OPTIONS);
        let inner = arguments.operands.get(1..).unwrap_or_default();
        let mount = arguments.values("-v --volume").find_map(|volume| {
            let mut parts = volume.split(':');
            let here = self.locate(parts.next().filter(|part| part.starts_with(['.', '/']))?)?;
            Some(Mount::new(here, parts.next()?))
        });
        let Some(mount) = mount else { return self.elsewhere(|walker| walker.run(inner)) };
        self.subshell(|walker| {
            walker.scope.place = Place::Container(mount);
            walker.scope.cwd = None;
            walker.enter(arguments.value("-w --workdir").map_or(UNKNOWN, String::as_str));
            walker.nested(|walker| walker.run(inner))
        });
    }

    /// `docker cp`, when it copies onto a file that the container shares with this machine.
    fn copy_in(&mut self, words: &[String]) {
        let operands = Arguments::parse(words, "--index").operands;
        let [_, target] = &operands[..] else { return };
        let write = |walker: &mut Self, path: &str| {
            let file = walker.locate(path).filter(|file| file.is_file())?;
            walker.write_path(&file, Effect::Edit);
            None
        };
        match target.split_once(':') {
            Some((service, path)) => self.inside(service, None, |walker| write(walker, path)),
            None => drop(write(self, target)),
        }
    }

    /// Walks a command of the project's container, which starts in `folder` or at the mount.
    fn inside(
        &mut self,
        service: &str,
        folder: Option<&String>,
        walk: impl FnOnce(&mut Self) -> Option<String>,
    ) {
        let is_other = service.split(['-', '_']).any(|part| among(part, OTHER_SERVICES));
        let is_here = matches!(self.scope.place, Place::Here);
        let Some(cwd) = self.scope.cwd.clone().filter(|_| is_here && !is_other) else {
            return self.elsewhere(walk);
        };
        let mount = (self.shell.mount)(&cwd).unwrap_or_else(|| Mount::new(cwd, USUAL_FOLDER));
        self.found.opaque = true;
        self.subshell(|walker| {
            walker.scope.cwd = Some(mount.here.clone());
            walker.scope.place = Place::Container(mount);
            walker.scope.variables.clear();
            folder.into_iter().for_each(|folder| walker.enter(folder));
            walker.nested(walk)
        });
    }

    /// Walks a command that works on other files than ours, and keeps only what it calls.
    pub fn elsewhere(&mut self, walk: impl FnOnce(&mut Self) -> Option<String>) {
        let mut before = std::mem::take(&mut self.found);
        self.subshell(|walker| {
            (walker.scope.place, walker.scope.cwd) = (Place::Elsewhere, None);
            walker.scope.variables.clear();
            walker.nested(walk)
        });
        before.calls.append(&mut self.found.calls);
        before.phaselock.append(&mut self.found.phaselock);
        before.opaque = true;
        self.found = before;
    }

    fn run_with(&mut self, start: &str, rest: &[String]) -> Option<String> {
        let words = start.split_whitespace().map(str::to_owned).chain(rest.iter().cloned());
        self.run(&words.collect::<Vec<_>>())
    }
}
