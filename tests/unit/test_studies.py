import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import yaml

import cbsum_tf
from cbsum_tf.config.loading import load_config
from cbsum_tf.metrics import significance
from cbsum_tf.metrics.significance import interval, pooled_share
from cbsum_tf.studies import code_hash, scheduler
from cbsum_tf.studies.design import load_design
from cbsum_tf.studies.folder import StudyFolder
from cbsum_tf.studies.jobs import Grid
from cbsum_tf.studies.report import write_report
from cbsum_tf.studies.tables import TABLES
from data_pipeline import PreparedData
from data_pipeline.preparation.vocabulary import Entry, Vocabulary
from tests.integration.test_stored_formats import unpack
from tests.support import ROOT


def grid_of(tmp_path, **study):
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return Grid(load_design([tmp_path / "study.yaml"]))


def names(jobs, kind):
    return [job.name for job in jobs if job.kind == kind]


@pytest.mark.parametrize(("name", "runs"), [("paper", 12), ("small", 16)])
def test_a_bundled_study_has_every_row_and_trains_each_phase_once(name, runs):
    design = load_design([name])
    rows = {row.system for table in TABLES.values() for row in table.rows}
    assert design.systems.keys() == rows - {"see", "see-coverage"}
    phases = [job.rpartition("-")[2] for job in names(Grid(design).jobs, "train")]
    assert [phases.count(phase) for phase in ("xe", "coverage", "rl")] == [runs, 2, 4]
    for system in design.systems.values():
        assert system.config.decode == load_config("paper").decode
        assert system.config.xe == design.systems["pg"].config.xe
        assert not (system.config.xe.minutes or system.config.xe.patience)


def test_the_small_pg_big_exceeds_the_two_decoder_model():
    systems = load_design(["small"]).systems
    vocabulary = Vocabulary(Entry(str(number)) for number in range(7996))
    big, two = (
        cbsum_tf.ClosedBookModel(systems[name].config, vocabulary).count_params()
        for name in ("pg-big", "cbdec")
    )
    assert two < big < 1.05 * two


def test_each_row_follows_the_papers_protocol():
    systems = load_design(["paper"]).systems
    for number, table in TABLES.items():
        for config in (systems[row.system].config for row in table.rows if row.system in systems):
            assert ("coverage" in config.train.phases) == (number in ("2", "3", "9", "6.3"))
    articles = [TABLES[number].columns[0].measure for number in "123678"]
    assert articles == ["test", "test", "duc", "validation", "validation", "validation"]


def test_the_published_figures_are_the_papers(cnndm):
    paper = (cnndm.parent / "paper.txt").read_text(encoding="utf-8")
    tables = re.split(r"(?m)^Table (\d+):", paper)
    for text, number in zip(tables[::2], tables[1::2], strict=False):
        lines = [re.findall(r"\t(\d+\.\d+)", line) for line in text.splitlines()]
        printed = [tuple(map(float, line)) for line in lines if line]
        if number in TABLES:
            anonymised = [(35.46, 13.30, 32.65), (39.87, 15.82, 36.90)]
            expected = [row for row in printed if row not in anonymised]
            assert [row.paper for row in TABLES[number].rows] == expected, number


@pytest.fixture
def stored_study(tmp_path):
    """The results of the study `small`, as release 0.1 stored them."""
    return unpack("study-format-1.tar.xz", tmp_path)


def test_a_stored_study_opens_whole_and_is_marked_as_outdated(stored_study, monkeypatch):
    """A changed key would hide users' results too."""
    for name in ("INTERVAL_RESAMPLES", "TEST_RESAMPLES"):  # only the figures are compared
        monkeypatch.setattr(significance, name, 2)

    def figures(tables):
        return {
            (number, row["system"], column): cell["value"]
            for number, table in tables.items()
            for row in table["rows"]
            for column, cell in enumerate(row["cells"])
            if cell and row["system"] != "see-coverage"  # that row needs See et al.'s file
        }

    expected = figures(json.loads((stored_study / "tables.json").read_bytes()))
    report = cbsum_tf.study("small", output=stored_study, tables_only=True)
    assert expected and figures(report["tables"]) == pytest.approx(expected)
    assert "another version of the code: all rows." in Path(report["page"]).read_text("utf-8")
    assert len(report["plan"]) == len(cbsum_tf.study("small", dry_run=True)["plan"])


def test_the_manuals_tables_are_those_of_the_stored_study(tmp_path):
    folder = unpack("study-claim.tar.xz", tmp_path)
    report = cbsum_tf.study("claim", output=folder, tables_only=True)
    assert Path(report["page"]).read_bytes() == (ROOT / "docs/study/tables.md").read_bytes()


def test_the_paper_study_keeps_the_keys_of_its_first_release():
    grid = Grid(load_design(["paper"]))
    assert grid.measures["cbdec-coverage-rl", "test"][0].key == "80968105cd"


def test_the_claim_study_compares_three_seeds_with_and_without_trigram_blocking():
    grid = Grid(load_design(["claim"]))
    assert [len(names(grid.jobs, kind)) for kind in ("train", "memory", "decode")] == [6, 6, 12]
    assert not any(system.config.model.tie_embeddings for system in grid.design.systems.values())
    plain, blocked = (grid.measures["cbdec", measure][2] for measure in ("test", "blocked"))
    assert blocked.needs["model"] is plain.needs["model"] is grid.measures["cbdec", "loss"][2]
    assert blocked.settings["changes"] == plain.settings["changes"] | {"decode.no_repeat_ngram": 3}


def test_a_row_is_named_for_the_gamma_that_its_system_has():
    def row(study):
        (found,) = (r for r in load_design([study]).tables["5"].rows if r.system == "cbdec")
        return found.label, found.paper

    assert row("small") == ("γ = 2/3", (0.889,))
    assert row("claim") == ("γ = 1/3", ())


@pytest.mark.parametrize(
    ("file", "addition", "kinds"),
    [
        ("cbsum_tf/model/losses.py", "X = 1", {"train", "decode", "memory", "text"}),
        ("cbsum_tf/metrics/rouge.py", "X = 1", {"decode", "text"}),
        ("cbsum_tf/model/losses.py", "# A comment.", set()),
        ("cbsum_tf/serving/server.py", "X = 1", set()),
        ("head.py", "X = 1", {"train", "decode", "memory", "text"}),
    ],
)
def test_jobs_are_done_again_when_their_code_changes(file, addition, kinds, tmp_path, monkeypatch):
    for package in ("cbsum_tf", "data_pipeline"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(code_hash, "ROOT", tmp_path)
    (tmp_path / "head.py").touch()
    design = grid_of(
        tmp_path, systems={"cbdec": {"set": {"model.auxiliary_decoder": "own"}}}
    ).design
    before, folder = Grid(design, [tmp_path / "head.py"]), StudyFolder(tmp_path / "out")
    for job in before.jobs:
        folder.save(job, {"version": 1})
    folder.product(before.jobs[0]).mkdir(parents=True)

    with (tmp_path / file).open("a") as source:
        source.write(f"{addition}\n")
    left = scheduler.jobs_left(Grid(design, [tmp_path / "head.py"]), folder, [])
    assert {job.kind for job in left} == kinds
    for job in left:
        assert folder.result(job)["is_outdated"]
        assert not (folder.product(job) and folder.product(job).exists())
        folder.save(job, {"version": 2})
        assert (folder.result(job)["version"], folder.result(job)["is_outdated"]) == (2, False)
    assert all(folder.result(job)["version"] == 1 for job in before.jobs)


def test_only_the_settings_that_matter_make_a_new_job(tmp_path):
    def keys(kind, **settings):
        grid = grid_of(tmp_path, set=settings, systems={"pg-rl": {"phases": ["xe", "rl"]}})
        return [job.key for job in grid.jobs if job.kind == kind]

    xe, rl = keys("train")
    assert keys("train", coverage={"steps": 7}, train={"batch_size": 16}) == [xe, rl]
    assert [k in (xe, rl) for k in keys("train", loss={"rl_weight": 0.5})] == [True, False]
    assert not {xe, rl} & {*keys("train", xe={"steps": 7})}
    # RL's best checkpoint goes by ROUGE, and so depends on the search.
    assert [k in (xe, rl) for k in keys("train", decode={"beam_size": 1})] == [True, False]
    assert keys("decode", decode={"beam_size": 1}) != keys("decode")


def test_what_a_new_job_needs_is_made_again(tmp_path):
    grid = grid_of(tmp_path, systems={"pg-coverage": {"phases": ["xe", "coverage"]}})
    folder = StudyFolder(tmp_path / "out")
    for job in scheduler.jobs_left(grid, folder, []):
        folder.save(job, {})
    assert scheduler.jobs_left(grid, folder, []) == []
    again = scheduler.jobs_left(grid, folder, ["duc"])
    assert [job.kind for job in again] == ["train", "train", "decode"]
    folder.product(again[1]).mkdir(parents=True)
    assert scheduler.jobs_left(grid, folder, ["duc"]) == again[2:]


def test_a_run_that_is_made_again_keeps_the_result_that_its_scores_go_with(tmp_path):
    job, folder = grid_of(tmp_path, systems={"pg": {}}).jobs[0], StudyFolder(tmp_path / "out")
    for best_step in (5, 6):
        folder.save(job, {"best_step": best_step})
    assert folder.result(job)["best_step"] == 5


def test_each_job_gets_one_of_the_visible_gpus(monkeypatch):
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [kind] * 3)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4, 6,7")
    assert scheduler.slots(2) == [{"CUDA_VISIBLE_DEVICES": name} for name in "46"]
    with pytest.raises(cbsum_tf.InputError, match="sees 3, not 4"):
        scheduler.slots(4)


def test_the_tables_tell_the_spread_of_articles_from_that_of_seeds(tmp_path):
    systems = {"pg": {"seeds": [0, 1, 2]}, "cbdec": {"seeds": [3, 4, 5]}, "pg-big": {"seeds": 6}}
    grid, folder = grid_of(tmp_path, systems=systems), StudyFolder(tmp_path)
    articles = np.tile([20.0, 40.0], 200)
    for system, shifts in (("pg", (-2, 0, 2)), ("cbdec", (-1, 1, 3))):
        for job, shift in zip(grid.measures[system, "validation"].values(), shifts, strict=True):
            figures, each = {"rouge1": 30 + shift}, {"rouge1": list(articles + shift)}
            folder.save(job, {"count": 400, "figures": figures, "each": each})
    cell = write_report(grid, folder)["7"]["rows"][-1]["cells"][0]
    assert cell["interval"] == pytest.approx([31 - 0.98, 31 + 0.98], abs=0.1)  # 1.96 · 10 / √400
    assert cell["test"]["p_over_seeds"] == pytest.approx(0.5734, abs=1e-4)  # t = √(3/8), 4 degrees
    page = (tmp_path / "tables.md").read_text(encoding="utf-8")
    assert re.search(
        r"cbdec \| 3 \| 31.00 ±\S+ \| 38.87 / 16.93 / 35.38 \| pg .* <0.001 \| 0.57 ", page
    )
    assert "| ROUGE-1, validation | cbdec | 29.00, 31.00, 33.00 | 2.00 |" in page
    assert "400 articles. No result yet: pg-big." in page
    assert "There are no results on DUC-2002, which `--duc` gives." in page


def test_a_pooled_share_has_the_interval_of_resampled_ratios():
    generator = np.random.default_rng(0)
    wholes = generator.integers(0, 80, 1000)
    parts = generator.binomial(wholes, wholes / 100)
    values = pooled_share(parts, wholes)
    assert values.mean() == pytest.approx(parts.sum() / wholes.sum())
    draws = generator.integers(0, 1000, (4000, 1000))
    ratios = parts[draws].sum(1) / wholes[draws].sum(1)
    assert interval(values) == pytest.approx(np.percentile(ratios, [2.5, 97.5]), abs=0.002)


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ("[1]", "a study must have keys"),
        ("a: [", "not valid YAML"),
        ("meteor: true", "has no systems"),
        ("extends: study.yaml", "extends itself"),
        ("extends: large", "neither a file nor one of claim, paper, small"),
        ("{extends: small, seeds: [1]}", "unknown key seeds"),
        ("{extends: small, articles: all}", "articles must be a whole number, not 'all'"),
        ("{extends: small, articles: 1}", "articles must be at least 2"),
        ("{extends: small, set: {xe.step: 1}}", "unknown key xe.step; did you mean xe.steps"),
        ("{extends: small, tables: [4]}", "10, 6.3, loss, blocked, not '4'"),
        ("systems: {../x: {}}", "name systems with letters"),
        ("systems: {pg: 3}", "systems.pg must have keys"),
        ("systems: {pg: {seeds: [a]}}", "train.seed must be a whole number"),
        ("systems: {pg: {phases: [rl, xe]}}", "in that order"),
        ("systems: {pg: {config: [nothing]}}", "nothing: is neither a file"),
        ("systems: {pg: {encoder_from: pg}}", "must name a trained system before it"),
        ("systems: {pg: {config: ablations/fixed-encoder}}", "needs encoder_from"),
        ("systems: {mine: {}}", "systems.mine: is none of the paper's rows"),
        ("systems: {mine: {tables: [4]}}", "not '4'"),
        ("systems: {see: {predictions: {test: gone}}}", "gone: no such file"),
        ("systems: {see: {predictions: {train: study.yaml}}}", "not 'train'"),
        ("systems: {see: {predictions: {test: study.yaml}, seeds: [1]}}", "takes no seeds"),
    ],
)
def test_a_wrong_study_file_is_refused_by_name(call, tmp_path, study, message):
    (tmp_path / "study.yaml").write_text(study)
    status, _, error = call("study", "--config", tmp_path / "study.yaml", "--dry-run")
    assert status == 2 and message in error and str(tmp_path) in error


def test_what_would_fail_late_is_refused_at_once(call, tmp_path, data, pairs_file):
    grid_of(tmp_path, systems={"pg-big": {}})
    out, other = tmp_path / "out", tmp_path / "other"
    cbsum_tf.prepare(pairs_file, other, seed=1)
    with StudyFolder(out).lock(PreparedData(data)):
        for flags, message in [
            (["small", "--data", data, "--output", out], "has no 'test' split"),
            (["--data", data], "needs --output"),
            (["--data", data, "--output", "ram://out"], "ram://out: a study must be on a local"),
            (["--data", data, "--output", data], "exists and is not a study"),
            (["--data", data, "--output", out], "another process"),
            (["--data", data, "--output", out, "--jobs=0"], "at least 1"),
            (["--data", data, "--output", out, "--duc", tmp_path / "gone"], "no such file"),
            (["--data", other, "--output", out], "has results on other data"),
            (["--output", data, "--tables-only"], "is not a study's folder"),
        ]:
            status, _, error = call("study", "--config", tmp_path / "study.yaml", *flags)
            assert status == 2 and message in error
