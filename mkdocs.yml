site_name: hydrobit
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: "*.py"
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - Using it:
      - data.md
      - rain.md
      - mountains.md
      - rivers.md
      - models.md
      - regional.md
      - results.md
      - report.md
      - forecast.md
      - scenario.md
      - extremes.md
      - fill.md
      - scores.md
      - uncertainty.md
      - cost.md
      - export.md
      - batch.md
      - extending.md
  - How it works:
      - method.md
      - architecture.md
      - benchmarks.md
      - objectives.md
      - bit-by-bit.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/elements.md
      - reference/scores.md
