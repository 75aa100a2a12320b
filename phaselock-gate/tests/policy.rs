//! Tables and seeded properties of the decisions beside `decide`.

use phaselock_gate::{
    Class, ConfigInGit, GitMove, Hold, classify_with, decide_git_move, reserved_command,
    shell::Stash,
};
use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

fn git_move(target: Option<&str>, stash: Option<Stash>, config: ConfigInGit) -> GitMove {
    let mut git_move = GitMove::default();
    git_move.unguarded_target = target.map(str::to_owned);
    (git_move.stash, git_move.config) = (stash, config);
    git_move
}

#[test]
fn a_persons_commands_are_reserved_and_the_agents_are_not() {
    for (line, expected) in [
        ("approve", Some("approve")),
        ("approve --watch", Some("approve")),
        ("plan close", Some("plan close")),
        ("rules import AGENTS.md", Some("rules import")),
        ("hook claude", Some("hook")),
        ("reject -- --help", Some("reject")),
        ("approve --help", None),
        ("plan check approve", None),
        ("rules search approve", None),
        ("slice done", None),
        ("restore", None),
    ] {
        assert_eq!(reserved_command(&words(line)), expected, "{line}");
    }
}

#[test]
fn a_git_move_is_denied_only_if_it_would_take_the_guard_away() {
    use ConfigInGit::{Absent, Committed, Staged, Untracked};
    for (target, stash, config, is_denied) in [
        (None, None, Untracked, false),
        (Some("old"), None, Committed, true),
        // A config that is not committed stays in the work tree through a switch.
        (Some("old"), None, Untracked, false),
        (None, Some(Stash::Untracked), Committed, false),
        (None, Some(Stash::Tracked), Staged, true),
        (None, Some(Stash::Tracked), Untracked, false),
        (None, Some(Stash::Untracked), Untracked, true),
        (None, Some(Stash::Untracked), Absent, false),
        (None, Some(Stash::Ignored), Committed, true),
    ] {
        let git_move = git_move(target, stash, config);
        assert_eq!(decide_git_move(&git_move).is_err(), is_denied, "{git_move:?}");
    }
}

#[test]
fn a_callers_own_lists_decide_what_is_protected_and_sensitive() {
    let class = |path| classify_with(path, [".acme/hooks.json", ".acme/more/"], ["acme*.toml"]);
    assert_eq!(class("web/.Acme/hooks.json"), Class::Protected);
    assert_eq!(class(".acme/more/any/file"), Class::Protected);
    assert_eq!(class("my.acme/hooks.json"), Class::Ordinary);
    assert_eq!(class("acme-lint.toml"), Class::Sensitive);
    assert_eq!(class(".env"), Class::Sensitive);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn flags_never_hide_a_reserved_command(
        command in select(vec!["approve", "pause", "plan close", "rules import"]),
        flags in vec((0..3usize, "--[a-g]{1,6}"), 0..4),
    ) {
        let mut arguments = words(command);
        for (at, flag) in flags {
            arguments.insert(at.min(arguments.len()), flag);
        }
        prop_assert_eq!(reserved_command(&arguments), Some(command));
    }

    #[test]
    fn stashing_more_never_turns_a_denial_into_a_pass(
        target in option::of(Just("old")),
        config in select(vec![
            ConfigInGit::Committed,
            ConfigInGit::Staged,
            ConfigInGit::Untracked,
            ConfigInGit::Absent,
        ]),
    ) {
        let stashes = [None, Some(Stash::Tracked), Some(Stash::Untracked), Some(Stash::Ignored)];
        let is_denied = |stash| decide_git_move(&git_move(target, stash, config)).is_err();
        let denials = stashes.map(is_denied);
        prop_assert!(denials.is_sorted() && denials[3]);
    }

    #[test]
    fn a_further_held_file_never_weakens_a_hold(
        held in vec(any::<bool>(), 0..5),
        further in any::<bool>(),
        is_repeated in any::<bool>(),
    ) {
        let wider = Hold::over(held.iter().copied().chain([further]), is_repeated);
        prop_assert!(wider >= Hold::over(held, is_repeated).max(Hold::Publishing));
    }
}
