"""The document model as Markdown, HTML and LaTeX. Each renderer escapes all text."""
