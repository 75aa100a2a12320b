//! Gate files: a statement in JSON, followed by its SSH signature.

use serde::{Deserialize, Serialize};
use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig, private::Ed25519Keypair};

use crate::roster::{KeyUse, Roster};

/// The namespace of Phaselock's signatures, as `ssh-keygen -Y` takes it with `-n`.
pub const NAMESPACE: &str = "phaselock";
const VERSION: u32 = 1;
const ARMOUR: &str = "-----BEGIN SSH SIGNATURE-----";

/// Why a key, a signers file or a gate file is not accepted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ApprovalError {
    /// The text is not in the expected form.
    #[error("{0}")]
    Malformed(String),
    /// The gate file comes from a later release.
    #[error("it has format version {0}; upgrade Phaselock to read it")]
    Newer(u32),
    /// The statement is not what was signed.
    #[error("its signature does not match its content")]
    Forged,
    /// The signature is good, but its key is not listed.
    #[error("it is signed by {0}, which is not an allowed signer")]
    UnknownSigner(String),
    /// The signature is good, but its key no longer counts.
    #[error("it is signed by a key of {0} that has expired or was withdrawn")]
    Ended(String),
}

pub(crate) fn malformed(error: impl std::fmt::Display) -> ApprovalError {
    ApprovalError::Malformed(error.to_string())
}

/// What a person approved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Statement {
    version: u32,
    /// The id in the project's config.
    pub project: String,
    /// The plan's name.
    pub plan: String,
    /// The gate file's name, without `.approved`.
    pub gate: String,
    /// The digest of what the person saw.
    pub digest: String,
    /// The digest of what the plan or section says, which reformatting does not change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meaning: Option<String>,
    /// The time of the approval, in RFC 3339.
    pub time: String,
    /// For a plan, the commit that its work starts from. For a review of all changes since some
    /// base, that base.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// For a review, the change to each file.
    pub changes: Vec<SignedChange>,
    /// For a slice's review, what the person was shown of its test, linters and waivers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<String>,
}

/// One file's reviewed change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SignedChange {
    /// The file's path, relative to the project's root.
    pub path: String,
    /// Git's mode and blob id before the change; none for a new file.
    pub before: Option<String>,
    /// Git's mode and blob id after the change; none for a deleted file.
    pub after: Option<String>,
    /// Digests of the edit itself. They still match after a rebase over other edits to the file.
    pub patches: Vec<String>,
}

impl Statement {
    /// A statement with no changes.
    pub fn new(project: &str, plan: &str, gate: &str, digest: &str, time: &str) -> Self {
        let [project, plan, gate, digest, time] =
            [project, plan, gate, digest, time].map(str::to_owned);
        Self {
            version: VERSION,
            project,
            plan,
            gate,
            digest,
            meaning: None,
            time,
            commit: None,
            changes: Vec::new(),
            evidence: Vec::new(),
        }
    }

    /// The text to sign. A gate file is this text followed by the armoured signature.
    pub fn text(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// Reads a gate file without checking its signature, so what it says proves nothing.
    pub fn read_unverified(gate_file: &str) -> Option<Self> {
        serde_json::from_str(&gate_file[..gate_file.rfind(ARMOUR)?]).ok()
    }

    /// Reads a gate file, and accepts it only if one of `signers` signed it.
    pub fn verify(gate_file: &str, signers: &Signers) -> Result<Self, ApprovalError> {
        let (statement, key) = Self::open(gate_file)?;
        if !signers.lists(&key) {
            return Err(ApprovalError::UnknownSigner(key.fingerprint(HashAlg::Sha256).to_string()));
        }
        Ok(statement)
    }

    /// A gate file's statement, and the key that signed it.
    pub(crate) fn open(gate_file: &str) -> Result<(Self, PublicKey), ApprovalError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let gate_file = gate_file.replace("\r\n", "\n");
        let at = gate_file.rfind(ARMOUR).ok_or(malformed("it holds no signature"))?;
        let (text, signature) = gate_file.split_at(at);
        let Versioned { version } = serde_json::from_str(text).map_err(malformed)?;
        if version > VERSION {
            return Err(ApprovalError::Newer(version));
        }
        let signature = SshSig::from_pem(signature).map_err(malformed)?;
        let key = PublicKey::from(signature.public_key().clone());
        key.verify(NAMESPACE, text.as_bytes(), &signature).map_err(|_| ApprovalError::Forged)?;
        Ok((serde_json::from_str(text).map_err(malformed)?, key))
    }
}

/// An unencrypted SSH key that signs in process.
pub struct Key(PrivateKey);

impl Key {
    /// A new Ed25519 key.
    pub fn generate() -> Result<Self, ApprovalError> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(malformed)?;
        Ok(Self(Ed25519Keypair::from_seed(&seed).into()))
    }

    /// Reads OpenSSH's private key format.
    pub fn from_openssh(text: &str) -> Result<Self, ApprovalError> {
        PrivateKey::from_openssh(text).map(Self).map_err(malformed)
    }

    /// The private key, in OpenSSH's format.
    pub fn to_openssh(&self) -> Result<String, ApprovalError> {
        Ok(self.0.to_openssh(LineEnding::LF).map_err(malformed)?.to_string())
    }

    /// The public key, as in a `.pub` file.
    pub fn public(&self) -> Result<String, ApprovalError> {
        self.0.public_key().to_openssh().map_err(malformed)
    }

    /// The whole gate file for a statement.
    pub fn sign(&self, statement: &Statement) -> Result<String, ApprovalError> {
        let text = statement.text();
        let signature =
            self.0.sign(NAMESPACE, HashAlg::Sha512, text.as_bytes()).map_err(malformed)?;
        Ok(text + &signature.to_pem(LineEnding::LF).map_err(malformed)?)
    }
}

/// The keys whose approvals count.
#[derive(Clone, Debug, Default)]
pub struct Signers(Vec<PublicKey>);

impl Signers {
    /// Reads a signers file as [`Roster::parse`] does, and keeps the keys that may approve now.
    pub fn parse(text: &str) -> Result<Self, ApprovalError> {
        let roster = Roster::parse(text)?;
        let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
        let listed = roster.listings().iter().filter(|it| it.is_for(KeyUse::Reviews));
        let (ended, mut keys): (Vec<_>, Vec<_>) = listed.partition(|it| it.has_ended(&now));
        keys.retain(|it| ended.iter().all(|ended| ended.key != it.key));
        Ok(Self(keys.into_iter().map(|it| it.key.clone()).collect()))
    }

    /// Whether no key is listed.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether any key of `other` is listed here.
    pub fn overlaps(&self, other: &Self) -> bool {
        other.0.iter().any(|key| self.lists(key))
    }

    fn lists(&self, key: &PublicKey) -> bool {
        self.0.iter().any(|listed| listed.key_data() == key.key_data())
    }
}
