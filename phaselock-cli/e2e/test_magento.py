"""A Magento module from plan to `verify`, and the checks across its files."""

import json

import pytest
from harness import SECTIONS, plan_text

MODULE = "app/code/Acme/Points"
PLAN = ".phaselock/plans/points.md"
CROSS_FILE = {"M2-ACL-001", "M2-DI-001", "M2-PLUGIN-001", "M2-QUEUE-001", "M2-SCHEMA-001"}
SHOP = {"bin/magento": "", ".gitignore": "vendor/\ngenerated/\n"}


def xml(content, root="config"):
    namespace = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
    return f'<?xml version="1.0"?>\n<{root} {namespace}>\n{content}\n</{root}>\n'


def php(folder, code):
    return f"<?php\ndeclare(strict_types=1);\nnamespace Acme\\Points\\{folder};\n{code}\n"


def route(resource, service=r"Magento\Sales\Api\OrderRepositoryInterface"):
    inside = f'<service class="{service}" method="get"/><resources><resource ref="{resource}"/></resources>'
    return {"etc/webapi.xml": xml(f'<route url="/V1/points" method="GET">{inside}</route>', "routes")}


def di(content, area=""):
    return {f"etc/{area}di.xml": xml(content)}


def observer(name):
    return {"etc/events.xml": xml(f'<event name="order_placed"><observer name="earn" instance="{name}"/></event>')}


def plugin(target, listener="afterEarn"):
    return {
        **di(r'<type name="Acme\Points\Model\Rate"><plugin name="double" type="Acme\Points\Plugin\Twice"/></type>'),
        "Model/Rate.php": php("Model", target),
        "Plugin/Twice.php": php("Plugin", f"class Twice {{ public function {listener}($s, $r) {{ return $r; }} }}"),
    }


def queue(published="points.earn", bound="points.earn", consumed="points"):
    binding = f'<binding id="earn" topic="{bound}" destination="points"/>'
    return {
        "etc/communication.xml": xml('<topic name="points.earn" request="string"/>'),
        "etc/queue_publisher.xml": xml(f'<publisher topic="{published}"/>'),
        "etc/queue_topology.xml": xml(f'<exchange name="magento">{binding}</exchange>'),
        "etc/queue_consumer.xml": xml(f'<consumer name="earn" queue="{consumed}"/>'),
    }


def whitelist(*columns):
    return {"etc/db_schema_whitelist.json": json.dumps({"acme_points": {"column": dict.fromkeys(columns, True)}})}


NAME = {"etc/module.xml": xml('<module name="Acme_Points"/>')}
ACL = {"etc/acl.xml": xml('<acl><resources><resource id="Acme_Points::view" title="Points"/></resources></acl>')}
TABLE = '<table name="acme_points"><column xsi:type="int" name="id"/><column xsi:type="int" name="total"/></table>'
SCHEMA = {"etc/db_schema.xml": xml(TABLE, "schema")}
EARN = {"Observer/Earn.php": php("Observer", "class Earn {}")}
OBSERVER = observer(r"Acme\Points\Observer\Earn")
PREFERENCE = r'<preference for="Magento\Sales\Api\RateInterface" type="\Acme\Points\Model\Rate"/>'
VIRTUAL = r'<virtualType name="Acme\Points\Model\Rate" type="Magento\Framework\DataObject"/>'


@pytest.fixture
def shop(blank):
    """With no PHP tool to lean on."""
    blank.create(SHOP, "--host", "claude", "--no-model")
    blank.configure("".join(f"[linters.{name}]\nenabled = false\n" for name in ("php", "phpcs", "phpstan", "xmllint")))
    blank.commit()
    return blank


def put(shop, files, folder=MODULE):
    for path, content in files.items():
        shop.put(f"{folder}/{path}", content)


def write(shop, files):
    for path, content in files.items():
        assert not shop.write(f"{MODULE}/{path}", content).denial


def paths(files):
    return [f"{MODULE}/{path}" for path in files]


def faults(report):
    found = [finding for finding in report["findings"] if finding["rule"] in CROSS_FILE]
    assert all(finding["severity"] == "error" for finding in found)
    return [(finding["rule"], finding["path"].removeprefix(f"{MODULE}/etc/")) for finding in found]


def approve_complex(shop, slices):
    shop.put(PLAN, plan_text(slices, "complex", SECTIONS + "## Failure modes\nAn order may arrive twice.\n"))
    for _ in range(4):
        shop.approve()


def test_a_six_slice_module_goes_from_plan_to_verify(shop):
    def accrual(rate):
        code = f"class Accrual {{ public function get(int $total): int {{ return $total * {rate}; }} }}"
        return {"Model/Accrual.php": php("Model", code)}

    def hand_in(files):
        write(shop, files)
        assert not shop.shell("phaselock slice done").denial
        return shop.last

    def finish(files):
        assert hand_in(files).returncode == 0, shop.last.stdout
        shop.approve()
        shop.commit()

    service = r"Acme\Points\Api\AccrualInterface"
    work = {
        "tests": {"Test/rate.txt": "return $total * 2;\n"},
        "skeleton": {**NAME, "registration.php": "<?php\ndeclare(strict_types=1);\n", "composer.json": "{}\n"},
        "schema": {**SCHEMA, **whitelist("id", "total")},
        "contracts": {
            "Api/AccrualInterface.php": php("Api", "interface AccrualInterface { function get(int $total); }"),
            **ACL,
        },
        "services": {**accrual(2), **di(rf'<preference for="{service}" type="Acme\Points\Model\Accrual"/>')},
        "api": route("Acme_Points::view", service),
    }
    slices = {name: {"files": paths(files)} for name, files in work.items()}
    slices["services"]["verify"] = f"cd {MODULE} && grep -Ff Test/rate.txt Model/Accrual.php"
    shop.git("switch", "-qc", "points")
    assert shop.denial(f"{MODULE}/registration.php")
    approve_complex(shop, slices)
    finish(work["tests"])
    finish(work["skeleton"])

    narrow = {"etc/db_schema.xml": xml(TABLE.replace('"int"', '"smallint"'), "schema")}
    assert hand_in({**work["schema"], **narrow}).returncode == 0
    assert shop.person("reject", "Totals need more room").returncode == 0
    assert "Totals need more room" in shop.prompt("Go on").context
    finish(work["schema"])
    finish(work["contracts"])

    failed = hand_in({**work["services"], **accrual(3)})
    assert failed.returncode == 1 and "Accrual.php` failed" in failed.stdout
    assert shop.denial(f"{MODULE}/Observer/Earn.php")
    wider = json.dumps(paths({**work["services"], **EARN, **OBSERVER}))
    shop.write(PLAN, shop.read(PLAN).replace(json.dumps(slices["services"]["files"]), wider))
    assert "Approve this change to the plan?" in shop.approve()
    assert [entry["progress"] for entry in shop.json("status")["slices"]] == ["done"] * 4 + ["open", "pending"]
    finish({**accrual(2), **EARN, **OBSERVER})
    finish(work["api"])

    assert shop.state == "locked"
    everything = [path for files in (*work.values(), EARN, OBSERVER) for path in paths(files)]
    assert json.loads(shop.ok("verify", "--base", "main", "--json"))["covered"] == sorted(everything)


@pytest.mark.parametrize("path", ["etc/db_schema.xml", "etc/webapi.xml", "etc/payment.xml", "Gateway/Http/Client.php"])
def test_schema_payment_and_web_api_need_the_complex_tier(shop, path):
    shop.put(PLAN, plan_text({"one": paths([path])}))
    done = shop.run("plan", "check")
    assert done.returncode == 1 and "tier: complex" in done.stdout


MENU = {"etc/adminhtml/menu.xml": xml('<menu><add id="Acme_Points::menu" resource="Acme_Points::edit"/></menu>')}
SECTION = {"etc/adminhtml/system.xml": xml('<section id="points"><resource>Acme_Points::edit</resource></section>')}
ARGUMENT = (
    r'<type name="Magento\Sales\Pool"><argument name="a" xsi:type="object">Acme\Points\Model\{}</argument></type>'
)
WRONG = {
    "route": ({**ACL, **route("Acme_Points::edit")}, "M2-ACL-001", "webapi.xml"),
    "menu": ({**ACL, **MENU}, "M2-ACL-001", "adminhtml/menu.xml"),
    "config section": ({**ACL, **SECTION}, "M2-ACL-001", "adminhtml/system.xml"),
    "preference": (di(PREFERENCE), "M2-DI-001", "di.xml"),
    "area": (di(PREFERENCE, "frontend/"), "M2-DI-001", "frontend/di.xml"),
    "argument": (di(ARGUMENT.format("Rate")), "M2-DI-001", "di.xml"),
    "factory": (di(ARGUMENT.format("RateFactory")), "M2-DI-001", "di.xml"),
    "observer": (OBSERVER, "M2-DI-001", "events.xml"),
    "bom and crlf": ({"etc/di.xml": "\ufeff" + xml(PREFERENCE).replace("\n", "\r\n")}, "M2-DI-001", "di.xml"),
    "service": (route("self", r"Acme\Points\Api\Ghost"), "M2-DI-001", "webapi.xml"),
    "final class": (plugin("final class Rate { public function earn() {} }"), "M2-PLUGIN-001", "di.xml"),
    "final method": (plugin("class Rate { final public function earn() {} }"), "M2-PLUGIN-001", "di.xml"),
    "static method": (plugin("class Rate { public static\nfunction earn() {} }"), "M2-PLUGIN-001", "di.xml"),
    "hidden method": (plugin("class Rate { protected function earn() {} }"), "M2-PLUGIN-001", "di.xml"),
    "constructor": (plugin("class Rate { function __construct() {} }", "after__construct"), "M2-PLUGIN-001", "di.xml"),
    "virtual type": (
        di(VIRTUAL + r'<type name="Acme\Points\Model\Rate"><plugin name="a" type="Other\Module\Plugin"/></type>'),
        "M2-PLUGIN-001",
        "di.xml",
    ),
    "publisher": (queue(published="points.earned"), "M2-QUEUE-001", "queue_publisher.xml"),
    "binding": (queue(bound="points.earned"), "M2-QUEUE-001", "queue_topology.xml"),
    "consumer": (queue(consumed="point"), "M2-QUEUE-001", "queue_consumer.xml"),
    "no whitelist": (SCHEMA, "M2-SCHEMA-001", "db_schema.xml"),
    "new column": ({**SCHEMA, **whitelist("id")}, "M2-SCHEMA-001", "db_schema.xml"),
}
RIGHT = {
    "declared resource": {**ACL, **route("Acme_Points::view")},
    "resource of an absent module": route("Magento_Sales::view"),
    "existing class": {**OBSERVER, **EARN},
    "class of an absent module": observer(r"Other\Module\Observer\Earn"),
    "factory": {**di(ARGUMENT.format("RateFactory")), "Model/Rate.php": php("Model", "class Rate {}")},
    "proxy": {**di(ARGUMENT.format(r"Rate\Proxy")), "Model/Rate.php": php("Model", "class Rate {}")},
    "virtual type": di(VIRTUAL + ARGUMENT.format("Rate")),
    "comment": di(f"<!-- {PREFERENCE} -->"),
    "disabled plugin": di(r'<type name="A\B\C"><plugin name="a" type="Acme\Points\Gone" disabled="true"/></type>'),
    "public method": plugin("class Rate { public function earn() {} private function spend() {} }"),
    "comment before a method": plugin("class Rate {\nconst A = 1; // this is final\npublic function earn() {} }"),
    "queue": queue(),
    "wildcard topic": queue(bound="points.#"),
    "topic of an absent module": {"etc/queue_publisher.xml": xml('<publisher topic="sales.rule.update"/>')},
    "own topics and an absent module's": queue(bound="product_action_attribute.update"),
    "whitelist with a dropped column": {**SCHEMA, **whitelist("id", "total", "old")},
}


@pytest.mark.parametrize("case", WRONG)
def test_files_that_disagree_are_an_error(shop, case):
    files, rule, path = WRONG[case]
    put(shop, {**NAME, **files})
    assert faults(shop.json("lint")) == [(rule, path)]


@pytest.mark.parametrize("case", RIGHT)
def test_what_agrees_or_is_unknown_is_no_error(shop, case):
    put(shop, {**NAME, **RIGHT[case]})
    assert faults(shop.json("lint")) == []


def test_another_module_is_judged_once_it_is_installed(shop):
    put(shop, {**NAME, **route("Magento_Sales::view")})
    assert faults(shop.json("lint")) == []
    sales = "vendor/magento/module-sales"
    put(shop, {"etc/module.xml": xml('<module name="Magento_Sales"/>')}, sales)
    assert faults(shop.json("lint")) == [("M2-ACL-001", "webapi.xml"), ("M2-DI-001", "webapi.xml")]
    acl = xml('<resource id="Magento_Sales::view"/>')
    put(shop, {"etc/acl.xml": acl, "Api/OrderRepositoryInterface.php": "<?php\n"}, sales)
    assert faults(shop.json("lint")) == []


def test_slice_done_objects_to_new_disagreements_only(shop):
    put(shop, {**NAME, **di(PREFERENCE), **OBSERVER, **EARN})
    shop.commit()
    shop.open({"hooks": paths(["Observer/**", "etc/di.xml"])})
    write(shop, di("<!-- Rates -->\n" + PREFERENCE))
    assert not shop.shell(f"rm {MODULE}/Observer/Earn.php").denial
    assert faults(shop.json("slice", "done")) == [("M2-DI-001", "events.xml")]
    write(shop, EARN)
    shop.ok("slice", "done")


def test_a_cross_file_rule_can_be_switched_off(shop):
    put(shop, {**NAME, **OBSERVER, **SCHEMA})
    shop.configure('[rules]\noff = ["M2-DI-001"]')
    assert faults(shop.json("lint")) == [("M2-SCHEMA-001", "db_schema.xml")]


LATER = {
    "class": (OBSERVER, ["Observer/Earn.php"], EARN),
    "class under a wildcard": (OBSERVER, ["Observer/**"], EARN),
    "resource": (route("Acme_Points::view"), ["etc/acl.xml"], ACL),
    "whitelist": (SCHEMA, ["etc/db_schema_whitelist.json"], whitelist("id", "total")),
    "resource under a wildcard": (route("Acme_Points::view"), ["etc/*.xml"], ACL),
}


@pytest.mark.parametrize("case", LATER)
def test_what_a_later_slice_creates_waits_and_is_not_forgotten(shop, case):
    first, later, supplied = LATER[case]
    put(shop, NAME)
    last = paths([*later, "README.md"])
    approve_complex(shop, {"tests": paths(["Test/notes.md"]), "first": paths(first), "last": last})
    for files in ({"Test/notes.md": "Notes\n"}, first):
        write(shop, files)
        shop.ok("slice", "done")
        shop.approve()
    write(shop, {"README.md": "Points\n"})
    assert len(faults(shop.json("slice", "done"))) == 1
    write(shop, supplied)
    shop.ok("slice", "done")


def test_what_no_later_slice_creates_is_an_error_at_once(shop):
    put(shop, NAME)
    shop.open({"hooks": paths(OBSERVER), "model": paths(["Model/Rate.php"])})
    write(shop, OBSERVER)
    assert faults(shop.json("slice", "done")) == [("M2-DI-001", "events.xml")]
