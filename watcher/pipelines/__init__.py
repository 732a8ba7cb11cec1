"""What happens to a fetched page: canonicalize, extract, sections, store."""
