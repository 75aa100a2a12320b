"""A shop's schemas, theme overrides, Composer patches and new plans, on a small made-up core."""

import json
import re

import pytest
from desk_support import assert_accessible, file_of, line_of
from harness import plan_text
from playwright.sync_api import expect

MODULE, THEME = "app/code/Acme/Points", "app/design/frontend/Acme/shop"
FRAMEWORK, CART = "vendor/magento/framework", "vendor/maker/cart"
XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
LINES = "".join(f"line {number}\n" for number in range(1, 31))


def schema(content):
    return f'<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">{content}</xs:schema>'


def root_of(root, child, attributes=""):
    inside = f'<xs:sequence><xs:element name="{child}" type="entry" maxOccurs="unbounded"/></xs:sequence>'
    return f'<xs:element name="{root}"><xs:complexType>{inside}{attributes}</xs:complexType></xs:element>'


def xml(content, urn="", root="config"):
    named = f' xsi:noNamespaceSchemaLocation="urn:magento:{urn}"' if urn else ""
    return f'<?xml version="1.0"?>\n<{root} {XSI}\n{named}>\n{content}\n</{root}>\n'


def component(folder, kind, name, parent=""):
    files = {f"{folder}/registration.php": f'<?php\nRegistrar::register(\n  Registrar::{kind},\n  "{name}", __DIR__);'}
    theme = f"\ufeff<theme><parent>{parent}</parent></theme>"
    return files | ({f"{folder}/theme.xml": theme} if kind == "THEME" else {})


ENTRY = "urn:magento:framework:Shared/entry.xsd"
INCLUDE = f'<xs:include schemaLocation="{ENTRY}"/>'
REDEFINE = f"""<xs:redefine schemaLocation='{ENTRY}'><xs:complexType name="entry"><xs:complexContent>
<xs:extension base="entry"><xs:attribute name="shared" type="xs:boolean"/></xs:extension>
</xs:complexContent></xs:complexType></xs:redefine>"""
INSTALLED = {
    f"{FRAMEWORK}/Shared/entry.xsd": schema(
        '<xs:complexType name="entry"><xs:attribute name="name" use="required"/></xs:complexType>'
    ),
    f"{FRAMEWORK}/Event/etc/events.xsd": schema(INCLUDE + root_of("config", "event")),
    f"{FRAMEWORK}/ObjectManager/etc/config.xsd": schema(REDEFINE + root_of("config", "type")),
    f"{FRAMEWORK}/View/Layout/etc/layout_merged.xsd": schema(
        INCLUDE + root_of("handle", "body", '<xs:attribute name="id"/>')
    ),
    **component(CART, "MODULE", "Maker_Basket"),
    f"{CART}/etc/fees.xsd": schema(INCLUDE + root_of("config", "fee")),
    f"{CART}/Total.php": LINES,
    f"{CART}/view/base/templates/total.phtml": LINES,
    f"{CART}/view/frontend/templates/row.phtml": "the module's row\n",
    f"{CART}/view/frontend/web/total.css": LINES,
    f"{CART}/view/frontend/layout/cart.xml": "<page/>\n",
    **component("vendor/maker/plain", "THEME", "frontend/Maker/plain"),
    "vendor/maker/plain/Maker_Basket/templates/row.phtml": "the grandparent's row\n",
    "vendor/maker/plain/Maker_Basket/layout/cart.xml": "<page></page>\n",
    "vendor/maker/plain/web/site.css": LINES,
    **component("vendor/maker/fancy/src", "THEME", "frontend/Maker/fancy", "Maker/plain"),
    "vendor/composer/installed.json": json.dumps({"packages": [{"name": "maker/cart"}]}),
}


@pytest.fixture
def shop(blank):
    own = {
        "bin/magento": "",
        ".gitignore": "/vendor/\n",
        f"{MODULE}/etc/module.xml": xml('<module name="Acme_Points"/>'),
        **component(THEME, "THEME", "frontend/Acme/shop", "Maker/fancy"),
    }
    blank.create(own | INSTALLED, "--host", "claude", "--no-model", "--pack", "magento2")
    blank.configure("".join(f"[linters.{name}]\nenabled = false\n" for name in ("php", "phpcs", "phpstan")))
    blank.commit()
    return blank


def of_rule(rule, findings):
    return [(found["severity"], found["path"], found["line"]) for found in findings if found["rule"] == rule]


def lint(shop, rule, files):
    for path, content in files.items():
        shop.put(path, content)
    return of_rule(rule, json.loads(shop.run("lint", "--format", "json", *files).stdout)["findings"])


def test_xml_is_judged_as_magento_reads_it(shop):
    cases = {
        "etc/events.xml": (xml("<event/>", "framework:Event/etc/events.xsd"), "error"),
        "etc/crontab/events.xml": ("\ufeff" + xml('<event name="a" b="c"/>').replace("\n", "\r\n"), "error"),
        "etc/frontend/events.xml": (xml('<event name="a"/>', "framework:ObjectManager/etc/config.xsd"), None),
        "etc/di.xml": (xml('<type shared="true"/>'), None),
        "etc/frontend/di.xml": (xml('<type name="a" shared="perhaps"/>'), "error"),
        "etc/fees.xml": (xml('<fee name="a" b="c"/>', "module:Maker_Basket:etc/fees.xsd"), "warning"),
        "etc/absent.xml": (xml("<any/>", "module:Maker_Absent:etc/absent.xsd"), None),
        "view/frontend/layout/right.xml": (xml('<body name="a"/>', root="page"), None),
        "view/frontend/layout/wrong.xml": (xml("<bodies/>", root="page"), "error"),
    }
    found = lint(shop, "M2-XSD-001", {f"{MODULE}/{path}": text for path, (text, _) in cases.items()})
    assert sorted(found) == sorted((level, f"{MODULE}/{path}", 4) for path, (_, level) in cases.items() if level)


def test_only_a_new_schema_fault_is_told_and_stops_the_slice(shop):
    path, old = f"{MODULE}/etc/events.xml", '<event name="a" old="1"/>'
    shop.put(path, xml(old))
    shop.commit()
    shop.open({"events": [path]})
    reply = shop.write(path, xml(f'{old}\n<event name="b" method="run"/>'))
    assert of_rule("M2-XSD-001", reply.findings) == [("error", path, 5)]
    assert "developer mode" in reply.context
    assert shop.run("slice", "done").returncode == 1

    (shop.root / FRAMEWORK / "Shared/entry.xsd").unlink()
    shop.ok("slice", "done")


def test_an_override_is_reviewed_against_its_original(shop):
    originals = {
        "Maker_Basket/templates/total.phtml": f"{CART}/view/base/templates/total.phtml",
        "Maker_Basket/templates/row.phtml": "vendor/maker/plain/Maker_Basket/templates/row.phtml",
        "Maker_Basket/web/total.css": f"{CART}/view/frontend/web/total.css",
        "Maker_Basket/layout/override/base/cart.xml": f"{CART}/view/frontend/layout/cart.xml",
        "Maker_Basket/layout/override/theme/Maker/plain/cart.xml": "vendor/maker/plain/Maker_Basket/layout/cart.xml",
        "Maker_Basket/layout/cart.xml": None,
        "web/site.css": "vendor/maker/plain/web/site.css",
        "web/own.css": None,
    }
    shop.open({"theme": [f"{THEME}/**"]})
    edited = LINES.replace("line 5\n", "line five\n").replace("\n", "\r\n")
    for path in originals:
        shop.put(f"{THEME}/{path}", "<page />\n" if path.endswith(".xml") else edited)
    shop.ok("slice", "done")
    files = {file["path"].removeprefix(f"{THEME}/"): file for file in shop.json("review")["files"]}
    assert {path: file.get("overrides", {}).get("path") for path, file in files.items()} == originals
    style = files["web/site.css"]
    assert re.findall("^[-+].*", style["overrides"]["diff"], re.M) == ["-line 5", "+line five"]
    assert "+line 30" in style["diff"]

    def shown(*flags):
        return shop.ok("review", *flags).split(f"{THEME}/web/site.css")[1].split("Files")[0]

    assert "-line 5" in shown()
    assert "line 30" not in shown()
    assert "+line 30" in shown("--whole")
    shop.ok("review", "--html")
    page = shop.read(".phaselock/local/review.html")
    assert "How it differs from vendor/maker/plain/web/site.css" in page
    assert page.count("The whole file, which is what you sign") == 6


@pytest.mark.slow
def test_the_desk_shows_the_difference_and_has_the_whole_file(shop, page, start_desk):
    shop.open({"theme": [f"{THEME}/**"]})
    shop.put(f"{THEME}/web/site.css", LINES.replace("line 5\n", "line five\n"))
    shop.ok("slice", "done")
    page.goto(start_desk(shop).address)
    file = file_of(page, "site.css")
    expect(line_of(file, "line five")).to_have_attribute("data-line", "5")
    expect(file.locator(".code.removed:visible")).to_have_text("line 5")
    last = file.locator(".code:visible", has_text="line 30")
    expect(last).to_have_count(0)
    file.get_by_text("The whole file").click()
    expect(last).to_have_count(1)
    assert_accessible(page)


def patch(old="line 5", new="line five", path="Total.php", first="line 4"):
    return f"--- a/{path}\n+++ b/{path}\n@@ -4,3 +4,3 @@\n {first}\n-{old}\n+{new}\n line 6\n"


def manifest(extra, **keys):
    return {"composer.json": json.dumps({"extra": extra, **keys})}


FIX = "patches/fix.patch"
LISTED = manifest({"patches": {"maker/cart": {"Fix": FIX}}})


@pytest.mark.slow
def test_each_way_of_declaring_a_patch_is_checked(shop):
    second = {"require": {"cweagans/composer-patches": "^2.0"}}
    expanded = {"patches.json": json.dumps({"patches": {"maker/cart": [{"description": "Fix", "url": FIX}]}})}
    vaimo = {"lists/patches.json": json.dumps({"maker/cart": {"Fix": {"source": "fix.patch", "level": 1}}})}
    for lists, source, head, path in [
        (LISTED, FIX, "", "Total.php"),
        (LISTED, FIX, "", f"{CART}/Total.php"),
        (manifest({}, **second) | expanded, FIX, "", "Total.php"),
        (manifest({"patches-file": ["lists/patches.json"], "patches-base": "patches"}) | vaimo, FIX, "", "Total.php"),
        (manifest({"patches-search": "patches"}), FIX, "@package maker/cart\n", "Total.php"),
        (manifest({}), "m2-hotfixes/fix.patch", "", f"{CART}/Total.php"),
    ]:
        assert lint(shop, "M2-VENDOR-001", lists | {source: head + patch(path=path)}) == [], lists
        wrong = lint(shop, "M2-VENDOR-001", {source: head + patch("invented", path=path)})
        assert wrong == [("error", source, 3 + bool(head))], lists


def test_what_is_wrong_with_a_patch(shop):
    for files, expected in [
        (LISTED, [("error", "composer.json", 1)]),
        ({FIX: patch(path="Invented.php")}, [("error", FIX, 1)]),
        ({FIX: patch().replace("-4,3", "-4,7")}, [("error", FIX, 3)]),
        ({FIX: patch(first="another")}, [("warning", FIX, 3)]),
        ({FIX: patch().replace("\n", "\r\n")}, []),
        ({FIX: patch("as it was", "line 5")}, []),
        ({"patches/stray.patch": patch()}, [("warning", "patches/stray.patch", 1)]),
        (
            manifest({"patches": {"maker/cart": {"Fix": FIX, "More": "patches/more.patch"}}})
            | {FIX: patch(), "patches/more.patch": patch("line five", "line V")},
            [],
        ),
    ]:
        assert lint(shop, "M2-VENDOR-001", files) == expected, files


def test_a_vendor_edit_leads_to_a_patch_whose_target_is_reviewed(shop):
    target = f"{CART}/Total.php"
    assert "Composer patch" in shop.denial(target)
    for pattern in (target, f"{CART}/**"):
        shop.put(".phaselock/plans/cart.md", plan_text({"fix": [pattern]}))
        for refused in (shop.run("plan", "check"), shop.person("allow", pattern, "--for", "5m")):
            assert refused.returncode != 0
            assert "Composer patch" in refused.stdout

    shop.open({"fix": [FIX, "composer.json", f"{MODULE}/view/frontend/web/vendor/**"]})
    shop.write("composer.json", LISTED["composer.json"])
    assert of_rule("M2-VENDOR-001", shop.write(FIX, patch("invented")).findings) == [("error", FIX, 3)]
    assert shop.run("slice", "done").returncode == 1
    shop.write(FIX, patch())
    shop.ok("slice", "done")
    assert [file.get("patches") for file in shop.json("review")["files"]] == [None, [target]]
    assert f"patches {target}" in shop.ok("review")


def test_a_new_plan_names_the_modules_folder(shop):
    for name, flags, folder in [
        ("expire-points", [], MODULE),
        ("gift-card", ["--tier", "complex"], "app/code/Acme/GiftCard"),
        ("named", ["--module", "Other_Blog"], "app/code/Other/Blog"),
        ("placed", ["--module", "packages/blog/"], "packages/blog"),
    ]:
        plan = f".phaselock/plans/{name}.md"
        shop.ok("plan", "new", name, *flags)
        assert f'"{folder}/Model/**"' in shop.read(plan)
        shop.put(plan, re.sub("TODO: .*", "Orders earn points.", shop.read(plan)))
        shop.ok("plan", "check", name)
    assert "Acme_Points" in shop.run("plan", "new", "bad", "--module", "../up").stderr
