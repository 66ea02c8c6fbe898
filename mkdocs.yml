# `make docs` builds the manual into site/. docs/site/hooks.py adds the README and the references.
site_name: Zoobreak
strict: true
use_directory_urls: false
exclude_docs: /site/
not_in_nav: /benchmark/
hooks: [docs/site/hooks.py]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_if_no_docstring: true
            show_attribute_values: false
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            show_labels: false
            docstring_section_style: list
            docstring_options: { warn_missing_types: false }

nav:
  - Zoobreak: index.md
  - Getting started: [installation.md, tutorial.md, glossary.md]
  - The games: [voila_lours.md, pingvasion.md, environments.md, playing.md]
  - Agents and training:
      [agents.md, training.md, methods.md, sweeps.md, offline.md, planning.md, words.md]
  - Other libraries: [libraries.md, openspiel.md]
  - Scores: [evaluation.md, exact_values.md, exploitability.md, solver.md, pingvasion_solver.md]
  - Results: [benchmark.md, seven_tasks.md, speed.md]
  - Reference: [reference.md, commands.md, files.md, architecture.md]
