"""Tells when a model that was trained on English is given another language.

A refusal needs evidence of the other language, and next to none of English, so that a short or odd
English text is never refused. Names are no evidence, and neither is a word that the model met
often in training: a model that has also learned German does not refuse German.
"""

import tensorflow as tf

from data_pipeline.preparation.vocabulary import Vocabulary
from data_pipeline.text.rewrites import any_of
from data_pipeline.text.split_graph import matches, sums

_ENGLISH = any_of(
    """the and of that with this from have has had are were been be it its he she they we you his
    their our your which who what would could should not but by at said says or there about after
    than when how my 's n't"""
)
# Common words of the larger languages in Latin script, less those that English or its names have.
_FOREIGN = any_of(
    """und ist nicht das dem ein eine einen einer auf für sich auch wird werden wurde sind nach bei
    zu dass sie ich wir aus haben kein keine les des une est dans pas qui sur aux avec sont été ont
    ce cette il ne je nous vous à que los las una por para se fue más pero su sus es está este esta
    che della delle gli sono è nel nella alla anche dei più não uma são foi ao pelo pela het een
    niet zijn voor ook naar wordt geen och att är det som på inte för og ikke til nie się jest że
    bir bu için ile untuk dengan tidak ini oli az és hogy nem egy și în mga kwa"""
)
_OTHER_SCRIPT = r"[^\p{Latin}\p{Lu}\PL][^\p{Latin}]+|[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"
_ACCENTED = r"[a-z]*[^\x00-\x7F\p{Lu}\P{Latin}]\C*"
_FAMILIAR_WORDS = 1500
_LONG_TEXT = 20  # lower-case words


def is_english(vocabulary: Vocabulary) -> bool:
    """Whether a model's training text was mostly English."""
    commonest = {entry.word for entry in vocabulary.entries[:30]}
    return len(commonest & {"the", "of", "and", "to", "is", "in", "a"}) >= 4 and "the" in commonest


def is_other_language(
    forms: tf.Tensor, ids: tf.Tensor, rows: tf.Tensor, count: tf.Tensor, vocabulary_size: int
) -> tf.Tensor:
    """[B] flags, from the [T] tokens of `count` articles.

    Args:
        forms: the tokens as written.
        ids: their ids; `vocabulary_size` or more for unknown words.
        rows: the article of each.
        count: B.
        vocabulary_size: V.
    """
    distinct, places = tf.unique(forms)

    def are(pattern: str) -> tf.Tensor:
        return tf.gather(matches(distinct, pattern), places)

    def total(flags: tf.Tensor) -> tf.Tensor:
        return sums(flags, rows, count)

    is_strange = ids >= min(_FAMILIAR_WORDS, vocabulary_size)
    is_unknown = ids >= vocabulary_size
    is_script, is_accented = are(_OTHER_SCRIPT), are(_ACCENTED)
    is_word = are(r"[a-z]{2,}") | is_script | is_accented
    words, english = total(is_word), total(are(f"(?i){_ENGLISH}"))
    foreign = total(is_strange & (are(_FOREIGN) | is_script))
    unknown, accented = total(is_word & is_unknown), total(is_accented & is_unknown)
    is_marked = (foreign >= 2) & (foreign > 3 * english) & (10 * foreign >= words)
    # A language without those words still has accents, and few words that the model knows.
    is_opaque = (words >= _LONG_TEXT) & (30 * english < words) & (foreign + accented > 1)
    return (is_marked & (3 * unknown > words)) | (is_opaque & (3 * unknown > 2 * words))
