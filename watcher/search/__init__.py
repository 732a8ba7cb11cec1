"""Finding words in every version."""
