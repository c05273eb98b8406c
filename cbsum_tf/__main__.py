"""`python -m cbsum_tf` is the `cbsum` command."""

from cbsum_tf.cli.main import main

main()
