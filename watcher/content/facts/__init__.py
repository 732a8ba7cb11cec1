"""Prices and stock, from what a page says about its products in schema.org or OpenGraph."""
