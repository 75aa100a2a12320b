//! From the state and the files on disk to the facts that the gate decides by.

use phaselock_gate::{Class, Cover, Facts, Hold, Phase, Route, Target, classify};
use phaselock_slice::{Pattern, Tier};
use serde::{Deserialize, Serialize};

use crate::{
    error::Result,
    project::Project,
    state::{Active, Decisions, State},
    text::now,
};

pub struct Standing {
    pub state: State,
    pub facts: Facts,
    pub opening: Opening,
    /// Why the active plan opens nothing, if so.
    pub lapse: Option<String>,
}

/// What is writable at one moment. A command is judged by the opening at its start.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Opening {
    pub slice: Option<String>,
    pub files: Vec<Pattern>,
    pub tier: Tier,
    pub granted: Vec<Pattern>,
    pub paused: bool,
}

impl Opening {
    pub fn of(active: &Active) -> Self {
        let slice = active.schedule.current();
        let files = slice.into_iter().flat_map(|slice| slice.files.iter().cloned());
        Self {
            slice: slice.map(|slice| slice.id.clone()),
            files: files
                .chain(
                    active
                        .accepted
                        .iter()
                        .map(|path| Pattern::new(path))
                        .filter(|file| !file.is_wildcard()),
                )
                .collect(),
            tier: active.tier,
            ..Self::default()
        }
    }

    /// Facts with no hold, to ask what was open.
    pub fn facts(&self) -> Facts {
        let mut facts = Facts::default();
        facts.phase = self.slice.clone().map_or(Phase::Locked, Phase::Open);
        facts.open_files = self.files.iter().map(Pattern::to_string).collect();
        facts.paused = self.paused;
        facts
    }
}

fn cover(patterns: &[Pattern], path: &str) -> Cover {
    let covers = patterns.iter().filter(|pattern| pattern.matches(path));
    covers
        .map(|pattern| if pattern.as_str() == path { Cover::Named } else { Cover::Wildcard })
        .max()
        .unwrap_or_default()
}

/// Paths outside the root are watched only if they are protected.
pub fn is_protected(path: &str) -> bool {
    std::path::Path::new(path).is_absolute() || classify(path) == Class::Protected
}

impl Project<'_> {
    pub fn standing(&self) -> Result<Standing> {
        let mut state = self.current_state()?;
        if self.drop_settled(&mut state.decisions) {
            self.update(|state| Ok(self.drop_settled(&mut state.decisions)))?;
        }
        let lapse =
            state.active().filter(|_| self.fault.is_none()).and_then(|active| self.lapse(active));
        let open = state.active().filter(|active| lapse.is_none() && !active.schedule.in_review());
        let (decisions, time) = (&state.decisions, now());
        let grants = decisions.grants.iter().filter(|grant| grant.until > time);
        let opening = Opening {
            granted: grants.flat_map(|grant| grant.files.clone()).collect(),
            paused: decisions.paused_until > time,
            ..open.map(Opening::of).unwrap_or_default()
        };
        let mut facts = opening.facts();
        if let Some(fault) = &self.fault {
            facts.phase = Phase::Broken(fault.clone());
        } else if let Some(active) = state.active().filter(|_| open.is_none()) {
            facts.phase = match active.schedule.current() {
                Some(slice) if lapse.is_none() => Phase::InReview(slice.id.clone()),
                _ if self.can_be_approved(&active.name, decisions) => {
                    Phase::Waiting(active.name.clone())
                }
                _ => Phase::Locked,
            };
        }
        facts.held_files = decisions.hold.keys().cloned().collect();
        facts.hold = match &facts.held_files[..] {
            [] => Hold::None,
            files if files.iter().any(|path| is_protected(path)) => Hold::Everything,
            _ if decisions.hold_is_repeated => Hold::Opaque,
            _ => Hold::Publishing,
        };
        Ok(Standing { state, facts, opening, lapse })
    }

    /// Tells locked from waiting, which takes a look at the newest plans.
    pub fn notice_waiting_plan(&self, standing: &mut Standing, most: usize) {
        if standing.facts.phase == Phase::Locked
            && standing.state.active().is_none()
            && let Some(name) = self.new_plans(&standing.state.decisions, most).next()
        {
            standing.facts.phase = Phase::Waiting(name);
        }
    }

    /// Releases held files that are back as they were, and says whether there were any.
    pub fn drop_settled(&self, decisions: &mut Decisions) -> bool {
        let count = decisions.hold.len();
        decisions.hold.retain(|path, held| !self.is_as(path, held.before.as_ref()));
        decisions.hold_is_repeated &= !decisions.hold.is_empty();
        decisions.hold.len() < count
    }

    pub fn target(&self, opening: &Opening, path: &str, route: Route) -> Target {
        let mut target = Target::new(path, route);
        if is_protected(path) {
            target.class = Class::Protected;
        }
        (target.slice, target.grant) = (cover(&opening.files, path), cover(&opening.granted, path));
        if target.slice != Cover::None {
            let needed = self
                .config
                .tiers()
                .into_iter()
                .filter(|(paths, tier)| *tier > opening.tier && paths.matches(path));
            target.needs_tier = needed.map(|(_, tier)| tier).max().map(|tier| tier.to_string());
        }
        target
    }

    /// Whether a change to this file is the work of the slice or of a grant.
    pub fn opens(&self, opening: &Opening, path: &str) -> bool {
        let target = self.target(opening, path, Route::Program);
        phaselock_gate::decide(phaselock_gate::Action::Write(&target), &opening.facts()).is_ok()
    }
}
