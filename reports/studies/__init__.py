"""One module for each kind of report, which turns results into a document."""
