# `make` runs every script here and the tests of other libraries. `make NAME` runs NAME.py.

PYTHON ?= python3
ROOT := $(abspath ..)
VENV := ../.venv-examples
python := "$(ROOT)/.venv-examples/bin/python"
# These take minutes, so the main tests run them, briefly.
SCRIPTS := $(filter-out alphazero gradient_estimates,$(basename $(wildcard *.py)))
export OMP_NUM_THREADS := 1

.PHONY: all test $(SCRIPTS)
# Ray gives up on a node that starts slowly, so its example runs alone even under --jobs.
# The tests run TRL's example, with a tiny model.
all: rllib_ppo
	$(MAKE) $(filter-out rllib_ppo trl_grpo,$(SCRIPTS)) test

# An empty folder shows that a script needs the installed package and nothing else.
$(SCRIPTS): $(VENV)/installed
	@folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && cd "$$folder" && echo $@.py && \
	$(LAUNCHER) $(python) "$(CURDIR)/$@.py"

# The example only joins a cluster. This one stays on loopback, and ends with the example.
rllib_ppo: LAUNCHER = $(python) "$(ROOT)/tests/ray_cluster.py"

# Minari would keep the dataset in the home folder.
minari_export: LAUNCHER = MINARI_DATASETS_PATH="$$folder"

# With the checkout on the path, its egg-info would hide from Inspect that Zoobreak is installed.
test: $(VENV)/installed
	$(python) -m pytest --quiet --override-ini pythonpath= tests

$(VENV)/installed: requirements.txt ../pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(python) -m pip install --quiet --requirement requirements.txt --editable ..
	touch $@
