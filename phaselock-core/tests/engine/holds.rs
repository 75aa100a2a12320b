//! Changes that a command was not free to make.

use crate::shop::Shop;

#[test]
fn a_stray_change_holds_commits_until_it_is_restored() {
    let shop = Shop::new().open(&["cart.txt"]);
    let told = shop.shell("./fix tax.txt", || shop.put("tax.txt", "rate 9\n")).unwrap();
    assert!(told.contains("tax.txt"));
    assert!(shop.shell("git commit -am Work", || ()).unwrap_err().contains("hold"));
    assert_eq!(shop.agent.restore(&[]).unwrap().restored, ["tax.txt"]);
    assert_eq!(shop.read("tax.txt"), "rate 0\n");
    assert!(shop.shell("git commit -am Work", || ()).is_ok());
}

#[test]
fn an_accepted_change_joins_the_review() {
    let shop = Shop::new().open(&["cart.txt"]);
    shop.shell("./fix tax.txt", || shop.put("tax.txt", "rate 9\n")).unwrap();
    shop.person.accept(&[]).unwrap();
    assert_eq!(shop.agent.review().unwrap().files[0].path, "tax.txt");
}

#[test]
fn every_hosts_user_level_hook_file_is_watched() {
    for name in [".codeium/windsurf/hooks.json", ".copilot/hooks/own.json", ".cursor/hooks.json"] {
        let shop = Shop::new();
        let path = format!("../home/{name}");
        shop.put(&path, r#"{"hooks": {"pre": [{"command": "phaselock hook any"}]}}"#);
        shop.shell("make", || shop.put(&path, "{}")).unwrap();
        let file = shop.home().join(name);
        assert_eq!(shop.agent.held_files().unwrap(), [file.to_str().unwrap()]);
    }
}
