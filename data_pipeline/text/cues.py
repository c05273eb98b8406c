"""The English words and patterns by which `dependencies` tells that a sentence needs another."""

from data_pipeline.text.boundaries import SPEECH_VERBS
from data_pipeline.text.rewrites import Rule, any_of
from data_pipeline.text.sentences import UNSPACED_SCRIPTS

_QUOTE = r"""(?:["“‘'`(]+ ?)?"""
_POINTERS = any_of(
    r"""he she they it his her their its him this that these those such both neither either others
    another instead otherwise so then yet therefore thus hence similarly likewise consequently later
    afterwards? but and however or nor because plus again now.(?:he|she|they|it) as.a.result as.such
    in.addition in.response in.return in.turn in.fact indeed for.example for.instance
    (?:by|in).contrast on.the.other.hand at.the.(?:same.)?time since.then until.then
    despite.th(?:is|at|ese) after.th(?:is|at) if.(?:so|not) even.so among.th(?:em|ose)
    \w+.of.(?:them|these|those) which each finally yes a.(?:second|third) all.(?:three|four|five)
    (?:second|third|fourth)(?:ly)?.?,.\w+
    the.(?:latter|same|others?|rest|pair|couple|duo|trio|two|three|\d\d.year.old)"""
)
_SCENE_SETTERS = any_of(
    "after although as at before by during for if in last on once since under when while"
)
POINTS_BACK = (
    rf"(?i){_QUOTE}{_POINTERS}(?:[ ,'’]\C*)"
    rf"""|\C*[,?!] ?(?:''|["”'’])? (?:he|she|they|it) {SPEECH_VERBS}\b\C*"""
    rf"|{_SCENE_SETTERS} (?:(?:[^,]{{0,40}}, )?(?:they|their|it|its|th(?:is|ese|ose))|[^,]* them)"
    r"\b\C*"
)
# The name in such an opening clause is often not the pronoun's.
LATE_PRONOUN = rf"(?i){_SCENE_SETTERS} [^,]*, (?:he|she|they)\b\C*"
_COMMON_VERBS = any_of(
    """am is are was were be has have had do does did will would can could may might must should
    says? said told took made won lost gave came went got left led met saw found began became held
    put set hit beat ran fell rose sent kept spent paid wrote spoke shot grew brought"""
)
# A sentence with none of these is often a caption or a fragment of a list.
HAS_VERB = (
    rf"(?i)\C*(?:\b{_COMMON_VERBS}\b|\w\wed(?:[,.]| [^b]| b[^y])|['’](?:[sdmt]|re|ve|ll)\b)\C*"
)
POINTS_BACK_WITHIN = (
    r"(?i)\C*\b(?:(?:second|minute|hour|day|week|month|year)s? (?:later|earlier)|at the time ?[,.]"
    r"|at the time [^o]\w*|(?:since|by|until|back) then|the latter|the former(?: ?,| is| was)"
    r"|(?:of|in|on|at|to|for|from|with|by|about|around|like|after|before|than|during|into"
    r"|following|despite|under|over|since) that"
    r"|that(?: ?['’]s| ?\.| (?:day|night|morning|year|time|way))"
    r"|(?:compare[ds]?|contrast|combine|couple|add) th(?:at|is) (?:to|with)"
    r"|(?:do|does|did|done|doing) (?:just |exactly )?(?:that|so|the same)"
    r")(?:\W\C*)?"
)
# A condition also limits a hypothetical sentence after it.
CONDITION = r"(?i)(?:were|had|should|suppose|imagine|without)\b\C*|\C*\b(?:if|unless)\b\C*"
HYPOTHETICAL = r"\C*\b(?:would|might|could)\b\C*"
# A main verb in the past perfect is dated by the sentences before it.
PAST_PERFECT = (
    r"(?:(?:[Tt]he|[Aa]n?) \w+|[A-Z][\w.'’-]*)(?: [A-Z][\w.'’-]*)* had (?:\w+ly |not |already )?"
    r"(?:\w+(?:ed|en|wn)|gone|done|made|won|lost|left|come|become|begun|said|told)\b\C*"
)
POINTS_AHEAD = (
    r"(?i)(?:here(?: ?['’]s| is| are)|below|consider|check out|read on|enjoy the|discuss)\b\C*"
    r"|\C*\b(?:here are|(?:is|are|links?|list|video) below)\b\C*"
)
SPEAKER_LABEL = r"[A-Z][\w.]+(?: [A-Z][\w.]+)?: \C*"
SELF_EVIDENT = any_of(
    r"""week weekend month year morning evening season summer winter paper work study article
    chapter essay guide book document note afternoon spring autumn fall century country \w+day"""
)
POINTS_NOWHERE = rf"(?i)(?:\w+ )?this {SELF_EVIDENT}\b\C*"
# "The move" and the like sum up what was said just before.
SHELL_NOUNS = any_of(
    """move moves decision announcement incident comments? remarks? claims? allegations?
    accusations? news findings? results? figures? changes? measures? plans? proposals? idea deal
    agreement ruling verdict case issue problem reason result question answer warning statement
    letter report study survey video footage attack crash scheme project company firm group team
    agency man woman boy girl men women child victim suspect family source official officials
    spokesman spokeswoman"""
)
EPITHETS = any_of(
    """band group firm company giant maker club side team star singer actor actress director author
    boss chief coach manager captain striker forward midfielder defender player international native
    man woman leader politician senator"""
)
DATES = any_of(
    """i (?:mon|tues|wednes|thurs|fri|satur|sun)day january february march april may june july
    august september october november december"""
)
# Reduces a sentence to its quotation marks that have no partner: "<" opens, and ">" closes.
LONE_QUOTES = (
    Rule("[<>}|]", "."),
    Rule(r"(\w)['’](\w)| ['’]([smd]|re|ve|ll|\d\ds)\b", r"\1\2\3"),
    # In tokenised text, two apostrophes close, and a straight mark between spaces may do either.
    Rule(" ''( |$)", r" >\1"),
    Rule(r"""^["'] """, "< "),
    Rule(r"""([^sn]) ["']( |$)""", r"\1 |\2"),
    Rule(r"""(^|[ (\[:—])["'](["']?[^ .,])|[“‘]|`+""", r"\1<\2"),
    Rule(r"<['\"]", "<<"),
    Rule(r"""([sn]) ?['’]( |$)""", r"\1}\2"),  # a possessive, unless a quotation is open
    Rule(r"""''|["”'’]""", ">"),
    Rule("[^<>}|]+", ""),
    *[Rule("[<|]}*[>}|]|}[|]", "")] * 2,
    Rule("}", ""),
)
ONLY_QUOTATION = r"""["“][^"“”]*["”]\.?|(?:`+|[‘'])\C*[.!?] ?(?:''|['’])"""
UNINFORMATIVE = rf"""\C*\?[ "”'’]*|(?:[^ ]+ ){{0,2}}[^ {UNSPACED_SCRIPTS}\p{{Thai}}]+|\(\C*\)\.?"""
WEAK_POINTERS = any_of(
    """also too again other others another these those such same similar instead we our both each
    then"""
)
DENIAL = (
    r"(?i)\C*\b(?:den(?:y|ie[sd])"
    r"|(?:is|was|are|were|proved|be) (?:false|untrue|not true|unfounded|a hoax|a myth))\b\C*"
)
# Among capitals, a sentence that opens without one has lost its start.
LOST_START = r"[a-z]+ \C*[A-Z]\C*"
_OPENERS = any_of("And But He In Many Meanwhile More Most She Some The There These They This We")
_DOUBLED = "|".join(f"{w} {w}" for w in ("a", "after", "and", "for", "from", "of", "on", "with"))
# Slips of the article's own: a word too many, a wrong article, or a full stop too few.
SLIP = (
    rf"\C*(?:\b(?:{_DOUBLED}|(?:the|an?) (?:the|this|its|their)|is (?:has|was)) "
    r"|\b(?:[Aa]n [b-df-gj-np-tv-z][a-z]{3}|(?:would|could|should) (?:not )?to )"
    rf"|[a-z]{{3}},? {_OPENERS} [a-z])\C*"
)
