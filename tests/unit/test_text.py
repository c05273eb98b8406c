import re
import unicodedata

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from cbsum_tf.inference.detokenizer import written_tokens
from data_pipeline.text.tokenizer import tokenize


def words(text):
    return b" ".join(tokenize(tf.constant([text])).words.to_list()[0]).decode()


@tf.function(input_signature=[tf.TensorSpec([1], tf.string)] * 3, autograph=False)
def _write(summary, usual, article):
    dense = tf.strings.split(summary).to_tensor()
    usual = tf.strings.split(usual).to_tensor(shape=tf.shape(dense, tf.int64))
    written, _ = written_tokens(dense, tf.reshape(usual, tf.shape(dense)), tokenize(article))
    return tf.strings.reduce_join(written, axis=1)


def write(summary, article, usual=""):
    return _write([summary], [usual], [article]).numpy()[0].decode()


@pytest.mark.parametrize(
    ("raw", "treebank", "expected"),
    [
        (
            '(CNN) — "It isn\'t," they said…',
            "-lrb- cnn -rrb- -- `` it is n't , '' they said ...",
            '( cnn ) -- " it is n\'t , " they said ...',
        ),
        ("It’s ‘fine’, we cannot", "it 's ` fine ' , we can not", "it 's ' fine ' , we can not"),
        ("£5.50 or $1,000 (5%)", "# 5.50 or $ 1,000 -LRB- 5 % -RRB-", "£ 5.50 or $ 1,000 ( 5 % )"),
        (
            "The U.S.'s Dr. at 9:30 a.m.",
            "the u.s. 's dr. at 9:30 a.m.",
            "the u.s. 's dr. at 9:30 a.m.",
        ),
        (
            "36-year-old shouldn't've.",
            "36-year-old should n't 've .",
            "36-year-old should n't 've .",
        ),
    ],
)
def test_raw_and_treebank_text_give_the_same_tokens(raw, treebank, expected):
    assert words(raw) == words(treebank) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Größe, Привет नमस्ते 한국어", "größe , привет नमस्ते 한국어"),
        ("你好iPhone。", "你 好 iphone 。"),
        (unicodedata.normalize("NFD", "Việt café 한국"), "việt café 한국"),
        ("\ufeffa\u00a0b\u2028c\x00D\u00ade\r\n", "a b c de"),
        (b"caf\xe9 ok", "caf\ufffd ok"),
        ("[UNK]", "[ unk ]"),
        (" \n", ""),
    ],
)
def test_tokens(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "See https://example.org/A_(b)?x=1&Y=2, or mail First.Last+x@example.org.",
        "Error 0x80070005 hit C# and .NET in C:\\Temp\\x.",
        '(CNN) -- The U.S. didn\'t pay $1,000.50, or "5%."\nIt’s No. 1!\nIs it?',
        "Das Café ist schön.\nПривет, мир!",
        "你好，世界。\n他说iPhone很好。",
        "The students' “big” idea—it's 'fine'.",
    ],
)
def test_copied_text_comes_back_as_it_was(text):
    assert write(words(text), text) == text


@pytest.mark.parametrize(
    ("summary", "article", "expected"),
    [
        ("nasa saw the iphone .", "The iPhone left. So the NASA saw it.", "NASA saw the iPhone."),
        (
            "iphone sales fell . sales rose .",
            "Its iPhone sales fell, then rose.",
            "iPhone sales fell.\nSales rose.",
        ),
        ('it said " no " , ( twice ) .', "Nothing alike", 'It said "no", (twice).'),
        ("it hit new york", "New York was hit. It is new.", "It hit New York"),
        ("it costs $ 5 in the u.s. .", "the U.S.", "It costs $5 in the U.S."),
        ("' yes , ' it 's ( so )", "` yes , ' it 's -lrb- so -rrb-", "'Yes,' it's (so)"),
        ("好 你", "你好", "好你"),
    ],
)
def test_rearranged_text_gets_ordinary_capitals_and_spacing(summary, article, expected):
    assert write(summary, article) == expected


def test_the_usual_form_spells_what_the_article_cannot():
    assert (
        write("in paris police left", "Police left.", "in Paris police") == "In Paris police left"
    )


@given(st.lists(st.binary(max_size=30) | st.text(max_size=30).map(str.encode), max_size=4))
def test_any_bytes_give_tokens_that_do_not_depend_on_the_batch(texts):
    together = tokenize(tf.constant(texts, tf.string))
    assert (
        together.words.row_lengths().numpy().tolist()
        == together.forms.row_lengths().numpy().tolist()
    )
    for text, tokens in zip(texts, together.words.to_list(), strict=True):
        assert b" ".join(tokens).decode() == words(text)
        assert all(token.split() == [token] for token in tokens)


@given(st.text("abXYéЖж你7 \n.,'\"’“-–$/@:!?()", max_size=40))
def test_writing_tokens_back_loses_no_letter(text):
    def letters(string):
        return re.sub(r"[\W_]", "", string.lower())

    assert letters(write(words(text), text)) == letters(text)
