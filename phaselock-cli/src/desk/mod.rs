//! `phaselock desk`: serves the inbox as a page, on this machine only.

mod access;
mod api;
mod assets;
mod decision;
mod guard;
mod screen;
mod server;
mod showing;
mod terminal;

use std::{
    error::Error,
    net::{Ipv4Addr, TcpListener},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    thread,
};

use access::Access;
use phaselock_core::{Desk, Engine, Inbox, Presence};
use showing::Showings;
use tokio::sync::watch;

use crate::{Outcome, commands::approve::wait_for_every_agent};

/// What the server, the watcher and the terminal share.
struct Shared {
    desk: Desk,
    /// The host and port, as a browser names them.
    authority: String,
    access: Mutex<Access>,
    /// The inbox, and how often it has changed.
    inbox: watch::Sender<(u64, Inbox)>,
    showings: Mutex<Showings>,
    /// Held while the inbox is read, so that an older reading never replaces a newer one.
    reading: Mutex<()>,
    /// Held by whoever may read from the terminal: the desk, or a key that wants its passphrase.
    keyboard: Mutex<()>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    /// Reads the inbox, and wakes the page if it has changed.
    fn refresh(&self) {
        let _reading = lock(&self.reading);
        let inbox = self.desk.inbox();
        self.inbox.send_if_modified(|(version, known)| {
            let has_changed = *known != inbox;
            *version += u64::from(has_changed);
            *known = inbox;
            has_changed
        });
    }
}

/// Sending on this closes the desk, with the fault that ends it if there is one.
pub type Closer = mpsc::Sender<Option<String>>;

/// A desk that is being served.
pub struct Served {
    closer: Closer,
    closed: mpsc::Receiver<Option<String>>,
}

impl Served {
    /// Prints the address, and serves it until the process ends.
    pub fn start(desk: Desk, port: u16, opens_browser: bool) -> Result<Self, Box<dyn Error>> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .map_err(|error| format!("cannot listen on port {port}: {error}"))?;
        let address = listener.local_addr()?.to_string();
        let shared = Arc::new(Shared {
            // A browser leaves the default port out.
            authority: address.strip_suffix(":80").unwrap_or(&address).to_owned(),
            inbox: watch::Sender::new((1, desk.inbox())),
            desk,
            access: Mutex::default(),
            showings: Mutex::default(),
            reading: Mutex::default(),
            keyboard: Mutex::default(),
        });
        let (closer, closed) = mpsc::channel();
        server::start(listener, shared.clone(), closer.clone())?;
        terminal::start(shared.clone(), opens_browser, closer.clone())?;
        thread::spawn(move || {
            loop {
                thread::sleep(shared.desk.rest());
                shared.refresh();
            }
        });
        Ok(Self { closer, closed })
    }

    pub fn closer(&self) -> Closer {
        self.closer.clone()
    }

    pub fn until_closed(self) -> Outcome {
        self.closed.recv()?.map_or(Ok(true), |fault| Err(fault.into()))
    }
}

pub fn run(engine: &Engine, port: u16, opens_browser: bool) -> Outcome {
    wait_for_every_agent(engine)?;
    if let (Presence::Busy(command), root) = engine.presence_everywhere() {
        return Err(phaselock_core::Error::Refused(format!(
            "the agent is running `{command}` in {}, and could have started this desk; try again \
             when that has ended",
            root.display()
        ))
        .into());
    }
    Served::start(engine.open_desk()?, port, opens_browser)?.until_closed()
}
