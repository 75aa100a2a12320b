//! Keys, signers and gate files.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use phaselock_gate::{ApprovalError, Key, NAMESPACE, Signers, Statement};
use phaselock_slice::{Plan, Tier};

use super::meaning;
use crate::{
    error::{Error, Result, invalid, refuse},
    layout::{SIGNERS, gate_path},
    project::{Project, local},
    sys::{
        clock::{now, timestamp},
        files,
    },
    text::{slashed, slug},
};

/// The gate that opens the first slice.
pub const PLAN_GATE: &str = "plan";

/// The paths of the gate files that can precede any code: one for each section, and the plan's.
pub fn opening_gates(plan: &str) -> impl Iterator<Item = String> {
    Tier::Complex
        .sections()
        .iter()
        .chain([&PLAN_GATE])
        .map(move |gate| gate_path(plan, &slug(gate)))
}

/// The name of the gate that records a slice's review.
pub fn slice_gate(slice: &str) -> String {
    format!("slice-{slice}")
}

fn key_file(project: &Project, name: &str) -> PathBuf {
    project.home().keys().join(name)
}

/// The approval key in the per-user folder, which is made on first use.
fn default_key(project: &Project) -> Result<Key> {
    let path = key_file(project, "approval");
    if !path.exists() {
        files::create(
            &path,
            Key::generate().and_then(|key| key.to_openssh()).map_err(Error::within(&path))?,
        )?;
    }
    let key = Key::from_openssh(&files::read_text(&path)?.unwrap_or_default())
        .map_err(Error::within(&path))?;
    let public = key.public().map_err(Error::within(&path))? + "\n";
    if default_signer(project) != public {
        files::write(&key_file(project, "approval.pub"), public)?;
    }
    Ok(key)
}

/// The public half of the default key, or "" if that key has not been made yet.
pub fn default_signer(project: &Project) -> String {
    files::read_source(&key_file(project, "approval.pub")).unwrap_or_default()
}

/// The file and the public half of the key that `signers add` chose on this machine.
pub fn own_key(project: &Project) -> Option<(String, String)> {
    let text = files::read_source(&key_file(project, "own"))?;
    text.split_once('\n').map(|(file, public)| (file.to_owned(), public.to_owned()))
}

/// The text of `.phaselock/signers`, or "" if there is no such file.
pub fn listed_signers(project: &Project) -> Result<String> {
    Ok(files::read_text(&project.root.join(SIGNERS))?.unwrap_or_default())
}

/// The keys whose approvals count in this work tree: the listed ones and the default key.
pub fn local_signers(project: &Project) -> Result<String> {
    Ok(format!("{}\n{}", listed_signers(project)?, default_signer(project)))
}

/// A gate file's statement, if a local signer made it for this project, plan and gate.
pub fn statement(project: &Project, text: &str, plan: &str, gate: &str) -> Result<Statement> {
    let signers = Signers::parse(&local_signers(project)?).map_err(Error::within(SIGNERS))?;
    let statement = Statement::verify(text, &signers)
        .map_err(|error: ApprovalError| Error::Invalid(error.to_string()))?;
    let is_about_this = (&*statement.project, &*statement.plan, &*statement.gate)
        == (&*project.config.id, plan, gate);
    if is_about_this {
        Ok(statement)
    } else {
        invalid("it was made for another project, plan or gate")
    }
}

/// Reads a gate file, and gives its statement if [`statement`] accepts it.
pub fn valid_gate(project: &Project, plan: &str, gate: &str) -> Option<Statement> {
    statement(project, &files::read_source(&project.root.join(gate_path(plan, gate)))?, plan, gate)
        .ok()
}

/// Signs a statement, and gives the text of its gate file. The person's own key signs if the
/// project lists it, and the default key otherwise.
pub fn sign(project: &Project, statement: &Statement) -> Result<String> {
    let (plan, gate) = (&statement.plan, &statement.gate);
    let existing =
        files::read_source(&project.root.join(gate_path(plan, gate))).unwrap_or_default();
    if let Err(error @ ApprovalError::Newer(_)) = Statement::verify(&existing, &Signers::default())
    {
        return Err(Error::within(gate_path(plan, gate))(error));
    }
    let listed = Signers::parse(&listed_signers(project)?).map_err(Error::within(SIGNERS))?;
    let own = own_key(project)
        .filter(|(_, public)| Signers::parse(public).is_ok_and(|own| listed.overlaps(&own)));
    let Some((file, _)) = own else {
        return default_key(project)?.sign(statement).map_err(Error::within("signing"));
    };
    // ssh-keygen signs, because it can use an SSH agent or a hardware key and ask for a passphrase.
    let scratch = local::scratch(project)?;
    let message = scratch.path().join("statement");
    files::write(&message, statement.text())?;
    let status = Command::new("ssh-keygen")
        .args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f", &file])
        .arg(&message)
        .status();
    status.map_err(Error::within("ssh-keygen"))?;
    match files::read_text(&message.with_extension("sig"))? {
        Some(signature) => Ok(statement.text() + &signature),
        None => refuse(format!(
            "ssh-keygen could not sign with {file}; load the key, or run `phaselock signers add` \
             with another"
        )),
    }
}

/// Has the key in this public file sign this machine's approvals from now on.
pub fn choose_own_key(project: &Project, file: &Path, public: &str) -> Result<()> {
    // Given the public file, ssh-keygen finds the private key in the SSH agent or beside it.
    files::write(&key_file(project, "own"), format!("{}\n{public}", slashed(file)))
}

/// A statement about this project, made now.
pub fn new_statement(project: &Project, plan: &str, gate: &str, digest: &str) -> Statement {
    let mut statement = Statement::new(&project.config.id, plan, gate, digest, &timestamp(now()));
    let text = files::read_source(&project.plan_file(plan)).map(|text| Plan::normalise(&text));
    statement.meaning = text.and_then(|text| meaning::to_sign(project, digest, &text));
    statement
}
