"""A review names the changed keys of an ignored file of secrets, and shows in full what it signs."""

import re

import pytest
from ledger_support import begin, changed_lines, hand_in, unreviewed, unseen

PHP = "<?php\nreturn [\n    'db' => [\n        'host' => 'samehunter',\n        'password' => '{}',\n    ],\n];\n"
SECRETS = {
    "env": (".env", "HOST=samehunter\npassword={}\n"),
    "nested env": ("api/.env.local", 'HOST=samehunter\nexport password="{}"\n'),
    "many lines": (".env", 'HOST=samehunter\npassword="-----BEGIN\n{}=\n-----END"\n'),
    "magento": ("app/etc/env.php", PHP),
}


@pytest.fixture
def shop(project):
    project.put(".gitignore", ".env*\n/app/etc/env.php\n")
    project.commit()
    return project


def views(project):
    """All that shows the review to someone, ending with its approval."""
    page = project.read(project.ok("review", "--html").strip())
    return [project.ok("review"), project.ok("review", "--json"), page + re.sub("<.*?>", "", page), project.approve()]


def assert_only_keys_show(project, path):
    done = project.ok("slice", "done")
    shown = views(project)
    for text in shown:
        assert path in text and "password" in text, text
    gates = [file.read_text() for file in (project.root / ".phaselock/gates").rglob("*.approved")]
    for text in [done, *shown, *gates, project.ok("status"), project.ok("log"), project.run("review").stdout]:
        assert "hunter" not in text, text


@pytest.mark.parametrize(("path", "text"), SECRETS.values(), ids=SECRETS)
def test_an_edited_secret_shows_only_its_keys(shop, path, text):
    shop.put(path, text.format("oldhunter"))
    assert not begin(shop, path).write(path, text.format("newhunter")).denial
    assert_only_keys_show(shop, path)
    assert unreviewed(shop) == []


@pytest.mark.parametrize("change", ["added", "deleted", "accepted", "suppression"])
def test_no_other_way_into_a_review_shows_a_value(shop, change):
    path = "app/etc/env.php"
    if change != "added":
        shop.put(path, PHP.format("oldhunter"))
    begin(shop, *([] if change == "accepted" else [path]))
    if change == "added":
        shop.write(path, PHP.format("newhunter"))
    elif change == "deleted":
        unseen(shop, f"rm {path}")
    elif change == "suppression":
        shop.write(path, PHP.format("newhunter").replace("newhunter',", "newhunter', // phpcs:ignore"))
    else:
        unseen(shop, f"sed -i s/old/new/ {path}")
        assert shop.person("accept").returncode == 0
    assert_only_keys_show(shop, path)


def test_a_finding_in_a_secrets_file_does_not_quote_its_line(shop):
    rule = "---\nid: NO-PASSWORD\ncheck: {regex: 'password.*', action: warn}\n---\n# Use the vault\nAsk the vault.\n"
    shop.put(".phaselock/rules/vault.md", rule)
    shop.commit()
    begin(shop, "app/etc/env.php").write("app/etc/env.php", PHP.format("newhunter"))
    assert_only_keys_show(shop, "app/etc/env.php")


@pytest.mark.parametrize("tracking", ["committed", "added in the slice"])
@pytest.mark.parametrize(("path", "text"), [SECRETS["env"], SECRETS["magento"]], ids=["env", "magento"])
def test_a_tracked_secrets_file_is_signed_and_so_shown_in_full(shop, path, text, tracking):
    shop.put(path, text.format("oldhunter"))
    if tracking == "committed":
        shop.git("add", "-f", path)
        shop.commit()
    begin(shop, path).write(path, text.format("newhunter"))
    shop.git("add", "-f", path)
    assert any("newhunter" in line for line in changed_lines(hand_in(shop)[path]))
    assert all("newhunter" in shown for shown in views(shop))
    assert path in shop.json("verify", "--base", "HEAD")["covered"]


def test_a_secret_that_was_not_shown_is_not_signed(shop):
    begin(shop, ".env").write(".env", "password=newhunter\n")
    hand_in(shop)
    shop.approve()
    shop.git("add", "-f", ".env")
    assert unreviewed(shop) == [".env"]
