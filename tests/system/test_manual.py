"""Runs the manual's examples as they are written, on generated files and with shrunken recipes."""

import contextlib
import csv
import json
import lzma
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import yaml

from cbsum_tf.cli.demo_corpus import generate_pairs
from cbsum_tf.config import loading
from cbsum_tf.config.loading import flat_values, load_config
from data_pipeline.readers.side_files import story_id
from tests import documents, forms
from tests.servers import cbsum_serve
from tests.support import ROOT, read_rows, write_rows

# In an order in which each page finds what the earlier ones made.
PAGES = (
    "data documents own-data cnn-dailymail training summarizing evaluation serving studies results "
    "performance"
)
# These install, need Docker, or take minutes; the tests of the wheel and of the scripts cover most.
NOT_RUN = ("pip", "make", "docker", "python", ".venv/bin/pytest")
# Studies and benchmarks have tests of their own.
SHORTENED = {"study": ["--dry-run"], "benchmark": ["--only=prepare"]}
SHRUNKEN = {
    "model": {"embedding_size": 8, "hidden_size": 8, "attention_size": 8},
    "train": {"tuned_kernels": False, "validation_pairs": 4, "validation_articles": 1},
    "decode": {"min_length": 2, "max_length": 6},
    "xe": {"steps": 2},
    "rl": {"steps": 1},
}


def blocks(page):
    return re.findall(r"(?ms)^ *```(sh|python|yaml)\n(.*?)^ *```", page.read_text(encoding="utf-8"))


def commands(script):
    """Each command's words, as the shell expands them."""
    programs = (*NOT_RUN, "cbsum", "curl", "saved_model_cli")
    stubs = "".join(
        f'{name}() {{ printf "%s\\0" {name} "$@"; printf "\\1"; }}\n' for name in programs
    )
    done = subprocess.run(["bash", "-ec", stubs + script], stdout=subprocess.PIPE, check=True)
    return [command.split("\0")[:-1] for command in done.stdout.decode().split("\1")[:-1]]


def shrink_recipes(folder):
    shutil.copytree(ROOT / "configs", folder)
    for name in ("paper", "small", "news", "news-more-rl", "fine-tune"):
        values = yaml.safe_load((folder / f"{name}.yaml").read_text(encoding="utf-8"))
        values["train"]["phases"] = ["rl" if name == "news-more-rl" else "xe"]
        for section, settings in SHRUNKEN.items():
            values[section] = values.get(section, {}) | settings
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(values))


def write_inputs(folder):
    """A file for each name that the manual uses."""
    pairs = [p | {"id": story_id(f"u{n}")} for n, p in enumerate(generate_pairs(120, 0))]
    table = [list(pair.values()) for pair in pairs]
    tickets = forms.as_csv([["id", "Description", "Subject"], *table])
    packed = lzma.compress(forms.as_json_lines(pairs[:40]).encode())
    answer = {
        "qas": [{"answers": [{"text": "5", "answer_start": 8}]}],
        "context": "It cost 5 pence.",
    }
    stories = {f"{p['id']}.story": f"{p['article']}\n\n@highlight\n\n{p['summary']}" for p in pairs}
    files = {
        "cbsum_tf/sample_article.txt": (ROOT / "cbsum_tf/sample_article.txt").read_bytes(),
        "article.txt": pairs[0]["article"],
        "report.pdf": documents.as_pdf(),
        "inbox/ferry.eml": documents.as_mail(),
        "pairs.csv": forms.as_csv([list(pairs[0]), *table]),
        "pairs.jsonl": forms.as_json_lines(pairs[:3]),
        "tickets.csv": tickets,
        "new.csv": tickets,
        "my_head.py": (ROOT / "tests/system/bag_of_words.py")
        .read_text()
        .replace("bag_of_words", "my_head"),
        "cnn_stories.tgz": forms.as_tar(dict(list(stories.items())[:3])),
        "dailymail_stories.tgz": forms.as_tar(dict(list(stories.items())[3:6])),
        "vectors.txt": "ferry 1 2 3 4 5 6 7 8\nthe 8 7 6 5 4 3 2 1\n",
        "vocab": "the 9\nferry 5\n",
        "dev-v1.1.json": json.dumps({"data": [{"paragraphs": [answer]}] * 8}),
    }
    for number, (split, short) in enumerate([("train",) * 2, ("validation", "val"), ("test",) * 2]):
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(pairs), folder / f"{split}-0.parquet")
        files[f"url_lists/all_{short}.txt"] = f"u{number}\nu{number + 3}\n"
        files[f"chunked/{short}_000.bin"] = forms.as_bin()
        files[f"news-{split}.tfrecord-0"] = forms.as_tfrecord(folder)
    for name in "train-dailymail validation-dailymail validation-cnn test see2017".split():  # noqa: SIM905
        files[f"{name}.jsonl.xz"] = packed
    for number in range(len(pairs)):
        question = f"u{number}\n\ncontext\n\nquery\n\n@entity1\n\n@entity1:ferry"
        files[f"cnn/questions/test/{number}.question"] = question
    forms.write_files(folder, files)


def write_what_people_bring(words):
    """Files that are made from an earlier command's output."""
    if "theirs.jsonl" in words:
        write_rows(Path("theirs.jsonl"), read_rows(Path("ours.jsonl")))
    if "filled.xlsx" in words:
        with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
            head, *rows = csv.reader(file)
        Path("filled.xlsx").write_bytes(forms.as_workbook([head, *([*r[:-1], "A"] for r in rows)]))


class Reader:
    """Follows the manual. Its servers take a free port, which stands for 8501."""

    def __init__(self, call, stack):
        self.call, self.stack, self.url = call, stack, None

    def run(self, program, *words):
        words = [re.sub(r"(http://)?127.0.0.1:8501", str(self.url), word) for word in words]
        write_what_people_bring(words)
        if program == "cbsum" and words[0] == "serve":
            self.url = self.stack.enter_context(cbsum_serve(*words[1:])).url
        elif program == "cbsum":
            words = [word for word in words if word != "--meteor" or shutil.which("java")]
            status, _, messages = self.call(*words, *SHORTENED.get(words[0], []))
            assert status == 0, (words, messages)
        elif program not in NOT_RUN:
            beside = Path(sys.executable).with_name(program)
            command = [beside if beside.exists() else program, *words]
            done = subprocess.run(command, capture_output=True, text=True, check=True)
            assert "summary" in done.stdout, (words, done.stdout)


@pytest.mark.skipif(not shutil.which("curl"), reason="the manual's examples need curl")
def test_the_examples_run(call, tmp_path, monkeypatch):
    pages = [ROOT / "README.md", *(ROOT / f"docs/{name}.md" for name in PAGES.split())]
    others = set(ROOT.glob("docs/*.md")) - {*pages, ROOT / "docs/keras.md"}  # test_keras.py runs it
    assert not any(map(blocks, others))
    shrink_recipes(tmp_path / "configs")
    monkeypatch.setattr(loading, "_CONFIGS", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    assert flat_values(load_config("paper"))["xe.steps"] == 2
    write_inputs(tmp_path)
    for page in pages:
        with contextlib.ExitStack() as stack:
            reader = Reader(call, stack)
            for language, code in blocks(page):
                if language == "python":
                    exec(code.replace("steps_per_epoch=100", "steps_per_epoch=2"), {})
                elif language == "yaml":
                    Path("study.yaml").write_text(code)
                    reader.run("cbsum", "study", "--config=study.yaml")
                for words in commands(code) if language == "sh" else ():
                    reader.run(*words)
