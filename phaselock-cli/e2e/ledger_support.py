"""What the ledger's tests share."""

import json
import shutil

from harness import Project
from opaque import program

CART, OTHER = "src/cart.py", "src/other.py"


def begin(project, *files):
    """Opens a slice of the cart and these files, and changes the cart."""
    project.open({"cart": [CART, *files]})
    assert not project.write(CART, "total = 1\n").denial
    return project


def sh(project, command):
    """A person's own command."""
    done = project.execute("bash", "-ec", command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def during_tests(project, command, text="make test"):
    """The reply to a command of the agent, during which a person or the host ran `command`."""

    def act():
        sh(project, command)

    reply = project.tool("Bash", {"command": text}, act)
    assert not reply.denial
    return reply


def unseen(project, body):
    """The reply to a script of the agent that names none of its files."""
    reply = project.shell(program(project, body))
    assert not reply.denial
    assert project.last.returncode == 0, project.last.stderr
    return reply


def strays(project):
    """The held files and the unknown ones."""
    status = project.json("status")
    return status["hold"], status["unknown"]


def hand_in(project):
    """Finishes the slice, and gives the files of its review by path."""
    project.ok("slice", "done")
    return {file["path"]: file for file in project.json("review")["files"]}


def changed_lines(file):
    return [line for line in file["diff"].splitlines() if line.startswith(("+", "-"))]


def earlier_lines(file):
    return [file["diff"].splitlines()[number] for number in file["earlier"]]


def unreviewed(project):
    """The unreviewed files, on which `status` and `verify` must agree."""
    status = project.json("status")
    verified = project.run("verify", "--base", status["base"], "--json")
    assert json.loads(verified.stdout)["uncovered"] == status["unreviewed_files"]
    assert status["unreviewed"] == len(status["unreviewed_files"])
    assert verified.returncode == (1 if status["unreviewed"] else 0)
    return status["unreviewed_files"]


def assert_commit_verifies(project, base):
    project.commit()
    verified = project.json("verify", "--base", base, "--head", "HEAD")
    assert verified["covered"] and not verified["uncovered"], verified


def lose_state(project):
    shutil.rmtree(project.root / ".phaselock/local")


def add_upstream(project):
    """Pushes the default branch to a new remote, and gives a colleague's clone of that."""
    remote = project.root.parent / "remote.git"
    project.git("init", "-q", "--bare", "-b", "main", remote)
    project.git("remote", "add", "origin", remote)
    project.git("push", "-qu", "origin", "main")
    colleague = Project(project.root.parent / "colleague", project.root.parent / "colleague-home")
    project.git("clone", "-q", remote, colleague.root)
    return colleague


def push_change(colleague, path, content):
    colleague.put(path, content)
    colleague.commit()
    colleague.git("push", "-q")


def files_below(*folders):
    return {file: file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file()}
