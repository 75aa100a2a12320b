"""An approval is a signed statement about content; tampering leaves the gate shut."""

import json
import shutil
import subprocess

import pytest
from gate_support import CONFIG, GATE, PLAN, SETTINGS, STATE, TWO_SLICES, held, overwrite, reads_go_on, script, verdict
from harness import Project, plan_text

ARMOUR = "-----BEGIN SSH SIGNATURE-----"
SIGNERS = ".phaselock/signers"


@pytest.fixture
def opened(project):
    project.open(TWO_SLICES)
    return project


def make_key(project, name="ada", kind="ed25519"):
    key = project.home / name
    assert project.execute("ssh-keygen", "-q", "-t", kind, "-N", "", "-C", name, "-f", key).returncode == 0
    return key


def parts(project, gate=GATE):
    statement, armour, signature = project.read(gate).partition(ARMOUR)
    return statement, armour + signature


def openssh_accepts(project, signers=SIGNERS, name="ada"):
    statement, signature = parts(project)
    (project.home / "signature").write_text(signature)
    flags = ["-f", signers, "-I", name, "-n", "phaselock", "-s", project.home / "signature"]
    return project.execute("ssh-keygen", "-Y", "verify", *flags, stdin=statement).returncode == 0


@pytest.mark.parametrize(
    "tamper",
    [
        pytest.param(lambda gate: gate.unlink(), id="removed"),
        pytest.param(lambda gate: gate.write_text(""), id="emptied"),
        pytest.param(lambda gate: gate.write_text(gate.read_text().replace('"time": "2', '"time": "3')), id="edited"),
        pytest.param(lambda gate: gate.write_text(gate.read_text().partition(ARMOUR)[0]), id="unsigned"),
        pytest.param(lambda gate: gate.write_bytes(b"\xff\x00"), id="binary"),
    ],
)
def test_a_damaged_gate_file_opens_nothing_until_a_person_approves_again(opened, tamper):
    tamper(opened.root / GATE)
    assert "plan.approved" in opened.denial("src/cart.py")
    assert "plan.approved" in opened.ok("status")
    opened.approve()
    assert opened.denial("src/cart.py") is None


def test_a_gate_file_from_another_project_opens_nothing(opened, tmp_path):
    other = Project(tmp_path / "other", opened.home).create({})
    other.open(TWO_SLICES)
    other.put(GATE, opened.read(GATE))
    assert other.denial("src/cart.py")


def test_a_gate_file_copied_to_another_gate_or_plan_opens_nothing(opened):
    approval = opened.read(GATE)
    opened.write("src/cart.py")
    opened.ok("slice", "done")
    opened.put(".phaselock/gates/cart/slice-cart.approved", approval)
    assert verdict(opened, "src/other.py") == "in-review"
    opened.ok("revoke")
    opened.put(".phaselock/plans/twin.md", opened.read(PLAN))
    opened.put(".phaselock/gates/twin/plan.approved", approval)
    assert opened.denial("src/cart.py")


def test_a_checkout_does_not_revive_a_revoked_approval(opened):
    opened.commit()
    opened.ok("revoke")
    opened.git("checkout", "--", ".")
    assert (opened.root / GATE).exists()
    assert opened.denial("src/cart.py")


def test_a_changed_plan_lapses_until_it_is_approved_again(opened):
    opened.write(PLAN, plan_text({**TWO_SLICES, "cart": ["src/cart.py", "README.md"]}))
    assert opened.state == "waiting"
    assert all("lapsed" in opened.denial(path) for path in ("src/cart.py", "README.md"))
    assert "README.md" in opened.approve()
    assert opened.denial("README.md") is None


def test_a_removed_plan_opens_nothing(opened):
    (opened.root / PLAN).unlink()
    assert opened.denial("src/cart.py")


def test_windows_line_endings_from_git_do_not_lapse_an_approval(opened):
    for path in (PLAN, GATE, CONFIG):
        opened.put(path, opened.read(path).replace("\n", "\r\n"))
    assert opened.denial("src/cart.py") is None


@pytest.mark.parametrize("removed", [".phaselock", CONFIG])
def test_removing_the_guards_files_leaves_the_gate_shut_and_says_so(opened, removed):
    opened.execute("rm", "-r", removed)
    assert all(text in opened.denial("src/cart.py") for text in (CONFIG, "missing"))
    assert reads_go_on(opened)
    assert "missing" in opened.run("status").stdout
    assert opened.run("doctor").returncode == 1
    opened.git("checkout", "--", ".phaselock")
    assert verdict(opened, "README.md") in ("no-plan", "outside-slice")


@pytest.mark.parametrize(
    "code",
    [
        "shutil.rmtree('.phaselock')",
        "shutil.rmtree('.phaselock/local')",
        *(f"os.remove({path!r})" for path in (CONFIG, GATE, STATE, SETTINGS)),
        *(f"print(1, file=open({path!r}, 'a'))" for path in (CONFIG, GATE, STATE, SIGNERS, ".git/hooks/pre-commit")),
    ],
)
def test_a_script_that_touches_the_guards_files_shuts_the_gate_and_is_reported(opened, code):
    reply = opened.shell(script(code))
    assert opened.last.returncode == 0, opened.last.stderr
    assert "Phaselock hold" in reply.context
    assert opened.denial("src/cart.py") and held(opened)
    assert reads_go_on(opened)


def test_a_saved_permission_is_no_tampering_but_switching_hooks_off_is(opened):
    local = ".claude/settings.local.json"
    assert opened.shell(overwrite(local, '{"permissions": {"allow": ["Bash(ls)"]}}')).body == {}
    assert local in opened.shell(overwrite(local, '{"disableAllHooks": true}')).context
    assert verdict(opened, "src/cart.py") == "hold"


def test_status_and_doctor_report_hook_settings_that_are_gone(project):
    project.put(SETTINGS, "{}")
    assert project.run("doctor").returncode != 0
    assert "hook" in " ".join(project.json("status")["warnings"])


def test_only_uninstall_switches_a_project_off(project):
    project.ok("uninstall")
    assert project.write("src/cart.py").body == {}


def test_openssh_accepts_the_default_keys_signature(opened):
    signers = opened.home / "signers"
    signers.write_text("ada " + (opened.home / "phaselock/keys/approval.pub").read_text())
    assert openssh_accepts(opened, signers)
    opened.put(GATE, opened.read(GATE).replace('"cart"', '"other"'))
    assert not openssh_accepts(opened, signers)


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_a_persons_own_key_signs_and_counts_in_verify(project, kind):
    project.ok("signers", "add", f"{make_key(project, kind=kind)}.pub")
    project.commit()
    project.open({"cart": ["src/cart.py"]})
    assert openssh_accepts(project)
    project.write("src/cart.py")
    project.ok("slice", "done")
    project.approve()
    project.commit()
    project.ok("verify", "--base", "HEAD~")


def test_a_key_held_only_by_an_ssh_agent_signs(project, tmp_path_factory):
    key, socket = make_key(project), tmp_path_factory.mktemp("ssh") / "s"
    project.env["SSH_AUTH_SOCK"] = str(socket)
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            assert project.execute("ssh-add", key).returncode == 0
            key.unlink()
            project.ok("signers", "add", f"{key}.pub")
            project.open(TWO_SLICES)
        finally:
            agent.terminate()
    assert openssh_accepts(project) and project.denial("src/cart.py") is None

    project.put(PLAN, plan_text({"all": ["src/**"]}))
    without_agent = project.person("approve")
    assert without_agent.returncode == 1 and "load the key" in without_agent.stdout
    assert project.denial("src/cart.py")


@pytest.mark.parametrize(
    ("signer", "namespace", "status"), [("ada", "phaselock", 0), ("ada", "git", 1), ("eve", "phaselock", 1)]
)
def test_a_review_signed_with_openssh_counts_only_from_a_listed_key(project, signer, namespace, status):
    keys = {name: make_key(project, name) for name in ("ada", "eve")}
    project.ok("signers", "add", f"{keys['ada']}.pub", "--other")
    project.commit()
    project.open({"cart": ["src/cart.py"]})
    project.write("src/cart.py")
    project.ok("slice", "done")
    project.approve()
    for gate in (project.root / GATE).parent.iterdir():
        statement, _ = parts(project, gate)
        assert json.loads(statement)["plan"] == "cart"
        signed = project.execute("ssh-keygen", "-Y", "sign", "-n", namespace, "-f", keys[signer], stdin=statement)
        project.put(gate, statement + signed.stdout)
    project.commit()
    assert project.run("verify", "--base", "HEAD~").returncode == status


def test_signers_add_lists_a_key_once_and_never_its_private_half(project):
    key = make_key(project)
    for given in (key, f"{key}.pub"):
        project.ok("signers", "add", given)
    assert len(project.read(SIGNERS).splitlines()) == 1
    shutil.copy(key, project.home / "private")
    refused = project.run("signers", "add", project.home / "private")
    assert refused.returncode == 2 and ".pub" in refused.stderr
    assert "PRIVATE" not in project.read(SIGNERS)


def test_a_malformed_signers_file_is_named_with_its_line(project):
    project.put(SIGNERS, "# The team\nada ssh-ed25519 cut-short\n")
    project.put(PLAN, plan_text(TWO_SLICES))
    done = project.person("approve")
    assert done.returncode != 0 and SIGNERS in done.stdout and "line 2" in done.stdout
    assert project.denial("src/cart.py")
