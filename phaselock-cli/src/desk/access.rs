//! Who may use the desk. A pass works once, and buys a credential that one page holds in memory.

use std::time::{Duration, Instant};

use subtle::ConstantTimeEq;

/// Long enough for a page to load again.
const TICKET_LIFE: Duration = Duration::from_secs(15);
const SECRET_BYTES: usize = 32;

pub fn new_secret() -> Result<String, getrandom::Error> {
    let mut bytes = [0; SECRET_BYTES];
    getrandom::fill(&mut bytes)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn is_same(secret: &str, offered: &str) -> bool {
    secret.as_bytes().ct_eq(offered.as_bytes()).into()
}

struct Pass {
    secret: String,
    expires: Instant,
    is_used: bool,
}

impl Pass {
    fn new(secret: String, expires: Instant) -> Option<Self> {
        (secret.len() == 2 * SECRET_BYTES).then_some(Self { secret, expires, is_used: false })
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    Unknown,
    Expired,
    /// Two parties had the pass, and there is no telling which is the person.
    UsedTwice,
}

#[derive(Default)]
pub struct Access {
    /// The pass in the address.
    token: Option<Pass>,
    /// The pass that a page leaves for itself when it is reloaded.
    ticket: Option<Pass>,
    credential: Option<String>,
}

impl Access {
    /// Replaces the token. A page that is open goes on until the new one is used.
    pub fn offer_token(&mut self, token: String, expires: Instant) {
        self.token = Pass::new(token, expires);
    }

    /// The page is going away. Unless it comes back soon with this ticket, its credential ends.
    pub fn leave_ticket(&mut self, ticket: String, now: Instant) {
        self.ticket = Pass::new(ticket, now + TICKET_LIFE);
    }

    /// Spends a token or a ticket. If that works, `credential` is the only one from now on.
    pub fn enter(&mut self, offered: &str, credential: &str, now: Instant) -> Result<(), Refusal> {
        let mut passes = self.token.iter_mut().chain(&mut self.ticket);
        let pass = passes.find(|pass| is_same(&pass.secret, offered)).ok_or(Refusal::Unknown)?;
        if pass.is_used {
            (self.credential, self.ticket) = (None, None);
            return Err(Refusal::UsedTwice);
        } else if now > pass.expires {
            return Err(Refusal::Expired);
        }
        pass.is_used = true;
        self.ticket.take_if(|ticket| !ticket.is_used);
        self.credential = Some(credential.to_owned());
        Ok(())
    }

    fn credential(&self, now: Instant) -> Option<&str> {
        let has_left = self.ticket.iter().any(|ticket| !ticket.is_used && now > ticket.expires);
        self.credential.as_deref().filter(|_| !has_left)
    }

    pub fn admits(&self, offered: &str, now: Instant) -> bool {
        self.credential(now).is_some_and(|credential| is_same(credential, offered))
    }

    /// Whether nobody can get in without a new token.
    #[cfg(not(unix))]
    pub fn is_shut(&self, now: Instant) -> bool {
        let is_spent = |token: &Pass| token.is_used || now > token.expires;
        self.credential(now).is_none() && self.token.iter().all(is_spent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LATER: Duration = Duration::from_secs(61);

    fn offered() -> (Access, String, Instant) {
        let (mut access, token, now) = (Access::default(), new_secret().unwrap(), Instant::now());
        access.offer_token(token.clone(), now + Duration::from_secs(60));
        (access, token, now)
    }

    #[test]
    fn a_token_expires() {
        let (mut access, token, now) = offered();
        assert_eq!(access.enter(&token, "page", now + LATER), Err(Refusal::Expired));
        assert!(!access.admits("page", now));
    }

    #[test]
    fn a_second_use_withdraws_the_credential_and_the_ticket_however_late_it_comes() {
        let ((mut access, token, now), ticket) = (offered(), new_secret().unwrap());
        access.enter(&token, "first", now).unwrap();
        access.leave_ticket(ticket.clone(), now + LATER);
        assert_eq!(access.enter(&token, "second", now + LATER), Err(Refusal::UsedTwice));
        assert!(!access.admits("first", now) && !access.admits("second", now));
        assert_eq!(access.enter(&ticket, "third", now + LATER), Err(Refusal::Unknown));
    }

    #[test]
    fn a_ticket_works_once_and_only_soon() {
        let ((mut access, token, now), ticket) = (offered(), new_secret().unwrap());
        access.enter(&token, "first", now).unwrap();
        access.leave_ticket(ticket.clone(), now);
        assert!(!access.admits("first", now + LATER));
        assert_eq!(access.enter(&ticket, "late", now + LATER), Err(Refusal::Expired));
        access.enter(&ticket, "reloaded", now).unwrap();
        assert!(access.admits("reloaded", now + LATER) && !access.admits("first", now));
        assert_eq!(access.enter(&ticket, "again", now), Err(Refusal::UsedTwice));
    }

    #[test]
    fn a_new_token_voids_the_ticket_of_the_page_that_it_replaces() {
        let ((mut access, token, now), ticket) = (offered(), new_secret().unwrap());
        access.leave_ticket(ticket.clone(), now);
        access.enter(&token, "new", now).unwrap();
        assert_eq!(access.enter(&ticket, "old", now), Err(Refusal::Unknown));
    }
}
