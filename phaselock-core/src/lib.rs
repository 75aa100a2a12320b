//! The Phaselock engine. It finds the project, loads its state, asks the gate, the schedule, the
//! linters and Writ, and stores the outcome. It does not print, exit or read the environment.
//!
//! ```
//! use phaselock_core::{Engine, Environment, Host, Setup};
//!
//! let (project, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! std::process::Command::new("git").arg("init").current_dir(&project).output()?;
//! let variable = |name| (name == "HOME").then(|| home.path().into());
//! let engine = Engine::new(&project, Environment::from_variables(variable));
//! engine.apply(&engine.plan_init(&Setup::default())?)?;
//!
//! let write = r#"{"event": "before", "tool": {"kind": "write", "path": "cart.py"}}"#;
//! let reply = engine.hook(Host::Generic, None, write.as_bytes());
//! assert!(reply.stdout.contains("no plan is approved"));
//! assert_eq!(engine.status()?.state, "locked");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod config;
mod desk;
mod engine;
mod error;
mod hook;
mod host;
mod layout;
mod ledger;
mod lint;
mod magento;
mod plan;
mod project;
mod review;
mod rules;
mod setup;
mod state;
mod status;
mod sys;
mod text;
mod tree;

pub use access::person::Presence;
pub use desk::{
    Desk,
    inbox::{Inbox, Kind, Waiting},
    wait::{WaitOutcome, Waited},
};
pub use engine::Engine;
pub use error::Error;
pub use hook::LARGEST_PAYLOAD;
pub use host::{Host, Reply};
pub use ledger::exploration::Discarded;
pub use ledger::restore::Restored;
pub use ledger::{coverage::MissingSigners, voucher::Voucher};
pub use lint::report::Report;
pub use phaselock_shop::{Answer as ShopAnswer, Match as ShopMatch};
pub use plan::list::ListedPlan;
pub use plan::signers::NewSigner;
pub use plan::{drafts::PlanCheck, progress::SliceStatus};
pub use project::environment::Environment;
pub use review::{
    feedback::Feedback,
    file_diff::FileDiff,
    handoff::{Evidence, TestRun},
    looks::LastLook,
    pending::{Pending, PlanView, Subject},
    to_judge::RuleToJudge,
    verify::{CoveredFile, Gap, Verification},
    view::Review,
};
pub use rules::{
    import::Imported,
    queries::RealQuery,
    sent::{RuleUse, SendReason, SentRule, SentRules},
};
pub use setup::{
    doctor::{Diagnosis, Health},
    edits::Changes,
    init::Setup,
};
pub use state::{Waiver, answer::Comment, journal::Entry, plan::Request, tally::Summary};
pub use status::Status;
pub use {phaselock_lint, phaselock_slice, writ};
