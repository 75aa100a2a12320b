//! The built-in linters. Each module holds all that is known of one linter, as `ADAPTER`.
//! To add one, write its file and a `mod` line here; `build.rs` puts it in [`ALL`].

mod biome;
mod clippy;
mod eslint;
mod go_vet;
mod mago;
mod mago_analyze;
mod mypy;
mod php_lint;
mod phpcs;
mod phpstan;
mod pyright;
mod rubocop;
mod ruff;
mod shellcheck;
mod tsc;
mod xmllint;

pub(crate) static ALL: &[crate::adapter::Adapter] =
    &include!(concat!(env!("OUT_DIR"), "/adapters.rs"));
