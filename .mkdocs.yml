site_name: fastsom
site_dir: build/site
strict: true
theme: readthedocs
validation:
  anchors: warn
nav:
  - index.md
  - guide.md
  - decomposition.md
  - diagnosis.md
  - pipelines.md
  - large-data.md
  - cli.md
  - files.md
  - minisom.md
  - performance.md
  - api.md
  - contributing.md
  - changelog.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            merge_init_into_class: true
            show_root_heading: true
            show_source: false
