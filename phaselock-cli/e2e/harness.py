"""A scratch repository, with the agent's and the person's ways of acting on it."""

import contextlib
import itertools
import json
import os
import pty
import select
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

BINARY = Path(os.environ["PHASELOCK_BINARY"])
TOOLS = Path(os.environ["PHASELOCK_TEST_TOOLS"])
WORKSPACE = Path(__file__).parents[2]
SECTIONS = """## Call path
The cart calls the discount.
## Invariants
A total is never negative.
## Seams
The clock is injected.
"""
CALLS = itertools.count()


def plan_text(slices, tier="standard", body=SECTIONS):
    """`slices` maps each id to its files, or to all its keys. Each follows the one before."""
    lines, previous = [], []
    for name, keys in slices.items():
        keys = keys if isinstance(keys, dict) else {"files": keys}
        lines.append("  - " + json.dumps({"id": name, "after": previous, **keys}))
        previous = [name]
    return f"---\ntier: {tier}\nslices:\n" + "\n".join(lines) + f"\n---\n# A change to the cart\n{body}"


@dataclass
class Reply:
    """What Claude Code would make of a hook's output."""

    body: dict

    @property
    def denial(self):
        return self.body.get("hookSpecificOutput", {}).get("permissionDecisionReason")

    @property
    def context(self):
        return self.body.get("hookSpecificOutput", {}).get("additionalContext", "")

    @property
    def findings(self):
        lines = [line for line in self.context.splitlines() if line.startswith('{"findings"')]
        return [finding for line in lines for finding in json.loads(line)["findings"]]


class Terminal:
    """A command on a terminal of its own."""

    def __init__(self, words, cwd, env):
        self.master, slave = pty.openpty()
        self.process = subprocess.Popen(
            words, cwd=cwd, env=env, stdin=slave, stdout=slave, stderr=slave, start_new_session=True
        )
        os.close(slave)
        self.output = b""
        self.seen = 0

    @property
    def text(self):
        return self.output.decode(errors="replace").replace("\r\n", "\n")

    def type(self, keys):
        os.write(self.master, keys.encode())

    def _read(self, deadline):
        assert select.select([self.master], [], [], max(0, deadline - time.monotonic()))[0], self.text
        with contextlib.suppress(OSError):
            chunk = os.read(self.master, 65536)
            self.output += chunk
            return bool(chunk)
        return False

    def shows(self, text):
        """Waits for the text, and says whether it came before the command ended."""
        deadline = time.monotonic() + 90
        while text.encode() not in self.output[self.seen :]:
            if not self._read(deadline):
                return False
        self.seen = self.output.index(text.encode(), self.seen) + len(text.encode())
        return True

    def expect(self, text):
        assert self.shows(text), f"ended before {text!r}:\n{self.text}"

    def finish(self):
        deadline = time.monotonic() + 90
        while self._read(deadline):
            pass
        os.close(self.master)
        return subprocess.CompletedProcess(self.process.args, self.process.wait(), self.text, "")


class Project:
    def __init__(self, root, home):
        self.root, self.home, self.session = Path(root), Path(home), "session"
        self.home.mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": f"{BINARY.parent}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "PHASELOCK_HOME": str(self.home / "phaselock"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_EDITOR": "true",
            **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{role}_EMAIL": "test@example.com" for role in ("AUTHOR", "COMMITTER")},
        }

    def create(self, files, *init_flags):
        """A committed, guarded repository: without packs and model, unless flags are given."""
        self.root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")
        for path, content in files.items():
            self.put(path, content)
        self.ok("init", *(init_flags or ("--host", "claude", "--no-packs", "--no-model")))
        self.commit()
        return self

    def put(self, path, content):
        """A person's own edit."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, path):
        return (self.root / path).read_text()

    def configure(self, text):
        self.put(".phaselock/config.toml", self.read(".phaselock/config.toml") + text + "\n")

    def execute(self, *words, stdin=""):
        words = [str(word) for word in words]
        return subprocess.run(
            words, cwd=self.root, env=self.env, input=stdin, capture_output=True, text=True, errors="replace"
        )

    def git(self, *words):
        done = self.execute("git", *words)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def run(self, *words, stdin=""):
        """`phaselock`, without a terminal."""
        return self.execute(BINARY, *words, stdin=stdin)

    def ok(self, *words, stdin=""):
        done = self.run(*words, stdin=stdin)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def json(self, *words):
        done = self.run(*words, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    @property
    def state(self):
        return self.json("status")["state"]

    def terminal(self, *words):
        return Terminal([BINARY, *map(str, words)], self.root, self.env)

    def person(self, *words, answer="y\n"):
        """`phaselock`, at a terminal."""
        terminal = self.terminal(*words)
        # `approve` takes nothing that was typed before its question.
        if words[0] != "approve" or terminal.shows("[y/N]"):
            terminal.type(answer)
        return terminal.finish()

    def approve(self, *words):
        done = self.person("approve", *words)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def open(self, slices, tier="standard", name="cart"):
        self.put(f".phaselock/plans/{name}.md", plan_text(slices, tier))
        return self.approve()

    def payload(self, event, **fields):
        return {"hook_event_name": event, "session_id": self.session, "cwd": str(self.root), **fields}

    def hook(self, event, **fields):
        done = self.run("hook", "claude", stdin=json.dumps(self.payload(event, **fields)))
        assert done.returncode == 0, done.stderr
        return Reply(json.loads(done.stdout))

    def prompt(self, text):
        return self.hook("UserPromptSubmit", prompt=text)

    def tool(self, name, arguments, act):
        """One call by the agent: gives the denial, or else acts and gives the reply afterwards."""
        call = {"tool_name": name, "tool_input": arguments, "tool_use_id": f"call-{next(CALLS)}"}
        before = self.hook("PreToolUse", **call)
        if before.denial:
            return before
        assert before.body == {}
        return self.hook("PostToolUseFailure" if act() else "PostToolUse", **call)

    def write(self, path, content="x = 1\n"):
        return self.tool(
            "Write", {"file_path": str(self.root / path), "content": content}, lambda: self.put(path, content)
        )

    def denial(self, path):
        """Why a write would be denied, if it would."""
        arguments = {"file_path": str(self.root / path), "content": ""}
        return self.hook("PreToolUse", tool_name="Write", tool_input=arguments).denial

    def shell(self, command):
        """The command's own outcome is left in `self.last`."""

        def act():
            self.last = self.execute("bash", "-c", command)
            return self.last.returncode

        return self.tool("Bash", {"command": command}, act)
