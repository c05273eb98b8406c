"""A strategy for texts that are made of what the splitter and the cuts look for."""

from hypothesis import strategies as st

PARTS = [
    *"the ferry left was not if said he Mayor Ann Lee It But However, 12 1987 -19C é 到。".split(),  # noqa: SIM905
    *[" "] * 8,
    *[". ", ". ", ".", "! ", "? ", ", ", "... ", " . ", " -- ", ":", '"', "“", "”", "'", "(", ")"],
    *["\n", "\n", "\n\n", "\r\n", "\t", "-\n", "\n* ", "\n1) ", "\xa0", "\u200b", "\x01", "\u0301"],
    *["Mr. ", "U.S. ", "Inc. ", "No. ", "[7]", ".2,3 ", "(CNN) -- ", " (pictured)", "By Ann Lee\n"],
    " it said:\n",
    *["<p>", "</p>", "<br>", "<h1>", "<b>", "<", "<!--", "-->", "<script>", "</script>", "<sup>"],
    *["&amp;", "&#39;", "&#x2014;", "&nbsp;", "&#0;", "&#55296;", "&", "-lrb-", "$5m (£3m)"],
    *["The ferry left the harbour on Monday. ", "Ann Lee, 54, said that it was late. "],
]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=40).map("".join) | st.text(max_size=40)
