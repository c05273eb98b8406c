"""Bounds on input, far above real corpora, so that a broken file fails soon and clearly."""

ROW_SIZE = 32 * 2**20  # characters of a line or an article; bytes of a binary record
WHOLE_FILE_SIZE = 2 * 2**30  # bytes of a file that cannot be streamed
ARCHIVE_DEPTH = 4  # compressions and archives, one inside another
JSON_DEPTH = 100
EXPANSION_FACTOR = 200  # news compresses about 4 times
FREE_EXPANSION = 256 * 2**20  # bytes that any file may expand to
ROWS_ABOVE_HEADER = 30
