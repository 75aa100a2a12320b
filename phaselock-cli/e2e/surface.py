"""Lists the names that programs can rely on: in C, in Python, on the command line and in JSON.

Each part is a set of one-line facts, so a release keeps its promise when its set contains the earlier one.
Run as a script, this prints the file that a release adds to `frozen/surface/`.
"""

import ctypes
import inspect
import json
import re
import tempfile
from pathlib import Path

import phaselock
from harness import BINARY, TOOLS, WORKSPACE, Project
from tour import tour


def c_facts():
    """The header's types and constants, and each of its functions that the library exports."""
    header = (WORKSPACE / "phaselock-ffi/include/phaselock.h").read_text()
    header = " ".join(re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL).split())
    library = ctypes.CDLL(str(BINARY.parent / "libphaselock.so"))
    yield from re.findall(r"PHASELOCK_\w+ = \d+", header)
    yield from re.findall(r"(Phaselock\w+);", header)
    for result, name, parameters in re.findall(r"(\w[\w *]*?)\b(phaselock_\w+)\((.*?)\);", header):
        # A caller depends on the types of the parameters, and not on their names.
        types = re.sub(r" ?(?<=[ *])\w+(?=,|$)", "", parameters)
        if hasattr(library, name):
            yield f"{name}({types}) returns {result.split('__cplusplus')[-1].strip()}"


def parameter_facts(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name == "self" or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if parameter.kind != parameter.POSITIONAL_ONLY:
            yield f"{name} takes {parameter.name} by name"
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"{name} takes {parameter.name} at position {position}"
        if parameter.default is not parameter.empty:
            yield f"{name} may omit {parameter.name}"


def class_facts(name, kind):
    bases = [base for base in kind.__mro__[1:-1] if base.__module__ == "builtins" or base.__name__ in phaselock.__all__]
    yield from (f"{name} is a {base.__name__}" for base in bases)
    yield from (f"{name}.{field}" for field in getattr(kind, "__dataclass_fields__", ()))
    ours = [base for base in kind.__mro__ if base.__module__.startswith("phaselock")]
    for member in {member for base in ours for member in vars(base)}:
        value = getattr(kind, member, None)
        is_method = inspect.isfunction(value) or inspect.ismethod(value)
        if not member.startswith("_") or member in ("__init__", "__len__", "__iter__", "__enter__", "__exit__"):
            yield f"{name}.{member}{'()' if is_method else ''}"
            if is_method:
                yield from parameter_facts(f"{name}.{member}()", value)


def python_facts():
    for name in [*phaselock.__all__, "__version__"]:
        value = getattr(phaselock, name)
        yield name
        if inspect.isclass(value):
            yield from class_facts(name, value)
        elif callable(value):
            yield from parameter_facts(f"{name}()", value)


def help_entries(text, heading):
    """The commands, arguments or options under one heading of `--help`, each with its description."""
    section = re.search(rf"^{heading}:\n(.*?)(?=^\S|\Z)", text, re.DOTALL | re.MULTILINE)
    return [entry.strip() for entry in re.split(r"\n(?= {2,6}\S)", section[1])] if section else []


def choices(entry):
    """Help lists the allowed values on one line, or one to a line when they have descriptions."""
    inline = re.search(r"\[possible values: (.*?)\]", entry)
    return inline[1].split(", ") if inline else re.findall(r"^ +- ([\w-]+)", entry, re.MULTILINE)


def command_facts(project, *words):
    text, command = project.ok(*words, "--help"), " ".join(["phaselock", *words])
    yield command
    for position, entry in enumerate(help_entries(text, "Arguments"), 1):
        yield f"{command} <argument {position}>"
        yield from (f"{command} <argument {position}> {choice}" for choice in choices(entry))
    for entry in help_entries(text, "Options"):
        spelling = re.split(r"\s\s|\n", entry)[0]
        for flag in re.findall(r"(?<!\S)--?[\w-]+", spelling):
            yield f"{command} {flag}{' <value>' if '<' in spelling else ''}"
            yield from (f"{command} {flag} {choice}" for choice in choices(entry))
    for name in (entry.split()[0] for entry in help_entries(text, "Commands")):
        if name != "help":
            yield from command_facts(project, *words, name)


def keys(value, above=""):
    """The path of every key in a JSON value, such as `.hits[].id`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{above}.{key}"
            yield from keys(inner, f"{above}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys(inner, f"{above}[]")


def json_facts(project):
    """`project` does not exist yet, and its per-user folder holds the model."""
    for source, status, value in tour(project):
        yield f"{source} ends with {status}"
        yield from (f"{source} has {key}" for key in keys(value))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        packer = Project(Path(scratch, "packer"), home).create({}, "--no-packs", "--model", TOOLS / "model")
        parts = {
            "c": c_facts(),
            "python": python_facts(),
            "commands": command_facts(packer),
            "json": json_facts(Project(Path(scratch, "shop"), home)),
        }
        print(json.dumps({name: sorted(set(facts)) for name, facts in parts.items()}, indent=0))
