"""Reads DOCX, XLSX, PPTX and OpenDocument files. All but `reading` runs in a child process."""
