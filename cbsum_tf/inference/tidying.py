"""Optional clean-ups of an article's start and of a written summary, in core graph ops."""

import tensorflow as tf

from cbsum_tf.inference.detokenizer import shift
from data_pipeline.features import first_positions
from data_pipeline.text.sentences import END_MARKS

_NAME = r"\p{Lu}[\pL.'’-]*"
_AGENCY = r"(?i:cnn[\w .]{0,20}|ap|afp|reuters|upi|[\w.]{1,20}\.com)"
_PLACE = r"[^\n()]{1,50}"
_STAMP = r"(?i:(?:last )?(?:published|updated)(?: at)?)[ :.]+\d[^\n|]{0,40}?\b(?:19|20)\d\d\b"
_CREDITS = (
    rf"By(?: +(?:{_NAME}|and|for|the),?){{2,12}}[ \t\r]*\n",  # a line of names
    rf"(?i:by) \. (?:[^\n|]{{1,120}}? \. ){{1,3}}?{_STAMP}",  # the Daily Mail's, up to its date
    _STAMP,
    rf"\( ?{_AGENCY} ?\)",
    rf"{_PLACE}\( ?{_AGENCY} ?\) *[–—-]",
)
_DATELINE = rf"^(?:(?:{'|'.join(_CREDITS)})(?:\s|[|–—-]|\. )*)+"
_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))


def without_dateline(articles: tf.Tensor) -> tf.Tensor:
    """Drops the byline, the dates and the place with its agency, where they open an article."""
    # CNN also writes "Oslo (CNN)Ferries", with no dash.
    articles = tf.strings.regex_replace(articles, rf'^{_PLACE}\(CNN\)([\p{{Lu}}\d"“])', r"\1")
    return tf.strings.regex_replace(articles, _DATELINE, "")


def _sentence_numbers(written: tf.Tensor) -> tf.Tensor:
    """[B, T]: the sentence of each token, counted from T times its row."""
    rows, width = tf.unstack(tf.shape(written), 2)
    breaks = tf.cast(tf.strings.substr(written, 0, 1) == "\n", tf.int32)
    return tf.cumsum(breaks, 1) + width * tf.range(rows)[:, None]


def broken_sentences(words: tf.Tensor, written: tf.Tensor, cut_off: tf.Tensor) -> tf.Tensor:
    """Flags the tokens of repeated sentences, and of an unfinished one after a whole one.

    Args:
        words: [B, T] tokens, padded with "".
        written: [B, T] the same, from `written_tokens`.
        cut_off: [B] true where the search ended without a stop token.
    """
    numbers = _sentence_numbers(written)
    spaced = tf.where(words == "", "", words + " ")
    texts = tf.strings.unsorted_segment_join(spaced, numbers, tf.size(words))
    firsts = first_positions(tf.reshape(texts, tf.shape(words)))
    is_repeat = tf.reshape(firsts < tf.range(tf.shape(words)[1]), [-1])
    has_end = tf.strings.regex_full_match(texts, rf"""\C*[{END_MARKS}] (?:["')\]] )*""")
    is_last = tf.equal(numbers, numbers[:, -1:]) & (numbers > numbers[:, :1])
    return tf.gather(is_repeat, numbers) | (
        is_last & cut_off[:, None] & ~tf.gather(has_end, numbers)
    )


def beyond_length(written: tf.Tensor, sentences: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
    """Flags the tokens of the lines past [B] limits, of which -1 is none. The first line stays."""
    numbers = _sentence_numbers(written)
    lines = numbers - numbers[:, :1]
    so_far = 1 + tf.cumsum(tf.cast(tf.strings.regex_full_match(written, r"\s\C*"), tf.int32), 1)
    with_line = tf.gather(tf.math.unsorted_segment_max(so_far, numbers, tf.size(numbers)), numbers)
    sentences, words = sentences[:, None], words[:, None]
    too_long = ((sentences >= 0) & (lines >= sentences)) | ((words >= 0) & (with_line > words))
    return too_long & (lines > 0)


def lone_marks(words: tf.Tensor, written: tf.Tensor) -> tf.Tensor:
    """Flags the quotation marks and brackets that have no partner in their sentence."""
    numbers = _sentence_numbers(written)
    is_spaced = tf.strings.regex_full_match(written, r"\s\C*") | (shift(words, 1) == "")
    before_word = tf.strings.regex_full_match(shift(written, -1), r"""["'“‘(]?[\pL\pN\p{Sc}]\C*""")
    opens = is_spaced | (before_word & tf.strings.regex_full_match(shift(words, 1), r"\pP+"))

    def unpaired(opening: tf.Tensor, closing: tf.Tensor) -> tf.Tensor:
        places = tf.where(opening | closing)
        starts, sentences = (tf.gather_nd(values, places)[None] for values in (opening, numbers))
        ends_pair = ~starts & shift(starts, 1) & tf.equal(sentences, shift(sentences, 1))
        alone = ~(ends_pair | shift(ends_pair, -1))[0]
        return tf.tensor_scatter_nd_update(tf.zeros_like(opening), places, alone)

    double, single = words == '"', words == "'"
    possessive = ~opens & tf.strings.regex_full_match(shift(words, 1), r"\C*s")
    inches = ~opens & tf.strings.regex_full_match(shift(words, 1), r"\d+")
    flags = unpaired(double & opens, double & ~opens) & ~inches
    flags |= unpaired(single & opens, single & ~opens) & ~possessive & ~inches
    for opener, closer in _BRACKETS:
        flags |= unpaired(words == opener, words == closer)
    return flags


def without_tokens(written: tf.Tensor, dropped: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The other written tokens, moved to the front, and the places [B, T] that they came from."""
    gaps = tf.strings.regex_replace(written, r"^(\s?)\C*", r"\1")
    forms = tf.strings.regex_replace(written, r"^\s", "")
    # An opening mark hands its gap on to the word after it; two may stand together.
    for _ in range(2):
        handed = tf.where(dropped, gaps, "")
        gaps = tf.where((gaps == "") | (shift(handed, 1) == "\n"), shift(handed, 1), gaps)
    kept = ~dropped & (forms != "")
    places = tf.argsort(tf.cast(~kept, tf.int32), stable=True)
    gaps = tf.where(tf.cumsum(tf.cast(kept, tf.int32), 1) > 1, gaps, "")
    return tf.gather(tf.where(kept, gaps + forms, ""), places, batch_dims=1), places
