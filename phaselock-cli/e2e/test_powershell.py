"""What the hook predicts of a PowerShell command is what the real `pwsh` then does."""

import json
import shutil

import pytest
from harness import Project
from powershell import PWSH, PWSH_ENV

FILES = {
    "src/cart.py": "total = 0\n",
    "src/a b.py": "a = 1\n",
    "src/[id].py": "b = 1\n",
    "lib/tax.py": "rate = 1\n",
}
READERS = [
    r"Get-Content src\cart.py -TotalCount 1",
    r"gci -Recurse -Filter *.py | Where-Object { $_.Name -like 'c*' } | Select-Object Name, Length",
    r"sls -Pattern '>' -Path src\cart.py 2>$null | Measure-Object",
    r"if (!(Test-Path src)) { 'no' } else { Write-Host 'a > b' }",
    r"$lines = @(gc src/cart.py); $lines[0].Trim(); (gc src/cart.py).Count",
    r"foreach ($file in gci src) { echo $file.Name } # > src/new.py",
    r"Set-Location src; git status --short 2>&1 | Out-String",
    r'gci lib | % { "$($_.Name) `> a" }',
]
WRITERS = [
    r"Set-Content src\cart.py 'x'",
    r"set-content -Val x -Pat src\new.py",
    r"Set-Content -Path:src/new.py -Value:x -Force",
    r"Add-Content -LiteralPath 'src\[id].py' x",
    r"Clear-Content 'src/a b.py', lib\tax.py",
    r"'x' | Out-File -Enc utf8 -FilePath src\new.py",
    r"echo x >src\new.py; echo y *>> lib/tax.py",
    r"gc src/cart.py | Tee-Object src/new.py | Out-Null",
    "@'\nit's \"x\"\n'@ | Set-Content src/a` b.py",
    r'$Name = "new"; cd src; ni "$name.py"',
    r"New-Item -ItemType Directory src\deep | Out-Null; New-Item -Path src\deep -Name a.py -Type File",
    r"Remove-Item src\cart.py -Fo -ea SilentlyContinue",
    r"del lib -Recurse",
    r"Remove-Item lib\*.py",
    r"Copy-Item src\cart.py lib",
    r"Copy-Item -Destination src\more -Path lib -Recurse",
    r"Move-Item src\cart.py, 'src\a b.py' -Dest lib\ ",
    r"Rename-Item src\cart.py basket.py",
    r"pushd lib; popd; Set-Content (Join-Path src new.py) x",
    r"(gc src/cart.py) -replace '0', '1' | Set-Content “src/cart.py”",
    r"if (Test-Path lib) { git mv lib/tax.py lib/vat.py }",
    r"gci lib | Export-Csv src\list.py -NoTypeInformation",
]
HIDDEN_WRITERS = [
    r"gci lib | Remove-Item",
    r"gci lib | % Delete",
    r"gci lib | ? { $_.Delete() }",
    r"echo (gi lib/tax.py).Delete()",
    r'[IO.File]::WriteAllText("$PWD/src/new.py", "x")',
    r"Remove-Item lib\* -Include *.py",
    r"gci lib | select @{n='a'; e={ Remove-Item $_ }}",
]
RUN_EACH = """foreach ($case in $input | ConvertFrom-Json) {
    Set-Location $case.folder
    & ([scriptblock]::Create($case.command)) | Out-Null
}"""


def contents(folder):
    files = (file for top in ("src", "lib") for file in (folder / top).rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("powershell")
    return Project(folder / "shop", folder / "home").create(FILES)


@pytest.fixture(scope="module")
def written(locked):
    """The files that each command changes in a copy of the project. One `pwsh` runs them all."""
    commands = READERS + WRITERS + HIDDEN_WRITERS
    copies = {it: shutil.copytree(locked.root, locked.home / str(n)) for n, it in enumerate(commands)}
    cases = json.dumps([{"command": command, "folder": str(copy)} for command, copy in copies.items()])
    locked.env.update(PWSH_ENV)
    done = locked.execute(*PWSH, RUN_EACH, stdin=cases)
    assert (done.returncode, done.stderr) == (0, "")
    before = contents(locked.root).items()
    return {command: {path for path, _ in before ^ contents(copy).items()} for command, copy in copies.items()}


def judge(project, command):
    """Gives the denial, and whether the hook began to watch the command."""
    project.hook("SessionStart")
    before = project.read(".phaselock/local/state")
    reply = project.hook("PreToolUse", tool_name="PowerShell", tool_input={"command": command}, tool_use_id=command)
    return reply.denial, project.read(".phaselock/local/state") != before


@pytest.mark.parametrize("command", READERS)
def test_a_reader_passes_unwatched(locked, written, command):
    assert written[command] == set()
    assert judge(locked, command) == (None, False)


@pytest.mark.parametrize("command", HIDDEN_WRITERS)
def test_a_write_that_does_not_show_is_watched(locked, written, command):
    assert written[command]
    assert judge(locked, command) == (None, True)


@pytest.mark.parametrize("command", WRITERS)
def test_a_writer_needs_exactly_the_files_that_it_writes(locked, written, command):
    """Each file that was really written is opened in turn, and only the last lets the command pass."""
    assert written[command]
    for closed in [*written[command], None]:
        folder = locked.home / f"open-{len(list(locked.home.iterdir()))}"
        # The state names commands that other tests left running, for which an approval would wait.
        project = Project(shutil.copytree(locked.root, folder, ignore=shutil.ignore_patterns("local")), locked.home)
        others = [path.replace("[", "?").replace("]", "?") for path in written[command] - {closed}]
        project.open({"work": ["other.py", *others]})
        denial, _ = judge(project, command)
        assert closed in denial if closed else denial is None


def test_a_command_of_the_person_is_denied(locked):
    assert "approve" in judge(locked, "cd src; & phaselock.exe approve")[0]


def test_powershell_is_read_when_bash_starts_it(locked):
    denial = locked.hook("PreToolUse", tool_name="Bash", tool_input={"command": "pwsh -c 'ni src\\a.py'"}).denial
    assert "src/a.py" in denial
