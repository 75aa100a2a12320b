"""A team of three over a bare remote, with `verify` as the required check."""

import json
import shutil

import pytest
from harness import Project

LINES = "".join(f"line{number} = {number}\n" for number in range(60))
LONG, PAY, LOCK = "src/long.py", "pay/charge.py", "Cargo.lock"
POLICY = """[verify]
exempt = ["docs/**", "**/*.yml"]
signed_commits = true
dependency_updates = true
[[verify.require]]
paths = ["pay/**"]
signers = ["ada", "bo"]
count = 2"""


def lock(version, index="https://example.com/index"):
    package = f'name = "left"\nversion = "{version}"\nsource = "registry+{index}"\nchecksum = "{version[-1] * 64}"\n'
    return f"version = 4\n\n[[package]]\n{package}"


def make_key(person, name):
    key = person.home / name
    assert person.execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", key).returncode == 0
    return f"{key}.pub"


class Team:
    def __init__(self, folder):
        names = ("ada", "bo", "cy", "ci")
        self.ada, self.bo, self.cy, self.ci = people = [Project(folder / n, folder / f"{n}-home") for n in names]
        self.ada.create({LONG: LINES, PAY: LINES, LOCK: lock("1.0.1")})
        keys = [make_key(person, name) for person, name in zip(people[:3], names, strict=False)]
        for key in keys:
            self.ada.ok("signers", "add", key, "--other")
        self.git_key = make_key(self.cy, "cy-git")
        self.ada.ok("signers", "add", self.git_key, "--commits", "--name", "cy")
        self.ada.configure(POLICY)
        self.ada.commit()
        self.ada.git("clone", "-q", "--bare", ".", folder / "remote.git")
        self.ada.git("remote", "add", "origin", folder / "remote.git")
        for person in people[1:]:
            self.ada.git("clone", "-q", folder / "remote.git", person.root)
        for person, key in zip(people, keys, strict=False):
            person.ok("signers", "add", key)
        for name, value in {"gpg.format": "ssh", "user.signingkey": self.git_key, "commit.gpgsign": "true"}.items():
            self.cy.git("config", name, value)

    def check(self, person, *flags):
        """Pushes the person's branch, and runs the check on it in a clone with no key."""
        self.branch = person.git("branch", "--show-current")
        person.git("push", "-qf", "origin", "HEAD")
        self.ci.git("fetch", "-q")
        self.ci.git("switch", "-q", "--detach", f"origin/{self.branch}")
        return self.ci.run("verify", "--base", "origin/main", *flags)

    def report(self, person):
        done = self.check(person, "--format", "json")
        assert done.stdout, done.stderr
        report = json.loads(done.stdout)
        assert done.returncode == (1 if report["uncovered"] else 0)
        assert person.json("status")["unreviewed_files"] == report["uncovered"]
        return report

    def merge(self, person, *how):
        """Gives what answered for each file."""
        report = self.report(person)
        assert report["covered"] or self.branch == "prune"
        assert report["uncovered"] == [], report
        self.ci.git("switch", "-q", "--detach", "origin/main")
        self.ci.git("merge", "-q", "--no-commit", *(how or ["--no-ff"]), f"origin/{self.branch}")
        self.ci.commit("Merge")
        self.ci.git("push", "-q", "origin", "HEAD:main")
        return {file["path"]: file["by"] for file in report["files"]}


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


def start(person, branch, at="origin/main"):
    person.git("fetch", "-q")
    person.git("switch", "-qc", branch, at)
    return person


def edited(person, line, path=LONG):
    return person.read(path).replace(f"line{line} = {line}\n", f"line{line} = None\n")


def by_hand(person, line, path=LONG):
    person.put(path, edited(person, line, path))
    person.commit()


def feature(person, name, line, path=LONG):
    person.open({"edit": {"files": [path], "verify": "true"}}, name=name)
    assert not person.write(path, edited(person, line, path)).denial
    person.ok("slice", "done")
    person.approve()
    person.commit()


def sign_rest(person):
    person.approve("--diff", "origin/main")
    person.commit()


def test_every_honest_pull_request_passes_with_no_extra_approval(team):
    ada, bo, cy = start(team.ada, "one"), start(team.bo, "two"), start(team.cy, "fix")
    feature(ada, "one", 5)
    feature(bo, "two", 15)
    by_hand(cy, 25)
    by_hand(cy, 35)
    (review,) = team.merge(ada, "--squash")[LONG]
    assert [review[key] for key in ("signer", "plan", "slice")] == ["ada", "one", "edit"]
    assert "passed: true" in review["evidence"]

    cy.git("pull", "-q", "--no-rebase", "origin", "main")
    by_hand(cy, 45)
    bo.git("pull", "-q", "--rebase", "origin", "main")
    assert team.merge(bo)[LONG][0]["signer"] == "bo"
    cy.git("pull", "-q", "--no-rebase", "origin", "main")
    assert {(by["kind"], by["signer"]) for by in team.merge(cy)[LONG]} == {("commit", "cy")}

    bot = start(bo, "update")
    bot.put(LOCK, lock("1.0.2"))
    bot.put("docs/news.md", "Updated.\n")
    bot.commit()
    exempt = {"kind": "exempt", "pattern": "docs/**"}
    assert team.merge(bot) == {LOCK: [{"kind": "dependency_update"}], "docs/news.md": [exempt]}


def test_a_branch_on_top_of_a_squashed_one_passes(team):
    feature(start(team.ada, "one"), "one", 5)
    team.merge(team.ada, "--squash")
    feature(start(team.ada, "two", "one"), "two", 15)
    assert [by["kind"] for by in team.merge(team.ada)[LONG]] == ["in_base", "review"]


def test_unreviewed_lines_forged_authors_and_loosened_policies_fail(team):
    bo = start(team.bo, "line")
    feature(bo, "two", 15)
    by_hand(bo, 40)
    (gap,) = team.report(bo)["gaps"]
    assert (gap["path"], gap["lines"], gap["command"]) == (LONG, [[41, 41]], "phaselock approve --diff origin/main")

    cy = start(team.cy, "forged")
    by_hand(cy, 25)
    signed = cy.git("cat-file", "commit", "HEAD") + "\n"
    cy.put(LONG, edited(cy, 30))
    cy.git("commit", "-qa", "--amend", "--no-gpg-sign", "--author", "cy <dependabot[bot]@example.com>")
    assert team.report(cy)["uncovered"] == [LONG]
    moved = f"tree {cy.git('rev-parse', 'HEAD^{tree}')}\n" + signed.split("\n", 1)[1]
    cy.git("reset", "-q", cy.execute("git", "hash-object", "-wt", "commit", "--stdin", stdin=moved).stdout.strip())
    report = team.report(cy)
    assert report["uncovered"] == [LONG] and "does not match" in report["notes"][0]

    start(cy, "on-top", "origin/line")
    by_hand(cy, 50)
    assert team.report(cy)["uncovered"] == [LONG]

    config = ".phaselock/config.toml"
    start(cy, "loosen").put(config, cy.read(config).replace('"docs/**"', '"**"'))
    cy.commit()
    assert team.report(cy)["uncovered"] == [config]
    by_hand(start(bo, "loosen", "origin/loosen"), 5)
    assert team.report(bo)["uncovered"] == [config, LONG]

    start(bo, "never").put(".github/workflows/ci.yml", "on: push\n")
    bo.put(LOCK, lock("1.0.2", "https://example.org/index"))
    bo.put("docs/a.md", "a\n")
    (bo.root / "docs/link").symlink_to("../src")
    bo.commit()
    report = team.report(bo)
    assert report["uncovered"] == [".github/workflows/ci.yml", LOCK, "docs/link"] and report["gaps"][1]["remark"]


def test_a_withdrawn_or_expired_key_covers_nothing_new(team):
    feature(start(team.bo, "late"), "late", 15)
    by_hand(start(team.cy, "fix"), 25)
    ada = start(team.ada, "leave")
    ada.ok("signers", "withdraw", "bo")
    ada.ok("signers", "add", team.git_key, "--commits", "--expires", "2020-01-01")
    sign_rest(ada)
    team.merge(ada)
    for person in (team.bo, team.cy):
        person.git("fetch", "-q")
        report = team.report(person)
        assert report["uncovered"] == [LONG] and "expired or was withdrawn" in report["notes"][0]
    assert ada.run("signers", "withdraw", "nobody").returncode == 2


def test_pruning_passes_conflicts_with_nothing_and_revives_no_review(team):
    ada, bo = start(team.ada, "one"), team.bo
    feature(ada, "one", 5)
    assert "branch of its own" in ada.run("prune", "--base", "origin/main").stderr
    shutil.copytree(ada.root / ".phaselock/gates", ada.home / "gates")
    team.merge(ada, "--squash")
    start(ada, "revert").put(LONG, LINES)
    sign_rest(ada)
    team.merge(ada)
    feature(start(bo, "two"), "two", 55)
    for person in (start(ada, "prune"), start(team.cy, "prune")):
        person.ok("prune", "--base", "origin/main")
        person.commit()
        assert person.git("ls-files", ".phaselock/gates", ".phaselock/plans") == "" and person.state == "locked"
    team.merge(ada)
    team.merge(team.cy)

    shutil.copytree(ada.home / "gates", start(ada, "again").root / ".phaselock/gates", dirs_exist_ok=True)
    gate = ".phaselock/gates/one/slice-edit.approved"
    ada.put(gate, ada.read(gate).replace("\n", "\r\n"))
    by_hand(ada, 5)
    report = team.report(ada)
    assert report["uncovered"] == [LONG] and "the base has had" in report["notes"][0]
    team.merge(bo)


def test_payment_code_needs_two_of_the_named_people_to_see_every_line(team):
    ada = start(team.ada, "pay")
    feature(ada, "pay", 5, PAY)
    assert team.report(ada)["gaps"][0]["missing_signers"] == [{"count": 1, "among": ["bo"]}]
    assert "someone else's signature" in ada.person("approve", "--diff", "origin/main").stdout
    bo = start(team.bo, "pay", "origin/pay")
    feature(bo, "more", 25, PAY)
    assert team.report(bo)["uncovered"] == [PAY]
    assert "+line5 = None" in bo.approve("--diff", "origin/main")
    bo.commit()
    assert team.report(bo)["gaps"][0]["missing_signers"] == [{"count": 1, "among": ["ada"]}]
    ada.git("pull", "-q", "origin", "pay")
    sign_rest(ada)
    assert {by["signer"] for by in team.merge(ada)[PAY]} == {"ada", "bo"}
    by_hand(start(team.cy, "fix"), 45, PAY)
    assert team.report(team.cy)["gaps"][0]["missing_signers"] == [{"count": 2, "among": ["ada", "bo"]}]


def test_the_agent_may_commit_but_not_with_a_listed_key(team):
    cy = start(team.cy, "work")
    for command in ("git commit --allow-empty -m x", "git merge origin/main", "git -c commit.gpgsign=false commit -S"):
        assert "commit.gpgsign=false" in cy.shell(command).denial, command
    assert not cy.shell("git -c commit.gpgsign=false commit --allow-empty -m x").denial
    assert cy.last.returncode == 0
    cy.git("config", "user.signingkey", make_key(cy, "agent"))
    assert not cy.shell("git commit --allow-empty -m x").denial


def test_names_stay_text_in_markdown_and_in_annotations(team):
    bo = start(team.bo, "names")
    bo.put("a|`b`<img>,%\n::error::x", "one\ntwo\n")
    bo.commit()
    assert "| `` a<U+007C>`b`<img>,%<U+000A>::error::x `` |" in team.check(bo, "--format", "markdown").stdout
    error, notice = team.check(bo, "--format", "github").stdout.splitlines()
    assert error.startswith("::error file=a|`b`<img>%2C%25%0A%3A%3Aerror%3A%3Ax,line=1,endLine=2,title=")
    assert notice.startswith("::notice::") and "phaselock approve --diff origin/main" in error


def test_more_files_and_commits_need_no_more_git_processes(team, tmp_path):
    def processes(count):
        cy, paths = team.cy, [f"many/{count}-{n}.py" for n in range(count)]
        start(cy, f"seed-{count}")
        for path in paths:
            cy.put(path, LINES + path)
        cy.commit()
        team.merge(cy)
        for branch, line in ((f"late-{count}", 5), (f"early-{count}", 50)):
            start(cy, branch)
            for path in paths:
                by_hand(cy, line, path)
        team.merge(cy)
        cy.git("switch", "-q", f"late-{count}")
        cy.git("pull", "-q", "--no-rebase", "origin", "main")
        team.check(cy)
        team.ci.env["GIT_TRACE"] = str(trace := tmp_path / f"trace-{count}")
        team.ci.ok("verify", "--base", "origin/main")
        del team.ci.env["GIT_TRACE"]
        return trace.read_text().count("built-in: git")

    assert processes(1) == processes(8) > 0
