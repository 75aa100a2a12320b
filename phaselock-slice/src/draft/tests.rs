use proptest::prelude::*;

use super::*;

const FILES: [&str; 7] = [
    "Makefile",
    "README.md",
    "api/index.ts",
    "src/cart.py",
    "src/tax/rates.py",
    "tests/test_cart.py",
    "web/index.ts",
];

fn draft(tasks: &str, background: &[&str]) -> Draft {
    let project = Surroundings {
        files: FILES.map(String::from).into(),
        is_protected: |path| path.starts_with(".claude/"),
        ..Surroundings::default()
    };
    Draft::new(tasks, background, "/home/ann/shop", &project)
}

/// Each slice as "id: files", read back from the front matter.
fn slices_of(draft: &Draft, tier: Tier) -> Vec<String> {
    let plan = Plan::parse(&draft.front_matter(tier)).unwrap();
    let line = |slice: &crate::Slice| {
        let files: Vec<_> = slice.files.iter().map(Pattern::as_str).collect();
        format!("{}: {}", slice.id, files.join(" "))
    };
    plan.slices().iter().map(line).collect()
}

fn slices(tasks: &str) -> Vec<String> {
    slices_of(&draft(tasks, &[]), Tier::Standard)
}

#[track_caller]
fn assert_files(text: &str, files: &str) {
    assert_eq!(slices(text), [format!("main: {files}")], "{text}");
}

#[test]
fn a_file_is_found_however_it_is_spelled() {
    for spelling in [
        "`src/cart.py:12-30`",
        "**src/cart.py**,",
        "[cart.py](src/cart.py)",
        "(./src/cart.py)",
        "`src\\cart.py`",
        "/home/ann/shop/src/cart.py",
        "`src/cart.py::total`",
        "@src/cart.py",
        "cart.py's total",
    ] {
        assert_files(&format!("Edit {spelling}"), "src/cart.py");
    }
    assert_files("Create src/pay/__init__.py", "src/pay/__init__.py");
    assert_files("Create `web/(shop)/[id]/page.tsx`", "web/(shop)/[id]/page.tsx");
    assert_files("Edit the Makefile and tax/rates.py", "Makefile src/tax/rates.py");
    assert_files("Create `a.py` and `b.py` in `src/pay/`", "src/pay/a.py src/pay/b.py");
}

#[test]
fn what_is_not_a_file_to_write_is_left_out() {
    for rest in [
        "Run `pytest tests/test_cart.py`.",
        "Run pytest tests/test_cart.py.",
        "Add a link to https://example.com/a.js and example.com/b.js.",
        "Add GET /api/users.json and `/health`.",
        "Add Node.js 20.1.0, v1.2 and `response.json()`, read/write.",
        "Read README.md first.",
        "Do not edit README.md or change the Makefile.",
        "Add a class like the one in src/tax/rates.py.",
        "Import the rate from src/tax/rates.py.",
        "`README.md` needs no changes.",
        "Edit .claude/settings.json, ../other/a.py and /etc/a.conf.",
        "Create `src/<name>.py` per data-model.md.",
        "\n\n```\nsrc/other.py\n```",
        "~~Edit README.md~~",
        "\n## Context\nThe bug is in src/tax/rates.py.",
        "\n## Out of scope\n- Update README.md",
    ] {
        let text = format!("Edit src/cart.py. {rest}");
        assert_files(&text, "src/cart.py");
        assert_eq!(draft(&text, &[]).gaps(), "", "{text}");
    }
}

#[test]
fn a_reference_ends_with_its_clause() {
    assert_files("Read README.md and update src/cart.py", "src/cart.py");
    assert_files("Add a total (see README.md) to src/cart.py", "src/cart.py");
    assert_files("Remove the rounding from src/cart.py", "src/cart.py");
    assert_files("Write and run a test in tests/test_cart.py", "tests/test_cart.py");
}

#[test]
fn a_name_with_no_single_place_is_asked_for() {
    let text = "Edit src/cart.py and index.ts. Create `points.py`.";
    assert_files(text, "src/cart.py");
    let gaps = draft(text, &[]).gaps();
    assert!(gaps.contains("`index.ts`") && gaps.contains("`points.py`"), "{gaps}");
}

const PHASES: &str = "# Tasks: Points
## Phase 1: Setup
- [x] T001 Create src/done.py
## Phase 2: User Story 1 - Earn points (Priority: P1)
**Goal**: the total in src/cart.py earns points
### 1. Models
- [X] T002 Create src/old.py
  - and src/older.py
- [ ] T003 [P] [US1] Create src/points.py
## Phase 3: Metrics
- [ ] T004 Add counters
## Phase 4: Polish
- [ ] T005 Tidy points.py
## Phase 5: Release
- [ ] T006 Run tests/test_cart.py
## Parallel example
Task: src/example.py
";

#[test]
fn phases_with_open_tasks_and_files_are_slices_in_order() {
    assert_eq!(slices(PHASES), ["earn-points: src/points.py", "polish: src/points.py"]);
    let plan = Plan::parse(&draft(PHASES, &[]).front_matter(Tier::Standard)).unwrap();
    assert_eq!(plan.slices()[1].after, ["earn-points"]);
}

#[test]
fn only_a_phase_that_writes_is_asked_for_its_files() {
    let expected = "TODO: \"Phase 3: Metrics\" names no files; give it a slice if it writes any.";
    assert_eq!(draft(PHASES, &[]).gaps().trim(), expected);
}

#[test]
fn a_list_of_affected_files_adds_those_that_no_task_names() {
    let proposal = "## Why\nsrc/cart.py is slow.\n## Impact\n- README.md, src/done.py, points.py";
    let slices = slices_of(&draft(PHASES, &[proposal]), Tier::Standard);
    assert_eq!(slices[1..], ["other-files: README.md", "polish: src/points.py"]);
}

#[test]
fn a_patch_is_one_slice_and_ids_are_unique() {
    let text = "## 1. Edit\nsrc/cart.py\n## 2. Edit\nREADME.md";
    assert_eq!(slices(text), ["edit: src/cart.py", "edit-2: README.md"]);
    assert_eq!(slices_of(&draft(text, &[]), Tier::Patch), ["main: README.md src/cart.py"]);
}

#[test]
fn a_finished_plan_gets_a_placeholder() {
    assert_files("Edit README.md\n- [x] Edit src/cart.py", "path/to/file");
}

#[test]
fn a_plan_copied_from_a_terminal_is_not_taken_for_code() {
    assert_files(
        "Points\n\n     Steps\n\n     - Edit src/cart.py and src/tax/*",
        "src/cart.py src/tax/*",
    );
}

#[test]
fn an_id_is_the_name_of_its_phase() {
    assert_eq!(id_for("Phase 5: User Story 3 + User Story 4 — Sign In (Priority: P1)"), "sign-in");
    assert_eq!(id_for("Story 2 — Add a cache to `src/cart.py` — M"), "add-cache-cart-py");
    assert_eq!(id_for("Step 3"), "step-3");
}

#[test]
fn a_step_counts_whatever_its_feature_is_called() {
    let text = "## Step 1: Read-only mode\nsrc/cart.py\n## Step 2: Validation\nREADME.md";
    assert_eq!(slices(text), ["read-only-mode: src/cart.py", "validation: README.md"]);
}

#[test]
fn a_name_in_a_heading_gives_way_to_the_path_below_it() {
    let text = "##\u{a0}Step 1: Update README.md\n**File:** `api/README.md`";
    assert_eq!(slices(text), ["update-readme-md: api/README.md"]);
}

#[test]
fn steps_within_one_file_are_not_asked_for_theirs() {
    let text = "## Changes to src/cart.py\n### 1. Add a total\nAdd a sum.\n### 2. Add tax\nAdd it.";
    assert_files(text, "src/cart.py");
    assert_eq!(draft(text, &[]).gaps(), "");
}

proptest! {
    #[test]
    fn any_text_gives_front_matter_that_parses(
        text in "((\n## [1-3]\\. |\n- \\[[ x]\\] |Create |src/|\\.py |`|__|\\PC{1,3})){0,40}"
    ) {
        let plan = Plan::parse(&draft(&text, &[]).front_matter(Tier::Standard)).unwrap();
        prop_assert!(crate::Schedule::new(&plan).is_ok());
    }
}
