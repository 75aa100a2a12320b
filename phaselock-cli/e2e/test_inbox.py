"""The inbox, and deciding at the terminal."""

import fcntl
import struct
import termios

import pytest
from harness import Project, Terminal, plan_text
from opaque import ran, writing

PLAN = ".phaselock/plans/cart.md"
TEN_LINES = "".join(f"line_{number} = {number}\n" for number in range(1, 11))


@pytest.fixture
def handed_in(project):
    project.open({"cart": ["src/cart.py", "src/rate.py"]})
    project.write("src/cart.py", TEN_LINES)
    project.write("src/rate.py", "rate = 7\n")
    project.ok("slice", "done")
    return project


def second_work_tree(project):
    other = Project(project.root.parent / "second", project.home)
    project.git("worktree", "add", "-q", "-b", "second", other.root)
    return other


def test_the_inbox_lists_every_work_tree_with_the_oldest_first(handed_in, tmp_path):
    other = second_work_tree(handed_in)
    other.put(".phaselock/plans/tax.md", plan_text({"tax": ["src/tax.py"]}))
    outside = Project(tmp_path, handed_in.home)
    keys = ("project", "plan", "kind", "slice")
    assert [tuple(item[key] for key in keys) for item in outside.json("inbox")["waiting"]] == [
        (str(handed_in.root), "cart", "slice", "cart"),
        (str(other.root), "tax", "plan", None),
    ]
    assert f"{other.root} (second)" in outside.ok("inbox")
    handed_in.approve()
    other.approve()
    assert "Nothing waits" in outside.ok("inbox")


def test_a_watcher_decides_for_another_work_tree_and_settles_a_hold(project):
    other = second_work_tree(project)
    ran(other, writing("src/other.py"))
    watcher = project.terminal("approve", "--watch")
    watcher.expect("Keep these changes? [y/N]")
    watcher.type("n\ny\n")
    watcher.expect("Undid src/other.py")
    watcher.process.kill()
    assert str(other.root) in watcher.finish().stdout
    assert (other.read("src/other.py"), other.json("status")["hold"]) == ("other = 0\n", [])


@pytest.mark.parametrize("command", ["phaselock desk", "phaselock approve --watch", "phaselock desk --no-open &"])
def test_the_agent_may_not_open_a_desk(project, command):
    assert "Phaselock rule" in project.shell(command).denial


def test_what_was_typed_before_the_question_does_not_answer_it(handed_in):
    # The shell's `read` takes the first line, and leaves the second for `approve` to find.
    terminal = Terminal(["bash", "-c", "read; phaselock approve"], handed_in.root, handed_in.env)
    terminal.type("\ny\n")
    terminal.expect("[y/N]")
    terminal.type("n\n")
    assert terminal.finish().returncode == 1
    assert handed_in.state == "in_review"


def test_the_second_round_shows_what_changed_with_its_comments_and_signs_the_whole(handed_in):
    handed_in.env["NO_COLOR"] = "1"
    first = handed_in.person("approve", answer="c\nsrc/cart.py:9: why nine?\nsrc/rate.py:1: fine\n\n").stdout
    assert "        9 +line_9 = 9" in first and "Rejected slice" in first
    told = handed_in.write("src/cart.py", "head = 0\n" + TEN_LINES.replace("9 = 9", "9 = 90")).context
    assert "src/cart.py:9: why nine?\n    | line_9 = 9" in told
    handed_in.ok("slice", "done")
    second, whole, _ = rounds(handed_in)
    assert "+line_9 = 90\n          You said of src/cart.py:10: why nine?" in second
    assert "+rate = 7" not in second and "+line_5" not in second and "src/rate.py:1: fine" in second
    assert "+rate = 7" in whole and "+line_5" in whole
    assert handed_in.json("verify", "--base", "HEAD")["covered"] == ["src/cart.py", "src/rate.py"]


def rounds(project):
    terminal = project.terminal("approve")
    for keys in ("d\n", "y\n"):
        terminal.expect("[y/N]")
        terminal.type(keys)
    return terminal.finish().stdout.split("[y/N]")


def test_work_that_was_rejected_unread_is_shown_whole_next_time(handed_in):
    assert handed_in.person("reject", "Use a map").returncode == 0
    handed_in.write("src/rate.py", "rate = 8\n")
    handed_in.ok("slice", "done")
    assert "+line_5" in handed_in.approve()


@pytest.mark.parametrize(("pager", "is_paged"), [("sed s/^/paged:/", True), ("no-such-pager", False)])
def test_a_review_taller_than_the_terminal_goes_through_the_pager(handed_in, pager, is_paged):
    handed_in.env["PAGER"] = pager
    terminal = Terminal(["bash", "-c", "read; phaselock approve"], handed_in.root, handed_in.env)
    fcntl.ioctl(terminal.master, termios.TIOCSWINSZ, struct.pack("HHHH", 10, 80, 0, 0))
    terminal.type("\n")
    terminal.expect("[y/N]")
    terminal.type("y\n")
    shown = terminal.finish().stdout
    assert ("paged:" in shown, shown.count("+line_5"), handed_in.state) == (is_paged, 1, "locked")


def test_a_test_runners_colours_reach_the_reviewer_and_its_other_codes_nobody(project):
    project.env["TERM"] = "xterm"
    project.put("test.sh", r"printf '\033[2J\033[32mOK\033[0m (3 tests)\n'")
    project.commit()
    project.open({"cart": {"files": ["src/cart.py"], "verify": "sh test.sh"}})
    project.write("src/cart.py", "total = 1\n")
    assert "│ OK (3 tests)" in project.ok("slice", "done")
    shown = project.approve()
    assert "\x1b[32mOK\x1b[0m (3 tests)" in shown and "[2J" not in shown
