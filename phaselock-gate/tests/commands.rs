//! Which commands count as readers, and what is seen in here-documents and in PowerShell.

use std::path::Path;

use phaselock_gate::shell::{Analysis, OverLimit, Shell};

#[cfg(test)]
fn bash(command: &str) -> Analysis {
    Shell::new(Path::new("/shop")).analyse(command).unwrap()
}

#[cfg(test)]
fn powershell(command: &str) -> Analysis {
    Shell::new(Path::new("/shop")).analyse_powershell(command).unwrap()
}

#[test]
fn a_viewer_reads_until_it_is_given_something_that_writes_or_runs() {
    for (reader, additions) in [
        (
            "curl -sSL -m 5 https://example.com",
            &[
                "-O",
                "-o a",
                "-sO",
                "-D a",
                "-c a",
                "-K a",
                "-d a",
                "-X POST",
                "-T a",
                "--trace a",
                "--stderr a",
                "-w %output{a}",
                "-w @a",
                "--remote-name",
                "ftp://a",
                "$MORE",
                "--etag-save a",
                "--libcurl a",
                "--url dict://a",
            ][..],
        ),
        ("curl -o /dev/null -w '%{http_code}' localhost:80", &["-o a"]),
        ("gh pr view 7 --json title -q .title", &["--web", "-w", "> a"]),
        ("gh api repos/a/b --paginate", &["-f a=b", "-XPUT", "--input a", "--method=DELETE"]),
        ("gh api graphql -f 'query={viewer{login}}'", &["-f query=mutation", "-F query=@a"]),
        ("docker compose -f a.yml logs --tail 5 web", &["--config a"]),
        ("kubectl -n shop get pods -o wide", &["--kubeconfig a", "--cache-dir=a", "--profile=cpu"]),
        ("gh pr comment 7 --body Done", &["--editor", "--web"]),
        ("gh api repos/a/b/pulls/7/comments/8/replies -f body=Done", &["-XDELETE", "--input a"]),
        ("git fsck --full", &["--lost-found"]),
        ("redis-cli -p 6380 ping", &["--rdb a"]),
        ("Get-ChildItem src | Select-Object Name", &["> a", "| Remove-Item", "@{e={ni a}}"]),
        ("Invoke-WebRequest http://localhost/a", &["-OutFile a", "-Method POST"]),
        ("go env GOPATH", &["-w A=b", "-u A"]),
        ("gofmt -l .", &["-w", "-cpuprofile a"]),
        ("node --version", &["a.js"]),
        ("lsof -ti:80", &["-Db"]),
        ("git branch -a --contains main", &["-D a", "--edit-description"]),
        ("git tag --sort=-creatordate", &["v1"]),
    ] {
        assert!(bash(reader).only_reads(), "{reader}");
        for addition in additions {
            assert!(!bash(&format!("{reader} {addition}")).only_reads(), "{reader} {addition}");
        }
    }
    for other in [
        "SSLKEYLOGFILE=a curl https://example.com",
        "export GH_PAGER=a; gh pr list",
        "env NODE_OPTIONS=a npm ls",
        "docker compose -f ps down",
        "./node --version",
        "deploy --version",
        "gh run download 7",
        "gh api repos/a/b/contents/comments -X PATCH -f a=b",
        "Get-Item a | Where-Object { Remove-Item a }",
    ] {
        assert!(!bash(other).only_reads(), "{other}");
    }
}

#[test]
fn a_message_in_a_substituted_here_document_is_only_text() {
    for message in ["it's", "1) a > b", ":(", "5\" `rm a`", "$(rm a) ${", &"$(".repeat(300)] {
        for start in ["<<'EOF'", "<< \"EOF\"", "<<-\\EOF"] {
            let found = bash(&format!("git commit -m \"$(cat {start}\n{message}\nEOF\n)\" >log"));
            assert!(found.publishes && !found.opaque, "{start} {message}");
            assert_eq!(found.writes.len(), 1);
            assert_eq!(found.calls[0].words[3], message);
        }
    }
}

#[test]
fn code_in_or_around_a_here_document_is_still_seen() {
    for command in [
        "echo \"$(cat <<EOF\nit's $(touch a)\nEOF\n)\"",
        "bash -c \"$(cat <<'EOF'\ntouch a # it's\nEOF\n)\"",
        "echo '$(cat <<EOF\n'; touch a; echo '\nEOF\n)'",
        "# $(cat <<EOF\ntouch a\nEOF\n",
    ] {
        assert!(bash(command).writes[0].path.ends_with("a"), "{command}");
    }
}

#[test]
fn programs_in_powershell_are_judged_as_in_bash() {
    for command in [
        "phaselock approve",
        "& 'C:\\Program Files\\Phaselock.exe' approve",
        "$said = PHASELOCK approve",
        "if ($true) { echo \"$(phaselock approve)\" }",
        "Start-Process phaselock.exe -ArgumentList approve",
        "iex 'phaselock approve'",
    ] {
        assert_eq!(powershell(command).phaselock, [["approve"]], "{command}");
    }
    let commit = powershell("git add .; git commit -m @'\nIt's > phaselock approve\n'@");
    assert!(commit.publishes && !commit.opaque && commit.phaselock.is_empty());
    assert!(bash("powershell.exe -NoProfile -Command 'git.exe push'").pushes);
    assert!(bash("pwsh -nop -c 'gci | select Name'").only_reads());
}

#[test]
fn the_rest_of_powershell_is_opaque() {
    for command in [
        "Set-Alias gc Remove-Item",
        "$function:gc = { 1 }",
        "Set-Content Env:PATH a",
        "Get-Content @all",
        "Import-Module a",
        ". .\\a.ps1",
        "& $tool",
        "echo 'open",
        "iwr https://example.com -Method Post",
        "pwsh -EncodedCommand AAAA",
    ] {
        assert!(powershell(command).opaque, "{command}");
    }
    let deep = Shell::new(Path::new("/shop")).analyse_powershell(&"(".repeat(5000));
    assert_eq!(deep.err(), Some(OverLimit::Nesting));
}

proptest::proptest! {
    #[test]
    fn no_text_breaks_a_parser(
        text in r#"(gc |ni |if|cat <<'?E'?|\nE\n|\$\(|[-$@'"“–`(){}\[\].,:;|&<>=#\\ \naé]){0,24}"#
    ) {
        let shell = Shell::new(Path::new("/shop"));
        proptest::prop_assert!(shell.analyse_powershell(&text).is_ok());
        proptest::prop_assert!(shell.analyse(&text).is_ok());
    }
}
