"""Mail messages (.eml): what the sender wrote, without quoted replies and signatures."""

import re
from typing import Any

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.decoding import find_encoding, read_text
from data_pipeline.readers.documents.blocks import Document, check_limit, join_blocks, one_line
from data_pipeline.readers.documents.markup import html_blocks, parse_html, remove
from data_pipeline.readers.lines import is_closed
from data_pipeline.readers.sources import Source

_ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
# The cost of parsing one of these grows with the square of its length.
_PARSED_HEADER = re.compile(
    rb"(?i)(?<![^\r\n])(?:subject|content-[\w-]+):(?:[^\r\n]+|\r?\n?[ \t])*+"
)
_SUBJECT_PREFIXES = re.compile(r"(?i)\A(?:\s*(?:re|fwd?|aw|wg)\s*:)+")
_FORWARD = re.compile(r"(?i)\s*(?:fwd?|wg)\s*:")
_HTML_SIGNATURE = (
    "//*[contains(@class, 'gmail_signature') or contains(@class, 'moz-signature')"
    " or @id = 'Signature']"
)
_HTML_QUOTE = (
    "//blockquote[@type = 'cite' or contains(@class, 'gmail_quote')]"
    " | //*[contains(@class, 'yahoo_quoted')]"
)
_QUOTED_LINE = re.compile(r"^ ?>.*", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^(?: ?>)+ ?", re.MULTILINE)
# "On 3 May 2021, Ann <ann@example.org> wrote:", which may be wrapped, or "Ann <…> wrote:".
_ATTRIBUTION = re.compile(
    r"^(?:On (?=.*(?:\d:\d\d|@|\d{4},))(?:.{1,200}\n)?.{0,200}|.{0,100}@.{1,100})\bwrote: *$",
    re.MULTILINE,
)
# The lines that a mail program puts above an earlier message that it does not mark with ">".
_EARLIER_MESSAGE = re.compile(
    r"^ *(?:-{2,20} ?(?:Original|Forwarded) Message ?-{2,20}|Begin forwarded message:) *\n"
    r"|^\*?From:.*\n(?:\n?\*?(?:Sent|Date|To|Cc|Subject|Reply-To|Importance):.*\n){2,}",
    re.MULTILINE | re.IGNORECASE,
)
_SIGNATURE = re.compile(
    r"^(?:-- ?|Sent from my .{1,40}|Get Outlook for .{1,60}|CONFIDENTIALITY NOTICE\b.*"
    r"|This (?:e-?mail|message)\b.{0,80}\b(?:confidential|intended (?:only|solely))\b.*)$",
    re.MULTILINE,
)
_CLOSING = re.compile(
    r"^(?:(?:(?:best|kind|warm|with) )*(?:regards|wishes)|(?:all the )?best|cheers|(?:many )?thanks"
    r"|thank you|(?:yours )?(?:sincerely|faithfully)|yours(?: truly)?)[,.!]? *$",
    re.MULTILINE | re.IGNORECASE,
)
_BRACKETED_ADDRESS = re.compile(r" ?<(?:https?://|mailto:)[^\s<>]*>|\[(?:cid|image):[^\[\]]*\]")
_LONGEST_NAME_LINE = 60


def read_mail(source: Source, encoding: str | None) -> Document:
    """The subject and the body. A forwarded message is kept, and attachments are not read."""
    import email
    import email.policy

    content = source.read_whole(limits.DOCUMENT_SIZE)
    if content.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):  # saved by a text editor
        content = read_text(source.with_content(content), None).encode()
        encoding = "utf-8"
    if content.startswith(b"From ") and re.search(rb"\nFrom \S+ .*\d:\d\d", content):
        raise InputError(f"{source.name}: is a mailbox; save each message as an .eml file")
    parts = max(
        len(re.findall(start, content)) for start in (rb"(?im)^content-type:", rb"(?m)^--\S")
    )
    check_limit(source.name, parts, limits.MAIL_PARTS, "parts")
    longest = max(map(len, _PARSED_HEADER.findall(content)), default=0)
    check_limit(source.name, longest, limits.MAIL_HEADER_SIZE, "bytes in one header")
    try:
        message = email.message_from_bytes(content.lstrip(), policy=email.policy.default)
        subject = one_line(str(message["subject"] or ""))
        is_forward = bool(_FORWARD.match(subject))
        bodies = [_body(part, source, encoding, is_forward) for part in _messages(message)]
    except InputError:
        raise
    except Exception as error:  # `email` raises errors of many kinds on malformed headers
        raise InputError(f"{source.name}: is not a readable mail message ({error})") from error
    blocks = [block for body in bodies for block in _own_blocks(body, is_forward)]
    if not blocks:
        raise InputError(f"{source.name}: holds no text but quotations, signatures or attachments")
    title = _SUBJECT_PREFIXES.sub("", subject).strip()
    return join_blocks(blocks if blocks[0] == title else [title, *blocks], source.name, title)


def _messages(message: Any) -> list[Any]:
    """The message, and those that it forwards as attachments."""
    attached = [part for part in message.walk() if part.get_content_type() == "message/rfc822"]
    return [message, *(part.get_content() for part in attached)]


def _body(message: Any, source: Source, encoding: str | None, is_forward: bool) -> str:
    """The message's text. HTML is preferred, since the plain part is often a stub."""
    part = message.get_body(("html", "plain"))
    content = b"" if part is None else part.get_payload(decode=True)
    if message.get_content_type() in _ENCRYPTED_TYPES or b"-----BEGIN PGP MESSAGE" in content:
        raise InputError(f"{source.name}: is encrypted; save a decrypted copy")
    if part is None:
        return ""
    charset = part.get_content_charset("us-ascii")
    if encoding is None and charset != "us-ascii":  # which UTF-8 includes
        try:
            encoding = find_encoding(charset).name
        except InputError as error:
            raise InputError(
                f"{source.name}: names the unknown encoding {charset!r}; give --encoding"
            ) from error
    text = read_text(source._replace(name=f"{source.name}, body").with_content(content), encoding)
    if part.get_content_subtype() == "html":
        page = parse_html(text, source.name)
        remove(page, _HTML_SIGNATURE if is_forward else f"{_HTML_SIGNATURE} | {_HTML_QUOTE}")
        return "\n\n".join(html_blocks(page))
    if str(part.get_param("format")).lower() == "flowed":  # RFC 3676: a line ending in " " goes on
        space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?m)(?<!^--) \n(?=[^>\n]) ?", space, text)
    return text


def _own_blocks(body: str, is_forward: bool) -> list[str]:
    """The paragraphs that the sender wrote, and in a forward also those of the first author."""
    body = _BRACKETED_ADDRESS.sub("", body) + "\n"
    body = _QUOTE_MARKS.sub("", body) if is_forward else _QUOTED_LINE.sub("", body)
    messages = _EARLIER_MESSAGE.split(_ATTRIBUTION.sub("", body))
    if is_forward:
        messages = [messages[0], *[text for text in messages[1:] if text.strip()][:1]]
    else:
        messages = messages[:1]
    text = "\n\n".join(map(_without_signature, messages))
    blocks = re.split(r"\n[^\S\n]*\n", text)
    return [block.strip() for block in blocks if any(map(str.isalnum, block))]


def _without_signature(text: str) -> str:
    """Cuts at a signature's mark, and at a closing such as "Regards," with a name under it."""
    text = _SIGNATURE.split(text, maxsplit=1)[0]
    for closing in list(_CLOSING.finditer(text))[-1:]:
        before, after = text[: closing.start()], text[closing.end() :].strip()
        name = after.partition("\n")[0]
        is_name = len(name) <= _LONGEST_NAME_LINE and len(name.split()) <= 4
        if is_name and len(before.split()) > 3 and not (is_closed(name) and name[1:].islower()):
            return before
    return text
