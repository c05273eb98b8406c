import pytest
import tensorflow as tf

from cbsum_tf.inference import tidying
from cbsum_tf.inference.detokenizer import written_tokens
from data_pipeline.text.tokenizer import tokenize

TEXT = "Ferries ran late."
DATELINES = [
    "(CNN) -- ",
    "(CNN)",
    "Oslo (CNN)",
    "LONDON, England (CNN)  — ",
    "Washington, D.C. (Reuters) - ",
    "( cnn ) ",
    "(EW.com) -- ",
    "By Harbour Staff and Wire Reports\nOSLO (AP) — ",
    "by . daily mail reporter . published : . 10:01 est , 1 may 2013 . | . "
    "updated : . 11:00 est , 1 may 2013 . ",
    "Last updated at 9:30 AM on 2nd May 2011 . ",
]
NO_DATELINES = [
    "By Monday the fog had gone. ",
    "By Monday\n",
    "It was calm. (CNN) ",
    "The Associated Press (AP) said: ",
    "The port (Norway's largest) -- ",
    "Published in 2011, the timetable was wrong. ",
]
TIDIED = [
    ('He said "it was calm.', False, "He said it was calm."),
    ('He said "it was calm." She left.', False, 'He said "it was calm."\nShe left.'),
    ('"It was calm. She left" today.', False, "It was calm.\nShe left today."),
    ("She left. (It was calm.", False, "She left.\nIt was calm."),
    ("She left) today (at noon).", False, "She left today (at noon)."),
    ("The sailors' union said 'no.", False, "The sailors' union said no."),
    ("He called it 'a mess' today.", False, "He called it 'a mess' today."),
    ('He said ("it was calm.', False, "He said it was calm."),
    ('A 12" pipe burst.', False, 'A 12" pipe burst.'),
    ("She left. He came. She left. It rained.", False, "She left.\nHe came.\nIt rained."),
    ("She left. He came to the", True, "She left."),
    ("She left. He came.", True, "She left.\nHe came."),
    ("She left. He came", False, "She left.\nHe came"),
    ("He came to the", True, "He came to the"),
    ("", False, ""),
]


def test_only_an_opening_dateline_is_dropped():
    articles = [start + TEXT for start in DATELINES + NO_DATELINES]
    left = [text.decode() for text in tidying.without_dateline(tf.constant(articles)).numpy()]
    assert left == [TEXT] * len(DATELINES) + articles[len(DATELINES) :]


@pytest.fixture(scope="module")
def tidied():
    texts, cut_off, _ = zip(*TIDIED, strict=True)
    tokens = tokenize(tf.constant(texts))
    words = tokens.words.to_tensor()
    written, _ = written_tokens(words, tf.zeros_like(words), tokens)
    dropped = tidying.broken_sentences(words, written, tf.constant(cut_off))
    return written, *tidying.without_tokens(written, dropped | tidying.lone_marks(words, written))


@pytest.mark.parametrize("number", range(len(TIDIED)))
def test_a_summary_is_tidied(tidied, number):
    written, kept, places = (part[number].numpy() for part in tidied)
    assert b"".join(kept).decode() == TIDIED[number][2]
    for token, place in zip(kept, places, strict=True):
        assert not token or token.strip() == written[place].strip()
