import csv
import hashlib
import json
import random

import numpy as np
import pytest

import cbsum_tf
from cbsum_tf import InputError
from cbsum_tf.analysis.squad import read_squad
from cbsum_tf.storage.stored_model import load_model
from tests import forms
from tests.integration.test_scoring import summaries
from tests.reference import UNK, Reference
from tests.support import write_rows


def numpy_cells(model, text):
    """The reduced and the unreduced final cell state, for text that is cut into tokens already."""
    stored = load_model(model)
    reference, words = Reference(stored.weights, False), stored.vocabulary.words
    ids = [words.index(word) if word in words else UNK for word in text.split()]
    ends = []
    for direction, order in (("forward", ids), ("backward", ids[::-1])):
        state = [np.zeros(stored.config.model.hidden_size)] * 2
        for word in order:
            state = reference.lstm(f"encoder/layers/0/{direction}", reference.embed(word), state)
        ends.append(state[0])
    return {"reduced": reference.encode(ids)[1][0][0], "unreduced": np.concatenate(ends)}


def test_memory_similarity_reads_whole_articles(call, run, tmp_path):
    pairs = [
        ("the sea was calm . " * 20 + "its hold was filled with salt .", "it carries salt ."),
        ("a crowd watched zebras", "on monday"),
    ]
    rows = [{"text": a, "summary": s} for a, s in [*pairs, ("a " * 10**6, "too long")]]
    file = write_rows(tmp_path / "in.jsonl", rows)
    models, flags = [f"{run}@120", run], ["analyze", "memory", "--data", file, "--model"]
    report = json.loads(call(*flags, *models, "--json")[1])
    assert list(report["dropped"]) == ["longer than the limit of 200,000 characters"]
    for state in ("reduced", "unreduced"):
        for model, found in zip(models, report["models"], strict=True):
            cells = np.array([[numpy_cells(model, text)[state] for text in pair] for pair in pairs])
            cells /= np.linalg.norm(cells, axis=-1, keepdims=True)
            cosines = cells[:, 0] @ cells[:, 1].T
            assert found[state]["similarity"] == pytest.approx(np.trace(cosines) / 2, abs=1e-4)
            assert found[state]["mismatched"] == pytest.approx(
                np.trace(cosines[::-1]) / 2, abs=1e-4
            )
        for name, test in report["tests"][state].items():
            first, second = (found[state][name] for found in report["models"])
            assert test["difference"] == pytest.approx(first - second)
    assert "Mean cosines over 2 whole articles" in call(*flags, run)[1]


def test_length_repetition_and_novelty(call, tmp_path):
    predictions = summaries(
        tmp_path / "p.jsonl", one="Up we go.\nup we go .", two="Ferries ran late"
    )
    data = write_rows(
        tmp_path / "d.jsonl",
        [{"id": "two", "text": "Ferries ran"}, {"id": "one", "text": "So up we go. Now"}],
    )
    # The first summary has 8 tokens and the second 3.
    assert cbsum_tf.analyze_text(predictions, data) == {
        "count": 2,
        "tokens": 5.5,
        "repeated": pytest.approx(
            {"3-grams": 200 / 7, "4-grams": 100 / 5, "5-grams": 0, "sentences": 100 / 3}
        ),
        "novel": pytest.approx({"2-grams": 200 / 9, "3-grams": 300 / 7, "4-grams": 300 / 5}),
    }
    assert call("analyze", "text", "--predictions", predictions)[1].endswith(
        "33.33% of sentences\n"
    )


def test_cloze_saliency(call, tmp_path):
    def question(url, answer):
        entities = "@entity1:New York\n@entity2:Act II: Sea\n@entity3:Oslo"
        return f"{url}\n\n@entity1 context\n\n@placeholder query\n\n@entity{answer}\n\n{entities}"

    asked = [
        ("http://a", 1),
        ("http://a", 1),
        ("http://a", 2),
        ("http://b", 1),
        ("http://b", 3),
        ("http://c", 3),
    ]
    files = {f"q/test/{number}.question": question(*pair) for number, pair in enumerate(asked)}
    a, b = (hashlib.sha1(url).hexdigest() for url in (b"http://a", b"http://b"))
    texts = {a: "new york 's act ii : sea", b: "York is new in Oslofjord", "no questions": "Oslo"}
    flags = [
        "analyze",
        "saliency",
        "--questions",
        *forms.write_files(tmp_path, files),
        "--predictions",
    ]
    report = json.loads(call(*flags, summaries(tmp_path / "p.jsonl", **texts), "--json")[1])
    assert report["cloze"] == {"count": 2, "keywords": 4, "saliency": 50}
    assert "ids must be the SHA-1" in call(*flags, summaries(tmp_path / "p.jsonl", x="y"))[2]


def test_classifier_saliency(call, tmp_path):
    """In this toy SQuAD, every answer is the number after "cost"."""
    generator = random.Random(0)

    def paragraph():
        price, year = generator.sample(range(100, 999), 2)
        context = f"It opened in {year}. Tickets cost {price} crowns."
        answer = {"text": str(price), "answer_start": context.index(str(price))}
        return {"context": context, "qas": [{"answers": [answer]}]}

    squad = {"data": [{"paragraphs": [paragraph() for _ in range(100)]} for _ in range(8)]}
    (file,) = forms.write_files(
        tmp_path, {"squad.zip": forms.as_zip({"dev.json": json.dumps(squad)})}
    )
    assert [s.in_answer for s in read_squad(file)[0][:2]] == [
        [False] * 5,
        [False, False, True, False, False],
    ]
    references = summaries(
        tmp_path / "r.jsonl", **dict.fromkeys("abcd", "It opened in 555. Tickets cost 777 crowns.")
    )
    predictions = summaries(
        tmp_path / "p.jsonl", a="777", b="It opened in 555", c="crowns", d="7777"
    )
    flags = ["--predictions", predictions, "--references", references, "--squad", file, "--json"]
    report = json.loads(call("analyze", "saliency", *flags)[1])["classifier"]
    assert (report["keywords"], report["saliency"]) == (4, 25)
    baselines = {"always_salient": 200 / 11, "capitalised": 0}
    assert report["f1_on_squad"] == pytest.approx(
        {"classifier": 100, "classifier_on_lower_case": 100, **baselines}
    )


def test_a_sheet_is_blind_and_its_tally_undoes_the_shuffle(call, tmp_path):
    ids = [f"n{number}" for number in range(30)]
    first, second = (
        summaries(tmp_path / f"{word}.jsonl", **dict.fromkeys(ids, f"={word}"))
        for word in ("ours", "theirs")
    )
    data = write_rows(tmp_path / "d.jsonl", [{"id": key, "text": f"@{key}"} for key in ids])
    sheet, key = tmp_path / "sheet.csv", tmp_path / "key.json"
    flags = [
        "analyze",
        "ratings",
        "sheet",
        first,
        second,
        "--data",
        data,
        "--output",
        sheet,
        "--key",
        key,
    ]
    assert call(*flags, "--count", 12)[0] == 0
    assert "exists" in call(*flags)[2]
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["item", "article", "A", "B", "better (A, B or tie)"]
    assert sorted(row[2] for row in rows) == ["'=ours"] * 6 + ["'=theirs"] * 6
    assert all(row[1].startswith("'@") for row in rows)
    assert [row[1][2:] for row in rows] != ids[:12]

    # These verdicts are made up for the test: nine for ours, one for theirs, a tie and a blank.
    for row, winner in zip(rows, ["'=ours"] * 9 + ["'=theirs"], strict=False):
        row[4] = " a" if row[2] == winner else "B"
    rows[10][4] = "Tie"
    (filled,) = forms.write_files(
        tmp_path, {"filled.xlsx": forms.as_workbook([header, *rows[::-1]])}
    )
    report = json.loads(call("analyze", "ratings", "tally", filled, "--key", key, "--json")[1])
    assert [report[name] for name in ("first_wins", "second_wins", "ties", "unrated")] == [
        9,
        1,
        1,
        1,
    ]
    assert report["p"] == pytest.approx(2 * (1 + 10) / 2**10)
    assert cbsum_tf.tally_ratings([filled, filled], key) == report

    rows[0][4] = "both"
    sheet.write_text(forms.as_csv([header, *rows], delimiter=";"))
    with pytest.raises(InputError, match="line 2: the rating must be A, B or tie, not 'both'"):
        cbsum_tf.tally_ratings(sheet, key)
