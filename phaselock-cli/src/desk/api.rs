//! The calls that the page makes. Each is a POST of JSON, and all but `enter` need the credential.

use std::{
    fmt::Display,
    sync::Arc,
    time::{Duration, Instant},
};

use hyper::{StatusCode, body::Bytes};
use phaselock_core::{Comment, Waiting};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    Shared,
    access::{Refusal, new_secret},
    decision, lock, screen,
    showing::{Seen, Showing},
    terminal,
};
use crate::view::{
    page::{diff, finished},
    safe,
};

/// A call for the inbox is answered by then, even if nothing has changed.
const LONGEST_POLL: Duration = Duration::from_secs(50);

pub type Reply<T = Value> = Result<T, Failure>;

pub struct Failure {
    pub status: StatusCode,
    message: String,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "there is no such thing here")
    }

    /// The page answers this by showing what has changed.
    pub fn stale() -> Self {
        Self::new(StatusCode::CONFLICT, "it changed while you were reading, so nothing was decided")
    }

    fn internal(error: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }

    pub fn to_json(&self) -> Value {
        json!({"error": safe(&self.message)})
    }
}

impl From<phaselock_core::Error> for Failure {
    fn from(error: phaselock_core::Error) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, error)
    }
}

#[derive(Deserialize)]
struct Pass {
    pass: String,
}

#[derive(Deserialize)]
struct Poll {
    /// The version of the inbox that the page has.
    version: u64,
}

#[derive(Deserialize)]
struct Item {
    id: String,
    /// The digest that was on screen until now, if the page wants to know what differs from it.
    earlier: Option<String>,
}

#[derive(Deserialize)]
struct File {
    seen: Seen,
    file: usize,
    options: diff::Options,
}

#[derive(Deserialize)]
struct Draft {
    seen: Seen,
    draft: Value,
}

#[derive(Deserialize)]
struct Proposal {
    seen: Seen,
    comment: Comment,
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Reply<T> {
    serde_json::from_slice(body).map_err(|error| Failure::new(StatusCode::BAD_REQUEST, error))
}

fn require(shared: &Shared, credential: &str) -> Reply<()> {
    match lock(&shared.access).admits(credential, Instant::now()) {
        true => Ok(()),
        false => Err(Failure::new(StatusCode::UNAUTHORIZED, "this page is signed out")),
    }
}

fn enter(shared: &Shared, Pass { pass }: Pass) -> Reply {
    let credential = new_secret().map_err(Failure::internal)?;
    let outcome = lock(&shared.access).enter(&pass, &credential, Instant::now());
    if matches!(outcome, Ok(()) | Err(Refusal::UsedTwice)) {
        // A page that has just lost its credential learns of it from its call for the inbox.
        shared.inbox.send_modify(|(version, _)| *version += 1);
    }
    let message = match outcome {
        Ok(()) => return Ok(json!({"credential": credential})),
        Err(Refusal::Unknown) => "this is not the desk's current address",
        Err(Refusal::Expired) => "this address has expired",
        Err(Refusal::UsedTwice) => {
            terminal::report_second_use();
            "this address was used before, so every page is signed out"
        }
    };
    Err(Failure::new(StatusCode::UNAUTHORIZED, message))
}

async fn inbox(shared: &Shared, credential: &str, poll: Poll) -> Reply {
    let mut changes = shared.inbox.subscribe();
    let change = changes.wait_for(|(version, _)| *version != poll.version);
    drop(tokio::time::timeout(LONGEST_POLL, change).await);
    require(shared, credential)?;
    let (version, inbox) = shared.inbox.borrow().clone();
    let html = finished(screen::inbox::list(&inbox));
    Ok(json!({"version": version, "inbox": inbox, "html": html}))
}

fn waiting(shared: &Shared, id: &str) -> Reply<Waiting> {
    let (_, inbox) = &*shared.inbox.borrow();
    let found = inbox.waiting.iter().chain(&inbox.unreviewed).find(|item| item.id == id);
    found
        .cloned()
        .ok_or_else(|| Failure::new(StatusCode::GONE, "it no longer waits for a decision"))
}

fn show(shared: &Shared, Item { id, earlier }: Item) -> Reply {
    let item = waiting(shared, &id)?;
    let pending = shared.desk.show(&item)?;
    let earlier = earlier.and_then(|digest| lock(&shared.showings).with_digest(&id, &digest));
    let showing = Showing::new(item, pending, earlier.as_deref());
    let reply = json!({
        "html": finished(screen::of(&showing)),
        "paths": Vec::from_iter(showing.files.iter().map(|(_, file)| &file.path)),
        "draft": serde_json::from_str::<Value>(&shared.desk.draft(&showing.item)).ok(),
        "seen": lock(&shared.showings).keep(showing),
    });
    Ok(reply)
}

/// The calls that read work trees or sign, and so must not hold up the server's one thread.
fn work(shared: &Shared, name: &str, body: &[u8]) -> Reply {
    let shown = |seen: &Seen| lock(&shared.showings).get(seen).ok_or_else(Failure::stale);
    match name {
        "show" => show(shared, parse(body)?),
        "digest" => {
            let item = waiting(shared, &parse::<Item>(body)?.id)?;
            Ok(json!({"digest": shared.desk.show(&item)?.digest()}))
        }
        "file" => {
            let File { seen, file, options } = parse(body)?;
            let table = screen::files::table(&*shown(&seen)?, file, &options);
            Ok(json!({"html": finished(table.ok_or_else(Failure::not_found)?)}))
        }
        "draft" => {
            let Draft { seen, draft } = parse(body)?;
            shared.desk.save_draft(&shown(&seen)?.item, &draft.to_string())?;
            Ok(json!({}))
        }
        "propose" => {
            let Proposal { seen, comment } = parse(body)?;
            let path = shared.desk.propose_rule(&shown(&seen)?.item, &comment)?;
            shared.refresh();
            Ok(json!({"message": safe(&format!("Proposed {path}. It waits in the inbox."))}))
        }
        "decide" => {
            let request: decision::Request = parse(body)?;
            let message = decision::make(shared, &*shown(&request.seen)?, request)?;
            Ok(json!({"message": safe(&message)}))
        }
        _ => Err(Failure::not_found()),
    }
}

pub async fn call(shared: Arc<Shared>, name: &str, credential: &str, body: Bytes) -> Reply {
    if name == "enter" {
        return enter(&shared, parse(&body)?);
    }
    require(&shared, credential)?;
    match name {
        "inbox" => inbox(&shared, credential, parse(&body)?).await,
        "leave" => {
            lock(&shared.access).leave_ticket(parse::<Pass>(&body)?.pass, Instant::now());
            Ok(json!({}))
        }
        _ => {
            let name = name.to_owned();
            let task = tokio::task::spawn_blocking(move || work(&shared, &name, &body));
            task.await.map_err(Failure::internal)?
        }
    }
}
