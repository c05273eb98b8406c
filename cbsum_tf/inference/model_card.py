"""The page in an export that says what the model is. It quotes no training text."""

from typing import Any

from cbsum_tf.config.loading import to_yaml
from cbsum_tf.inference import row_options
from cbsum_tf.inference.faithful_style import MOST_BYTES
from cbsum_tf.metrics.markdown_table import markdown_table
from cbsum_tf.storage.stored_model import StoredModel

FILE_NAME = "model-card.md"


def as_markdown(stored: StoredModel) -> str:
    """The card of a model."""
    trained, config = stored.trained, stored.config
    steps = ", ".join(f"{step:,}" for step in trained["steps"])
    origin = "the mean of steps" if len(trained["steps"]) > 1 else "those of step"
    sections = [
        "# Model card",
        f"A pointer-generator summariser, exported by cbsum. Its weights are {origin} {steps}, in "
        f"the phase `{trained['phase']}`.",
        trained.get("notes", "").strip(),
        *_origin(trained.get("base"), trained.get("terms", "")),
        *_data(trained.get("data")),
        *_scores(trained.get("best"), config.train.validation_articles),
        "## Limits",
        "\n".join(f"- {limit}" for limit in _limits(stored)),
        markdown_table(
            ["Option of a request", "Default", "Least", "Most"],
            [
                [f"`{name}`", getattr(config.decode, name), *bounds]
                for name, bounds in row_options.limits(config.decode).items()
            ],
        ),
        "## Config",
        f"```yaml\n{to_yaml(config)}```",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _origin(base: dict[str, str] | None, terms: str) -> list[str]:
    lines = [terms]
    if base:
        lines.append(f"This model was trained from the weights of `{base['name']}`.")
        lines.append(base["terms"] and f"That model's terms carry over. {base['terms']}")
    return ["## Origin and terms", *lines] if any(lines) else []


def _limits(stored: StoredModel) -> list[str]:
    config = stored.config
    reach = f"It reads only the first {config.model.max_source_length} tokens of an article."
    style = "It mostly copies, and may join parts of sentences wrongly, and so state what is false."
    if config.decode.no_splices:
        style = "It chooses whole sentences, so it cannot reword, and may leave out a later caveat."
        if config.loss.selection_weight:
            reach = f"It reads the first {MOST_BYTES:,} bytes of an article."
    size = len(stored.vocabulary.entries)
    words = f"The export holds a vocabulary of {size:,} words of the training text"
    if config.model.min_articles > 1:
        words += f", each from at least {config.model.min_articles} articles"
    knows = "It knows only the language and the kind of text that it was trained on."
    return [reach, style, knows, f"{words}. They may include names."]


def _data(splits: dict[str, dict[str, Any]] | None) -> list[str]:
    if not splits:
        return []
    rows = [
        [name, f"{split['count']:,}", split["article_tokens"], split["summary_tokens"]]
        for name, split in splits.items()
    ]
    return [
        "## Data",
        markdown_table(["Split", "Pairs", "Mean article tokens", "Mean summary tokens"], rows),
    ]


def _scores(best: dict[str, dict[str, float]] | None, articles: int) -> list[str]:
    if not best:
        return []
    rows = [
        [f"`{phase}`", f"{int(scores['step']):,}"]
        + [f"{scores.get('exported_loss', scores['loss']):.2f}"]
        + [f"{scores[name]:.2f}" for name in ("rouge1", "rouge2", "rougeL")]
        for phase, scores in best.items()
    ]
    return [
        "## Validation during training",
        f"Each phase's best checkpoint, with the run's own decoding settings, on at most "
        f"{articles} articles. `cbsum evaluate` scores the export itself.",
        markdown_table(["Phase", "Step", "Loss", "ROUGE-1", "ROUGE-2", "ROUGE-L"], rows),
    ]
