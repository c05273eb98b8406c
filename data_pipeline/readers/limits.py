"""Limits on input, far above real use, so that a broken file is refused quickly and clearly."""

ROW_SIZE = 32 * 2**20  # characters of a line or an article; bytes of a binary record
WHOLE_FILE_SIZE = 2 * 2**30  # bytes of a file that cannot be streamed
ARCHIVE_DEPTH = 4  # compressions and archives, one inside another
JSON_DEPTH = 100
EXPANSION_FACTOR = 200  # news compresses about 4 times
FREE_EXPANSION = 256 * 2**20  # bytes that any file may expand to
ROWS_ABOVE_HEADER = 30

DOCUMENT_SIZE = 64 * 2**20  # bytes of a PDF, Word or mail file, with its pictures
HTML_SIZE = 16 * 2**20  # characters
HTML_TAGS = 100_000  # start and end tags
MARKDOWN_SIZE = 2**20  # characters
MARKDOWN_MARKS = 50_000  # lines and opening brackets
WORD_UNPACKED_SIZE = 256 * 2**20  # bytes of all the parts of a Word file
WORD_XML_SIZE = 32 * 2**20  # bytes of its XML parts
PDF_PAGES = 1000
PDF_CONTENT_SIZE = 32 * 2**20  # bytes of all pages' drawing instructions, unpacked
MAIL_PARTS = 1000
MAIL_HEADER_SIZE = 4000  # bytes of a Subject or Content-* header
