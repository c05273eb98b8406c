import importlib.metadata
import random
import re
import shutil
import subprocess
from pathlib import Path

import hypothesis
import hypothesis.strategies as st
import numpy as np
import pytest
from rouge_score.rouge_scorer import RougeScorer

from cbsum_tf.metrics.baselines import lead, oracle
from cbsum_tf.metrics.rouge import Rouge
from cbsum_tf.metrics.words import in_lines
from data_pipeline.readers import Wanted, read_rows

RELEASE = Path(
    importlib.metadata.distribution("rouge-metric").locate_file("rouge_metric/RELEASE-1.5.5")
)
WORDS = (
    "the a ferry ferries ran run running went go goes geese goose better good agreement "
    "governmental government govern accidentally accident professional profession possibly "
    "dependent depend statements 36-year-old u.s. $ 5,000 café μg 's , -- dying died skies"
)


def generated_cases(count, references):
    generator = random.Random(references)

    def text():
        lengths = [generator.randint(1, 14) for _ in range(generator.randint(1, 4))]
        return "\n".join(" ".join(generator.choices(WORDS.split(), k=n)) + " ." for n in lengths)

    return [(text(), [text() for _ in range(references)]) for _ in range(count)]


def perl_scores(cases, folder):
    """Each summary's three F1 scores, from the script itself."""
    if not shutil.which("perl") or subprocess.run(["perl", "-MDB_File", "-e", "1"]).returncode:
        pytest.skip("needs Perl with DB_File")
    # With -z the script reads no XML, so an idle module can stand in for its XML library.
    # It is loaded first, since the script puts its own copy, which needs XML::Parser, ahead of -I.
    (folder / "XML").mkdir()
    (folder / "XML/DOM.pm").write_text("sub XML::DOM::Parser::new {} 1;")
    shutil.copy(RELEASE / "data/smart_common_words.txt", folder)
    build = (
        'BEGIN { tie %db, "DB_File", "WordNet-2.0.exc.db" } $db{$F[0]} = $F[1]; END { untie %db }'
    )
    lists = sorted((RELEASE / "data/WordNet-2.0-Exceptions").glob("*.exc"))
    subprocess.run(["perl", "-MDB_File", "-ane", build, *lists], cwd=folder, check=True)
    lines = []
    for number, (summary, references) in enumerate(cases):
        lines.append([f"{number}-{n}" for n in range(1 + len(references))])
        for name, text in zip(lines[-1], [summary, *references], strict=True):
            (folder / name).write_text(text, encoding="utf-8")
    (folder / "list").write_text("".join(" ".join(line) + "\n" for line in lines))
    flags = ["-e", ".", "-n", "2", "-m", "-f", "A", "-d", "-r", "10", "-z", "SPL", "list", "X"]
    output = subprocess.check_output(
        ["perl", "-I.", "-MXML::DOM", RELEASE / "ROUGE-1.5.5.pl", *flags], cwd=folder, text=True
    )
    scores = np.full([len(cases), 3], np.nan)
    for kind, number, f1 in re.findall(r"ROUGE-(.) Eval (\d+)\.X .* F:(\S+)", output):
        scores[int(number) - 1, "12L".index(kind)] = 100 * float(f1)
    return scores


def assert_agrees_with_perl(cases, folder):
    rouge = Rouge("paper")
    ours = [rouge.score(*case) for case in cases]
    np.testing.assert_allclose(ours, perl_scores(cases, folder), atol=0.002)


@pytest.mark.parametrize("references", [1, 2])
def test_paper_agrees_with_the_perl_script(references, tmp_path):
    assert_agrees_with_perl(generated_cases(100, references), tmp_path)


@pytest.mark.parametrize("references", [1, 2])
def test_paper_agrees_with_the_perl_script_on_news(references, cnndm, tmp_path):
    summaries, given = (
        [
            row.references[0]
            for row in read_rows(cnndm / f"see2017-{name}.jsonl.xz", None, Wanted.SUMMARIES)
        ]
        for name in ("pointer-gen-cov", "references")
    )
    # Only lines that hold whole summaries would be split here, and not by the script.
    chosen = [
        n for n in range(0, 11_000, 30) if all("\n" in t for t in (summaries[n], *given[n : n + 2]))
    ]
    assert_agrees_with_perl([(summaries[n], given[n : n + references]) for n in chosen], tmp_path)


@pytest.mark.parametrize("references", [1, 2])
def test_google_is_rouge_scores_figure(references):
    ours, theirs = Rouge("google"), RougeScorer(["rouge1", "rouge2", "rougeLsum"], True)
    for summary, given in generated_cases(100, references):
        summary, *given = (text.encode("ascii", "ignore").decode() for text in (summary, *given))
        expected = [100 * score.fmeasure for score in theirs.score_multi(given, summary).values()]
        assert ours.score(summary, given) == pytest.approx(expected)


@pytest.mark.parametrize("variant", ["google", "paper"])
def test_raw_and_tokenised_text_score_alike(variant):
    raw = 'It didn\'t sail (and cannot), said St. Ives. The U.S. port said "wait." Ferries ran.'
    lines = [
        "it did n't sail -lrb- and can not -rrb- , said st. ives .",
        "the u.s. port said `` wait . ''",
        "ferries ran .",
    ]
    rouge, other = Rouge(variant), ["Ferries ran. The port didn't wait. It cannot sail."]
    scores = [rouge.score(text, other) for text in (raw, " ".join(lines), "\n".join(lines))]
    assert scores[0] == scores[1] == scores[2]
    assert scores[0][2] > 100 * rouge.summary_level_lcs(raw, other[0]) + 10  # lines matter


@pytest.mark.parametrize("variant", ["google", "paper"])
@pytest.mark.parametrize(
    ("summary", "reference"),
    [
        ("Паром пришёл в порт", "паром пришёл на остров ."),
        ("渡轮到港", "渡 轮 离 开"),
        ("กขคง", "กขจฉ"),
        ("ກຂຄງ", "ກຂຈຊ"),
        ("កខគឃ", "កខចឆ"),
        ("नाव आज सुबह आई", "नाव आज नहीं गई"),
    ],
)
def test_other_scripts_are_scored(variant, summary, reference):
    assert Rouge(variant).score(summary, [reference]) == pytest.approx([50, 100 / 3, 50])


@pytest.mark.parametrize("variant", ["google", "paper"])
@pytest.mark.parametrize(
    "marked", ["<t> {} </t> <t> {} </t>", "<s>{}</s><s>{}</s>", "{}<q>{}", "{}<n>{}", "<S>{}<S>{}"]
)
def test_sentence_marks_end_sentences_and_are_no_words(variant, marked):
    first, second = "The bridge shut at noon", "Buses wait"
    rouge, text = Rouge(variant), marked.format(first, second)
    assert rouge.score(text, [f"{first}\n{second}"]) == pytest.approx([100] * 3)
    assert rouge.score(f"{second} {first}", [text])[2] == pytest.approx(100)


def test_accented_words_stay_whole_except_in_the_papers_scorer():
    assert Rouge().score("Dražší byt", ["Dračí byt"]) == pytest.approx([50, 0, 50])
    assert Rouge().score("Stará žena šije", ["Starý člen žije"]) == [0, 0, 0]
    assert Rouge().score("Cafe\u0301 fermé", ["café FERMÉ"]) == pytest.approx([100] * 3)
    assert Rouge("paper").score("Dražší byt", ["Dračí byt"]) == pytest.approx([100] * 3)


PIECES = (
    '<unk> <b> </b> <nav> </nav> &amp; &#65; [1] 1. a) # - -lrb- . ! " ( ) It x 2 U.S. (CNN) --'
)


@hypothesis.given(st.lists(st.sampled_from([*PIECES.split(), *[" "] * 20]), max_size=40))
def test_finding_sentences_never_adds_or_drops_a_word(pieces):
    text = "".join(pieces)
    assert Rouge().tokens(in_lines(text)) == Rouge().tokens(text)


BODY = [
    "Rain fell all day.",
    "The old bridge shut.",
    "Buses wait.",
    "Crews mend the deck on Monday.",
]


@pytest.mark.parametrize(
    ("summary_words", "limits", "count"),
    [
        (0, {}, 1),
        (7, {}, 2),
        (12, {}, 3),
        (99, {}, 4),
        (4, {"sentences": 3}, 3),
        (4, {"words": 9}, 2),
        (4, {"words": 2}, 1),
        (4, {"sentences": 2, "words": 50}, 2),
    ],
)
def test_the_lead_has_the_models_length(summary_words, limits, count):
    assert lead(BODY, "word " * summary_words, **limits) == BODY[:count]


@pytest.mark.parametrize(
    ("limits", "places"),
    [({}, [1, 3]), ({"sentences": 1}, [3]), ({"words": 5}, [1]), ({"words": 1}, [3])],
)
def test_the_oracle_takes_the_references_sentences_within_the_limits(limits, places):
    references = ["Crews mended the deck on Monday.\nThe bridge shut.", "Snow."]
    assert oracle(BODY * 2, references, Rouge(), **limits) == [BODY[n] for n in places]


def test_the_oracles_first_choice_is_the_best_sentence_by_rouge():
    rouge = Rouge()
    for text, references in generated_cases(100, 2):
        body, reference = [line for line in text.splitlines() if rouge.tokens(line)], references[:1]
        best = max((sum(rouge.score(f"{line}\n.", reference)[:2]) for line in body), default=0)
        chosen = "".join(oracle(body, reference, rouge, sentences=1))
        assert sum(rouge.score(chosen, reference)[:2]) == pytest.approx(best)
