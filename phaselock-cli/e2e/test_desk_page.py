"""Deciding in the desk's page, in real Chromium."""

import re

import pytest
from desk_support import (
    CART,
    LONG,
    NO_LINTERS,
    OTHER,
    PLAN,
    add_work_tree,
    assert_accessible,
    button,
    decision,
    file_of,
    hand_in,
    hand_in_again,
    line_of,
    number_of,
    press,
    propose_plan,
    write_comment,
)
from harness import SECTIONS, plan_text
from ledger_support import unseen
from opaque import ran, writing
from playwright.sync_api import expect

EDITED = LONG.replace("value_5 = 5\n", "value_5 = 500\nprint(value_5)\n").replace("value_55 = 55\n", "")
RULE = """---
id: NO-PRINT
languages: [python]
check: {pattern: "print($$$)", action: warn}
---
# Do not print
When tracing, use the logger.
"""
MARKUP = "</td></pre><script>document.body.remove()</script><img src=x onerror=alert(1)><!--"
RECORD_NOTIFICATIONS = """
window.told = [];
window.Notification = class extends EventTarget {
  static permission = "granted";
  constructor(title) { super(); told.push(title); }
};
document.hasFocus = () => false;
"""
SELECT_WORDS = """(line, words) => {
  const start = line.textContent.indexOf(words);
  getSelection().setBaseAndExtent(line.firstChild, start, line.firstChild, start + words.length);
}"""


@pytest.fixture
def shop(blank):
    project = blank.create(
        {CART: LONG, OTHER: "other = 0\n", "README.md": "# Shop\n", ".phaselock/rules/print.md": RULE}
    )
    project.configure(NO_LINTERS)
    project.commit()
    return project


@pytest.fixture
def visit(page, start_desk):
    """Starts a desk, and opens its address."""

    def start(project, *words):
        desk = start_desk(project, *words)
        page.goto(desk.address)
        expect(page.locator("h1:visible")).to_be_visible()
        return desk

    return start


def test_two_work_trees_arrive_live_and_are_decided_oldest_first(shop, page, visit):
    second = add_work_tree(shop, "second")
    page.add_init_script(RECORD_NOTIFICATIONS)
    visit(shop)
    expect(page.locator("#empty")).to_be_visible()
    propose_plan(second, {"tax": {"files": ["src/tax.py"], "verify": "make tax"}, "rest": [OTHER]})
    expect(page).to_have_title("(1) Phaselock desk")
    propose_plan(shop)
    expect(page).to_have_title("(2) Phaselock desk")
    assert page.evaluate("told") == ["A plan waits in second", "A plan waits in shop"]
    expect(page.locator(".entry-place")).to_have_text(["second · second", "shop · main"])
    expect(page.locator(".planned")).to_contain_text([re.compile("src/tax.py.*make tax"), "after tax"])
    expect(page.locator(".graph g")).to_have_count(2)
    # Stray typing that happens to hold an `a` and to end with Enter approves nothing.
    press(page, "a x Enter")
    press(page, "]")
    expect(page.locator(".where")).to_contain_text("shop · main")
    press(page, "a Enter")
    assert (decision(shop)[0], second.state) == (0, "waiting")
    expect(page.locator(".where")).to_contain_text("second · second")
    button(page, "Approve plan").click()
    expect(page).to_have_title("Phaselock desk")
    assert second.denial("src/tax.py") is None


def test_comments_on_passages_of_a_plan_reach_the_agent_and_its_changes_are_shown(shop, page, visit):
    propose_plan(shop)
    visit(shop)
    line_of(page, "A total is never").evaluate(SELECT_WORDS, "never negative")
    button(page, "Comment").click()
    write_comment(page, "Nor zero")
    press(page, "j j c")
    write_comment(page, "Which clock?")
    assert_accessible(page)
    button(page, "Send back").click()
    status, told = decision(shop)
    assert status == 1
    assert f"{PLAN}:10: Nor zero\n    | never negative\n{PLAN}:12: Which clock?\n    | The clock is injected." in told

    propose_plan(shop, body=SECTIONS.replace("never negative", "always positive"))
    expect(page.locator(".code.added:visible")).to_have_text(["A total is always positive."])
    expect(page.locator("tr:has(.code.added) + tr .earlier")).to_contain_text("Nor zero")
    button(page, "Approve plan").click()
    assert decision(shop)[0] == 0
    propose_plan(shop, {"cart": [CART, OTHER]}, body=SECTIONS.replace("never negative", "always positive"))
    expect(button(page, "Since you approved")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".code.added:visible")).to_contain_text([OTHER])


def test_a_complex_plans_sections_are_approved_in_order_on_one_screen(shop, page, visit):
    slices = {"tests": ["tests/test_cart.py"], "cart": [CART]}
    propose_plan(shop, slices, tier="complex", body=SECTIONS + "## Failure modes\n\nThe clock may stop.\n")
    visit(shop)
    page.locator("#reason").fill("Mind the clock")
    press(page, "Escape")
    for done, words in enumerate(["calls the discount", "never negative", "is injected", "may stop"]):
        expect(page.locator(".step.current")).to_contain_text(words)
        expect(page.locator(".step.approved")).to_have_count(done)
        assert shop.denial("tests/test_cart.py")
        press(page, "a Enter")
    expect(page.locator("#empty")).to_be_visible()
    assert "Mind the clock" in decision(shop)[1] and shop.denial("tests/test_cart.py") is None


def test_a_slice_shows_its_diff_findings_tests_and_invariants(shop, page, visit):
    files = {CART: EDITED, "src/uv.lock": "locked = 1\n", "src/z.py": "# @generated\nz = 1\n"}
    hand_in(shop, files, verify=r"printf '\033[32m3 passed\033[0m'")
    visit(shop)
    cart = file_of(page, CART)
    expect(cart.locator(".added mark")).to_have_text(["500"])
    expect(cart.locator(".added .function")).to_have_text(["print"])
    expect(cart.locator("tr:has-text('print(value_5)') + tr .finding")).to_contain_text("When tracing, use the logger")
    expect(page.locator(".terminal .ansi-2")).to_have_text("3 passed")
    expect(page.locator(".intent li, .intent p").first).to_have_text("A total is never negative.")
    expect(file_of(page, "uv.lock").locator(".fold")).to_have_attribute("aria-expanded", "false")
    expect(line_of(page, "z = 1")).to_be_visible()
    assert_accessible(page)

    button(cart, "Next 20").click()
    expect(line_of(cart, "value_28 ")).to_be_visible()
    expect(line_of(cart, "value_40 ")).to_have_count(0)
    button(page, "Side by side").click()
    expect(cart.locator("tr:has(.removed):has(.added) .code")).to_have_text(["value_5 = 5", "value_5 = 500"])
    button(page, "uv.lock").first.click()
    expect(line_of(page, "locked = 1")).to_be_visible()
    page.set_viewport_size({"width": 420, "height": 800})
    assert page.evaluate("[document.body, main].every((box) => box.scrollWidth <= box.clientWidth)")
    expect(button(page, "Approve slice")).to_be_in_viewport(ratio=1)


def test_comments_reach_the_agent_and_the_second_round_shows_only_what_changed(shop, page, visit):
    hand_in(shop, {CART: EDITED, OTHER: "other = 1\n"})
    visit(shop)
    button(page, "Send back").click()
    expect(page.locator("#toast")).to_contain_text("Give a reason")
    number_of(page, "value_5 = 500").drag_to(number_of(page, "value_6 = 6"))
    write_comment(page, "Too much")
    number_of(page, "value_55 = 55").click()
    write_comment(page, "Keep this")
    button(page, f"Comment on {OTHER}").click()
    write_comment(page, "Why?")
    press(page, "r")
    page.keyboard.insert_text("Nearly")
    press(page, "Control+Enter")
    status, told = decision(shop)
    assert status == 1 and "Their reason: Nearly" in told and f"{OTHER}: Why?" in told
    assert f"{CART}:5-7: Too much\n    | value_5 = 500\n    | print(value_5)\n    | value_6 = 6\n" in told
    assert f"{CART}:55 (removed): Keep this\n    | value_55 = 55" in told

    hand_in_again(shop, {CART: EDITED.replace("= 500", "= 50")})
    expect(page.locator(".code.added:visible")).to_have_text(["value_5 = 50"])
    expect(page.locator("tr:has-text('value_6 = 6') + tr .earlier:visible")).to_contain_text("Too much")
    expect(page.locator(".card", has_text="files that have not changed")).to_contain_text("Why?")
    expect(page.locator(".draft")).to_have_count(0)
    button(page, "Whole diff").click()
    expect(line_of(page, "other = 1")).to_be_visible()
    button(page, "Approve slice").click()
    assert decision(shop)[0] == 0
    assert shop.json("verify", "--base", "HEAD")["covered"] == [CART, OTHER]


def test_a_review_by_keyboard_survives_a_reload_and_a_restart(shop, page, visit):
    hand_in(shop, {CART: EDITED, OTHER: "other = 1\n"})
    desk = visit(shop)
    expect(line_of(page, "other = 1")).to_be_visible()
    press(page, "n v . j K J c")
    write_comment(page, "Name it")
    press(page, "r")
    with page.expect_response(lambda reply: "Half a thought" in (reply.request.post_data or "")):
        page.keyboard.insert_text("Half a thought")

    def assert_draft_is_back():
        expect(page.locator("#reason")).to_have_value("Half a thought")
        expect(page.locator("tr:has-text('other = 1') + tr textarea")).to_have_value("Name it")
        expect(page.locator(".progress")).to_have_text("1 of 2 viewed")

    page.reload()
    assert_draft_is_back()
    desk.close()
    expect(page.locator("h1:visible")).to_have_text("The desk has closed")
    visit(shop, "desk", "--no-open", "--port", desk.port)
    expect(page.locator("#frame")).to_be_visible()
    assert_draft_is_back()
    press(page, "a Enter")
    status, told = decision(shop)
    assert status == 0 and f"{OTHER}:1: Name it" in told


def test_a_stale_tab_decides_nothing_and_shows_the_change(shop, page, visit):
    propose_plan(shop)
    visit(shop)
    shop.put(PLAN, plan_text({"cart": [CART, "src/payments.py"]}))
    expect(page.locator("#outdated")).to_contain_text("This has changed")
    expect(page.locator("#item")).not_to_contain_text("payments")
    button(page, "Approve plan").click()
    expect(page.locator("#toast")).to_contain_text("nothing was decided")
    expect(page.locator(".code.added:visible")).to_contain_text(["src/payments.py"])
    assert shop.denial(CART)

    shop.approve()
    expect(page.locator("#outdated")).to_contain_text("no longer waits")
    hand_in_again(shop, {CART: EDITED, "src/payments.py": "paid = 0\n"})
    button(page, "Go on").click()
    expect(line_of(page, "value_5 = 500")).to_be_visible()
    shop.put(CART, EDITED + "smuggled = 1\n")
    button(page, "Approve slice").click()
    expect(page.locator(".code.added:visible")).to_have_text(["smuggled = 1"])
    expect(button(page, "Approve slice")).to_be_disabled()
    assert shop.json("verify", "--base", "HEAD")["covered"] == []


def test_holds_strays_and_leftovers_are_decided_here(shop, page, visit):
    ran(shop, writing(OTHER, "README.md"))
    visit(shop)
    expect(page.locator("h1:visible")).to_have_text("Changed without approval")
    assert_accessible(page)
    button(page, f"Undo {OTHER}").click()
    expect(page.locator(".file")).to_have_count(1)
    button(page, "Keep all").click()
    expect(page.locator("#empty")).to_be_visible()
    assert (shop.read(OTHER), shop.read("README.md"), shop.json("status")["hold"]) == ("other = 0\n", "stray = 1\n", [])
    page.locator(".entry", has_text="Changes").click()
    button(page, "Approve and sign").click()
    expect(page.locator(".entry")).to_have_count(0)
    shop.ok("verify", "--base", "HEAD")

    shop.open({"cart": [CART]})
    unseen(shop, f"echo 'other = 2' > {OTHER}")
    hand_in_again(shop, {CART: EDITED})
    page.locator(".entry", has_text="Slice").click()
    button(page, "Keep or undo them").click()
    button(page, "Undo all").click()
    expect(page.locator("#toast")).to_contain_text(f"Undid {OTHER}")
    assert shop.read(OTHER) == "other = 0\n"


def test_a_comment_becomes_a_rule(shop, page, visit):
    hand_in(shop, {CART: LONG + "total = eval(text)\n"})
    visit(shop)
    number_of(page, "eval(text)").click()
    write_comment(page, "Never evaluate what a customer typed")
    button(page, "Make it a rule").click()
    page.locator(".entry", has_text="TEAM-001").click()
    expect(page.locator(".sheet")).to_contain_text("total = eval(text)")
    button(page, "Approve rule").click()
    expect(page.locator("#toast")).to_contain_text("The rule is in force")
    assert "Never evaluate what a customer typed" in shop.ok("rules", "show", "TEAM-001")


def test_text_that_looks_like_markup_stays_text(shop, page, visit):
    def assert_only_text(*places):
        for place in places:
            expect(page.locator(place).locator("visible=true").first).to_contain_text(MARKUP)
        expect(page.locator("#item :is(script, img, a[href^=javascript]), #inbox :is(script, img)")).to_have_count(0)

    links = "[fine](javascript:alert(1)) ![logo](/icon.svg)\n\n[unused]: delete-everything\n"
    slices = {"cart": {"files": ["src/**"], "verify": f"cat src/*.js #{MARKUP}"}}
    text = plan_text(slices, body=f"{SECTIONS}\n{links}\nsays \u202e{MARKUP}\n")
    shop.put(PLAN, text.replace("A change to the cart", f"`{MARKUP}`"))
    visit(shop)
    assert_only_text("#item h1", ".entry-title", ".sheet", ".verify")
    for hidden in ("javascript:alert(1)", "![logo](/icon.svg)", "delete-everything", "<U+202E>"):
        expect(page.locator(".sheet")).to_contain_text(hidden)
    button(page, "Approve plan").click()
    assert decision(shop)[0] == 0

    name = 'src/"><img src=x>\n.js'
    hand_in_again(shop, {name: f"// {MARKUP}\u200b\n"})
    expect(page.locator(".fold")).to_have_text('src/"><img src=x><U+000A>.js')
    expect(page.locator(".code.added")).to_contain_text("<U+200B>")
    number_of(page, "onerror").click()
    write_comment(page, MARKUP)
    page.locator("#drafted summary").click()
    assert_only_text(".code.added", ".terminal pre", "#drafted li")
    button(page, "Send back").click()
    assert f"{name}:1: {MARKUP}" in decision(shop)[1]
    hand_in_again(shop, {name: "// Gone\n"})
    assert_only_text(".earlier .said", ".earlier .quote")


def test_a_newcomer_reviews_the_demos_agent_to_the_end(blank, page, visit):
    blank.root.mkdir()
    blank.env["TMPDIR"] = str(blank.root)
    desk = visit(blank, "demo", "--desk", "--no-open")
    assert desk.address in desk.terminal.text.splitlines()[0]
    page.get_by_label("Message to the agent").fill("Codes expire")
    button(page, "Send back").click()
    expect(line_of(page.locator(".file"), "- Codes expire")).to_be_visible()
    button(page, "Approve plan").click()
    number_of(page, "float(cents)").click()
    write_comment(page, "Whole cents")
    button(page, "Send back").click()
    expect(page.locator(".code.added:visible")).to_contain_text(["// 100"])
    button(page, "Approve slice").click()
    number_of(page, 'code: str = ""').click()
    write_comment(page, "Upper case?")
    button(page, "Send back").click()
    expect(page.locator(".code.added:visible")).to_contain_text(["# You said: Upper case?"])
    button(page, "Approve slice").click()
    expect(page.locator("#item h1")).to_contain_text("receipt")
    button(page, "Approve slice").click()
    desk.terminal.expect("That is the whole story")
    desk.terminal.type("\x04")
    assert desk.terminal.finish().returncode == 0
    assert not list(blank.root.iterdir()) and not list(blank.home.iterdir())


def test_diffs_are_fetched_as_they_are_needed_and_typing_does_not_scroll_them(shop, page, visit):
    hand_in(shop, {f"src/part{n}.txt": LONG for n in range(8)})
    visit(shop)
    expect(file_of(page, "part0").locator(".code.added")).to_have_count(60)
    expect(file_of(page, "part7").locator(".code")).to_have_count(0)
    page.locator(".files a", has_text="part7").click()
    expect(line_of(file_of(page, "part7"), "value_1 = 1")).to_be_in_viewport()
    expect(page.locator(".files [aria-current]")).to_contain_text("part7")
    press(page, "k")
    expect(line_of(file_of(page, "part6"), "value_60 = 60")).to_be_focused()
    before = line_of(file_of(page, "part6"), "value_60 = 60").bounding_box()
    press(page, "r n o")
    assert line_of(file_of(page, "part6"), "value_60 = 60").bounding_box() == before
    press(page, "Control+f")
    expect(page.locator(".code.added")).to_have_count(8 * 60)


def test_running_ahead_a_request_and_the_queue_are_decided_at_the_desk(shop, visit, page):
    propose_plan(shop, {"cart": [CART], "rate": ["src/rate.py"], "last": ["README.md"]})
    visit(shop)
    button(page, "Run ahead").click()
    assert_accessible(page)
    button(page, "Past 1 halt").click()
    assert decision(shop)[0] == 0
    shop.ok("slice", "add", OTHER, "--why", MARKUP)
    expect(page.locator(".said:visible")).to_have_text(MARKUP)
    button(page, "Add to the slice").click()
    assert decision(shop)[0] == 0
    hand_in_again(shop, {OTHER: "other = 1\n"})
    hand_in_again(shop, {"src/rate.py": "rate = 1\n"})
    page.locator(".entry", has_text="/ rate").click()
    expect(page.locator(".banner:visible")).to_contain_text("`cart` comes first")
    page.locator(".entry", has_text="/ cart").click()
    for line in ("other = 1", "rate = 1"):
        expect(line_of(page, line)).to_be_visible()
        button(page, "Approve slice").click()
    assert decision(shop)[0] == 0 and shop.json("status")["slice"] == "last"


def test_an_exploration_is_discarded_at_the_desk(shop, visit, page):
    shop.open({"hunt": ["src/**"]}, "explore")
    shop.write(OTHER, "other = 1\n")
    shop.ok("slice", "done")
    visit(shop)
    button(page, "Discard").click()
    assert decision(shop)[0] == 1 and shop.read(OTHER) == "other = 0\n"
