use phaselock_slice::Plan;
use writ::Severity;

use super::*;

fn rule(id: &str, cues: &[&str]) -> Rule {
    let mut rule = Rule::new(id, "", "");
    rule.cues = cues.iter().map(ToString::to_string).collect();
    rule
}

fn edit<'a>(path: &'a str, before: &'a str, after: &'a str) -> Work<'a> {
    Work { path, is_new: before.is_empty(), text: Text::Written { before, after } }
}

fn bears(rule: &Rule, work: Work) -> bool {
    !on([rule], &[work]).is_empty()
}

#[test]
fn code_counts_only_where_it_is_added_and_live() {
    let rule = rule("A", &["md5("]);
    assert!(bears(&rule, edit("a.php", "md5($a);", "md5($a);\r\nmd5($b);")));
    assert!(!bears(&rule, edit("a.php", "md5($a);\n", "go();\r\n  md5($renamed);\r\n")));
    assert!(!bears(&rule, edit("a.php", "", "\u{feff}// md5($a)\n * md5($b)")));
    assert!(!bears(&rule, edit("README.md", "", "md5($a)")));
}

#[test]
fn a_rule_keeps_to_its_languages_and_paths() {
    let mut rule = rule("A", &["open("]);
    (rule.languages, rule.paths) = (vec!["python".into()], vec!["src/**".into()]);
    let files = ["src/a.py", "src/a.rs", "src/Makefile", "tools/a.py"];
    assert_eq!(files.map(|it| bears(&rule, edit(it, "", "open("))), [true, false, false, false]);
}

#[test]
fn tests_have_cues_of_their_own() {
    let work = edit("Test/Unit/Plugin/CartTest.php", "", "sleep(1);");
    assert!(!bears(&rule("A", &["sleep(", "file:**/Plugin/*.php"]), work));
    assert!(bears(&rule("A", &["test:sleep("]), work));
    assert!(bears(&rule("A", &["file:Test/"]), work));
    assert!(!bears(&rule("A", &["test:sleep("]), edit("Contest.php", "", "sleep(1);")));
}

#[test]
fn a_cue_may_ask_for_a_new_file_or_for_code_in_a_kind_of_file() {
    let (new, plugin) = (rule("A", &["new:di.xml"]), rule("B", &["file:di.xml <plugin name"]));
    assert!(bears(&new, edit("etc/di.xml", "", "<type/>")));
    assert!(!bears(&new, edit("etc/di.xml", "<config/>", "<type/>")));
    assert!(bears(&plugin, edit("etc/di.xml", "<config/>", "<plugin name=")));
    assert!(!bears(&plugin, edit("etc/di.xml", "", "<type/>")));
    assert!(!bears(&plugin, edit("etc/other.xml", "", "<plugin name=")));
}

#[test]
fn paths_alone_bring_a_rule_only_if_it_has_no_cues() {
    let work = edit("app/a.php", "", "go();");
    for (cues, expected) in [(&[][..], true), (&["md5("], false), (&[""], false)] {
        let mut rule = rule("A", cues);
        rule.paths = vec!["app/**".into()];
        assert_eq!(bears(&rule, work), expected);
    }
    assert!(!bears(&rule("A", &[]), work));
}

#[test]
fn a_plan_in_any_language_names_code_and_its_plain_words_do_not() {
    let planned = |prose| Work { path: "src/**", is_new: false, text: Text::Planned(prose) };
    let rule = rule("A", &["->beginTransaction(", "->query(", "final class "]);
    assert!(bears(&rule, planned("保存は beginTransaction で囲む。")));
    assert!(!bears(&rule, planned("The query of the final class is slow.")));
}

#[test]
fn code_comes_before_kinds_of_file_and_then_severity() {
    let mut rules = [rule("A", &["file:*.php"]), rule("B", &["go("]), rule("C", &["go("])];
    (rules[0].severity, rules[2].severity) = (Severity::Critical, Severity::High);
    let found = on(&rules, &[edit("a.php", "", "go();")]);
    let found = Vec::from_iter(found.iter().map(|it| format!("{} {}", it.rule.id, it.sign())));
    assert_eq!(found, ["C `go(` in a.php", "B `go(` in a.php", "A a.php"]);
}

#[test]
fn lines_about_other_slices_are_left_out() {
    let text = "---\ntier: standard\nslices:\n  - {id: api, files: [a.php]}\n  \
        - {id: job, files: [b.php]}\n---\nAll.\n`job` locks.\nb.php waits.\n`api` calls b.php.";
    let plan = Plan::parse(text).unwrap();
    assert_eq!(text_for("api", plan.slices(), plan.body()).trim(), "All.\n`api` calls b.php.");
}
