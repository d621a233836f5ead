# The manual as a site: `make site` builds it with Zensical, which reads MkDocs's format.
site_name: plc-bench
use_directory_urls: false  # so that the site also opens from a folder
exclude_docs: examples/

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, search.highlight]

nav:
  - index.md
  - Tasks:
      - reproduce.md
      - compare.md
      - one-table.md
      - estimators.md
      - adaptive.md
  - The reproduction:
      - The PLC paper: reproduction.md
      - The kernel paper: reproduction-kernel.md
      - PLC's open choices: ablation.md
  - Reference:
      - configuration.md
      - methods.md
      - datasets.md
      - score-files.md
      - results.md
      - reports.md
      - statistics.md
      - cluster.md
      - speed.md
      - api.md
      - development.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - l2m4m:LaTeX2MathMLExtension  # formulas become MathML, which needs no script
  - pymdownx.escapeall
  - toc: {permalink: true}

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            inherited_members: true
            merge_init_into_class: true
            show_root_heading: true
            show_source: false
            heading_level: 3
