"""Builds the page as one self-contained HTML text, for the server or for a file."""

import base64
import hashlib
import html
import json
import re
import string
from pathlib import Path
from typing import Any

from cbsum_tf.serving.versions import Version
from data_pipeline.readers import DOCUMENT_SUFFIXES

SIGNATURE = "explain_all_options"  # the page shows its outputs

_FOLDER = Path(__file__).parent
_SERVED_PART = re.compile(r" *<!-- served -->\n(.*?) *<!-- /served -->\n", re.DOTALL)
_SEARCH_OPTIONS = ["beam_size", "length_penalty", "no_repeat_ngram"]


def page_signature(version: Version) -> str:
    """Returns the signature that the page calls. An export of format 1 has none with spans."""
    return SIGNATURE if SIGNATURE in version.inputs else "with_options"


def served_page(name: str, version: Version, max_body_bytes: int) -> str:
    """Returns the page that takes a text and asks the server for its summary."""
    signature = page_signature(version)
    decode = version.decode_settings
    data = {
        "name": name,
        "signature": signature,
        "inputs": list(version.inputs[signature]),
        "limits": option_limits(decode),
        "ignored": _SEARCH_OPTIONS if signature == SIGNATURE and decode["no_splices"] else [],
        "maxBodyBytes": max_body_bytes,
        "suffixes": sorted(DOCUMENT_SUFFIXES),
        "sample": (_FOLDER.parents[1] / "sample_article.txt").read_text(encoding="utf-8"),
    }
    return _render("cbsum", "Summaries that show their sources", data, True)


def explanation_page(title: str, text: str, row: dict[str, Any]) -> str:
    """Returns the page for one text and its outputs of `SIGNATURE`."""
    return _render(title, "Summarised by cbsum", {"text": text, "row": row}, False)


def option_limits(decode: dict[str, Any]) -> dict[str, tuple[int, int]]:
    """Returns the range to which an export with these `decode` settings clamps each option."""
    longest = max(200, decode["max_length"] or 0)
    return {
        "sentences": (1, 100),
        "min_length": (0, longest),
        "max_length": (1, longest),
        "beam_size": (1, max(8, decode["beam_size"])),
        "length_penalty": (0, 10),
        "no_repeat_ngram": (0, 16),
    }


def _render(title: str, subtitle: str, data: dict[str, Any], is_served: bool) -> str:
    style = _read("style.css")
    script = _read("view.js") + (
        _read("app.js") if is_served else "showSummary(data.text, data.row);"
    )
    # Only this style and this script may run, and only the served page may reach its own server.
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    template = _SERVED_PART.sub(r"\1" if is_served else "", _read("page.html"))
    return string.Template(template).substitute(
        policy=policy + ("; connect-src 'self'" if is_served else ""),
        title=html.escape(title),
        subtitle=subtitle,
        style=style,
        script=script,
        # With no "<" in it, the data cannot end its script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),
    )


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def _digest(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
