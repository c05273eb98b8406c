"""`benchmark`: how fast each job runs, beside the limit that the machine sets."""
