import csv
import io
import json
import re
import shutil
import subprocess
from itertools import combinations

import numpy as np
import pytest
from markdown_it import MarkdownIt

import slrkit
from made_up_runs import AWKWARD, noisy_scores, write_run


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    rng = np.random.default_rng(0)
    labels = np.arange(70) % len(AWKWARD)
    streams = {name: noisy_scores(labels, len(AWKWARD), 1, rng) for name in ("a", "b_1", "c")}
    return write_run(tmp_path_factory.mktemp("run"), AWKWARD, labels, streams), labels, streams


def test_every_subset_has_the_accuracy_of_its_mean(made_up):
    folder, labels, streams = made_up
    expected = {
        " + ".join(subset): np.mean(sum(streams[name] for name in subset).argmax(1) == labels)
        for size in (1, 2, 3)
        for subset in combinations(streams, size)
    }
    measured = {row["streams"]: row["top1"] for row in slrkit.ablate(folder).rows}
    assert measured == pytest.approx(expected)


def test_a_fitted_fusion_is_fitted_anew_for_each_subset(toy_recipe, small_demo, tmp_path):
    weak = {"use": "finger_tips", "epochs": 1}
    settings = {"fusion.use": "weighted", "streams.weak": weak, "streams.raw": weak | {"epochs": 0}}
    whole = slrkit.run(toy_recipe, data=small_demo, out=tmp_path / "whole", settings=settings)
    del settings["streams.weak"]
    part = slrkit.run(toy_recipe, data=small_demo, out=tmp_path / "part", settings=settings)
    [row] = [row for row in slrkit.ablate(whole).rows if row["streams"] == "tips + raw"]
    test, val = (part.metrics["splits"][split]["fused"] for split in ("test", "val"))
    assert (row["top1"], row["top5"], row["val_top1"]) == (test["top1"], test["top5"], val["top1"])


def test_many_streams_are_shown_alone_and_left_out(tmp_path):
    rng = np.random.default_rng(0)
    streams = {f"s{n}": noisy_scores([0, 1], 2, 1, rng) for n in range(20)}
    table = slrkit.ablate(write_run(tmp_path, "ab", [0, 1], streams))
    assert [row["streams"].count("+") for row in table.rows] == [0] * 20 + [18] * 20 + [19]
    assert "not every subset" in " ".join(table.notes)


def test_the_breakdown_counts_each_streams_hits_for_each_signer(made_up, cli):
    folder, labels, streams = made_up
    rows = json.loads(cli("ablate", folder, "--by", "signer", "--json").stdout)["rows"]
    [row] = [row for row in rows if row["signer"] == "s3"]
    assert (len(rows), row["clips"]) == (40, 2)
    for name, probs in streams.items():
        assert row[f"top1_{name}"] == np.mean(probs[[3, 43]].argmax(1) == labels[[3, 43]])


def test_glosses_stay_text_in_csv(made_up, cli):
    text = cli("ablate", made_up[0], "--by", "gloss", "--format", "csv").stdout_bytes.decode()
    rows = list(csv.DictReader(io.StringIO(text)))
    assert {row["gloss"] for row in rows} == {*AWKWARD, "'=1+1"} - {"=1+1"}
    assert all(float(r["interval_low"]) <= float(r["top1"]) for r in rows)
    assert {row["caveat"] for row in rows} == {"Made-up scores."}


def test_glosses_stay_text_in_markdown(made_up):
    text = slrkit.ablate(made_up[0], by="gloss").to_markdown()
    tokens = MarkdownIt().enable("table").parse(text)
    cells = [tokens[at + 2].children for at, token in enumerate(tokens) if token.type == "tr_open"]
    assert {piece.type for cell in cells for piece in cell} == {"text"}
    assert {"".join(piece.content for piece in cell) for cell in cells[1:]} == set(AWKWARD)


def test_glosses_stay_text_in_latex(made_up):
    text = slrkit.ablate(made_up[0], by="gloss").to_latex()
    body = text.partition("\\midrule")[2].partition("\\bottomrule")[0]
    assert {line.split(" & ")[0].strip() for line in body.strip().splitlines()} == {
        r"\textless{}b\textgreater{}x\textless{}/b\textgreater{}",
        "=1+1",
        r"50\%\_\&",
        "手话",
        r"{[}a{]}\textbar{}{`}{*}b{*}{`}",
        r"\textbackslash{}end\{table\}\#\$\textasciicircum{}\textasciitilde{}",
        "a-{}-b",
    }
    assert "Made-up scores." in text and not re.search(r"(?<!\\)[%_]", text)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(made_up, tmp_path):
    tables = "".join(slrkit.ablate(made_up[0], by=by).to_latex() for by in (None, "gloss"))
    preamble = r"\documentclass{article}\usepackage{booktabs}"
    # pdfTeX has no Chinese font.
    preamble += r"\DeclareUnicodeCharacter{624B}{?}\DeclareUnicodeCharacter{8BDD}{?}"
    document = preamble + r"\begin{document}" + tables + r"\end{document}"
    (tmp_path / "t.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("damage", "words", "expected"),
    [
        (lambda r: (r / "metrics.json").unlink(), [], "is not a finished run"),
        (lambda r: (r / "metrics.json").write_text("[]"), [], "metrics.json is missing or damaged"),
        (lambda r: (r / "metrics.json").write_text('{"format": 2}'), [], "Upgrade slrkit"),
        (lambda r: (r / "scores.safetensors").write_text("x"), [], "safetensors is missing or"),
        (lambda r: (r / "recipe.yaml").write_text("a: 1"), [], "recipe.yaml is missing or"),
        (lambda r: None, ["--split", "val"], "has no val scores"),
        (lambda r: None, ["--fusion", "maen"], "Did you mean 'mean'?"),
        (lambda r: None, ["--fusion", "weighted"], "needs validation clips"),
        (lambda r: None, ["--recipes"], "no installed recipe"),
    ],
)
def test_a_faulty_run_or_call_gets_one_message(made_up, damage, words, expected, tmp_path, cli):
    damage(shutil.copytree(made_up[0], tmp_path / "run"))
    done = cli("ablate", tmp_path / "run", *words)
    assert (done.exit_code, done.stdout, done.stderr.count("Error:")) == (2, "", 1)
    assert expected in done.stderr
