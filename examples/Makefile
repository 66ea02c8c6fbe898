# `make` runs every example, and `make NAME` runs NAME.py. Each fails unless it beats random play.

PYTHON ?= python3
VENV := .venv-examples
RUN := cd .. && OMP_NUM_THREADS=1 $(VENV)/bin/python
LOCAL := sb3_maskable_ppo pytorch_recurrent torchrl_ppo tianshou_dqn

.PHONY: all $(LOCAL) rllib_ppo
all: $(LOCAL) rllib_ppo

$(LOCAL): ../$(VENV)/installed
	$(RUN) examples/$@.py

# The example only joins a cluster. This one stays on loopback, and ends with the example.
rllib_ppo: ../$(VENV)/installed
	$(RUN) -m tests.ray_cluster $(VENV)/bin/python examples/$@.py

../$(VENV)/installed: requirements.txt ../pyproject.toml
	$(PYTHON) -m venv ../$(VENV)
	../$(VENV)/bin/python -m pip install --quiet --no-compile -r requirements.txt -e ..
	touch $@
