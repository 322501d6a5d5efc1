"""Reads the code blocks of the README and the docs, and follows them as a reader would.

A block that opens with a `# Needs …` line is only parsed. Every other block is run.
"""

import re
import shlex
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

import yaml

from slrkit.cli import main
from slrkit.recipes.recipe import load_recipe

ROOT = Path(__file__).parents[1]
PAGES = [
    path.relative_to(ROOT).as_posix()
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*.md")])
]
_BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.M)
_NEEDS = re.compile(r"(?:#!.*\n)?# Needs .*\b(data|GPUs?|camera|cluster|network|certificate)\b")
_NOT_CODE = ("csv", "json", "text")
_LEAST_RECIPE = {"features": {"keypoints": {"use": "auto"}}, "streams": {"a": {"use": "lite"}}}


@dataclass(frozen=True)
class Block:
    file: str
    language: str
    code: str

    def commands(self):
        """Yield each line's words, and the file that its output goes to."""
        for line in self.code.replace("\\\n", " ").splitlines():
            if words := shlex.split(line, comments=True):
                yield (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)


def blocks(text):
    return [Block(*found) for found in _BLOCK.findall(text)]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def follow(text, programs):
    """Save the files, run the commands and the Python in order, and return Python's names.

    `programs` has a function for each program, which takes its words and returns its output.
    """
    names = {"__name__": "notebook"}
    for block in blocks(text):
        if _NEEDS.match(block.code):
            _parse(block)
        elif block.file:
            Path(block.file).write_text(block.code, encoding="utf-8")
        elif block.language == "python":
            exec(block.code, names)
        elif block.language == "yaml":
            recipe = _LEAST_RECIPE | yaml.safe_load(block.code)
            Path("shown.yaml").write_text(yaml.safe_dump(recipe), encoding="utf-8")
            load_recipe("shown.yaml")
        elif block.language == "sh":
            _run(block, programs)
        else:
            assert block.language in _NOT_CODE, f"nothing runs a {block.language!r} block"
    return names


def _run(block, programs):
    for words, target in block.commands():
        if _is_left_to_ci(words):
            continue
        assert words[0] in programs, f"can't run {words}: open its block with '# Needs …'"
        output = programs[words[0]](*words[1:])
        if target:
            Path(target).write_text(output, encoding="utf-8")


def _is_left_to_ci(words):
    """Say whether .ci/run runs it: as a line of its own, as the README's set-up or as an extra."""
    if words[:2] == ["pip", "install"] and (extras := re.fullmatch(r"\.\[(.+)\]", words[-1])):
        known = tomllib.loads(read("pyproject.toml"))["project"]["optional-dependencies"]
        return set(extras[1].split(",")) <= set(known)
    lines = [line for line in read("README.md").splitlines() if line.startswith("python3 -m venv ")]
    lines += [line for line in read(".ci/run").splitlines() if line.startswith(".venv/")]
    return words in map(shlex.split, lines)


def _parse(block):
    if block.language == "python":
        compile(block.code, "page", "exec")
        return
    for words, _ in block.commands():
        if "slrkit" in words:
            name, *rest = words[words.index("slrkit") + 1 :]
            options = {option for each in main.commands[name].params for option in each.opts}
            assert {word for word in rest if word.startswith("--")} <= options, words
        elif words[0] == "python":
            assert (ROOT / words[1]).is_file(), words


def output_of(*words):
    done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, (words, done.stdout, done.stderr)
    return done.stdout
