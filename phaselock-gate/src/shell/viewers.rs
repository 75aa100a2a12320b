//! Programs that can write files, and the uses of them that cannot.
//!
//! A use lists the options that it may have, so one that a later release adds is opaque.

use super::{among, arguments::Arguments, fetching};

struct View {
    programs: &'static str,
    /// Subcommands, separated by commas. Empty if the program has none.
    commands: &'static str,
    flags: &'static str,
    /// The options that take a value.
    valued: &'static str,
}

const fn view(
    programs: &'static str,
    commands: &'static str,
    flags: &'static str,
    valued: &'static str,
) -> View {
    View { programs, commands, flags, valued }
}

const VIEWS: &[View] = &[
    view(
        "gh",
        "pr view,pr list,pr diff,pr checks,pr status,issue view,issue list,issue status,run view,\
         run list,run watch,repo view,repo list,release view,release list,workflow view,\
         workflow list,label list,secret list,variable list,auth status,search issues,search prs,\
         search repos,search code,search commits",
        "-c -v --comments --log --log-failed --name-only --patch --verbose --exit-status --watch \
         --required --fail-fast --draft --all --yaml --merged",
        "-R -q -L --repo --json --jq --template --limit --state --head --base --branch --author \
         --assignee --label --search --workflow --status --job --commit --event --user --color \
         --attempt --interval --owner --sort --order --milestone --env",
    ),
    view(
        "gh",
        "pr comment,issue comment,pr edit,issue edit",
        "--edit-last",
        "-R -b -t -F --repo --body --title --body-file --add-label --remove-label --add-reviewer",
    ),
    view(
        "docker podman docker-compose",
        "ps,logs,images,inspect,version,info,top,port,stats,history,container ls,container logs,\
         container inspect,image ls,image inspect,network ls,network inspect,volume ls,\
         volume inspect,context ls,system df,compose ps,compose logs,compose ls,compose images,\
         compose top,compose version",
        "-a -q -f -t -s -l --all --quiet --follow --timestamps --no-trunc --no-stream --no-color \
         --no-log-prefix --services --size",
        "-n --format --filter --tail --since --until --status",
    ),
    view(
        "kubectl",
        "get,describe,logs,top,version,explain,events,api-resources,api-versions,\
         config current-context,config get-contexts,rollout status,rollout history",
        "-A -w -f -p --all-namespaces --watch --follow --previous --show-labels --no-headers \
         --timestamps --all-containers --client",
        "-n -o -l -c --namespace --output --selector --container --context --tail --since \
         --sort-by --field-selector --timeout",
    ),
    view(
        "npm",
        "ls,list,view,info,why,explain,outdated,root,prefix,config get",
        "-g -a --global --all --json --long --parseable",
        "--depth",
    ),
    view("pip pip3", "list,show,freeze", "-f -v --files --verbose", "--format"),
    view("go", "env,version,doc", "", ""),
    view("golangci-lint", "version", "--debug --short", "--format"),
    view("railway", "logs,status", "--json", "--lines --service --environment"),
    view("gofmt", "", "-l -d -s -e", ""),
    view("brew", "list,services list,--prefix", "--versions --cask --formula", ""),
    view("systemctl", "status,is-active,is-enabled,list-units", "--user --no-pager", ""),
    view("netstat", "", "-a -n -o -t -u -l -p -r -v", ""),
    view("ss", "", "-a -n -t -u -l -p", ""),
    view("openssl", "version", "", ""),
];

/// Programs for which `--version` alone prints and ends. Those that first load the project's code
/// or may pin themselves in its manifest, such as Composer, Gradle and Yarn, are left out.
const VERSIONED: &str = "node npm npx bun deno python python3 py pip pip3 uv ruff mypy ruby gem \
    php perl java javac cargo rustc rustup gcc g++ cc clang make cmake swift git gh docker podman \
    docker-compose brew curl wget psql mysql sqlite3 redis-cli redis-server golangci-lint \
    shellcheck tsc bash zsh pwsh tar sed awk";

/// Whether this use of a program only shows something, or only posts a comment on GitHub.
pub(super) fn only_shows(name: &str, words: &[String]) -> bool {
    let name = if name.starts_with("python3.") { "python3" } else { name };
    let texts: Vec<_> = words.iter().map(String::as_str).collect();
    let is_plain = |word: &&str| !word.starts_with(['-', '+']);
    match (name, &texts[..]) {
        (_, ["--version"]) => among(name, VERSIONED),
        ("node" | "npm" | "bun" | "php" | "ruby" | "docker", ["-v"])
        | ("python" | "python3" | "cargo" | "rustc", ["-V"])
        | ("java" | "xcodebuild", ["-version"])
        | ("mount" | "hostname" | "env" | "sw_vers" | "arch" | "lscpu" | "vm_stat", [])
        | ("findstr" | "where" | "tasklist" | "mdfind" | "nslookup", _) => true,
        ("node", ["-c" | "--check", file]) | ("go", ["doc", "-src" | "-all", file]) => {
            is_plain(file)
        }
        ("redis-cli", [.., "ping"]) => {
            let arguments = Arguments::parse(words, "-h -p");
            arguments.operands.len() == 1 && arguments.has_only(&["-h -p"])
        }
        ("plutil", ["-lint" | "-p", files @ ..]) => files.iter().all(is_plain),
        // With `-D`, lsof builds a cache file.
        ("lsof", _) => texts.iter().all(|word| is_plain(word) || !word.contains('D')),
        ("nc", _) => {
            let arguments = Arguments::parse(words, "-w");
            arguments.has("-z") && arguments.has_only(&["-z -v -n -w"])
        }
        ("gh", ["api", ..]) => fetching::api_leaves_files_alone(&words[1..]),
        ("kubectl", ["-n" | "--namespace" | "--context", _, ..])
        | ("docker-compose", ["-f" | "-p", _, ..]) => is_listed(name, &words[2..]),
        ("docker", ["compose", "-f" | "-p", _, ..]) => is_listed("docker-compose", &words[3..]),
        _ => is_listed(name, words),
    }
}

fn is_listed(name: &str, words: &[String]) -> bool {
    VIEWS.iter().filter(|view| among(name, view.programs)).any(|view| {
        view.commands.split(',').any(|command| {
            let mut given = words.iter();
            command.split_whitespace().all(|part| given.next().is_some_and(|word| word == part))
                && Arguments::parse(given.as_slice(), view.valued)
                    .has_only(&[view.flags, view.valued])
        })
    })
}
