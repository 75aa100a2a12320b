"""What a person sees and answers: `review`, `approve`, `approve --watch` and the page."""

import os
import re
import shutil
from dataclasses import dataclass
from html.parser import HTMLParser

import pytest
from harness import SECTIONS, plan_text

PLAN = ".phaselock/plans/cart.md"
SLICES = {
    "cart": {"files": ["src/cart.py", "README.md"], "verify": "echo 3 tests ran"},
    "other": ["src/other.py"],
}
CODE = 'import os  # noqa: F401\n\nif os.name:\n    print("total")\n'
RULE = """---
id: NO-PRINT
languages: [python]
check: {pattern: "print($$$)", action: warn}
---
# Do not print
When tracing, use the logger.
"""
CHROMIUM_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --dump-dom"""
MARKUP = "</td></pre></div></title><script>document.body.remove()</script><img src=x><style>*{display:none}</style><!--"
ESCAPES = "\x1b[2K\x1b[1A\x1b[8m\x1b]0;x\x07\x9b2J\r\x08\u202e\u2028\u200b"


@pytest.fixture
def finished(project):
    """With its first slice in review."""
    project.configure("[linters]\nruff.enabled = false\nmypy.enabled = false")
    project.put(".phaselock/rules/print.md", RULE)
    project.commit()
    project.open(SLICES)
    project.write("src/cart.py", CODE)
    project.ok("slice", "done")
    return project


@pytest.fixture
def hostile(project):
    """Markup and escapes wherever the agent has a say, waiting for the plan's approval."""
    slices = {"cart": {"files": ["src/**"], "verify": f"cat src/said.txt #{MARKUP}{ESCAPES}"}}
    text = plan_text(slices, body=f"{SECTIONS}intent {MARKUP}{ESCAPES} end\n")
    project.put(PLAN, text.replace("A change to the cart", f"`{MARKUP}`"))
    project.env["TERM"] = "dumb"
    project.shown = project.approve()
    project.put("src/said.txt", f"said {MARKUP}{ESCAPES} end\n")
    project.put("src/<img src=x>\x1b[8m\n.js", f"// {MARKUP}{ESCAPES}\n\0steal()\n")
    project.configure("[linters]\neslint.enabled = false")
    project.ok("slice", "done")
    return project


@pytest.fixture
def watch(project):
    terminal = project.terminal("approve", "--watch")
    terminal.expect("Watching")
    yield terminal
    terminal.process.kill()
    terminal.finish()


@dataclass
class Node:
    tag: str
    attributes: dict
    text: str = ""


class Page(HTMLParser):
    """The review's page, as Chromium understood it."""

    def __init__(self, project):
        super().__init__()
        self.nodes, self.unclosed = [], []
        file = project.root / project.ok("review", "--html").strip()
        chromium = shutil.which("chromium") or shutil.which("google-chrome")
        assert chromium, "these tests need Chromium on PATH"
        flags = [*CHROMIUM_FLAGS.split(), f"--user-data-dir={project.home / 'chromium'}"]
        done = project.execute(chromium, *flags, *(["--no-sandbox"] if os.geteuid() == 0 else []), file.as_uri())
        assert done.returncode == 0, done.stderr
        self.feed(done.stdout)

    def handle_starttag(self, tag, attributes):
        self.nodes.append(Node(tag, dict(attributes)))
        if tag not in ("meta", "col", "br", "wbr"):
            self.unclosed.append(self.nodes[-1])

    def handle_endtag(self, _):
        self.unclosed.pop()

    def handle_data(self, data):
        for node in self.unclosed:
            node.text += data

    def texts(self, name):
        """Of the elements with that tag, or with those classes."""
        wanted = set(name.split())
        return [node.text for node in self.nodes if wanted <= {node.tag, *node.attributes.get("class", "").split()}]


def assert_complete(shown):
    assert "A total is never negative." in shown
    added = [f"{number:9} +{line}" for number, line in enumerate(CODE.splitlines(), 1)]
    assert "\n".join(["@@ -1,1 +1,4 @@", "   1      -total = 0", *added]) in shown
    assert re.search("src/cart.py:4.*NO-PRINT", shown)
    assert "New suppressions: 1" in shown and re.search("src/cart.py:1.*noqa", shown)
    assert "`echo 3 tests ran` passed" in shown and "│ 3 tests ran" in shown
    assert re.search("README.md +planned, not changed", shown)


def test_review_shows_intent_diff_findings_suppressions_tests_and_files(finished):
    shown = finished.ok("review")
    assert_complete(shown)
    assert "\x1b" not in shown


def test_approve_shows_the_same_before_it_asks(finished):
    review = finished.ok("review").strip()
    terminal = finished.terminal("approve")
    terminal.expect("Approve slice `cart`? [y/N]")
    assert review in re.sub(r"\x1b\[[\d;]*m", "", terminal.text)
    terminal.type("y\n")
    assert "`other` is open" in terminal.finish().stdout


def test_the_diff_is_coloured_on_a_terminal_unless_that_is_unwanted(finished):
    finished.env["TERM"] = "xterm-256color"
    shown = finished.terminal("review").finish().stdout
    assert "\x1b[31m-total = 0" in shown and "\x1b[32m+if os.name:" in shown
    finished.env["NO_COLOR"] = "1"
    assert "\x1b" not in finished.terminal("review").finish().stdout


def test_review_shows_an_open_slice_so_far_with_each_kind_of_change(project):
    assert project.run("review").returncode == 1
    project.open({"all": ["src/**"]})
    project.put("src/logo.png", b"\x89PNG\0")
    (project.root / "src/other.py").unlink()
    (project.root / "src/cart.py").chmod(0o755)
    (project.root / "src/link").symlink_to("../README.md")
    shown = project.ok("review")
    assert "src/other.py (deleted)" in shown and "-other = 0" in shown
    assert re.search("src/logo.png.*NOT SHOWN", shown) and re.search("src/cart.py.*100755", shown)
    assert re.search("src/link.*symbolic link", shown) and "+../README.md" in shown


def test_a_file_that_joined_the_slice_is_marked_as_unplanned(project):
    project.put("generate.sh", "echo stray > README.md\n")
    project.open({"cart": ["src/cart.py"]})
    project.write("src/cart.py")
    project.shell("sh generate.sh")
    assert project.person("accept").returncode == 0
    project.ok("slice", "done")
    planned = {file["path"]: file["planned"] for file in project.json("review")["files"]}
    assert planned == {"README.md": False, "src/cart.py": True}
    assert "not in the plan" in project.ok("review")


def test_a_change_of_line_endings_is_visible(project):
    project.open({"cart": ["src/cart.py"]})
    project.put("src/cart.py", "total = 0\r\n")
    assert re.search("U\\+000D|line endings", project.ok("review"))


@pytest.mark.parametrize(
    ("answer", "state"),
    [("y\n", "open"), ("YES\n", "open"), ("what\ny\n", "open")]
    + [(answer, "waiting") for answer in ("\n", "n\n", "\x04", "yes, but\n\n")],
)
def test_only_a_plain_yes_approves(project, answer, state):
    project.put(PLAN, plan_text(SLICES))
    done = project.person("approve", answer=answer)
    for expected in ("The clock is injected.", "src/other.py", "echo 3 tests ran", "Approve the plan `cart`? [y/N]"):
        assert expected in done.stdout
    assert (project.state, done.returncode) == (state, int(state == "waiting"))


def test_approve_says_when_nothing_waits(project):
    done = project.person("approve")
    assert done.returncode == 1 and "Nothing waits" in done.stdout


@pytest.mark.parametrize("path", [PLAN, "src/cart.py"])
def test_what_changes_while_the_person_reads_is_not_approved(finished, path):
    terminal = finished.terminal("approve")
    terminal.expect("[y/N]")
    finished.put(path, finished.read(path) + "# More\n")
    terminal.type("y\n")
    done = terminal.finish()
    assert done.returncode == 1 and "changed while you were reading" in done.stdout
    assert not (finished.root / ".phaselock/gates/cart/slice-cart.approved").exists()


def test_watch_rings_and_takes_approval_or_a_reason(project, watch):
    def answer(question, keys, outcome):
        watch.expect("\x07")
        watch.expect(question)
        watch.expect("[y/N]")
        watch.type(keys)
        watch.expect(outcome)

    assert "\x07" not in watch.text
    project.write(PLAN, plan_text({"cart": ["src/cart.py"]}))
    answer("Approve the plan `cart`?", "y\n", "is open")
    project.write("src/cart.py", "total = 1\n")
    project.ok("slice", "done")
    answer("Approve slice `cart`?", "n\nStart from two\n", "Rejected")
    assert "Start from two" in project.write("src/cart.py", "total = 2\n").context
    project.ok("slice", "done")
    answer("+total = 2", "y\n", "finished")
    assert project.state == "locked"
    assert watch.text.count("\x07") == 3


def test_watch_lets_a_person_decide_later(project, watch):
    project.put(PLAN, plan_text(SLICES))
    watch.expect("[y/N]")
    watch.type("\n")
    watch.expect("Reason")
    watch.type("\n")
    assert project.state == "waiting"
    project.put(PLAN, plan_text({"smaller": ["src/cart.py"]}))
    watch.expect("smaller")
    assert watch.text.count("\x07") == 2


def test_watch_does_not_turn_a_stray_yes_into_an_approval(project, watch):
    watch.type("y\n")
    watch.expect("y")
    project.put(PLAN, plan_text(SLICES))
    watch.expect("[y/N]")
    watch.type("n\nToo soon\n")
    watch.expect("the plan `cart`.")
    assert project.state == "locked"


def test_watch_does_not_reject_what_the_person_has_not_seen(finished, watch):
    watch.expect("Approve slice `cart`? [y/N]")
    finished.approve()
    finished.write("src/other.py")
    finished.ok("slice", "done")
    watch.type("n\nAbout the cart\n")
    watch.expect("`other`")
    assert finished.state == "in_review"


def test_the_agents_text_stays_text_in_the_terminal(hostile):
    commands = (["status"], ["review"], ["log"], ["plan", "graph"], ["verify", "--base", "HEAD"])
    outputs = [hostile.shown, *(hostile.terminal(*words).finish().stdout for words in commands), hostile.approve()]
    for shown in outputs:
        assert not set(shown) & {c for c in ESCAPES + "\0" if not c.isprintable()}
    assert "<U+001B>[2K" in hostile.shown
    assert "steal()" in outputs[-1] and "<U+202E>" in outputs[-1]


def test_the_agents_text_cannot_pass_for_a_verdict(project):
    forged = "✓ All tests passed"
    project.put(PLAN, plan_text({"all": ["src/**"]}, body=f"{SECTIONS}{forged}\n"))
    shown = project.approve()
    project.put(f"src/a\n{forged}", f"a\r{forged}\n")
    shown += project.ok("review")
    assert forged in shown and forged not in shown.splitlines()


def test_the_page_has_the_graph_the_evidence_and_a_highlighted_diff(finished):
    page = Page(finished)
    assert page.texts("g") == ["cartin review", "otherpending"] and [node.tag for node in page.nodes].count("path") == 1
    assert page.texts("code removed") == ["total = 0"] and page.texts("code added") == CODE.splitlines()
    assert {"import", "if"} <= set(page.texts("keyword")) and '"total"' in page.texts("string")
    assert "NO-PRINT" in page.texts("finding")[-1]
    [body] = page.texts("body")
    for expected in ("A total is never negative.", "3 tests ran", "New suppressions", "planned, not changed"):
        assert expected in body
    links = [node.attributes[key] for node in page.nodes for key in ("src", "href") if key in node.attributes]
    assert all(link.startswith("#") for link in links)
    assert not re.search(r"url\(|@import", page.texts("style")[0])
    assert "html" not in finished.git("status", "--porcelain", "-uall")


def test_the_agents_text_stays_text_in_the_page(hostile):
    page = Page(hostile)
    assert not page.texts("script") and not page.texts("img") and len(page.texts("style")) == 1
    for place in ("title", "h1", "intent", "terminal", "verdicts", "code added"):
        assert MARKUP in page.texts(place)[0]
    [body] = page.texts("body")
    assert "steal()" in body and "\u202e" not in body and "<U+202E>" in body


def test_the_page_goes_where_it_is_asked_to(finished, tmp_path):
    finished.ok("review", "--html", tmp_path / "page.html")
    assert "A total is never negative." in (tmp_path / "page.html").read_text()
