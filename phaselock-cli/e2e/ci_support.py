"""A team's remote, and checkouts of it as CI systems make them."""

import re
import shutil

import yaml
from harness import WORKSPACE, Project
from ledger_support import sh

CI = WORKSPACE / "phaselock-cli/ci"
LINES = "".join(f"line_{number} = {number}\n" for number in range(30))


class Team:
    """A developer whose key the remote's target branch lists. The project lies in `folder`."""

    def __init__(self, place, folder=".", target="main"):
        self.place, self.folder, self.target, self.remote = place, folder, target, place / "remote.git"
        self.dev = dev = Project(place / "dev" / folder, place / "home")
        dev.put("src/cart.py", LINES)
        dev.git("init", "-q", "-b", target, place / "dev")
        dev.ok("init", "--here", "--host", "claude", "--no-packs", "--no-model")
        dev.execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", place / "key")
        dev.ok("signers", "add", place / "key.pub")
        dev.commit()
        dev.git("init", "-q", "--bare", "-b", target, self.remote)
        dev.git("remote", "add", "origin", self.remote)
        dev.git("push", "-q", "origin", target)
        dev.git("remote", "set-head", "origin", target)

    def propose(self, branch, line, is_reviewed=True):
        """Pushes a branch that changes one line, and gives its commit."""
        self.dev.git("switch", "-qc", branch, self.target)
        self.dev.put("src/cart.py", self.dev.read("src/cart.py").replace(f"= {line}\n", f"= -{line}\n"))
        self.dev.commit()
        if is_reviewed:
            self.dev.approve()
        self.dev.commit()
        self.dev.git("push", "-q", "origin", branch)
        return self.dev.git("rev-parse", "HEAD")

    def merge(self, ref, *commits):
        """Merges the commits into the target branch in turn, and pushes the result to `ref`."""
        self.dev.git("switch", "-q", "--detach", f"origin/{self.target}")
        for commit in commits:
            self.dev.git("merge", "-q", "--no-ff", "-m", "Merge", commit)
        self.dev.git("push", "-qf", "origin", f"HEAD:{ref}")
        return self.dev.git("rev-parse", "HEAD")

    def runner(self, commit):
        """One commit with no history and no branch, for a user who has no keys."""
        shutil.rmtree(self.place / "runner", ignore_errors=True)
        runner = Project(self.place / "runner", self.place / "runner-home")
        runner.root.mkdir()
        runner.git("init", "-q")
        runner.git("remote", "add", "origin", self.remote.as_uri())
        runner.git("fetch", "-q", "--no-tags", "--depth=1", "origin", commit)
        runner.git("checkout", "-q", "--detach", commit)
        return runner


def run_action(runner, event_name, event, project=".", action=CI / "github"):
    """Runs the step of action.yml. Its expressions are plain lookups, which give "" if absent."""

    def look_up(match):
        value = {"github": {"event": event}, "inputs": {"project": project}}
        for key in match[1].split("."):
            value = value.get(key, {})
        return value or ""

    def filled(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", look_up, text)

    (step,) = yaml.safe_load((action / "action.yml").read_text())["runs"]["steps"]
    summary = runner.home / "summary.md"
    summary.write_text("")
    job = Project(runner.root / filled(step["working-directory"]), runner.home)
    job.env = runner.env | {name: filled(value) for name, value in step["env"].items()}
    job.env |= {"GITHUB_EVENT_NAME": event_name, "GITHUB_ACTION_PATH": str(action), "GITHUB_STEP_SUMMARY": str(summary)}
    return job.execute("bash", "-eo", "pipefail", "-c", filled(step["run"])), summary.read_text()


def copy_of_phaselock(place):
    """A repository with this work tree's templates, as a team's copy has them."""
    copy = Project(place / "phaselock", place / "copy-home")
    shutil.copytree(CI, copy.root / "phaselock-cli/ci")
    shutil.copy(WORKSPACE / ".pre-commit-hooks.yaml", copy.root)
    sh(copy, "git init -q; git add -A; git commit -qm Copy")
    return copy
