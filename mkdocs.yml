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
  - Your job:
      - tutorial.md
      - forecast.md
      - scenario.md
      - extremes.md
      - regional.md
      - mountains.md
      - batch.md
      - extending.md
  - More to do:
      - fill.md
      - rain.md
      - rivers.md
      - uncertainty.md
      - export.md
      - cost.md
  - What goes in and out:
      - data.md
      - models.md
      - scores.md
      - results.md
      - report.md
  - How it works:
      - search.md
      - method.md
      - architecture.md
      - benchmarks.md
      - objectives.md
      - bit-by-bit.md
  - Reference:
      - glossary.md
      - reference/commands.md
      - reference/python.md
      - reference/elements.md
      - reference/scores.md
