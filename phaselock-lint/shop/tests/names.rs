//! The checks, on the shop in `shop.txt` and with the mistakes in `mistakes.txt`.

#![allow(clippy::unwrap_used)]

use std::{fs, path::Path};

use phaselock_shop::{Care, Shop, build};
use tempfile::TempDir;

const MODULE: &str = "app/code/Acme/Tips";

fn install(save: impl Fn(&str) -> String) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for file in include_str!("shop.txt").split("\n== ").skip(1) {
        let (path, text) = file.split_once('\n').unwrap();
        fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
        fs::write(root.path().join(path), save(text)).unwrap();
    }
    root
}

fn open(root: &Path, care: Care) -> Shop {
    let index = root.join("index");
    if let Some(bytes) = build(root, Some(&index), &[], care) {
        fs::write(root.join("next"), bytes).unwrap();
        fs::rename(root.join("next"), &index).unwrap();
    }
    Shop::open(root, &index).unwrap()
}

fn problems(shop: &Shop) -> Vec<String> {
    let problems = shop.check_modules(&[format!("{MODULE}/etc/module.xml")]).into_iter();
    let severity = |is_error| if is_error { "error" } else { "warning" };
    problems.map(|problem| format!("{}: {}", severity(problem.is_error), problem.text())).collect()
}

fn edit(root: &Path, path: &str, old: &str, new: &str) -> String {
    let text = fs::read_to_string(root.join(path)).unwrap();
    assert!(text.contains(old), "{path} lacks {old}");
    text.replacen(old, new, 1)
}

#[test]
fn the_right_module_is_clean_however_it_is_saved() {
    let saves: [fn(&str) -> String; 2] =
        [str::to_owned, |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))];
    for save in saves {
        assert_eq!(problems(&open(install(save).path(), Care::Packages)), [""; 0]);
    }
}

#[test]
fn each_mistake_is_found() {
    let (root, mut missed) = (install(str::to_owned), Vec::new());
    for line in include_str!("mistakes.txt").lines().skip(1) {
        let [path, old, new, expected] = line.split(" | ").collect::<Vec<_>>().try_into().unwrap();
        let (path, mut shop) = (format!("{MODULE}/{path}"), open(root.path(), Care::Packages));
        let text = edit(root.path(), &path, old, new);
        shop.suppose(vec![(path, Some(text))]);
        let found = problems(&shop);
        missed.extend((!found.iter().any(|text| text.contains(expected))).then_some((line, found)));
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn without_a_core_nothing_of_it_is_judged() {
    let root = install(str::to_owned);
    fs::remove_dir_all(root.path().join("vendor")).unwrap();
    assert_eq!(problems(&open(root.path(), Care::Packages)), [""; 0]);
}

#[test]
fn a_module_with_a_schema_script_may_make_any_table() {
    let (root, path) = (install(str::to_owned), format!("{MODULE}/Model/Jar.php"));
    let mut shop = open(root.path(), Care::Packages);
    let text = edit(root.path(), &path, "'acme_tip'", "'acme_scripted'");
    let script = (format!("{MODULE}/Setup/InstallSchema.php"), Some("<?php".into()));
    shop.suppose(vec![(path, Some(text)), script]);
    assert_eq!(problems(&shop), [""; 0]);
}

#[test]
fn a_write_reports_only_what_no_other_file_can_put_right() {
    let (root, path) = (install(str::to_owned), format!("{MODULE}/Model/Jar.php"));
    let mut shop = open(root.path(), Care::Packages);
    let text = edit(root.path(), &path, "->now()", "->today() + Later::SOON");
    fs::write(root.path().join(&path), text).unwrap();
    let paths = [path];
    shop.read_again(&paths);
    let found: Vec<_> = shop.check_files(&paths).into_iter().map(|found| found.message).collect();
    assert_eq!(found, [r"Magento\Framework\ClockInterface has no method today"]);
    assert_eq!(problems(&shop).len(), 2);
}

#[test]
fn a_package_that_is_patched_in_place_is_found_by_comparing_files() {
    let (root, path) = (install(str::to_owned), "vendor/magento/till/Model/Receipt.php");
    open(root.path(), Care::Packages);
    assert!(build(root.path(), Some(&root.path().join("index")), &[], Care::Files).is_none());
    fs::write(root.path().join(path), edit(root.path(), path, "OPEN", "OPENED")).unwrap();
    assert_eq!(problems(&open(root.path(), Care::Packages)).len(), 0);
    assert!(problems(&open(root.path(), Care::Files))[0].contains("no constant OPEN"));
}

#[test]
fn a_file_that_is_cut_short_anywhere_is_survived() {
    let root = install(str::to_owned);
    let mut shop = open(root.path(), Care::Packages);
    for name in ["Model/Jar.php", "etc/schema.graphqls", "view/frontend/templates/jar.phtml"] {
        let path = format!("{MODULE}/{name}");
        let text = fs::read_to_string(root.path().join(&path)).unwrap();
        for end in 0..text.len() {
            shop.suppose(vec![(path.clone(), Some(text[..end].into()))]);
            let found = shop.check_files(std::slice::from_ref(&path));
            assert!(found.iter().all(|problem| problem.path == path));
        }
    }
}

#[test]
fn find_tells_what_a_name_is() {
    let root = install(str::to_owned);
    let shop = open(root.path(), Care::Packages);
    for (name, kind, detail) in [
        ("Receipt", "class", "close(string $note): static"),
        (r"\Magento\Till\Model\Receipt", "class", r"plugin tip (global) on Magento\Till"),
        ("ClockInterface", "interface", r"preference (global): Magento\Framework\Clock"),
        ("Receipt::store", "member", "store()"),
        ("till_receipt_stored", "event", "data: receipt"),
        ("content", "container", "frontend"),
        ("till_receipt", "table", "id int unsigned"),
    ] {
        let found = shop.find(name).matches.remove(0);
        assert!(
            found.kind == kind && found.details.iter().any(|d| d.contains(detail)),
            "{found:?}"
        );
    }
    assert_eq!(shop.find("till_close").similar[0], "till_closed");
}
