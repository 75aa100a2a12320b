//! A plan's life, from the first denial to `verify`.

use std::time::Duration;

use phaselock_core::Error;

use crate::shop::Shop;

#[test]
fn a_plan_opens_one_slice_at_a_time_and_its_reviews_verify() {
    let shop = Shop::new();
    assert!(shop.write("cart.txt", "total 1\n").unwrap_err().contains("no-plan"));
    let shop = shop.open(&["cart.txt", "tax.txt"]);
    assert!(shop.write("tax.txt", "rate 1\n").unwrap_err().contains("outside-slice"));
    for (path, content) in [("cart.txt", "total 1\n"), ("tax.txt", "rate 1\n")] {
        shop.write(path, content).unwrap();
        assert_eq!(shop.agent.slice_done().unwrap().problems, [""; 0]);
        assert!(shop.write(path, "late\n").unwrap_err().contains("in-review"));
        assert_eq!(shop.agent.verify("main", None).unwrap().uncovered, [path]);
        shop.approve();
    }
    assert_eq!(shop.state(), "locked");
    assert_eq!(shop.agent.verify("main", None).unwrap().covered, ["cart.txt", "tax.txt"]);
}

#[test]
fn only_a_person_at_a_terminal_approves() {
    let shop = Shop::new();
    shop.plan("cart", &["cart.txt"]);
    let pending = shop.agent.pending(None).unwrap().unwrap();
    assert!(matches!(shop.agent.approve(&pending), Err(Error::Refused(_))));
    assert!(shop.shell("phaselock approve", || ()).unwrap_err().contains("person-only"));
    assert_eq!(shop.state(), "waiting");
}

#[test]
fn a_plan_that_changed_after_it_was_shown_is_not_approved() {
    let shop = Shop::new();
    shop.plan("cart", &["cart.txt"]);
    let shown = shop.person.pending(None).unwrap().unwrap();
    shop.plan("cart", &["**"]);
    assert!(matches!(shop.person.approve(&shown), Err(Error::Refused(_))));
}

#[test]
fn a_changed_plan_closes_its_slice() {
    let shop = Shop::new().open(&["cart.txt"]);
    shop.plan("cart", &["**"]);
    assert!(shop.write("cart.txt", "total 1\n").unwrap_err().contains("lapsed"));
}

#[test]
fn a_rejection_reopens_the_slice_and_reaches_the_agent() {
    let shop = Shop::new().open(&["cart.txt"]);
    shop.write("cart.txt", "total 1\n").unwrap();
    shop.agent.slice_done().unwrap();
    shop.person.reject("Round it").unwrap();
    assert!(shop.write("cart.txt", "total 2\n").unwrap().contains("Round it"));
}

#[test]
fn a_grant_opens_its_files_until_it_is_revoked() {
    let shop = Shop::new();
    shop.person.allow(&["cart.*".into()], Duration::from_secs(600)).unwrap();
    assert!(shop.write("cart.txt", "total 1\n").is_ok());
    assert!(shop.write("tax.txt", "rate 1\n").is_err());
    shop.person.revoke().unwrap();
    assert!(shop.write("cart.txt", "total 2\n").is_err());
}

#[test]
fn the_released_list_of_hook_settings_stays_protected() {
    let shop = Shop::new().open(&["**"]);
    for path in phaselock_gate::HOOK_SETTINGS {
        assert!(shop.write(path, "{}").unwrap_err().contains("protected"), "{path}");
    }
}
