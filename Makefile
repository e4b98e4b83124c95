# Every target sets up .venv first. The long runs need real hands: see docs/results/accuracy.md.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LONG := PYTHONPATH=tests $(BIN)/python tests/long
HA_PYTHON ?= python3.14
HA_VENV ?= $(VENV)/home-assistant
HAND_CACHE ?= $(HOME)/.cache/hand-images
REAL_HANDS = "$(or $(PALMLOCK_HAND_LISTS),$(error set PALMLOCK_HAND_LISTS to the folder of hand lists))" "$(HAND_CACHE)"

.PHONY: models demo demo-site site test lint bench latency scale response-times soak fuzz guards case
.PHONY: accuracy adaptation compaction stretches strangers spoofs rigs registration segmentation tolerance virtual-cameras aarch64 install-test guides site-server home-assistant

$(VENV)/.run: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.run
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Without a network the rest still runs, and the tests that need the model skip.
models: $(VENV)/.run
	-$(BIN)/palmlock models fetch

demo: models
	$(BIN)/palmlock demo

# This needs PostgreSQL's server, and starts one of its own.
demo-site: models
	$(BIN)/palmlock demo --site

test: $(VENV)/.dev models
	$(BIN)/pytest --numprocesses=auto

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.run
	$(BIN)/palmlock bench

latency: $(VENV)/.dev
	$(LONG)/latency.py

scale: $(VENV)/.dev
	$(LONG)/store_scale.py 100 1000 10000
	$(LONG)/staff_scale.py
	$(LONG)/service_figures.py
	$(MAKE) response-times

# This needs PostgreSQL's server, unless OPTIONS has --no-site.
response-times: $(VENV)/.dev
	PYTHONPATH=tests $(BIN)/python -m long.response_times $(OPTIONS)

# ROWS picks among: removal newcomer crowd random failover restore tampering.
site: $(VENV)/.dev
	$(LONG)/site_table.py $(ROWS)

soak: $(VENV)/.dev
	$(LONG)/soak.py

guards: $(VENV)/.dev
	$(LONG)/guards.py

fuzz: $(VENV)/.dev
	$(LONG)/fuzz_recordings.py
	$(LONG)/fuzz_store.py
	$(LONG)/fuzz_parsers.py
	$(LONG)/fuzz_fronts.py
	$(LONG)/fuzz_osdp.py

accuracy adaptation compaction stretches strangers spoofs rigs registration segmentation: $(VENV)/.dev models
	$(LONG)/$@.py $(REAL_HANDS)

tolerance: $(VENV)/.dev models
	$(LONG)/tolerance.py "$(PALMLOCK_HAND_LISTS)/$(or $(LIST),nir-hands).csv" "$(HAND_CACHE)"

# This needs openscad, and xvfb where there is no screen.
case: $(VENV)/.run
	$(BIN)/pip install --quiet --editable '.[drawings]'
	$(BIN)/python deploy/case/build.py build/case
	cp build/case/wall.png build/case/schematic.svg docs/pictures/
	cp build/case/two-cameras/exploded.png docs/pictures/head.png

# These need root; site-server PostgreSQL, the others debootstrap; aarch64 also qemu-user-static, install-test and guides systemd-container.
virtual-cameras aarch64 install-test guides site-server: $(VENV)/.dev
	tests/platforms/$@.sh

$(HA_VENV)/.ready:
	$(HA_PYTHON) -m venv $(HA_VENV)
	$(HA_VENV)/bin/pip install --quiet pytest-homeassistant-custom-component==0.13.375
	touch $@

# Needs Mosquitto, and a Python 3.14 for Home Assistant.
home-assistant: $(VENV)/.dev $(HA_VENV)/.ready
	DOOR_PYTHON=$(abspath $(BIN))/python $(HA_VENV)/bin/pytest --quiet tests/platforms/home_assistant/checks.py
