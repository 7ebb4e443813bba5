site_name: moregin
use_directory_urls: false # The site opens from disk.
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: generate.py
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options: {show_source: false, show_root_heading: true, members_order: source}
nav:
  - index.md
  - Start: [tutorial.md, reproducing.md, report.md]
  - Guides:
      - configuration.md
      - own-data.md
      - own-methods.md
      - own-lists.md
      - notebooks.md
      - own-rules.md
      - tuning.md
      - fairness.md
      - serving.md
      - music.md
      - steam.md
      - omdb.md
      - elliot.md
      - clusters.md
  - Reference:
      - method.md
      - protocols.md
      - models.md
      - rivals.md
      - metrics.md
      - formats.md
      - config-keys.md
      - api.md
      - limits.md
  - Results: [findings.md, benchmark.md, performance.md]
  - Contributing: [architecture.md]
