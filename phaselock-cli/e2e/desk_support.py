"""A running desk, and its page in real Chromium."""

import http.client
import json
import re
import shutil
from urllib.parse import urlsplit

from harness import TOOLS, Project, plan_text
from playwright.sync_api import expect

CART, OTHER, PLAN = "src/cart.py", "src/other.py", ".phaselock/plans/cart.md"
LONG = "".join(f"value_{n} = {n}\n" for n in range(1, 61))
NO_LINTERS = "[linters]\nruff.enabled = false\nmypy.enabled = false\neslint.enabled = false"
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic"]
PATIENCE_MS = 60_000

expect.set_options(timeout=PATIENCE_MS)


def launch(playwright):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    assert chromium, "these tests need Chromium on PATH"
    return playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


class Desk:
    """`phaselock desk` at a terminal, with a client for calls that no page would make."""

    def __init__(self, terminal):
        self.terminal, self.credential = terminal, ""
        self.read_address()

    def read_address(self):
        self.terminal.expect("closes the desk")
        self.address = re.findall(r"http://\S+", self.terminal.text)[-1]
        parts = urlsplit(self.address)
        self.port, self.origin, self.token = parts.port, f"http://{parts.netloc}", parts.fragment.removeprefix("token=")

    def renew(self):
        self.terminal.type("\n")
        self.read_address()

    def request(self, method, path, body=None, **headers):
        """A header that is given as None is left out."""
        headers = {"Origin": self.origin, "Authorization": f"Bearer {self.credential}", **headers}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, body, {name: value for name, value in headers.items() if value is not None})
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def post(self, name, body, **headers):
        return self.request("POST", f"/api/{name}", json.dumps(body), **headers)

    def call(self, name, **body):
        response = self.post(name, body)
        assert response.status == 200, response.text
        return json.loads(response.text)

    def enter(self):
        self.credential = self.call("enter", **{"pass": self.token})["credential"]
        return self

    def approval(self):
        """The request that would approve the first thing that waits."""
        item = self.call("inbox", version=0)["inbox"]["waiting"][0]
        return {"seen": self.call("show", id=item["id"])["seen"], "choice": {"action": "approve"}, "feedback": {}}

    def close(self):
        if self.terminal.process.returncode is None:
            self.terminal.process.terminate()
            self.terminal.finish()


def propose_plan(project, slices=None, **options):
    assert not project.write(PLAN, plan_text(slices or {"cart": [CART]}, **options)).denial


def hand_in(project, files, **keys):
    """Takes a slice of these files up to its review. A second slice follows it."""
    project.open({"cart": {"files": list(files), **keys}, "last": ["README.md"]})
    hand_in_again(project, files)


def hand_in_again(project, files):
    for path, content in files.items():
        project.put(path, content)
    project.ok("slice", "done")


def add_work_tree(project, name):
    tree = Project(project.root.parent / name, project.home)
    project.git("worktree", "add", "-q", "-b", name, tree.root)
    return tree


def decision(project):
    """What a waiting agent is told: the exit status and the text."""
    done = project.run("wait", "--timeout", "60")
    return done.returncode, done.stdout


def button(within, name):
    return within.get_by_role("button", name=name).locator("visible=true")


def file_of(page, path):
    return page.locator(".file:visible").filter(has=page.locator(".fold", has_text=path))


def line_of(within, text):
    return within.locator("[data-line]:visible").filter(has_text=text).last


def number_of(within, text):
    return line_of(within, text).locator("xpath=preceding-sibling::td[2]")


def write_comment(page, text):
    expect(page.locator(".draft textarea:focus")).to_be_visible()
    page.keyboard.insert_text(text)
    page.keyboard.press("Escape")


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def assert_accessible(page):
    """Runs axe-core in light and in dark."""
    if not page.evaluate("'axe' in window"):
        page.evaluate((TOOLS / "node/node_modules/axe-core/axe.min.js").read_text())
    for scheme, options in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
        page.emulate_media(color_scheme=scheme)
        report = page.evaluate(
            "options => axe.run(options)", {"resultTypes": ["violations"], "preload": False, **options}
        )
        serious = [found for found in report["violations"] if found["impact"] in ("serious", "critical")]
        assert not [(found["id"], node["html"], node["failureSummary"]) for found in serious for node in found["nodes"]]
