//! Keys, signers and gate files.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use phaselock_gate::{ApprovalError, Key, NAMESPACE, SignedChange, Signers, Statement};

use super::gate_path;
use crate::{
    Engine,
    error::{Error, Result, invalid, refuse},
    project::{Project, SIGNERS},
    store,
    text::{now, slashed, timestamp},
};

impl Project<'_> {
    fn key_file(&self, name: &str) -> PathBuf {
        self.engine.home().keys().join(name)
    }

    /// Made on first use.
    fn default_key(&self) -> Result<Key> {
        let path = self.key_file("approval");
        if !path.exists() {
            store::create(
                &path,
                Key::generate().and_then(|key| key.to_openssh()).map_err(Error::within(&path))?,
            )?;
        }
        let key = Key::from_openssh(&store::read_text(&path)?.unwrap_or_default())
            .map_err(Error::within(&path))?;
        let public = key.public().map_err(Error::within(&path))? + "\n";
        if self.default_signer() != public {
            store::write(&self.key_file("approval.pub"), public)?;
        }
        Ok(key)
    }

    pub fn default_signer(&self) -> String {
        store::read_source(&self.key_file("approval.pub")).unwrap_or_default()
    }

    /// The file and the public half of the key that `signers add` chose on this machine.
    pub fn own_key(&self) -> Option<(String, String)> {
        let text = store::read_source(&self.key_file("own"))?;
        text.split_once('\n').map(|(file, public)| (file.to_owned(), public.to_owned()))
    }

    pub fn listed_signers(&self) -> Result<String> {
        Ok(store::read_text(&self.root.join(SIGNERS))?.unwrap_or_default())
    }

    /// The keys that count in this work tree.
    pub(super) fn local_signers(&self) -> Result<String> {
        Ok(format!("{}\n{}", self.listed_signers()?, self.default_signer()))
    }

    /// A gate file's statement, if a local signer made it for this project, plan and gate.
    pub(super) fn statement(&self, text: &str, plan: &str, gate: &str) -> Result<Statement> {
        let signers = Signers::parse(&self.local_signers()?).map_err(Error::within(SIGNERS))?;
        let statement = Statement::verify(text, &signers)
            .map_err(|error: ApprovalError| Error::Invalid(error.to_string()))?;
        let is_about_this = (&*statement.project, &*statement.plan, &*statement.gate)
            == (&*self.config.id, plan, gate);
        if is_about_this {
            Ok(statement)
        } else {
            invalid("it was made for another project, plan or gate")
        }
    }

    pub(super) fn valid_gate(&self, plan: &str, gate: &str) -> Option<Statement> {
        self.statement(&store::read_source(&self.root.join(gate_path(plan, gate)))?, plan, gate)
            .ok()
    }

    /// The text of a gate file. The person's own key signs if the project lists it.
    pub(super) fn sign(
        &self,
        plan: &str,
        gate: &str,
        digest: &str,
        changes: Vec<SignedChange>,
    ) -> Result<String> {
        let existing =
            store::read_source(&self.root.join(gate_path(plan, gate))).unwrap_or_default();
        if let Err(error @ ApprovalError::Newer(_)) =
            Statement::verify(&existing, &Signers::default())
        {
            return Err(Error::within(gate_path(plan, gate))(error));
        }
        let mut statement = Statement::new(&self.config.id, plan, gate, digest, &timestamp(now()));
        statement.changes = changes;
        let listed = Signers::parse(&self.listed_signers()?).map_err(Error::within(SIGNERS))?;
        let own = self
            .own_key()
            .filter(|(_, public)| Signers::parse(public).is_ok_and(|own| listed.overlaps(&own)));
        let Some((file, _)) = own else {
            return self.default_key()?.sign(&statement).map_err(Error::within("signing"));
        };
        // ssh-keygen reaches agents and hardware, and asks for a passphrase or a touch itself.
        let scratch = self.scratch()?;
        let message = scratch.path().join("statement");
        store::write(&message, statement.text())?;
        let status = Command::new("ssh-keygen")
            .args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f", &file])
            .arg(&message)
            .status();
        status.map_err(Error::within("ssh-keygen"))?;
        match store::read_text(&message.with_extension("sig"))? {
            Some(signature) => Ok(statement.text() + &signature),
            None => refuse(format!(
                "ssh-keygen could not sign with {file}; load the key, or run `phaselock signers add` with another"
            )),
        }
    }
}

impl Engine {
    /// Lists an SSH public key among the project's signers, under `name` or its own comment.
    /// One that is listed already keeps its name.
    /// With `is_own`, this machine's approvals are signed by it from now on.
    pub fn add_signer(&self, key: &Path, name: Option<&str>, is_own: bool) -> Result<()> {
        let project = self.project()?;
        project.refuse_agent()?;
        let given = self.folder.join(key);
        let beside = PathBuf::from(format!("{}.pub", given.display()));
        let file = if beside.is_file() { beside } else { given };
        let text = std::fs::read_to_string(&file).map_err(Error::io(&file))?;
        let mut words = text.trim_start_matches('\u{feff}').split_whitespace();
        let public = words.by_ref().take(2).collect::<Vec<_>>().join(" ");
        let Some(parsed) = Signers::parse(&public).ok().filter(|parsed| !parsed.is_empty()) else {
            return invalid(format!(
                "{} holds no SSH public key; give the .pub file",
                file.display()
            ));
        };
        let name = name
            .or(words.next())
            .unwrap_or("signer")
            .replace(|c: char| c.is_whitespace() || "#\",".contains(c), "-");
        let listed = project.listed_signers()?;
        if !Signers::parse(&listed).map_err(Error::within(SIGNERS))?.overlaps(&parsed) {
            let gap = if listed.is_empty() || listed.ends_with('\n') { "" } else { "\n" };
            store::publish(
                &project.root.join(SIGNERS),
                format!("{listed}{gap}{name} namespaces=\"{NAMESPACE}\" {public}\n"),
            )?;
        }
        if is_own {
            // Given the public file, ssh-keygen uses the agent, or the private file beside it.
            store::write(&project.key_file("own"), format!("{}\n{public}", slashed(&file)))?;
        }
        project.log("signer", &name);
        Ok(())
    }
}
