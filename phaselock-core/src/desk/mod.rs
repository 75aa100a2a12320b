//! The person's one place to decide, over all of their work trees, and the agent's wait for it.

pub mod inbox;
pub mod stamp;
pub mod wait;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use inbox::{Inbox, Waiting};

use crate::{
    access::{
        desks::{self, OpenSign},
        person::{self, Presence},
    },
    error::{Result, refuse},
    ledger::exploration,
    project::{Project, discovery, environment::Environment},
    review::{
        approve,
        feedback::{self, Feedback},
        pending::Pending,
        reject,
    },
    rules::propose,
    state::{answer::Comment, store},
    sys::{clock::now, files},
};

const SHORTEST_REST: Duration = Duration::from_millis(200);
/// The desk rests this many times as long as it takes to find that nothing has changed.
const REST_PER_SCAN: u32 = 250;
const MOST_DRAFTS: usize = 200;

/// An open desk. While it lives, an agent that halts waits for its decision, and its decisions
/// stand even while the agent runs a command.
#[derive(Debug)]
pub struct Desk {
    environment: Environment,
    folder: PathBuf,
    trees: Mutex<Trees>,
    _sign: OpenSign,
}

#[derive(Debug, Default)]
struct Trees {
    /// Each work tree's stamp, and what waited there at that stamp.
    known: BTreeMap<PathBuf, (String, Inbox)>,
    quickest_scan: Option<Duration>,
}

/// Whether a person's decision would count in all of this user's work trees, and if not, in which.
pub fn presence(environment: &Environment, folder: &Path) -> (Presence, PathBuf) {
    let in_tree = |root: PathBuf| {
        let project = discovery::load(environment, &root);
        Some((person::presence(&project, &store::read(&project).ok()?), root))
    };
    let gravity = |(presence, _): &(Presence, PathBuf)| match presence {
        Presence::Clear => 0,
        Presence::Unsettled(_) => 1,
        Presence::Busy(_) => 2,
        Presence::Agent => 3,
    };
    let gravest = inbox::roots(environment, folder).into_iter().filter_map(in_tree);
    gravest.max_by_key(gravity).unwrap_or((Presence::Clear, folder.to_owned()))
}

impl Desk {
    pub(crate) fn open(environment: &Environment, folder: &Path) -> Result<Self> {
        if presence(environment, folder).0 == Presence::Agent {
            Presence::Agent.require_person()?;
        } else if !environment.has_terminal {
            return refuse("only a person approves, at a terminal, and standard input is not one");
        }
        let mut environment = environment.clone();
        environment.desk_opened = Some(now());
        Ok(Self {
            _sign: desks::open(environment.home_folder())?,
            environment,
            folder: folder.to_owned(),
            trees: Mutex::default(),
        })
    }

    fn trees(&self) -> MutexGuard<'_, Trees> {
        self.trees.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What waits. Only the work trees that have changed since the last call are read again.
    pub fn inbox(&self) -> Inbox {
        let (mut trees, start) = (self.trees(), Instant::now());
        let roots = inbox::roots(&self.environment, &self.folder).into_iter();
        let stamps: Vec<_> = roots.map(|root| (stamp::of(&root), root)).collect();
        // The time is forgotten slowly, so that one scan on a busy machine does not slow the desk.
        let remembered = trees.quickest_scan.map_or(Duration::MAX, |time| time + time / 16);
        trees.quickest_scan = Some(start.elapsed().min(remembered));
        let mut earlier = std::mem::take(&mut trees.known);
        for (stamp, root) in stamps {
            let known = earlier.remove(&root).filter(|(known, _)| *known == stamp);
            let read = || (stamp, inbox::of_tree(&discovery::load(&self.environment, &root)));
            let tree = known.unwrap_or_else(read);
            trees.known.insert(root, tree);
        }
        inbox::joined(trees.known.values().map(|(_, inbox)| inbox.clone()))
    }

    /// How long to rest between two calls of [`inbox`](Self::inbox), so that watching stays cheap
    /// however many work trees there are.
    pub fn rest(&self) -> Duration {
        SHORTEST_REST.max(self.trees().quickest_scan.unwrap_or_default() * REST_PER_SCAN)
    }

    fn project(&self, item: &Waiting) -> Project {
        discovery::load(&self.environment, &item.root)
    }

    /// What the person must see to decide on it. Nothing is written.
    pub fn show(&self, item: &Waiting) -> Result<Pending> {
        let shown = inbox::pending(&self.project(item), item);
        if shown.is_err() {
            self.trees().known.remove(&item.root);
        }
        shown
    }

    fn decide(
        &self,
        item: &Waiting,
        digest: &str,
        decide: impl FnOnce(&Project, &Pending) -> Result<String>,
    ) -> Result<String> {
        // A command that was running when the desk opened could have started it, whatever work
        // tree that command belongs to.
        presence(&self.environment, &self.folder).0.require_person()?;
        let pending = self.show(item)?;
        if pending.digest() != digest {
            return refuse("it changed while you were reading, so nothing was decided");
        }
        let outcome = decide(&self.project(item), &pending)?;
        self.trees().known.remove(&item.root);
        Ok(outcome)
    }

    /// Approves it, or keeps stray changes, if it still has the [`Pending::digest`] that was shown.
    /// A key that needs a touch or a passphrase asks at the terminal.
    pub fn approve(&self, item: &Waiting, digest: &str, feedback: &Feedback) -> Result<String> {
        self.decide(item, digest, |project, pending| approve::approve(project, pending, feedback))
    }

    /// Sends it back, or undoes stray changes, if it still has the digest that was shown.
    pub fn reject(&self, item: &Waiting, digest: &str, feedback: &Feedback) -> Result<String> {
        self.decide(item, digest, |project, pending| reject::shown(project, pending, feedback))
    }

    /// Discards the exploration that it is, if it still has the digest that was shown.
    pub fn discard(&self, item: &Waiting, digest: &str) -> Result<String> {
        self.decide(item, digest, |project, _| Ok(exploration::discard(project)?.message))
    }

    /// Makes a proposed rule of a comment on it, and gives the proposal's path.
    pub fn propose_rule(&self, item: &Waiting, comment: &Comment) -> Result<String> {
        let comment = feedback::with_quote(comment, &self.show(item)?.files());
        propose::from_comment(&self.project(item), &comment)
    }

    fn draft_file(&self, item: &Waiting) -> PathBuf {
        self.environment.home_folder().drafts().join(&item.id)
    }

    /// The text that [`save_draft`](Self::save_draft) last kept for it, or "".
    pub fn draft(&self, item: &Waiting) -> String {
        files::read_source(&self.draft_file(item)).unwrap_or_default()
    }

    /// Keeps a person's unsent comments, in a form of the caller's own, beyond this desk's life.
    pub fn save_draft(&self, item: &Waiting, draft: &str) -> Result<()> {
        files::write(&self.draft_file(item), draft)?;
        files::keep_newest(&self.environment.home_folder().drafts(), MOST_DRAFTS);
        Ok(())
    }
}
