//! Tools that have no adapter. Phaselock does not run them, but notices when they are silenced.

use crate::controls::Controls;

pub(crate) static ALL: &[Controls] = &[
    // Bandit
    Controls { languages: &["python"], suppressions: &["#nosec"], ..Controls::NONE },
    // Flake8
    Controls {
        languages: &["python"],
        suppressions: &["#flake8:noqa"],
        shared_files: &["setup.cfg"],
        shared_sections: &["flake8"],
        ..Controls::NONE
    },
    // golangci-lint
    Controls {
        languages: &["go"],
        suppressions: &["//nolint"],
        settings_files: &[".golangci.*"],
        ..Controls::NONE
    },
    // PHP Mess Detector
    Controls { languages: &["php"], suppressions: &["@suppresswarnings"], ..Controls::NONE },
    // Psalm
    Controls {
        languages: &["php"],
        suppressions: &["@psalm-suppress"],
        settings_files: &["psalm.xml*", "psalm-baseline.xml"],
        likely_settings_files: &["psalm*.xml*"],
        ..Controls::NONE
    },
    // Pylint
    Controls { languages: &["python"], suppressions: &["#pylint:disable"], ..Controls::NONE },
    // Staticcheck
    Controls { languages: &["go"], suppressions: &["//lint:ignore"], ..Controls::NONE },
];
