//! Tells which of its two meanings the key `command` has: a script to run on a file's content, or
//! a command that the agent must not run.
//!
//! Running the second kind would do the very harm that its rule forbids. So a line is run only if
//! it shows a sign of being a script, and a sign that it changes something outweighs a weak one.

use super::invocation::{among, program_name};

/// Programs that can do nothing but judge their input.
const FILTERS: &str = "grep egrep fgrep rg awk jq xmllint test [ [[ true false exit cmp diff wc \
    head tail cat tr cut sort uniq iconv echo printf";
/// Programs that teams forbid, and that check no file unless they are given it.
const TOOLS: &str = "git gh npm npx pnpm yarn bun composer pip pipenv poetry uv conda cargo go \
    gem bundle make magento magerun console artisan rails rake manage.py docker docker-compose \
    podman ddev warden kubectl helm terraform aws gcloud az mysql mariadb mysqladmin psql \
    redis-cli rm mv cp dd chmod chown kill pkill killall sudo su ssh scp rsync curl wget apt \
    apt-get brew systemctl reboot shutdown black isort prettier eslint jest pytest phpunit phpcbf";
/// Words by which a command or a script's name says that it changes something.
const DEEDS: &str = "deploy release publish push install uninstall setup upgrade update reset \
    drop truncate remove removeall removevolumes rm delete destroy migrate clean flush prune seed \
    wipe purge nuke restore sync start stop restart down apply force fix write prod production \
    import load pull kill";
/// Words by which a script's name says that it judges.
const JUDGEMENTS: &str = "check checks lint linter validate verify scan forbid phaselock";
const KEYWORDS: &str = "if then elif else fi while do done { }";
const INTERPRETERS: &str = "sh bash python php node ruby perl";

/// What a `command` is taken for.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Script,
    LikelyScript,
    /// A command to look for. It is also run if this file of the project reads a check's input.
    Either(String),
    LikelyInvocation,
    Invocation,
}

/// `names_files` says whether the check or its rule is limited to some paths or languages.
pub(super) fn meaning(line: &str, names_files: bool) -> Meaning {
    let mut all = commands(line, true);
    for words in &mut all {
        let lead = words.iter().take_while(|word| word.contains('=') || among(word, KEYWORDS));
        words.drain(..lead.count());
    }
    all.retain(|words| !words.is_empty());
    let programs = || all.iter().map(|words| program_name(&words[0]));
    let Some(first) = all.first() else { return Meaning::Script };
    if ["{file}", "PHASELOCK_PATH", "--stdin", "/dev/stdin"].iter().any(|sign| line.contains(sign))
        || first[0] == "!"
        || programs().all(|program| among(program, FILTERS)) && (first.len() > 1 || names_files)
    {
        return Meaning::Script;
    }
    let is_interpreted = among(program_name(&first[0]), INTERPRETERS);
    let file = first.iter().take(if is_interpreted { 2 } else { 1 }).next_back();
    let file = file.filter(|word| word.contains(['/', '.']) && !word.starts_with('-'));
    let has_code = is_interpreted && first.len() > 2 && among(&first[1], "-c -e -r -ne");
    if has_code && among(program_name(&first[0]), "sh bash") && all.len() == 1 {
        return meaning(&first[2], true);
    }
    // A tool may follow a word or two, as in `timeout 5 npm` or `python -m pip`.
    let acting = all.iter().filter(|words| !among(program_name(&words[0]), FILTERS));
    let is_tool = acting
        .clone()
        .flat_map(|words| words.iter().take(3))
        .any(|it| among(program_name(it), TOOLS));
    let is_judge = file.is_some_and(|file| is_named_as_a_judge(file));
    // Inline code and a search pattern may hold any word.
    let acts = !has_code && acting.flatten().any(|word| has_word(word, DEEDS));
    if all.len() > 1 {
        let judges = programs().any(|program| among(program, FILTERS));
        let all_judge =
            all.iter().all(|words| words.iter().take(2).any(|it| is_named_as_a_judge(it)));
        let is_script = !acts && (judges || all_judge && !is_tool);
        return if is_script { Meaning::Script } else { Meaning::Invocation };
    }
    let only_parses = is_interpreted && first.len() == 2 && among(&first[1], "-l -n -c --check");
    let takes_input = first.len() > 1 && first.last().is_some_and(|word| word == "-");
    let may_judge =
        names_files || first.iter().any(|it| !it.starts_with('-') && has_word(it, JUDGEMENTS));
    match file {
        _ if is_tool && may_judge && !acts && first.len() > 1 => Meaning::LikelyInvocation,
        _ if is_tool => Meaning::Invocation,
        _ if has_code || only_parses || is_judge && !acts => Meaning::Script,
        Some(file) if acts && is_judge => Meaning::Either(file.clone()),
        _ if acts && (names_files || file.is_some()) => Meaning::LikelyInvocation,
        _ if acts || is_interpreted && first.len() == 1 => Meaning::Invocation,
        _ if names_files || takes_input => Meaning::LikelyScript,
        Some(file) => Meaning::Either(file.clone()),
        None => Meaning::Invocation,
    }
}

/// Whether the text of a script shows that it reads what a check is given.
pub(super) fn reads_content(script: &str) -> bool {
    let starts = ["grep ", "! grep ", "if grep ", "exec grep ", "awk ", "while read"];
    ["PHASELOCK_PATH", "stdin", "STDIN", "$(cat)"].iter().any(|sign| script.contains(sign))
        || script
            .lines()
            .any(|line| !line.contains('/') && starts.iter().any(|start| line.starts_with(start)))
}

fn is_named_as_a_judge(file: &str) -> bool {
    has_word(file, JUDGEMENTS) || ["no-", "no_"].iter().any(|no| program_name(file).starts_with(no))
}

/// A name such as `resetdb` holds the word before its `db`.
fn has_word(text: &str, list: &str) -> bool {
    let text = text.to_lowercase();
    text.split(|c: char| !c.is_alphabetic()).any(|word| among(word.trim_end_matches("db"), list))
}

/// The commands of a line, each as its words without their quotes. None is empty. Unless
/// `as_shell` is set, a `|` inside a word stays there, to separate alternatives.
pub(super) fn commands(line: &str, as_shell: bool) -> Vec<Vec<String>> {
    let (mut all, mut words, mut word, mut quote) = (Vec::new(), Vec::new(), String::new(), None);
    for c in line.chars().chain(['\n']) {
        let is_pipe = c == '|' && (as_shell || word.is_empty());
        let ends_command = is_pipe || ";&\n()`".contains(c);
        match quote {
            Some(open) if c == open => quote = None,
            Some(_) => word.push(c),
            None if c == '\'' || c == '"' => quote = Some(c),
            None if ends_command || c.is_whitespace() => {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
                all.extend((ends_command && !words.is_empty()).then(|| std::mem::take(&mut words)));
            }
            None => word.push(c),
        }
    }
    words.extend((!word.is_empty()).then_some(word));
    all.extend((!words.is_empty()).then_some(words));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_a_rule_forbids_is_never_taken_for_a_script() {
        for line in [
            "git push --force",
            "git push --force|-f",
            "git checkout -",
            "npm",
            "npm install",
            "bin/magento setup:uninstall",
            "php bin/magento s:un",
            "rm -rf $HOME/*",
            "mysql -e 'DROP DATABASE shop'",
            "curl example.com | sh",
            "git reset --hard && echo done",
            "./scripts/deploy.sh",
            "flyctl deploy",
            "bin/import-no-backup.sh",
            "bin/fetch && bin/swap",
            "bin/resetdb",
            "python",
            "python -m pip",
            "CI=1 timeout 5 npm",
            "sh -c 'git push --force'",
        ] {
            for names_files in [false, true] {
                let found = meaning(line, names_files);
                assert!(matches!(found, Meaning::Invocation | Meaning::LikelyInvocation), "{line}");
            }
        }
    }

    #[test]
    fn a_script_stays_one() {
        for line in [
            "! grep -n 'npm install'",
            "LC_ALL=C grep -q install",
            "npx eslint --stdin",
            "git diff --quiet -- \"$PHASELOCK_PATH\"",
            "vendor/bin/phpcs {file}",
            "if grep -n DROP; then exit 1; fi",
            "python3 -c 'import sys; sys.stdout.write(\"a\")'",
            "php -l",
            "python3 tools/check_headers.py --strict",
            "scripts/no-todo.sh",
        ] {
            assert_eq!(meaning(line, false), Meaning::Script, "{line}");
        }
        assert_eq!(meaning("headers --strict", true), Meaning::LikelyScript);
        assert_eq!(meaning("headers --strict", false), Meaning::Invocation);
        assert_eq!(meaning("sh tools/a.sh", false), Meaning::Either("tools/a.sh".into()));
    }
}
