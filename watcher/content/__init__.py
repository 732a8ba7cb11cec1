"""Bytes to Document: decoding, formats, blocks and Markdown."""
