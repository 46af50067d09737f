site_name: flatleader
site_dir: target/site
strict: true
use_directory_urls: false # So that the site also opens from the disk.
hooks: [docs/layout.py]
watch: [README.md, CHANGELOG.md, python]

nav:
  - Start: README.md
  - The four questions:
      - docs/selecting.md
      - docs/forecasts.md
      - docs/monitoring.md
      - docs/changes.md
  - Other tasks:
      - docs/comparing.md
      - docs/evidence.md
      - docs/tails.md
      - docs/regression.md
  - Reference:
      - docs/api.md
      - docs/command-line.md
      - docs/pipelines.md
      - docs/families.md
      - docs/checkpoints.md
      - docs/rust.md
  - Methods:
      - docs/method.md
      - docs/fitting.md
      - docs/auto.md
      - docs/paper.md
  - The project:
      - docs/performance.md
      - docs/architecture.md
      - examples/README.md
      - CHANGELOG.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 4 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false # The source is read, so the site needs no build of the crate.
            extensions: [griffe_inherited_docstrings]
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
