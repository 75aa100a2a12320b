//! Comments and attributes that silence a linter.

use crate::{Finding, Severity, anchor, language_of};

/// For each language, its markers in lower case and without spaces.
const MARKERS: [(&str, &str); 8] = [
    (
        "python",
        "#noqa #ruff:noqa #ruff:disable #ruff:ignore #flake8:noqa #type:ignore #mypy: #pyright:ignore #pylint:disable #nosec",
    ),
    ("javascript", "eslint-disable /*eslint @ts-ignore @ts-nocheck @ts-expect-error biome-ignore"),
    ("typescript", "eslint-disable /*eslint @ts-ignore @ts-nocheck @ts-expect-error biome-ignore"),
    (
        "php",
        "phpcs:ignore phpcs:disable phpcs:set @codingstandardsignore @phpstan-ignore @psalm-suppress @suppresswarnings @noescape",
    ),
    ("rust", "#[allow( #![allow( #[expect( #![expect( ,allow("),
    ("go", "//nolint //lint:ignore"),
    ("shell", "#shellcheckdisable"),
    ("ruby", "#rubocop:disable #rubocop:todo"),
];

/// A warning for each line that silences a linter, anchored for [`only_new`](crate::only_new).
pub fn suppressions(path: &str, source: &str) -> Vec<Finding> {
    let language = language_of(path);
    let Some((_, markers)) = MARKERS.iter().find(|(name, _)| Some(*name) == language) else {
        return Vec::new();
    };
    let squeezed = source.to_ascii_lowercase().replace([' ', '\t'], "");
    let present: Vec<_> = markers.split(' ').filter(|marker| squeezed.contains(marker)).collect();
    let lines = squeezed.lines().zip(source.lines()).zip(1..);
    let lines =
        lines.filter(|((squeezed, _), _)| present.iter().any(|marker| squeezed.contains(marker)));
    let finding = |line: &str, number| {
        let message = format!(
            "This silences a linter, and shows at review: {}",
            line.trim().chars().take(160).collect::<String>()
        );
        Finding::new("phaselock", "suppression", Severity::Warning, path, &message).at(number, 1)
    };
    let mut findings: Vec<_> = lines.map(|((_, line), number)| finding(line, number)).collect();
    if !findings.is_empty() {
        anchor(&mut findings, source);
    }
    findings
}
