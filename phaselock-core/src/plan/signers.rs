//! Edits `.phaselock/signers`.

use std::path::{Path, PathBuf};

use phaselock_gate::{KeyUse, Listing, Roster};

use super::signing;
use crate::{
    error::{Error, Result, invalid},
    layout::SIGNERS,
    project::Project,
    state::journal,
    sys::{
        clock::{now, timestamp},
        files,
    },
};

/// How a key is to be listed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NewSigner {
    /// The holder's name; without it, the key's comment. A key that is listed keeps its name.
    pub name: Option<String>,
    /// This machine's approvals are signed by it from now on.
    pub is_own: bool,
    /// It is listed for hand-written commits, and not for approvals.
    pub is_for_commits: bool,
    /// The day, as `YYYY-MM-DD`, at whose start in UTC it stops counting.
    pub expires: Option<String>,
}

pub fn add(project: &Project, key: &Path, new: &NewSigner) -> Result<()> {
    let (file, public, comment) = read_key(key)?;
    let until = new.expires.as_deref().map(start_of_day).transpose()?;
    let name = new.name.clone().or(comment).unwrap_or_else(|| "signer".into());
    let name = name.replace(|c: char| c.is_whitespace() || "#\",".contains(c), "-");
    let key_use = if new.is_for_commits { KeyUse::Commits } else { KeyUse::Reviews };
    let (mut lines, roster) = read(project)?;
    let same = roster.listings().iter().filter(|it| it.public() == public && it.is_for(key_use));
    let same: Vec<_> = same.collect();
    if same.is_empty() {
        lines.push(line(&name, key_use.namespace(), until.as_deref(), &public));
    } else if until.is_some() {
        set_end(&mut lines, &same, until.as_deref());
    } else if same.iter().any(|it| it.has_ended(&timestamp(now()))) {
        return invalid("that key has expired or was withdrawn; `--expires DAY` lists it again");
    }
    if same.is_empty() || until.is_some() {
        write(project, &lines)?;
    }
    if new.is_own && !new.is_for_commits {
        signing::choose_own_key(project, &file, &public)?;
    }
    journal::log(project, "signer", &name);
    Ok(())
}

/// Ends every key of the signer `who`, or the key in the file `key`. Its line stays, so that
/// `ssh-keygen` can still check what it signed earlier. Gives the number of lines that it ended.
pub fn withdraw(project: &Project, who: &str, key: &Path) -> Result<usize> {
    let (mut lines, roster) = read(project)?;
    let public = read_key(key).ok().map(|(_, public, _)| public);
    let is_meant = |it: &&Listing| it.name == who || Some(it.public()) == public;
    let time = timestamp(now());
    let meant = roster.listings().iter().filter(is_meant).filter(|it| !it.has_ended(&time));
    let meant: Vec<_> = meant.collect();
    if meant.is_empty() {
        return invalid(format!(
            "{SIGNERS} has no key in force for `{who}`; give a name or a .pub file"
        ));
    }
    set_end(&mut lines, &meant, Some(&digits(&time)));
    write(project, &lines)?;
    journal::log(project, "signer", &format!("withdrew {who}"));
    Ok(meant.len())
}

/// The public key's file, the key, and its comment.
fn read_key(given: &Path) -> Result<(PathBuf, String, Option<String>)> {
    let beside = PathBuf::from(format!("{}.pub", given.display()));
    let file = if beside.is_file() { beside } else { given.to_owned() };
    let text = std::fs::read_to_string(&file).map_err(Error::io(&file))?;
    let mut words = text.trim_start_matches('\u{feff}').split_whitespace();
    let parsed = Roster::parse(&words.by_ref().take(2).collect::<Vec<_>>().join(" "));
    match parsed.unwrap_or_default().listings().first() {
        Some(key) => Ok((file, key.public(), words.next().map(str::to_owned))),
        None => invalid(format!("{} holds no SSH public key; give the .pub file", file.display())),
    }
}

fn start_of_day(day: &str) -> Result<String> {
    let time = format!("{day}T00:00:00Z");
    match humantime::parse_rfc3339(&time) {
        Ok(_) => Ok(digits(&time)),
        Err(_) => invalid(format!("`{day}` is not a day; write it as YYYY-MM-DD")),
    }
}

fn digits(time: &str) -> String {
    time.chars().filter(char::is_ascii_digit).collect()
}

fn line(name: &str, namespaces: &str, until: Option<&str>, public: &str) -> String {
    let end = until.map(|until| format!(",valid-before=\"{until}Z\"")).unwrap_or_default();
    format!("{name} namespaces=\"{namespaces}\"{end} {public}")
}

fn set_end(lines: &mut [String], listings: &[&Listing], until: Option<&str>) {
    for it in listings {
        lines[it.line - 1] = line(&it.name, &it.namespaces, until, &it.public());
    }
}

fn read(project: &Project) -> Result<(Vec<String>, Roster)> {
    let text = signing::listed_signers(project)?;
    let roster = Roster::parse(&text).map_err(Error::within(SIGNERS))?;
    Ok((text.split_terminator('\n').map(str::to_owned).collect(), roster))
}

fn write(project: &Project, lines: &[String]) -> Result<()> {
    files::publish(&project.root.join(SIGNERS), lines.join("\n") + "\n")
}
