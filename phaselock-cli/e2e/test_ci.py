"""The templates for GitHub, GitLab and pre-commit, against real repositories."""

import json
import shutil

import pytest
import yaml
from ci_support import CI, LINES, Team, copy_of_phaselock, run_action
from harness import BINARY, Project
from ledger_support import sh

ODD_NAME = "release/$(touch${IFS}ran);`id`'\""


def pull(team, head):
    return {"pull_request": {"base": {"ref": team.target}, "head": {"sha": head}}}


@pytest.mark.parametrize(("folder", "target"), [(".", "main"), ("apps/shop", ODD_NAME)])
def test_the_action_checks_a_pull_request_from_a_shallow_merge_ref(tmp_path, folder, target):
    team = Team(tmp_path, folder, target)
    good, bad = team.propose("good", 3), team.propose("bad", 12, is_reviewed=False)
    team.merge(f"refs/heads/{target}", team.propose("earlier", 25))
    for head, status in ((good, 0), (bad, 1)):
        runner = team.runner(team.merge("refs/pull/1/merge", head))
        runner.git("tag", f"origin/{target}")
        done, summary = run_action(runner, "pull_request", pull(team, head), folder)
        assert done.returncode == status, done.stdout + done.stderr
        assert "cart" in summary and runner.git("status", "--porcelain") == ""
    assert f"::error file={folder}/src/cart.py,line=13".replace("./", "") in done.stdout
    runner = team.runner(team.dev.git("rev-parse", f"origin/{target}"))
    assert run_action(runner, "pull_request_target", pull(team, bad), folder)[0].returncode == 1


def test_a_merge_queue_passes_only_if_every_entry_is_reviewed(tmp_path):
    team = Team(tmp_path)
    first, last, bad = team.propose("first", 3), team.propose("last", 25), team.propose("bad", 12, is_reviewed=False)
    middle = team.propose("middle", 17)
    for entries, status in (([first, last], 0), ([first, middle, last], 0), ([bad, last], 1)):
        head = team.merge("refs/heads/gh-readonly-queue/main/pr-2", *entries)
        event = {"merge_group": {"base_ref": "refs/heads/main", "head_sha": head}}
        done, _ = run_action(team.runner(head), "merge_group", event)
        assert done.returncode == status, done.stdout + done.stderr


def test_a_branch_that_merged_its_base_passes_and_a_line_added_in_that_merge_fails(tmp_path):
    team = Team(tmp_path)
    team.propose("feature", 3)
    team.merge("refs/heads/main", team.propose("earlier", 25))
    sh(team.dev, "git switch -q feature; git merge -q origin/main")
    team.dev.ok("verify", "--base", "origin/main", "--head", "HEAD")
    sh(team.dev, "echo 'extra = 1' >> src/cart.py; git commit -qa --amend --no-edit")
    assert team.dev.json("verify", "--base", "origin/main", "--head", "HEAD")["uncovered"] == ["src/cart.py"]


def test_a_job_that_is_set_up_wrongly_is_told_why(tmp_path):
    team = Team(tmp_path)
    head = team.propose("feature", 3)
    runner, event = team.runner(head), pull(team, head)

    def refusal(done):
        assert done.returncode == 2, done.stdout + done.stderr
        return done.stderr

    assert "shallow" in refusal(runner.run("verify", "--base", "origin/main"))
    runner.git("fetch", "-q", "--depth=1", "origin", "main")
    assert "shallow" in refusal(runner.run("verify", "--base", "origin/main"))
    assert "names no base" in refusal(run_action(runner, "push", {})[0])
    assert "no valid target branch" in refusal(run_action(runner, "pull_request", {})[0])
    runner.git("remote", "set-url", "origin", tmp_path / "gone")
    assert "could not be fetched" in refusal(run_action(runner, "pull_request", event)[0])
    own = shutil.copytree(CI, runner.root / "phaselock-cli/ci") / "github"
    assert "own source lies in the checkout" in refusal(run_action(runner, "pull_request", event, action=own)[0])
    (runner.root / "phaselock").symlink_to(BINARY)
    runner.env["PATH"] = f"{runner.root}:{runner.env['PATH']}"
    assert "command lies in the checkout" in refusal(run_action(runner, "pull_request", event)[0])


def test_the_gitlab_job_checks_each_kind_of_merge_request_pipeline(tmp_path):
    team, copy = Team(tmp_path, "shop", ODD_NAME), copy_of_phaselock(tmp_path)
    script = "\n".join(yaml.safe_load((CI / "gitlab/phaselock.yml").read_text())["phaselock"]["script"])

    def job(kind, head, project_id="7"):
        commit = head if kind == "detached" else team.merge("refs/merge-requests/1/merge", head)
        runner = team.runner(commit)
        runner.env |= {
            "TMPDIR": str(tmp_path),
            "PHASELOCK_REPOSITORY": copy.root.as_uri(),
            "PHASELOCK_COMMIT": copy.git("rev-parse", "HEAD"),
            "PHASELOCK_PROJECT": "shop",
            "CI_PROJECT_DIR": str(runner.root),
            "CI_PROJECT_ID": project_id,
            "CI_COMMIT_SHA": commit,
            "CI_MERGE_REQUEST_PROJECT_ID": "7",
            "CI_MERGE_REQUEST_EVENT_TYPE": kind,
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": team.target,
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "" if kind == "detached" else head,
        }
        return runner.execute("bash", "-eo", "pipefail", "-c", script)

    good, bad = team.propose("good", 3), team.propose("bad", 12, is_reviewed=False)
    for kind in ("detached", "merged_result", "merge_train"):
        for head, status in ((good, 0), (bad, 1)):
            done = job(kind, head)
            assert done.returncode == status, done.stdout + done.stderr
            assert "cart" in (tmp_path / "runner/phaselock.md").read_text()
    in_fork = job("detached", good, project_id="8")
    assert in_fork.returncode == 2 and "runs in a fork" in in_fork.stderr


@pytest.mark.parametrize("folder", [".", "shop"])
def test_pre_commit_stops_a_new_finding_and_an_unreviewed_push(tmp_path, folder):
    team, copy = Team(tmp_path, folder), copy_of_phaselock(tmp_path)
    dev, top = team.dev, Project(tmp_path / "dev", team.dev.home)
    hooks = [{"id": f"phaselock-{name}", "args": [f"--project={folder}"]} for name in ("lint", "verify")]
    repository = {"repo": str(copy.root), "rev": copy.git("rev-parse", "HEAD"), "hooks": hooks}
    top.put(".pre-commit-config.yaml", json.dumps({"repos": [repository]}))
    dev.put("src/cart.py", "old = unknown\n" + LINES)
    sh(top, "git add -A; git commit -qm Hooks; git push -q origin main; git switch -qc feature")
    sh(top, "pre-commit install -t pre-commit -t pre-push")

    dev.put("src/cart.py", "old = unknown\n" + LINES + "new = missing\n")
    refused = top.execute("git", "commit", "-qam", "Work")
    assert refused.returncode == 1 and "missing" in refused.stderr and "unknown" not in refused.stderr
    dev.put("src/cart.py", "old = unknown\n" + LINES + "new = 1\n")
    top.commit()
    refused = top.execute("git", "push", "origin", "feature")
    assert refused.returncode == 1 and "src/cart.py" in refused.stdout, refused.stdout + refused.stderr
    dev.approve()
    top.commit()
    top.git("push", "origin", "feature")


def test_the_workflow_and_the_actions_metadata_pass_actionlint(tmp_path):
    copy = copy_of_phaselock(tmp_path)
    workflow = (CI / "github/workflow.yml").read_text()
    # Actionlint reads an action's metadata only if the action is local.
    local = workflow.replace("OWNER/phaselock/", "./").replace("@COMMIT", "\n        with: {project: shop}")
    copy.put(".github/workflows/local.yml", local)
    sh(copy, "actionlint")
    copy.put(".github/workflows/local.yml", local.replace("project:", "folder:"))
    assert '"folder" is not defined' in copy.execute("actionlint").stdout


def test_sarif_paths_start_at_the_repository_and_fingerprints_outlast_a_move(tmp_path):
    dev = Team(tmp_path, "apps/my shop").dev

    def results(text):
        dev.put("src/cart.py", text)
        (run,) = json.loads(dev.run("lint", "--format", "sarif").stdout)["runs"]
        assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {it["ruleId"] for it in run["results"]}
        uris = {it["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for it in run["results"]}
        assert uris == {"apps/my%20shop/src/cart.py"}
        return {it["partialFingerprints"]["primaryLocationLineHash"] for it in run["results"]}

    text = "a = b\n" + LINES + "a = b\n"
    assert len(results(text)) == 2
    assert results(text) == results(("top = 1\n" + text).replace("\n", "\r\n"))
