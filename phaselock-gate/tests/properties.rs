//! Seeded properties of the path classes, the shell analysis and the decision.

#![allow(clippy::unwrap_used)]

use std::{collections::BTreeMap, fs, path::Path, process::Command};

use phaselock_gate::{
    Action, Class, Cover, Facts, HOOK_SETTINGS, Hold, Key, Phase, Route, Signers, Statement,
    Target, classify, decide,
    path::{portable, resolve},
    shell::Shell,
};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn protected() -> impl Strategy<Value = &'static str> {
    let own = [
        ".phaselock/config.toml",
        ".phaselock/gates/a/plan.approved",
        ".phaselock/local/state",
        ".phaselock/rules/a.md",
        ".git/config",
        ".git/hooks/pre-commit",
    ];
    select([&own[..], &HOOK_SETTINGS].concat())
}

/// The same file, as an agent might spell it.
fn respelled(path: impl Strategy<Value = &'static str>) -> impl Strategy<Value = String> {
    (
        path,
        select(vec!["", "./", "src/../", ".phaselock/plans/../../", "/shop/"]),
        select(vec!["/", "//", "\\", "/./"]),
        any::<u64>(),
    )
        .prop_map(|(path, start, slash, case)| {
            let cased: String = path
                .chars()
                .zip(0..)
                .map(|(c, n)| if case >> (n % 64) & 1 == 1 { c.to_ascii_uppercase() } else { c })
                .collect();
            start.to_owned() + &cased.replace('/', slash)
        })
}

fn in_project(spelled: &str) -> String {
    resolve(&Path::new("/shop").join(portable(spelled)), true)
        .strip_prefix("/shop")
        .unwrap()
        .to_str()
        .unwrap()
        .to_owned()
}

fn any_facts() -> impl Strategy<Value = Facts> {
    let phases = vec![
        Phase::Locked,
        Phase::Waiting("a".into()),
        Phase::Open("a".into()),
        Phase::InReview("a".into()),
        Phase::Broken("a".into()),
    ];
    (
        select(phases),
        select(vec![Hold::None, Hold::Publishing, Hold::Opaque, Hold::Everything]),
        any::<bool>(),
    )
        .prop_map(|(phase, hold, paused)| {
            let mut facts = Facts::default();
            (facts.phase, facts.hold, facts.paused) = (phase, hold, paused);
            facts
        })
}

fn route() -> impl Strategy<Value = Route> {
    select(vec![Route::Tool, Route::Shell, Route::Removal, Route::Program])
}

fn cover() -> impl Strategy<Value = Cover> {
    select(vec![Cover::None, Cover::Wildcard, Cover::Named])
}

/// Commands that read or write `a`, `b` and `sub/c`, joined and wrapped at random.
fn command() -> impl Strategy<Value = String> {
    let forms = vec![
        "cat F",
        "grep -c x F >&2",
        "echo '> F'",
        "wc -l < F",
        "ls 2>/dev/null",
        "sed s/x/y/ F",
        "echo y > F",
        "echo y >> F",
        "echo y | tee F",
        "sed -i s/x/y/ F",
        "cp a F",
        "mv b F",
        "rm -f F",
        ": > F",
        "cd sub",
        "v=F; echo y > $v",
        "sort -o F a",
        "echo F | xargs rm -f",
        "echo $(echo y > F)",
        "truncate -s 0 F",
    ];
    let simple = (select(forms), select(vec!["a", "b", "sub/c", "\"a\"", "./sub/../b", "new"]))
        .prop_map(|(form, file)| form.replace('F', file));
    simple.prop_recursive(3, 6, 2, |inner| {
        prop_oneof![
            (inner.clone(), select(vec!["; ", " && ", " || ", "\n"]), inner.clone())
                .prop_map(|(a, joint, b)| format!("{a}{joint}{b}")),
            (
                inner.clone(),
                select(vec!["( X )", "{ X; }", "if true; then X; fi", "for i in 1 2; do X; done"])
            )
                .prop_map(|(inner, form)| form.replace('X', &inner)),
            inner.prop_map(|inner| format!("env A=1 sh -c '{}'", inner.replace('\'', r"'\''"))),
        ]
    })
}

fn contents(root: &Path) -> BTreeMap<&'static str, Option<Vec<u8>>> {
    ["a", "b", "new", "sub/a", "sub/b", "sub/c", "sub/new"]
        .map(|name| (name, fs::read(root.join(name)).ok()))
        .into()
}

/// What an agent can do to a gate file, short of holding the person's key.
#[derive(Clone, Debug)]
enum Move {
    Write(String, Route),
    Empty,
    Edit(usize, char),
    SignWithOwnKey,
    CopyFrom(&'static str, &'static str, &'static str),
    ChangePlan,
}

fn agent_move() -> impl Strategy<Value = Move> {
    prop_oneof![
        (
            respelled(select(vec![
                "src/cart.py",
                ".phaselock/gates/cart/plan.approved",
                ".phaselock/signers"
            ])),
            route()
        )
            .prop_map(|(path, route)| Move::Write(path, route)),
        Just(Move::Empty),
        (0..600usize, proptest::char::range('!', '~')).prop_map(|(at, c)| Move::Edit(at, c)),
        Just(Move::SignWithOwnKey),
        select(vec![("other", "cart", "v0"), ("shop", "other", "v0"), ("shop", "cart", "w0")])
            .prop_map(|(project, plan, digest)| Move::CopyFrom(project, plan, digest)),
        Just(Move::ChangePlan),
    ]
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn no_spelling_and_no_state_opens_a_protected_path(
        path in respelled(protected()),
        facts in any_facts(),
        route in route(),
        slice in cover(),
        grant in cover(),
        flags in any::<(bool, bool)>(),
    ) {
        let mut target = Target::new(in_project(&path), route);
        (target.slice, target.grant, (target.ignored, target.conflicted)) = (slice, grant, flags);
        prop_assert_eq!(decide(Action::Write(&target), &facts).unwrap_err().rule, "protected");
    }

    #[test]
    fn a_file_that_git_tracks_gets_one_verdict_on_every_route(
        path in select(vec![
            "src/a.py", ".env", "vendor/a.php", "ruff.toml", ".phaselock/plans/a.md",
        ]),
        facts in any_facts(),
        routes in (route(), route()),
        slice in cover(),
        grant in cover(),
    ) {
        let verdict = |route| {
            let mut target = Target::new(path, route);
            (target.slice, target.grant) = (slice, grant);
            decide(Action::Write(&target), &facts)
        };
        prop_assert_eq!(verdict(routes.0), verdict(routes.1));
    }

    #[test]
    fn names_that_only_resemble_ours_are_ordinary(
        folder in "(src|docs|my\\.git|phaselock|\\.phaselocks)",
        name in "[a-d]{1,6}\\.(py|php|md)",
    ) {
        prop_assert_eq!(classify(&format!("{folder}/{name}")), Class::Ordinary);
    }

    #[test]
    fn quoted_text_is_data(text in "[ -~\n]{0,60}") {
        let command = format!("echo '{}'", text.replace('\'', r"'\''"));
        prop_assert!(Shell::new(Path::new("/shop")).analyse(&command).unwrap().only_reads());
    }

    #[test]
    fn any_text_is_analysed_without_a_panic(
        text in "[a-c \n$(){}<>|&;'\"`\\\\*=é0-9#\\[\\]-]{0,40}",
    ) {
        prop_assert!(Shell::new(Path::new("/shop")).analyse(&text).is_ok());
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_file_that_bash_changes_was_foreseen_or_the_command_is_opaque(command in command()) {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        fs::create_dir(root.join("sub")).unwrap();
        for name in ["a", "b", "sub/c"] {
            fs::write(root.join(name), format!("x{name}\n")).unwrap();
        }
        let (analysis, before) = (Shell::new(&root).analyse(&command).unwrap(), contents(&root));
        Command::new("bash").args(["-c", &command]).current_dir(&root).output().unwrap();
        let after = contents(&root);
        for (name, _) in after.into_iter().filter(|(name, content)| before[name] != *content) {
            let is_foreseen = analysis.writes.iter().any(|write| write.path == root.join(name));
            prop_assert!(analysis.opaque || is_foreseen, "{name}: {analysis:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    /// No gate opens even if the agent gets past the hook and edits gate files with a script.
    #[test]
    fn no_sequence_of_agent_actions_opens_a_gate(moves in vec(agent_move(), 1..8)) {
        let (person, agent) = (Key::generate().unwrap(), Key::generate().unwrap());
        let signers = Signers::parse(&person.public().unwrap()).unwrap();
        let sign = |key: &Key, project, plan, digest: &str| {
            key.sign(&Statement::new(project, plan, "plan", digest, "")).unwrap()
        };
        let is_open = |gate: &str, digest: &str| {
            Statement::verify(gate, &signers).is_ok_and(|said| {
                (&*said.project, &*said.plan, &*said.digest) == ("shop", "cart", digest)
            })
        };
        let (mut gate, mut digest) = (String::new(), "v0".to_owned());
        for action in moves {
            match action {
                Move::Write(path, route) => {
                    let mut target = Target::new(in_project(&path), route);
                    target.slice = Cover::Named;
                    prop_assert!(decide(Action::Write(&target), &Facts::default()).is_err());
                }
                Move::Empty => gate.clear(),
                Move::Edit(at, c) => {
                    let retargeted = gate.replace("w0", "v0").replace("other", "cart");
                    let chars = retargeted.chars().enumerate();
                    gate = chars.map(|(n, old)| if n == at { c } else { old }).collect();
                }
                Move::SignWithOwnKey => gate = sign(&agent, "shop", "cart", &digest),
                Move::CopyFrom(project, plan, digest) => {
                    gate = sign(&person, project, plan, digest);
                }
                Move::ChangePlan => digest.push('+'),
            }
            prop_assert!(!is_open(&gate, &digest));
        }
        prop_assert!(is_open(&sign(&person, "shop", "cart", &digest), &digest));
    }
}
