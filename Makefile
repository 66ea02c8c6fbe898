PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
RUNS := runs/$(shell date +%Y%m%d-%H%M%S)

.PHONY: install train test lint docs examples benchmark

install: $(INSTALLED)

$(INSTALLED): pyproject.toml setup.py zoobreak.pth constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

train: $(INSTALLED)
	$(BIN)/python -m train.ppo --game voila_lours --out $(RUNS)/voila_lours
	$(BIN)/python -m train.ppo --game pingvasion --out $(RUNS)/pingvasion

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist worksteal -m "not slow"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --requirement docs/site/requirements.txt
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

examples: $(INSTALLED)
	$(MAKE) -C examples

benchmark: $(INSTALLED)
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.training $(if $(AGAINST),--against $(AGAINST))
	$(BIN)/python -m benchmarks.waiting --against $(or $(AGAINST),bb2bdb1)
