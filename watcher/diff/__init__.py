"""What differs between two documents, and across a site."""
