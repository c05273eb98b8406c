"""The web page that `cbsum serve` offers, and that `cbsum explain` writes to a file."""
