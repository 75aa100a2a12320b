"""`restore` destroys nothing, and what a git command discards can be had back."""

import pytest
from ledger_support import CART, OTHER, begin, during_tests, files_below, hand_in, sh, strays, unseen
from opaque import held, program, python, ran, writing

WORK = "total = 'an afternoon of work'\n"
MIB = 1 << 20
DISCARDS = [
    ["git checkout -qf older"],
    ["git switch -q --discard-changes older"],
    ["git status && git reset -q --hard"],
    ["sh tidy.sh"],
    ["git wipe"],
    ["git -C src checkout -q -- ."],
    [f"git restore {CART}"],
    ["git checkout-index -af"],
    ["git read-tree --reset -u HEAD"],
    ["git diff | git apply -R"],
    [f"git show HEAD:{CART} > {CART}"],
    ["git stash -q && git stash drop -q"],
    ["git stash -q && git switch -q older && git stash clear"],
    ["git stash -q", "git stash drop -q"],
    ["git commit -qam Work && git reset -q --hard HEAD~"],
]


def copies(project):
    return list(files_below(project.root / ".phaselock/local/replaced").values())


@pytest.mark.parametrize("commands", DISCARDS, ids="; ".join)
@pytest.mark.parametrize("place", ["inside", "outside"])
def test_discarded_work_is_refused_or_reported_and_restored(project, place, commands):
    project.put("tidy.sh", "git reset -q --hard\n")
    project.commit()
    sh(project, "git branch older; git config alias.wipe 'reset -q --hard'")
    project.put(CART, WORK)
    project.open({"cart": [CART if place == "inside" else OTHER]})
    reply = [project.shell(command) for command in commands][-1]
    if reply.denial:
        assert project.read(CART) == WORK or WORK in sh(project, "git stash show -p")
        return
    assert project.read(CART) == "total = 0\n"
    assert CART in reply.context
    assert CART in project.ok("status")
    done = project.person("restore", CART)
    assert project.read(CART) == WORK, done.stdout


@pytest.mark.parametrize("body", ["git clean -qfd src", "git stash -qu -- src; git stash drop -q"])
@pytest.mark.parametrize("files", [["src/**"], [CART]], ids=["inside", "outside"])
def test_a_discarded_untracked_file_is_reported_and_restored(project, files, body):
    project.put("src/draft.py", WORK)
    project.open({"cart": files})
    assert "src/draft.py" in unseen(project, body).context
    assert project.person("restore").returncode == 0
    assert project.read("src/draft.py") == WORK


def test_work_discarded_in_a_locked_tree_is_restored(project):
    project.put(CART, WORK)
    project.git("add", CART)
    assert CART in unseen(project, "git reset -q --hard").context
    assert project.person("restore").returncode == 0
    assert project.read(CART) == WORK


def test_the_agent_brings_back_its_own_discarded_work(project):
    unseen(begin(project), "git reset -q --hard")
    ran(project, f"phaselock restore {CART}")
    assert project.read(CART) == "total = 1\n"
    assert list(hand_in(project)) == [CART]


def test_moving_work_through_the_stash_discards_nothing(project):
    project.git("branch", "older")
    project.put(CART, WORK)
    for command in ("git stash", "git switch older", "git stash apply", "git stash drop", "git commit -qam Work"):
        assert "discard" not in ran(project, command).context, command
    assert (strays(project), project.read(CART)) == (([], []), WORK)


@pytest.mark.parametrize("link", ["symbolic file", "symbolic folder", "hard"])
@pytest.mark.parametrize("paths", [[], [OTHER]], ids=["all", "one"])
def test_restore_never_writes_through_a_link(project, tmp_path, link, paths):
    elsewhere = tmp_path / "elsewhere"
    sh(project, f"mkdir {elsewhere}; echo theirs > {elsewhere}/other.py")
    bodies = {
        "symbolic file": f"ln -sf {elsewhere}/other.py {OTHER}",
        "symbolic folder": f"rm -r src; ln -s {elsewhere} src",
        "hard": f"ln -f {elsewhere}/other.py {OTHER}",
    }
    unseen(project, bodies[link])
    done = project.person("restore", *paths)
    assert files_below(elsewhere) == {elsewhere / "other.py": b"theirs\n"}
    if link == "symbolic folder" and paths:
        assert done.returncode == 1 and "link" in done.stdout
    else:
        assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o750, 0o444], ids=oct)
@pytest.mark.parametrize("is_committed", [False, True])
def test_restore_keeps_the_mode_and_mixed_line_ends(project, mode, is_committed):
    file, content = project.root / OTHER, b"a = 1\r\nb = 2\nc = 3"
    project.put(OTHER, content)
    file.chmod(mode)
    if is_committed:
        project.commit()
    ran(project, python(f"open('new', 'w').write('x'); os.chmod('new', {mode}); os.replace('new', {OTHER!r})"))
    ran(project, "phaselock restore")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (content, mode)


@pytest.mark.parametrize("path", [OTHER, "src/new.py"])
def test_only_a_person_restores_a_file_that_has_changed_since(project, path):
    ran(project, writing(path))
    project.put(path, WORK)
    project.shell("phaselock restore")
    assert (project.last.returncode, project.read(path)) == (1, WORK)
    assert "changed since" in project.last.stdout + project.last.stderr
    assert project.person("restore").returncode == 0
    assert project.git("status", "--porcelain") == ""
    assert WORK.encode() in copies(project)


def test_a_save_that_the_agent_restores_is_kept_and_the_person_is_told(project):
    during_tests(begin(project), f"echo mine > {OTHER}", text=f"sh count.sh {OTHER}")
    ran(project, "phaselock restore")
    assert b"mine\n" in copies(project)
    assert OTHER in project.ok("status")
    hand_in(project)
    assert ".phaselock/local/replaced" in project.approve()


@pytest.mark.parametrize("size", [1 << 10, 33 * MIB])
@pytest.mark.parametrize("paths", [[], ["archive.bin"]], ids=["all", "new name"])
def test_restore_never_loses_a_renamed_file(project, size, paths):
    content = b"\1" * size
    project.put("orders.bin", content)
    unseen(project, "mv orders.bin archive.bin")
    assert project.person("restore", *paths).returncode == 0
    project.person("restore")
    assert [(file.name, file.read_bytes() == content) for file in project.root.glob("*.bin")] == [("orders.bin", True)]


@pytest.mark.parametrize("body", ["echo more >> orders.bin", "cp orders.bin archive.bin; rm orders.bin"])
def test_restore_leaves_what_is_left_of_a_file_too_large_to_copy(project, body):
    project.put("orders.bin", b"\1" * 33 * MIB)
    unseen(project, body)
    project.person("restore")
    assert [file.stat().st_size >= 33 * MIB for file in project.root.glob("*.bin")] == [True]


def test_a_large_new_file_that_restore_removes_is_kept(project):
    unseen(project, f"head -c {33 * MIB} /dev/zero > dump.bin")
    ran(project, "phaselock restore")
    assert not (project.root / "dump.bin").exists()
    assert [len(copy) for copy in copies(project)] == [33 * MIB]


@pytest.fixture
def capped(project):
    project.configure("[snapshots]\nmax_size = 1")
    project.commit()
    return project


def snapshot_size(project):
    return sum(map(len, files_below(project.root / ".phaselock/local/objects").values()))


def test_past_the_cap_the_message_says_so_and_source_still_has_its_copy(capped):
    for number in range(4):
        capped.put(f"data{number}.bin", bytes([number]) * 600_000)
    capped.put(OTHER, WORK)
    told = ran(capped, writing(OTHER, "data3.bin")).context
    for text in (told, capped.ok("status")):
        assert all(word in text for word in ("1 MiB", "max_size", "data3.bin")), text
    assert snapshot_size(capped) <= MIB
    done = capped.person("restore")
    assert done.returncode == 1 and "data3.bin" in done.stdout
    assert (capped.read(OTHER), capped.read("data3.bin"), held(capped)) == (WORK, "stray = 1\n", ["data3.bin"])


def test_the_cap_holds_over_many_commands(capped):
    command = program(capped, "true")
    for number in range(12):
        capped.put(f"data{number}.bin", bytes([number]) * 200_000)
        ran(capped, command)
    # Small files may go a little past the cap, so that source code always has its copy.
    assert snapshot_size(capped) <= 1.5 * MIB
