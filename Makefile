PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
install = { $(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive \
  apt-get install -qq --no-install-recommends $(1) >/dev/null; }

.PHONY: demo test lint weights programs

demo: .venv/base
	$(BIN)/somagent demo --out demo-run --force

test: .venv/pipelines programs
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make weights DATA=FOLDER rebuilds the shipped Arbiter and adapters; docs/model-card.md says how.
weights: .venv/pipelines
	$(BIN)/somagent pipelines fr pt sv
	$(BIN)/python -m benchmarks.weights $(DATA)

# The tests drive two real browsers, check the language model against IRSTLM, and start an XMPP server
# of their own on the loopback interface.
# Debian's Prosody service would listen on every interface, so it is masked before it is installed.
programs:
	@command -v chromium >/dev/null || $(call install,chromium)
	@command -v firefox-esr >/dev/null || command -v firefox >/dev/null || $(call install,firefox-esr)
	@command -v irstlm >/dev/null || $(call install,irstlm)
	@command -v prosody >/dev/null || { \
	  { [ ! -d /run/systemd/system ] || $(SUDO) systemctl mask prosody; } && $(call install,prosody); }

# SPADE's XMPP client has no build for Linux on ARM. setup.cfg says why SPADE needs its option.
.venv/base: setup.cfg .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
ifneq ($(shell uname -m),aarch64)
	$(BIN)/python -m pip install --quiet --ignore-requires-python --editable ".[spade]"
endif
	$(BIN)/python -m compileall -q somagent
	touch $@

# These extras hold some gigabytes, which uv installs on all cores and pip on one.
.venv/dev: .venv/base
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[dev,neural]"
	touch $@

.venv/pipelines: .venv/dev
	$(BIN)/somagent pipelines de en es
	touch $@
