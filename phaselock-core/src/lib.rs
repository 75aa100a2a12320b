//! The Phaselock engine. It finds the project, loads its state, asks the gate, the schedule, the
//! linters and Writ, and stores the outcome. It does not print, exit or read the environment.
//!
//! ```
//! use phaselock_core::{Engine, Environment, Host, Setup};
//!
//! let (project, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! std::process::Command::new("git").arg("init").current_dir(&project).output()?;
//! let environment = Environment::from_variables(|name| (name == "HOME").then(|| home.path().into()));
//! let engine = Engine::new(&project, environment);
//! engine.apply(&engine.plan_init(&Setup::default())?)?;
//!
//! let write = r#"{"event": "before", "tool": {"kind": "write", "path": "cart.py"}}"#;
//! let reply = engine.hook(Host::Generic, None, write.as_bytes());
//! assert!(reply.stdout.contains("no plan is approved"));
//! assert_eq!(engine.status()?.state, "locked");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod config;
mod engine;
mod error;
mod git;
mod hold;
mod home;
mod hook;
mod host;
mod journal;
mod lint;
mod magento;
mod moves;
mod overrides;
mod person;
mod plan;
mod presence;
mod project;
mod rules;
mod setup;
mod standing;
mod state;
mod status;
mod store;
mod text;
mod tree;
mod usage;
mod watch;

pub use engine::{Engine, Environment};
pub use error::Error;
pub use hold::Restored;
pub use hook::{LARGEST_PAYLOAD, Reply};
pub use host::Host;
pub use journal::Entry;
pub use lint::Report;
pub use overrides::Waiver;
pub use person::Presence;
pub use plan::{
    Evidence, FileDiff, Pending, PlanCheck, PlanView, Review, Subject, TestRun, Verification,
};
pub use rules::Imported;
pub use setup::{Changes, Diagnosis, Health, Setup};
pub use status::{SliceStatus, Status};
pub use usage::RealQuery;
pub use {phaselock_lint, phaselock_slice, writ};
