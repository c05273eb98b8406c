"""The rules that find where the sentences of one block end.

The first rules put `END` after every mark that could end a sentence. Later ones take it back where
the mark belongs to an abbreviation, a name or an aside. Where the mark may be either, they put
`_MAYBE`, which the next word decides. The rules change no visible character.
"""

from data_pipeline.text.markup import CUT
from data_pipeline.text.rewrites import Rule, any_of

END = CUT
_MAYBE = "\x02"

CLOSERS = r"""["'’”»)\]*_]*"""
CITATION = (
    r"(?: ?\^?\[(?:\d{1,3}(?: ?[,–-] ?\d{1,3})*|(?:note|nb) \d+|[a-z]+ needed|edit"
    r"|(?:who|when|why|which|by whom)\?)\]|\[[a-z]\])"
)
FOOTNOTE = r"(?:\^?\d{1,3}(?:[,–-]\d{1,3})*|[¹²³⁰⁴-⁹]+)"
SPEECH_VERBS = any_of(
    """said says told tells asked asks added adds wrote writes replied shouted cried yelled screamed
    exclaimed tweeted warned recalled explained demanded joked called whispered insisted"""
)

# These stand before a name, and so never end a sentence.
TITLES = any_of(
    r"""mr mrs ms mx messrs mme mlle dr drs prof rev revd fr msgr hon pres gov govs sen sens rep
    reps amb atty asst assoc supt insp det sgt cpl pvt pfc spc lt lieut capt maj col brig gen adm
    cmdr cdr comdr ens cllr coun const dep mt ft vs cf viz e\.g i\.e"""
)
BEFORE_NUMBER = any_of(
    """nos? vols? pp? figs? eqs? art sec sect ch chap para op ca c approx est ext tel ref rte flt
    apt ste rm pt ed prop jan feb mar apr jun jul aug sept? oct nov dec"""
)
# These end a sentence as often as not. A capital after them nearly always opens a new one.
_CLOSING = any_of(
    r"""inc corp co ltd llc plc bros jr sr esq etc al a\.m p\.m ph\.d d\.c b\.c ave blvd rd hwy dept
    univ govt assn intl approx est misc incl excl esp lbs? oz hrs? mins? yrs? sq calif fla ariz colo
    conn tenn okla mich minn"""
)
_STARTERS = any_of(
    """A About According After All Also Although Among An And Another Are As At Because Before Both
    But By Despite Do Dr During Each Earlier Even Every For From He Her Here His How However I If In
    Instead Is It Its Last Later Many Meanwhile More Most Mr Mrs Ms My Neither No Nobody None Not
    Now Of On Once One Only Other Others Our Over People Police Several She Since So Some Still Such
    That The Their Then There These They This Those Though Three Today Two Under Unless Until We
    What When Where While Who Why With Yet You Your"""
)
_CONTINUERS = any_of(
    """Mon Tues? Wed Thurs? Fri Sat Sun (?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day Eastern Central
    Pacific January February March April May June July August September October November December
    Air Airways Ambassador Army Attorney Capitol Census Chairman Chief Circuit Congress Constitution
    Council Court Customs Department Director District Embassy Executive Forces Government House
    Marines? Marshals Mayor Midwest Military Navy Open Parliament Pictures President Senate South
    State Treasury Vice West"""
)
_ASKING = any_of("Who Who.s Whose What What.s Where When Why How Is Are Do Does Did Can Have Got")
_NAME = r"[A-Z][a-z]+"
_CASED = r"\C*[A-Z]\C*"
_TOKENIZED = r"[^A-Z]* [.!?](?:[ \x01][^A-Z]*)?"
_STOP = r"[.!?…।؟]"


def _keep_together(before: str, after: str = "", only_in: str | None = None) -> Rule:
    return Rule(f"({before}){END}({after})", r"\1 \2", only_in)


def _after_word(word: str, marker: str, after: str = "") -> Rule:
    return Rule(rf"(\b{word}\.){END}({after})", rf"\1{marker}\2")


_CANDIDATES = (
    Rule(rf"({_STOP}{CLOSERS}{CITATION}*)(?: |$)", rf"\1{END}"),
    Rule(r"([。！？][”’」』）]*) ?", rf"\1{END}"),
    # Tokenised text has a space before its closing marks.
    *[Rule(rf"""{END}(''|['’”)\]])(?: |$)""", rf" \1{END}")] * 2,
    Rule(rf"(\b(?i:{BEFORE_NUMBER})\.)(\d)", rf"\1{_MAYBE}{_MAYBE}\2"),
    Rule(
        rf"""((?:[a-z]{{2}}|[)%]| \d{{4}})[.!?]{CLOSERS}{FOOTNOTE}) (["“‘]?[A-Z])""", rf"\1{END}\2"
    ),
    Rule(f"{_MAYBE}{_MAYBE}", ""),
    # A heading in capitals that shares a line with its paragraph.
    Rule(rf"^((?:[A-Z][A-Z'’]+ ){{2,}}[A-Z]{{2,}}) ({_STARTERS} [a-z])", rf"\1{END}\2"),
    # A missing space, after a whole word and so not inside an address.
    Rule(
        rf"""( [\w'’,£$%-]*[\w%)]{{2}}[.!?]["”’)]?{CITATION}*)"""
        rf"""(["“]?(?:{_NAME}|A|I)(?:[ ,'’]|[.!?]{END}))""",
        rf"\1{END}\2",
    ),
)
_ABBREVIATIONS = (
    _keep_together(r"[^ .]\.", only_in=_TOKENIZED),
    _keep_together(r"^(?:by \.|(?:\d{1,2}(?:\.\d{1,2})*|[a-zA-Z]|[ivxIVX]{2,4})\.)"),
    _after_word(f"(?i:{TITLES})", _MAYBE),
    Rule(rf"(\b(?:Mrs?|Ms|Dr|Prof|vs|cf|e\.g|i\.e)\.){_MAYBE}", r"\1 "),
    _keep_together(rf"\b(?i:{BEFORE_NUMBER}) ?\.", r"[\d£$€]"),
    _keep_together(r"\ban? [a-z]{2,6}\.", r"[\d£$€]"),
    _keep_together(r"(?:^|[a-z\d,] |[\x01\x02])[A-Z][a-z]{1,3}\.", r"\d{1,4}[A-Z]?[ ,.]"),
    # Initials and dotted acronyms, but not the "s." of "it's."
    Rule(r"(['’][a-zA-Z]\.)\x01", "\\1\x01\x02\x01"),
    _after_word(r"(?:(?:[A-Za-z]\.)*[A-Za-z]|(?i:st))", _MAYBE),
    Rule(r"\x02\x02\x01|\x01\x02\x01", END),
    _after_word(f"(?i:{_CLOSING})", _MAYBE),
    # Abbreviations that no list has: without a vowel, in a row, or between "by" and a full name.
    _after_word(r"[B-DF-HJ-NP-TV-Z][b-df-hj-np-tv-xz]{1,4}", _MAYBE),
    _after_word(r"[A-Z][a-z]{1,4}", _MAYBE, r"[A-Z][a-z]{1,4}\.[ \x01\x02][A-Z]"),
    Rule(rf"((?:^|[\x01\x02])[A-Z][a-z]{{1,5}}\.){END}([A-Z])", rf"\1{_MAYBE}\2"),
    _after_word(
        r"(?:by|said|told|under|from) [A-Z][a-z]{1,3}[b-df-hj-np-tv-x]",
        _MAYBE,
        rf"{_NAME} {_NAME}(?: of| at| from| in| on| and|\.)",
    ),
)
_OTHER_MARKS = (
    _keep_together(
        rf"""(?:[!?…]|\.\.|[.]["'’”)\]]|\b[a-zA-Z]{{1,5}}\.){CLOSERS}""",
        r"[a-z]+(?:[^A-Za-z]|$)",
        only_in=_CASED,
    ),
    _keep_together(rf"""[!?]{CLOSERS}""", r"(?:--?|[–—]) ?[a-z\d]"),
    _keep_together("", r"[,;:.)\]]"),
    _keep_together(
        r"""(?:[!?…]|\.\.) ?(?:''|["'’”])""", rf"(?:[\w'’.-]+[ \x02]){{0,4}}{SPEECH_VERBS}\b"
    ),
    _keep_together(r"(?:\.\.|…)", r"[a-z]"),
    Rule(rf"(\.\.\.|…|\. \. \.){END}", rf"\1{_MAYBE}"),
    Rule(rf"([a-z,] (?:[A-Z]\w* )*[A-Z]\w*!){END}", rf"\1{_MAYBE}"),  # Yahoo! News
    Rule(rf"([a-z,] {_ASKING}(?: [\w'’]+){{0,5}} [A-Z]\w*\?){END}", rf"\1{_MAYBE}"),  # a title
    *[_keep_together(r"[^\x01] \([^()\x01]{1,80}", r"[^()]{0,80}\)")] * 2,
)
_UNDECIDED = (
    # A nickname between initials and a surname.
    Rule(rf"""(\b[A-Z]\.){_MAYBE}(["“‘][A-Z][\w -]{{1,30}}["”’] {_NAME})""", r"\1 \2"),
    Rule(rf"""{_MAYBE}(["“‘]|{_STARTERS}(?:[ ,'’]|$))""", rf"{END}\1"),
    Rule(rf"{_MAYBE}({_CONTINUERS}\b)", r" \1"),
    Rule(rf"(\b(?i:{_CLOSING})\.){_MAYBE}({_NAME}\b)", rf"\1{END}\2"),
    Rule(
        rf"(\b(?:in|to|from|across|outside|throughout|for|of|with) the (?:[A-Z]\.){{2,3}}){_MAYBE}"
        rf"({_NAME},? [a-z]|{_NAME} {_NAME} (?:{SPEECH_VERBS}|is|was|has|had|will)\b)",
        rf"\1{END}\2",
    ),
    Rule(rf"([A-Z]\.[A-Z]\.){_MAYBE}({_NAME}(?:[ei]rs|[is]ts|als|ves|ors) [a-z])", rf"\1{END}\2"),
    Rule(_MAYBE, " "),
)
MARK_ENDS = (*_CANDIDATES, *_ABBREVIATIONS, *_OTHER_MARKS, *_UNDECIDED)
