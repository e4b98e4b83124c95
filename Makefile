# Every target sets up .venv first. The long runs need real hands: see docs/accuracy.md.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
HAND_CACHE ?= $(HOME)/.cache/hand-images
REAL_HANDS = "$(or $(PALMLOCK_HAND_LISTS),$(error set PALMLOCK_HAND_LISTS to the folder of hand lists))" "$(HAND_CACHE)"

.PHONY: demo test lint bench soak accuracy virtual-cameras aarch64 install-test

$(VENV)/.run: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.run
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: $(VENV)/.run
	$(BIN)/palmlock demo

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses=auto

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.run
	$(BIN)/palmlock bench

soak: $(VENV)/.dev
	$(BIN)/python tests/long/soak.py

accuracy: $(VENV)/.dev
	$(BIN)/python tests/long/accuracy.py $(REAL_HANDS)

# These three need root, debootstrap and, for aarch64, qemu-user-static.
virtual-cameras aarch64 install-test: $(VENV)/.dev
	tests/platforms/$@.sh
