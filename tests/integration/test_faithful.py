"""The faithful style, through the bundled model. All sample texts are model-written."""

import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cbsum_tf
from cbsum_tf.cli.demo_corpus import generate_pairs
from cbsum_tf.cli.demonstration import SAMPLE
from cbsum_tf.inference.session import Session, as_rows
from cbsum_tf.storage.export_folder import find_version, model_path
from data_pipeline.text.sentences import body_sentences, split_sentences
from tests.texts import TEXTS

ARTICLE = SAMPLE.read_text(encoding="utf-8")
LEAD = "A landslide closed the coast road between Arden and Port Sall on Sunday."
REST = (
    "About 300 drivers a day must take a detour through the hills. "
    "Buses will run on a reduced timetable until the spring. "
    "Shops in both towns expect to lose a third of their trade."
)


@pytest.fixture(scope="module")
def bundled():
    return cbsum_tf.Summarizer.load()


def every_length(summarizer, article):
    """The lines of the default summary, and of those of one to five sentences."""
    lengths = [{}, *({"sentences": count} for count in range(1, 6))]
    return [summarizer.summarize(article, **length).split("\n") for length in lengths]


def visible(text):
    return "".join(c for c in text if not c.isspace() and unicodedata.category(c)[0] != "M")


# What may be missing from a line, of all that `TEXTS` is made of.
CUTS = (
    r"^[^()]*\([\w.]+\)-*",
    r"^[A-Z][\w.,]+--",
    r"^(?:[-*+–—•·]|[\d.]+[.)]|\(\d+\))",
    r"^(?:But|However,)",
    r"\^?\[7\]",
    r"(?<=[.!?\"”’])\^?\d[\d,-]*$",
    r"\((?:pictured|left|£3m)\)",
    r",54,",
)


def is_cut_from(line, sentence):
    """Whether deleting some matches of `CUTS` from the sentence gives the line."""
    if line.lower() == sentence.lower():
        return line[1:] == sentence[1:]
    return len(line) < len(sentence) and any(
        is_cut_from(line, sentence[: cut.start()] + sentence[cut.end() :])
        for pattern in CUTS
        for cut in re.finditer(pattern, sentence)
    )


@settings(max_examples=120)
@given(st.lists(TEXTS, min_size=1, max_size=3), st.sampled_from([{}, {"sentences": 100}]))
def test_each_line_is_its_sentence_less_listed_cuts(bundled, texts, length):
    for text, result in zip(texts, bundled.results(texts, **length), strict=True):
        assert (result.status == "ok") == bool(result.summary)
        lines = result.summary.split("\n") if result.summary else []
        sentences = iter(map(visible, body_sentences(text)))
        for line, (start, end) in zip(lines, result.spans, strict=True):
            assert any(is_cut_from(visible(line), sentence) for sentence in sentences)
            assert is_cut_from(visible(line), visible("".join(split_sentences(text[start:end]))))


@pytest.mark.parametrize(
    "sentence",
    [
        "Engineers dismissed claims that the road will stay shut for two years.",
        "Unless the rain stops, the whole cliff could fall into the sea, surveyors said.",
        "Readings of -4.5C and −12% were logged (but not confirmed) at the site.",
        "Sensor values[1] to [3] stayed in the range [0, 1].",
        "But for a faulty drain, the slope would have held.",
        "Repairs will cost $2m ($1m in 2019), though only if tests allow.",
    ],
)
def test_no_claim_loses_a_part(bundled, sentence):
    summaries = every_length(bundled, f"{LEAD} {sentence} {REST}")
    assert sentence in summaries[-1]
    assert {line for lines in summaries for line in lines} <= {
        LEAD,
        sentence,
        *split_sentences(REST),
    }
    assert all(lines[0] == LEAD for lines in summaries)


@pytest.mark.parametrize(
    ("written", "line"),
    [
        (f"ARDEN, Wales (Reuters) - {LEAD}", LEAD),
        (f"Port Sall (CNN){LEAD}", LEAD),
        (f"Arden, Wales (the Coast Post){LEAD}", LEAD),
        (f"(The Coast Post){LEAD}", LEAD),
        (f"(Road & Rail){LEAD}", LEAD),
        (f"(Wired) -- {LEAD}", LEAD),
        (f"PORT SALL -- {LEAD}", LEAD),
        (f"(Satire) -- {LEAD}", f"(Satire) -- {LEAD}"),
        (f"Arden, Wales — {LEAD}", LEAD),
        (f"• {LEAD}[3][citation needed]", LEAD),
        (f"{LEAD}2,3", LEAD),
        (LEAD.replace("road", "road (pictured)"), LEAD),
        (f"FALSE — {LEAD}", f"FALSE — {LEAD}"),
        (f"However, {LEAD[0].lower()}{LEAD[1:]}", LEAD),
    ],
)
def test_only_listed_cuts_are_made(bundled, written, line):
    assert bundled.summarize(f"{written} {REST}", sentences=1) == line


@pytest.mark.parametrize(
    ("needed", "leaning"),
    [
        ("A farmer, Ian Roe, saw it.", "He was jailed in May for digging into the coast road."),
        ("Two builders live nearby.", "In 2019, they were fined for closing the coast road."),
        (
            "A farmer, Ian Roe, saw it.",
            "Police said he had caused the landslide on the coast road.",
        ),
        ("A ferry will be hired.", "The move will link Arden and Port Sall during the closure."),
        ("Nia Okoro chairs the council.", "Ms Okoro said the landslide had cut off Port Sall."),
    ],
)
def test_a_sentence_that_leans_on_another_never_comes_without_it(bundled, needed, leaning):
    summaries = every_length(bundled, f"{LEAD} {needed} {leaning} {REST}")
    assert all(needed in lines for lines in summaries if leaning in lines)
    assert len(bundled.summarize(f"{LEAD} {needed} {leaning} {REST}", sentences=6).split("\n")) == 6


def test_a_quotation_without_its_speaker_is_passed_over(bundled):
    quoted = '"The road is lost. The landslide closed Port Sall for good. We give up," he said.'
    assert "for good" not in bundled.summarize(f"{LEAD}\n{quoted}\n{REST}", sentences=4)


def test_a_lead_that_opens_a_quotation_brings_its_end(bundled):
    opening = ['The mayor of Arden said on Sunday that "the road is not lost.', 'We will mend it."']
    leaning = ["It cost a million pounds."] * 4
    assert bundled.summarize(" ".join(opening + leaning * 5)).split("\n")[:2] == opening


def test_the_rest_of_a_quotation_never_comes_without_its_opening(bundled):
    quoted = 'A driver was heard shouting: "Go back! ... You fools! The road is gone."'
    assert "fools" not in bundled.summarize(f"{LEAD}\n{quoted}\n{REST * 3}")


def test_a_list_never_comes_without_its_introduction_nor_a_claim_without_its_denial(bundled):
    rumours = "Officials named two rumours, both false:\n- The dam has burst.\n- The town is lost."
    assert "dam" not in bundled.summarize(f"{rumours}\n{LEAD} {REST}", sentences=9)
    assert bundled.summarize(rumours, sentences=2).startswith("Officials named two rumours")
    claim = "A lawsuit says that the builder Tarn caused the landslide near Port Sall."
    lines = bundled.summarize(f"{LEAD} {claim} Tarn denies it. {REST * 3}").split("\n")
    assert lines[:3] == [LEAD, claim, "Tarn denies it."]


def test_lengths_are_kept_and_never_cut_a_sentence(bundled):
    sentences = body_sentences(ARTICLE)
    for count in (1, 2, 7, 100):
        lines = bundled.summarize(ARTICLE, sentences=count).split("\n")
        assert len(lines) == min(count, len(sentences))
    for words in (20, 45, 120):
        assert words - 20 < len(bundled.summarize(ARTICLE, words=words).split()) <= words
    assert bundled.summarize(ARTICLE, words=2) == sentences[0]
    default, short, long = (
        bundled.summarize(ARTICLE, **length)
        for length in ({}, {"max_length": 20}, {"min_length": 100})
    )
    assert len(short) < len(default) < len(long) and short in sentences


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("El ayuntamiento no cerrará la piscina, que será reparada para el verano.", "not English"),
        ("De brug over de rivier wordt niet gesloten, zei het bestuur op dinsdag.", "not English"),
        ("Rada miasta nie zamknie basenu, a remont zacznie się w maju.", "not English"),
        ("Городской совет решил не закрывать бассейн.", "not English"),
        ("市议会决定不关闭游泳池。", "not English"),
        ("Die Brücke wird nicht gesperrt.", "not English"),
        ("and then the road was shut " * 12, "no sentences"),
        ("12 14.5 19\n20 31 7", "no sentences"),
        (" <p></p> ", "empty article"),
        ("Hello", "ok"),
        ("Flooding closes Rue de la Paix", "ok"),
        ("José Ñúñez, Zoë Brontë and Søren Møller won.", "ok"),
        ("Sauté jalapeños; add crème fraîche, purée, flambé.", "ok"),
        ("Acute myocardial infarction. Administered tenecteplase, enoxaparin, clopidogrel.", "ok"),
        ("Let x, y, z, w; α, β, γ, δ.", "ok"),
        ("lol idk tbh gonna brb ttyl", "ok"),
        ('The sign read "Betreten ist nicht erlaubt", which means that entry is banned.', "ok"),
    ],
)
def test_the_status_says_why_there_is_no_summary(bundled, text, status):
    (result,) = bundled.results(text)
    assert (result.status, bool(result.summary)) == (status, status == "ok")


def test_a_long_report_is_read_to_its_end(bundled):
    generator = np.random.default_rng(0)

    def name():
        return "".join(generator.choice(list("bdklmnrst")) + vowel for vowel in "aoe").title()

    sections = [ARTICLE.replace("lighthouse", name()).replace("tower", name()) for _ in range(300)]
    report = "\n\n".join(sections)
    (result,) = bundled.results(report, sentences=30)
    assert len(report.split()) > 50_000 and not result.article_truncated
    assert {3 * start // len(report) for start, _ in result.spans} == {0, 1, 2}


def test_explain_gives_each_tokens_own_place_and_rows_do_not_affect_each_other():
    session = Session(find_version(model_path("bundled")))
    articles = [f"<p>OSLO (CNN) -- Café {LEAD}[1] But the pier held.</p>", "", ARTICLE]

    def explain(texts):
        options = {name: [-1] * len(texts) for name in session.inputs["explain_all_options"]}
        given = {"article": texts, "sentences": [2] * len(texts)}
        return as_rows(session.run("explain_all_options", options | given))

    for article, row in zip(articles, explain(articles), strict=True):
        assert "".join(row["summary_tokens"]) == row["summary"] == explain([article])[0]["summary"]
        for token, source in zip(row["summary_tokens"], row["summary_sources"], strict=True):
            start, end = row["source_spans"][source] if source >= 0 else (0, 0)
            assert article.encode()[start:end].decode() == token.strip()
    assert explain([]) == []


def test_a_model_without_a_head_lets_its_decoder_choose(export):
    pairs = list(generate_pairs(12, seed=9))
    summarizer = cbsum_tf.Summarizer.load(export, ["decode.no_splices=true"])
    *summaries, empty = summarizer.summarize(
        [*(pair["article"] for pair in pairs), ""], sentences=1
    )
    assert empty == ""
    for pair, summary in zip(pairs, summaries, strict=True):
        assert summary in split_sentences(pair["article"])
        assert "arrived" in summary or "tonnes" in summary  # the facts, and not the asides
