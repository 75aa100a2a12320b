//! The signers file: who holds each key, what it may sign, and until when.

use ssh_key::{Algorithm, EcdsaCurve, HashAlg, PublicKey, SshSig};

use crate::approval::{ApprovalError, NAMESPACE, Statement, malformed};

/// The namespace that lists a key for commits. It must be spelt out: `git` or `*` would give that
/// right to keys that were listed for another reason.
const COMMITS: &str = "phaselock-commits";

/// What a key is listed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyUse {
    /// Approvals and reviews.
    Reviews,
    /// Commits that its holder wrote by hand.
    Commits,
}

impl KeyUse {
    /// What the signers file calls it.
    pub fn namespace(self) -> &'static str {
        if self == Self::Reviews { NAMESPACE } else { COMMITS }
    }
}

/// One line of the signers file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// The line's number, from 1.
    pub line: usize,
    /// The holder's name.
    pub name: String,
    /// Its namespaces, as written.
    pub namespaces: String,
    /// When the key stops counting, in UTC, as `YYYYMMDDHHMMSS`.
    pub until: Option<String>,
    pub(crate) key: PublicKey,
}

impl Listing {
    /// Whether the key is listed for this use.
    pub fn is_for(&self, key_use: KeyUse) -> bool {
        self.namespaces.split(',').any(|glob| match key_use {
            KeyUse::Reviews => phaselock_glob::Dialect::PLAIN.matches(glob, NAMESPACE),
            KeyUse::Commits => glob == COMMITS,
        })
    }

    /// Whether signatures by a key of this type can be checked.
    pub fn is_verifiable(&self) -> bool {
        matches!(
            self.key.algorithm(),
            Algorithm::Ed25519
                | Algorithm::SkEd25519
                | Algorithm::SkEcdsaSha2NistP256
                | Algorithm::Rsa { .. }
                | Algorithm::Ecdsa { curve: EcdsaCurve::NistP256 | EcdsaCurve::NistP384 }
        )
    }

    /// The key's type and its Base64, as in a `.pub` file.
    pub fn public(&self) -> String {
        self.key.to_openssh().unwrap_or_default()
    }

    /// Whether the key no longer counts at `now`, which is a time in UTC, in RFC 3339.
    pub fn has_ended(&self, now: &str) -> bool {
        let now: String = now.chars().filter(char::is_ascii_digit).take(14).collect();
        self.until.as_ref().is_some_and(|until| *until <= now)
    }
}

/// Every line of a signers file.
///
/// A key's end is compared with the time of the check. The date in a statement or a commit is the
/// signer's own claim, so whoever holds a withdrawn key could set it back.
#[derive(Clone, Debug, Default)]
pub struct Roster(Vec<Listing>);

impl Roster {
    /// Reads OpenSSH's allowed-signers format, or lines of a `.pub` file. The options supported
    /// are `namespaces` and `valid-before`; any other is refused, so that none is silently ignored.
    pub fn parse(text: &str) -> Result<Self, ApprovalError> {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
        let lines = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        let read = |(line, number)| {
            listing(line, number).map_err(|what| malformed(format!("line {number} {what}")))
        };
        lines.map(read).collect::<Result<_, _>>().map(Self)
    }

    /// The lines that hold a key.
    pub fn listings(&self) -> &[Listing] {
        &self.0
    }

    /// A gate file's statement and its signer's name, if that key counts at `now`.
    pub fn review(&self, gate_file: &str, now: &str) -> Result<(Statement, &str), ApprovalError> {
        let (statement, key) = Statement::open(gate_file)?;
        Ok((statement, self.holder(&key, KeyUse::Reviews, now)?))
    }

    /// Who signed a commit, given as `git cat-file` prints it. None if it has no SSH signature.
    pub fn committer(&self, commit: &[u8], now: &str) -> Option<Result<&str, ApprovalError>> {
        let (payload, signature) = split_commit(commit);
        let signature = SshSig::from_pem(signature).ok()?;
        let key = PublicKey::from(signature.public_key().clone());
        let checked = key.verify("git", &payload, &signature).map_err(|_| ApprovalError::Forged);
        Some(checked.and_then(|()| self.holder(&key, KeyUse::Commits, now)))
    }

    /// A key that is listed twice belongs to the first name, so it never counts as two people.
    fn holder(&self, key: &PublicKey, key_use: KeyUse, now: &str) -> Result<&str, ApprovalError> {
        let is_it = |it: &&Listing| it.key.key_data() == key.key_data() && it.is_for(key_use);
        let lines = || self.0.iter().filter(is_it);
        match (lines().find(|it| it.has_ended(now)), lines().next()) {
            (Some(ended), _) => Err(ApprovalError::Ended(ended.name.clone())),
            (None, Some(first)) => Ok(&first.name),
            (None, None) => {
                Err(ApprovalError::UnknownSigner(key.fingerprint(HashAlg::Sha256).to_string()))
            }
        }
    }
}

fn listing(text: &str, line: usize) -> Result<Listing, &'static str> {
    const UNSUPPORTED: &str =
        "has an option other than namespaces=\"...\" and valid-before=\"...\"";
    let words: Vec<_> = text.split_whitespace().collect();
    let key_at =
        |n: usize| Some((n, PublicKey::from_openssh(&words.get(n..n + 2)?.join(" ")).ok()?));
    let (at, key) = (0..3).find_map(key_at).ok_or("holds no SSH public key")?;
    let name = if at == 0 { words.get(2).unwrap_or(&"signer") } else { words[0] };
    let name = name.trim_matches('"').to_owned();
    let mut listing = Listing { line, name, namespaces: NAMESPACE.into(), until: None, key };
    let mut options = if at == 2 { words[1] } else { "" };
    while !options.is_empty() {
        let (option, rest) = options.split_once("=\"").ok_or(UNSUPPORTED)?;
        let (value, rest) = rest.split_once('"').ok_or(UNSUPPORTED)?;
        match option {
            "namespaces" if !value.contains('!') => listing.namespaces = value.to_owned(),
            "valid-before" => {
                let digits = value.trim_end_matches('Z');
                if ![8, 12, 14].contains(&digits.len())
                    || digits.contains(|c: char| !c.is_ascii_digit())
                {
                    return Err("has a valid-before that is not YYYYMMDD[HHMM[SS]]");
                }
                listing.until = Some(format!("{digits:0<14}"));
            }
            _ => return Err(UNSUPPORTED),
        }
        options = rest.strip_prefix(',').unwrap_or(rest);
    }
    Ok(listing)
}

/// What was signed, which is the commit without its signature's header, and that signature.
fn split_commit(commit: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let (mut payload, mut signature) = (Vec::new(), Vec::new());
    let (mut is_in_headers, mut is_in_signature) = (true, false);
    for line in commit.split_inclusive(|byte| *byte == b'\n') {
        is_in_headers &= line != b"\n";
        let start = line.strip_prefix(b"gpgsig ").or_else(|| line.strip_prefix(b"gpgsig-sha256 "));
        let part = start.or_else(|| line.strip_prefix(b" ").filter(|_| is_in_signature));
        is_in_signature = is_in_headers && part.is_some();
        match part.filter(|_| is_in_signature) {
            Some(part) => signature.extend(part),
            None => payload.extend(line),
        }
    }
    (payload, signature)
}

#[cfg(test)]
mod tests {
    use super::{KeyUse, Roster, split_commit};
    use crate::{ApprovalError, Key, Statement};

    #[test]
    fn a_key_ends_by_the_time_of_the_check_and_not_by_its_signers_date() {
        let key = Key::generate().unwrap();
        let line = format!("ada valid-before=\"20300101\" {}\r\n", key.public().unwrap());
        let roster = Roster::parse(&line).unwrap();
        let gate = key.sign(&Statement::new("id", "p", "g", "d", "2001-01-01T00:00:00Z")).unwrap();
        assert_eq!(roster.review(&gate, "2029-12-31T23:59:59Z").unwrap().1, "ada");
        let late = roster.review(&gate, "2030-01-01T00:00:00Z");
        assert!(matches!(late, Err(ApprovalError::Ended(name)) if name == "ada"));
    }

    #[test]
    fn only_the_exact_namespace_lists_a_key_for_commits() {
        let public = Key::generate().unwrap().public().unwrap();
        for (names, expected) in
            [("*", [true, false]), ("git", [false; 2]), ("phaselock-commits", [false, true])]
        {
            let roster = Roster::parse(&format!("ada namespaces=\"{names}\" {public}")).unwrap();
            let uses = [KeyUse::Reviews, KeyUse::Commits].map(|it| roster.listings()[0].is_for(it));
            assert_eq!(uses, expected, "{names}");
        }
    }

    #[test]
    fn a_signature_in_the_message_is_part_of_the_message() {
        let (payload, signature) = split_commit(b"tree 1\ngpgsig a\n b\n\ngpgsig c\n d\n");
        assert_eq!((&*payload, &*signature), (&b"tree 1\n\ngpgsig c\n d\n"[..], &b"a\nb\n"[..]));
    }
}
