site_name: fastsom
site_dir: build/site
strict: true
theme: readthedocs
validation:
  anchors: warn
nav:
  - index.md
  - guide.md
  - data.md
  - segments.md
  - monitor.md
  - diagnosis.md
  - report.md
  - decomposition.md
  - cli.md
  - pipelines.md
  - large-data.md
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
