"""The index of a shop, through the hooks and the command. The checks' own cases are in `phaselock-shop`."""

import time
from pathlib import Path

import pytest
from test_mcp import call_once

SHOP = Path(__file__).parents[2] / "phaselock-lint/shop/tests/shop.txt"
MODULE = "app/code/Acme/Tips"
JAR = f"{MODULE}/Model/Jar.php"
INDEX = ".phaselock/local/shop.index"


@pytest.fixture
def shop(blank):
    files = dict(part.split("\n", 1) for part in SHOP.read_text().split("\n== ")[1:])
    blank.create({**files, "bin/magento": "", ".gitignore": "vendor/\n"}, "--host", "claude", "--no-model")
    blank.configure("".join(f"[linters.{name}]\nenabled = false\n" for name in ("php", "phpcs", "phpstan", "xmllint")))
    blank.commit()
    return blank


def named(findings):
    return [finding["message"] for finding in findings if finding["rule"].startswith("M2-NAME")]


def test_a_write_starts_the_index_and_later_ones_are_told_of_installed_names(shop):
    shop.open({"jar": [f"{MODULE}/Model/**"]})
    wrong = shop.read(JAR).replace("->now()", "->nov() + Later::SOON")
    assert named(shop.write(JAR, wrong).findings) == []
    for _ in range(600):
        if (shop.root / INDEX).exists():
            break
        time.sleep(0.1)
    [told] = named(shop.write(JAR, wrong + "\n").findings)
    assert told.endswith("has no method nov, so PHP throws here. Did you mean now?")
    assert len(named(shop.json("slice", "done")["findings"])) == 2


def test_an_old_mistake_is_not_reported_and_a_patched_package_is_seen(shop):
    shop.put(JAR, shop.read(JAR).replace("->now()", "->nov()"))
    shop.commit()
    shop.ok("magento", "index")
    shop.open({"jar": [JAR]})
    receipt = "vendor/magento/till/Model/Receipt.php"
    shop.put(receipt, shop.read(receipt).replace("OPEN = 1", "OPEN = 1, SHUT = 2"))
    shop.write(JAR, shop.read(JAR).replace("::OPEN", "::SHUT"))
    assert named(shop.json("slice", "done")["findings"]) == []


def test_find_answers_from_the_command_and_over_mcp_even_if_the_index_is_damaged(shop):
    assert "data: receipt" in shop.ok("magento", "find", "till_receipt_stored")
    shop.put(INDEX, "damaged")
    missing = shop.run("magento", "find", "till_close")
    assert missing.returncode == 1 and "similar: till_closed" in missing.stdout
    failed, text = call_once(shop, "magento_find", name="ClockInterface")
    assert not failed and "now(): int" in text
