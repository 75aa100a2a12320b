//! Each problem that `Plan::check` names, with its line.
#![allow(clippy::unwrap_used)]

use phaselock_slice::{Pattern, Plan, Surroundings, Tier};

const PROSE: &str = "# Points\n## Call path\nCheckout calls accrual.\n\
    ## Invariants\nNever below zero.\n## Seams\nThe clock is injected.\n";

fn problems(tier: &str, slices: &[&str], prose: &str) -> Vec<String> {
    let slices: String = slices.iter().map(|slice| format!("  - {{{slice}}}\n")).collect();
    let mut project = Surroundings::default();
    project.files = (0..60).map(|n| format!("lib/{n:02}.py")).collect();
    project.tiers = vec![(Pattern::new("pay/**"), Tier::Complex)];
    project.is_protected = |path| path.starts_with(".git/");
    match Plan::parse(&format!("---\ntier: {tier}\nslices:\n{slices}---\n{prose}")) {
        Ok(plan) => plan.check(&project).iter().map(ToString::to_string).collect(),
        Err(problem) => vec![problem.to_string()],
    }
}

#[track_caller]
fn assert_only(found: Vec<String>, start: &str) {
    assert!(found.len() == 1 && found[0].starts_with(start), "{found:#?}");
}

#[test]
fn a_cycle_names_all_its_slices_and_no_other() {
    let slices = [
        "id: x, after: [a], files: [x]",
        "id: a, after: [c], files: [a]",
        "id: b, after: [a], files: [b]",
        "id: c, after: [b], files: [c]",
    ];
    assert_only(
        problems("standard", &slices, PROSE),
        "line 5: a cycle joins the slices `a`, `b`, `c`;",
    );
}

#[test]
fn a_faulty_slice_is_named_at_its_line() {
    for (slice, message) in [
        ("id: a, files: [b]", "slice `a` is repeated"),
        ("id: b, after: [z], files: [b]", "`b` comes after the unknown slice `z`"),
        ("id: b, after: [b], files: [b]", "a cycle"),
        ("id: b, files: [../b]", "`../b` leaves the repository"),
        ("id: b, files: [/etc/b]", "`/etc/b` leaves the repository"),
        (r"id: b, files: ['C:\b']", "`C:/b` leaves the repository"),
        ("id: b, files: [.git/config]", "`.git/config` is protected"),
        ("id: b, files: ['lib/**']", "slice `b` matches 60 existing files"),
        ("id: b, files: [lib]", "`lib` is a folder"),
        ("id: b, files: [pay/card.py]", "`pay/card.py` needs `tier: complex`"),
        ("id: ../b, files: [b]", "the id"),
        ("id: b, files: []", "slice `b` has no files"),
        ("id: b, file: [b]", "unknown field `file`"),
    ] {
        assert_only(
            problems("standard", &["id: a, files: [a]", slice], PROSE),
            &format!("line 5: {message}"),
        );
    }
}

#[test]
fn each_tier_asks_for_its_own() {
    let one = ["id: a, files: [a]"];
    assert_eq!(problems("patch", &one, "Fix the typo."), [""; 0]);
    assert_only(problems("patch", &one, ""), "line 6: say in a sentence");
    assert_only(
        problems("patch", &["id: a, files: [a, b, c, d]"], "Fix it."),
        "line 4: a patch is",
    );
    assert_only(
        problems("patch", &["id: a, files: ['*.md']"], "Fix it."),
        "line 4: `*.md` is a wildcard",
    );
    assert_only(
        problems("standard", &one, &PROSE.replace("## Seams", "")),
        "line 6: the section \"Seams\" is missing",
    );
    assert_only(
        problems("standard", &one, &PROSE.replace("Never below zero.", "<!-- a b -->\nN/A")),
        "line 9: the section",
    );
    assert_only(
        problems("standard", &one, &PROSE.replace("Never", "- TODO: never")),
        "line 10: this is placeholder",
    );
    let complex = format!("{PROSE}## Failure modes\nThe queue may repeat.");
    assert_only(
        problems("complex", &["id: a, files: [latest.py]"], &complex),
        "line 4: a complex plan starts",
    );
    assert_eq!(problems("complex", &["id: a, files: [Unit/AccrualTest.php]"], &complex), [""; 0]);
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let text = format!("---\nslices:\n  - {{id: a, files: ['.\\src\\a.py']}}\n---\n{PROSE}");
    let text =
        text.replace("## Call path", "#### 1. CALL PATH:").replace("## Seams", "# **seams**");
    let plan = Plan::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    assert_eq!(plan.check(&Surroundings::default()), []);
    assert_eq!(plan.section("Call path").unwrap().text, "Checkout calls accrual.");
    assert_eq!(plan.slices()[0].files[0].as_str(), "src/a.py");
}

#[test]
fn brackets_are_plain_and_one_star_stays_in_its_folder() {
    assert!(Pattern::new("app/[id]/*.tsx").matches("app/[id]/page.tsx"));
    assert!(!Pattern::new("app/[id]/*.tsx").matches("app/i/page.tsx"));
    assert!(!Pattern::new("src/*.py").matches("src/a/b.py"));
    assert!(Pattern::new("src/").matches("src/a/b.py"));
}
