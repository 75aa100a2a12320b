//! The desk's page.

pub fn run(_: &phaselock_core::Engine, _: u16, _: bool) -> crate::Outcome {
    Err("this build has no page".into())
}
