"""The splitter, in Python and in the graph. All sample texts are model-written."""

import textwrap
import time

import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import data_pipeline
from data_pipeline.text import split_graph
from data_pipeline.text.dependencies import find_dependencies
from data_pipeline.text.document import count_within, read_documents
from data_pipeline.text.sentences import body_sentences, read_sentences, split_sentences
from data_pipeline.text.spans import byte_spans, visible_length
from tests.texts import TEXTS

STRINGS = [tf.TensorSpec([None], tf.string)]

# A bar stands where a sentence ends, in place of the space.
BOUNDARIES = [
    "The dam held.|Nobody was hurt.|Was it luck?|Perhaps!",
    "The case went to Supt. Nora Quill on Friday.|She closed it.",
    "The unit is led by Lt. Col. Ada Finch and Wg. Cdr. Omar Reyes.|Both fly.",
    "The ship was piloted by Offr. Tomas Vale of the harbour service.|It docked.",
    "A report by Asst. Commr. Lena Voss was published.|It blamed nobody.",
    "It will cost approx. 40 million euros, or an avg. 12 euros a head.|Work starts in May.",
    "Guests in Rm. 12 and on Plat. 4 were moved.|Fig. 3 and vol. 2, pp. 10-12 show it.",
    "She studied J. R. Hale at St. Anne's College.|Her tutor was Prof. Ives.",
    'The prize went to T.J. "Lucky Jim" Marsh of the U.S.|"Good," Marsh said.',
    "The firm is based in the U.S.|Its shares fell.",
    "The firm moved to the U.K.|Workers were told on Monday.",
    "The U.S. Navy and the U.N. Security Council met at 5 p.m. Monday in Geneva.",
    "The doors open at 9 a.m.|Visitors must book.",
    "The parts came from Dunn & Co.|Inspectors found no fault.",
    "The prize went to Sam Reed Jr.|Judges praised his nerve.",
    "They sell pens, ink, etc.|Prices are low.",
    "The pills hold vitamin C.|The label omits it.",
    "Acme Inc. said that Acme Corp. Chief Executive Ann Lee would stay.",
    "She joined Whee! Toys in May.|It has ten shops.",
    "The band Hush! Hush Club will play, and Who Goes There? will be shown.",
    "The quiz show Who Knows? Live returns in May.",
    "They saw the play Run!|The critics did not.",
    "The mayor (who else?) opened it, and the rain — what rain! — held off.",
    "The plan (it was drawn up in 2019. Nobody read it) has lapsed.",
    '"Get out!" Captain Reyes shouted.|"Why?" she asked.|Nobody knew.',
    'He said, "We are done."|The crowd left.',
    "The mill shut in 1987.[4][5]|It reopened.[citation needed]|It burned.[6]",
    "The dose was halved.12|Fewer died.3,4|Costs fell by 5%.¹|Nobody knows why.",
    "Version 2.5 costs $3.50 at example.com.|It runs on Node.js and ASP.NET.",
    "mr. lee left the u.s. on monday .|he said : ` it was late . '|nobody came .",
    "the dam held.|nobody was hurt.|mr. lee went home.",
    "WHAT HAPPENS NEXT|The dam will be drained.",
    "The phone is old.|iPhones sell better.",
    "到了。|Go!|The end",
]


@pytest.mark.parametrize("marked", BOUNDARIES)
def test_sentences_end_where_a_reader_ends_them(marked):
    assert data_pipeline.split_sentences(marked.replace("|", " ")) == marked.split("|")


def test_a_missing_space_after_a_stop_still_ends_a_sentence():
    sentences = ["It shut in 1987.", "A firm from the U.K. bought it.", '"Good," he said.', "Go."]
    assert split_sentences("".join(sentences[:2]) + " " + "".join(sentences[2:])) == sentences


BODY = [
    "A landslide closed the coast road between Arden and Port Sall on Sunday.",
    "Engineers from the well-known firm Tarn Civil Works said that the slope was still moving.",
    "About 300 drivers a day must now take a detour through the hills.",
]
ONE, TWO, THREE = BODY


@pytest.mark.parametrize(
    "text",
    [
        f"Coast road shut by landslide\n{ONE}\n{TWO}\n{THREE}",
        f"Latest developments:\nFull story:\n{ONE}\n{TWO}\n{THREE}",
        f"Toll on the detour rises to £2.50\n\n{ONE}\n\n{TWO}\n\n{THREE}",
        f"Landslide follows a quake of magnitude 4.1\n{ONE} {TWO} {THREE}",
        f"Is the coast road safe?\r\n\r\nBy Ann Lee and Tom Ray\r\n\r\n{ONE} {TWO}\r\n{THREE}",
        f"{ONE}\n\nThe road, seen from the sea\n\n{TWO}\n\nPhoto: The slope on Monday.\n\n{THREE}",
        f"Editor's note: Ann Lee is a geologist. She lives in Arden.\n{ONE}\n{TWO}\n{THREE}",
        f"{ONE}\nRead more: Why slopes fail.\n{TWO}\n{THREE}\nTom Ray contributed to this report.",
        f"{ONE}\n{TWO}\n{THREE}\nAnn Lee is a geologist. You can follow her on the radio.",
        f"{ONE}\nTo write in, use the form on this page. We read every letter.\n{TWO}\n{THREE}",
        f"{ONE} Email us with your pictures. {TWO} {THREE} For more information, call the council.",
        f"{ONE} {TWO} The council will:\n• Close the beach\n• Hire a ferry\n{THREE}",
        f"{ONE} {TWO} It plans\na) a wall\nb) a drain\n\n{THREE}",
        f"# Roads are closed.\n{ONE}\n{TWO}\n{THREE}",
        *(f"Road shut\n{textwrap.fill(' '.join(BODY), width)}" for width in (30, 44, 58, 72)),
        textwrap.fill(" ".join(BODY), 60).replace("landslide", "land-\nslide"),
        f"<h1>Road is shut.</h1><p class='a'>{ONE}</p><script>a<b. Go.</script><P>{TWO}"
        f"<br/>{THREE}",
        f"<!-- Old. --><div>{ONE.replace('coast', '<a href=x>coast</a>')}&nbsp;{TWO}</div>{THREE}"
        "<figure><figcaption>The road on Monday.</figcaption></figure><footer>Call us.</footer>",
    ],
)
def test_the_body_is_the_same_in_any_layout(text):
    assert body_sentences(text) == BODY


def test_markup_is_reduced_and_what_only_looks_like_it_stays():
    text = "Smith &amp; Co&#39;s 10<sup>6</sup> caf&eacute;s&#x2014;<del>not</del> all"
    assert split_sentences(text) == ["Smith & Co's 10^6 cafés— all"]
    for plain in ("If a <b and c> d, AT&T wins.", "Write to <ann@example.com> about <script> use."):
        assert split_sentences(plain) == [plain]


def test_headings_count_where_nothing_else_is_there():
    assert body_sentences("Agenda\nBuy new chairs\nPaint the hall") == split_sentences(
        "Agenda\n\nBuy new chairs\n\nPaint the hall"
    )


@tf.function(input_signature=STRINGS, autograph=False)
def split_in_graph(texts):
    found = split_graph.read_sentences(texts)
    lengths = visible_length(found.texts)
    starts = count_within(lengths, found.rows)
    return found, byte_spans(texts, found.rows, starts, starts + lengths)


@settings(max_examples=150)
@given(st.lists(TEXTS, max_size=4))
def test_the_graph_splits_as_python_does(texts):
    found, _ = split_in_graph(tf.constant(texts, tf.string))
    expected = [(row, *s) for row, text in enumerate(texts) for s in read_sentences(text)]
    columns = found.rows.numpy(), map(bytes.decode, found.texts.numpy()), found.is_body.numpy()
    assert list(zip(*columns, strict=True)) == expected


def test_spans_are_bytes_of_the_text_as_it_came():
    sentences = [b"Caf\xc3\xa9 e\xcc\x81 \xff <b>shut</b>.", b"&quot;It re-\r\nopens&#46;&quot;"]
    text = b"\xef\xbb\xbf<p>" + b"\xc2\xa0\t".join(sentences) + b"</p>"
    _, spans = split_in_graph(tf.constant([b"Go.", text]))
    assert [text[start:end] for start, end in spans.numpy()[1:]] == sentences


read_in_graph = tf.function(read_documents, input_signature=STRINGS, autograph=False)


@pytest.mark.parametrize(
    "unit", ["\u0301", "\t", "a", ". ", "a.", "(", "<!--<b>", "<script><b>", "A ", "[1]", "-\n"]
)
def test_time_grows_linearly_with_a_run_of_anything(unit):
    def seconds(repeats):
        text = f"It is a{unit * repeats} end."
        start = time.process_time()
        read_in_graph(tf.constant([text]))
        split_sentences(text)
        return time.process_time() - start

    seconds(1)
    # Sixteen times the text would take 256 times as long if time were quadratic.
    assert seconds(16_000) < 64 * seconds(1_000) + 0.3


def dependencies_of(text, strict=False):
    documents = read_in_graph(tf.constant([text]))
    codes = tf.unique(documents.tokens.words).idx
    return find_dependencies(documents, codes, tf.zeros_like(codes, tf.bool), strict)


@pytest.mark.parametrize(
    ("text", "is_suitable"),
    [
        ("he called it `` a fine day '' on monday .", True),
        ("he called it ' a fine day ' on monday .", True),
        ("he was ' a fine man ' to the players ' wives .", True),
        ('he called it " a fine day " on monday .', True),
        ("` it was fine , ' he said on monday .", True),
        ("The players' union called it 'a fine day' on Monday.", True),
        ("he said : `` it was a fine day .", False),
        ("it was a fine day , ' he said on monday .", False),
        ('He said: "It was a fine day on Monday.', False),
        ("Was it a fine day on Monday?", False),
        ("Here are five ways to spend a fine day.", False),
        ("A list of the fine days is below.", False),
        ("The heat stayed below that of last May.", True),
        ("Monday was the the finest day of May.", False),
        ("Monday was a fine day They all went out.", False),
        ("Monday was a fine day in Arden Many people went out.", False),
        ("Monday was an splendid day for a walk.", False),
        ("The mayor would not to comment on the day.", False),
        ("went out on a fine Monday after a week of rain.", False),
        ("But the day was fine in Arden.", True),
        ("iPhones sold well on a fine Monday.", True),
        ("Monday was an honest day's work for an MP.", True),
        ("Monday had had the finest sky in Walla Walla.", True),
    ],
)
def test_only_a_whole_and_sound_statement_is_suitable(text, is_suitable):
    assert dependencies_of(text).is_suitable.numpy().tolist() == [is_suitable]


@pytest.mark.parametrize(
    ("sentence", "leans"),
    [
        ("Most voters at the time wanted a tunnel.", True),
        ("Most voters at the time of the flood wanted a tunnel.", False),
        ("Two years later, a storm wrecked a pier.", True),
        ("Engineers say that's too much for a small town.", True),
        ("Engineers say that a wall would be cheaper.", False),
        ("Engineers are worried about that crack.", True),
        ("Voters chose the latter, by a wide margin.", True),
        ("Voters chose the former mayor of Arden.", False),
        ("Second, a wall would cost less.", True),
        ("Second homes line the coast.", False),
        ("As the Tarn lorries carrying them sped off, a girl jumped.", True),
        ("Which is why a wall was built.", True),
        ("Following that vote, engineers built a wall.", True),
        ("Compare that to a wall, which costs less.", True),
        ("Engineers found a cheap way to do just that.", True),
    ],
)
def test_a_reference_inside_a_sentence_makes_it_lean(sentence, leans):
    assert dependencies_of(f"{ONE} {sentence}").leans.numpy().tolist() == [False, leans]


@pytest.mark.parametrize(
    ("first", "second", "leans"),
    [
        ("Were a pier to fall, boats would leave.", "And shops might close in May.", True),
        ("Boats will leave if a pier falls.", "Shops could close in May.", True),
        ("Boats will leave if a pier falls.", "Shops closed in May.", False),
        ("Boats left when a pier fell.", "Shops might close in May.", False),
    ],
)
def test_a_hypothetical_sentence_keeps_the_condition_before_it(first, second, leans):
    assert dependencies_of(f"{first} {second}").leans.numpy()[1] == leans


@pytest.mark.parametrize(
    ("words", "leans"),
    [
        ("Engineers blame this habit", True),
        ("Few know why it happened", True),
        ("When the Tarn lorries left, she jumped", True),
        ("Lee: Engineers blame rain", True),
        ("Ann Lee had withdrawn a plan", True),
        ("Part wall, part drain, part road, it was built", True),
        ("Ann Lee blamed that landslide", True),
        ("Ann Lee said that rain fell", False),
        ("Ann Lee had a plan", False),
        ("Ann Lee said engineers had withdrawn a plan", False),
        ("Engineers blame rain this summer", False),
    ],
)
def test_weaker_ties_count_only_after_a_lead(words, leans):
    text = f"{ONE} {words} on a coast where slopes have moved for many years."
    assert dependencies_of(text, strict=True).leans.numpy()[1] == leans
    assert not dependencies_of(text).leans.numpy()[1]


def test_a_sentence_without_a_verb_is_no_place_to_jump_to():
    walk = "A long walk along the coast in support of a new road organised by Tarn Civil Works."
    text = f"{ONE} {walk} {walk.replace('organised', 'was organised')}"
    assert dependencies_of(text, strict=True).leans.numpy()[1:].tolist() == [True, False]


@pytest.mark.parametrize(
    ("text", "completes"),
    [
        (f"Ever wondered why roads slip? Few do. {ONE} {TWO}", [False, True, True, False]),
        (f'"We ran for our lives." {ONE} {TWO}', [False, True, False]),
        (f'Ann Lee said: "We will stay.\n"We will mend it."\n{ONE}', [False, True, False]),
        ('Ann Lee said: "We will stay."\n"We will go," said Tom Ray.', [False, False]),
    ],
)
def test_a_teaser_or_an_open_quotation_brings_the_next_sentence(text, completes):
    assert dependencies_of(text).completes.numpy().tolist() == completes
