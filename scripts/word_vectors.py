"""Writes word vectors for a prepared folder's words, from a BERT model's input embeddings.

    pip install huggingface_hub safetensors
    python scripts/word_vectors.py data/news vectors.txt

A word's vector is the mean of its word pieces' embeddings, projected on the principal components.
The output is in GloVe's text format, for `train.word_vectors`.
"""

import argparse
import re
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from data_pipeline.preparation.vocabulary import FILE_NAME, Vocabulary


def word_pieces(word: str, ids: dict[str, int]) -> list[int]:
    """The ids of a word's pieces, each the longest that fits. Unknown characters are skipped."""
    found = []
    for rest in re.findall(r"\w+|\S", word):
        prefix = ""
        while rest:
            size = next((n for n in range(len(rest), 0, -1) if prefix + rest[:n] in ids), 0)
            found += [ids[prefix + rest[:size]]] if size else []
            rest, prefix = rest[max(size, 1) :], "##"
    return found or [ids["[UNK]"]]


def main() -> None:
    """Runs the script."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--width", type=int, default=96)
    parser.add_argument("--words", type=int, default=20_000)
    arguments = parser.parse_args()

    pieces = Path(hf_hub_download(arguments.model, "vocab.txt")).read_text("utf-8").split("\n")
    ids = {piece: number for number, piece in enumerate(pieces)}
    with safe_open(hf_hub_download(arguments.model, "model.safetensors"), "np") as weights:
        table = weights.get_tensor("embeddings.word_embeddings.weight")
    words = [e.word for e in Vocabulary.load(arguments.data / FILE_NAME, arguments.words).entries]
    vectors = np.stack([table[word_pieces(word, ids)].mean(0) for word in words])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.mean(0)
    components = np.linalg.eigh(vectors.T @ vectors)[1][:, : -arguments.width - 1 : -1]
    with arguments.output.open("w", encoding="utf-8") as file:
        for word, vector in zip(words, vectors @ components, strict=True):
            file.write(f"{word} {' '.join(f'{value:.4f}' for value in vector)}\n")


if __name__ == "__main__":
    main()
