//! Mago's static analyser, which shares its program, config and report with Mago's linter.

use crate::{adapter::*, controls::Controls};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "mago-analyze",
    // A project may use Mago only to lint or to format.
    configs: &[],
    config_sections: &[("mago.toml", "[analyzer"), ("mago.dist.toml", "[analyzer")],
    input: Input::Project,
    arguments: |_| ["analyze", "--reporting-format", "json"].map(String::from).into(),
    unused: &["unused-method", "unused-property"],
    missing: &["non-existent-class"],
    controls: Controls::NONE,
    ..super::mago::ADAPTER
};
