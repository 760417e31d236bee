# Each target sets up what it needs in $(VENV), at the versions in constraints.txt.

VENV ?= .venv
ARGS ?=
STUDY ?= paper
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null \
	&& echo $$python && break; done)

BIN := $(VENV)/bin
STUDIES := $(filter-out sweep,$(basename $(notdir $(wildcard conf/experiment/*.yaml))))

# $(call needs,EXTRAS): the stamps that say the package and these extras are installed.
needs = $(addprefix $(VENV)/.has-,core $(1))
# $(call extras,STUDY): the list on the `extras: [...]` line of the study's config.
extras = $(shell sed -n 's/^ *extras: *\[\([^]]*\)\].*/\1/p' conf/experiment/$(1).yaml | tr , ' ')
install = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: help setup reproduce figures test lint check-wheel notebook refresh-notebooks pins clean $(STUDIES)
.PRECIOUS: $(VENV)/.has-%
.NOTPARALLEL:
.SECONDEXPANSION:

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1 /p' Makefile | while read -r name text; do printf '  %-18s %s\n' $$name "$$text"; done
	@printf '\nEach study is a target too, and recomputes results/STUDY: %s\n' '$(STUDIES)'
	@printf 'ARGS goes to dtexp-run or pytest, as in: make reproduce ARGS=backend.workers=1\n'

setup: $(call needs) ## install the dtexp and dtexp-run commands in .venv/bin

reproduce: paper ## run the paper's experiment anew, into results/paper

$(STUDIES): $$(call needs,$$(call extras,$$@))
	$(BIN)/dtexp-run experiment=$@ output_dir=results/$@ --reference $(ARGS)

figures: $(call needs,$(call extras,$(STUDY))) ## redraw results/paper from its stored rows; STUDY=NAME for another
	$(BIN)/dtexp-run experiment=$(STUDY) output_dir=results/$(STUDY) --redraw $(ARGS)

test: $(call needs,dev learn dask) ## run the tests and the notebooks
	$(BIN)/python -c 'import dtexp; dtexp.warm_up()'
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 --dist worksteal --nbmake $(or $(ARGS),tests notebooks)

lint: $(call needs,dev learn dask) ## check style and types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

check-wheel: $(call needs,dev) ## reproduce the paper from a wheel installed outside the checkout
	.ci/check-wheel $(BIN)/python

notebook: $(call needs,notebook) ## open the notebooks in JupyterLab
	$(BIN)/jupyter lab notebooks $(ARGS)

refresh-notebooks: $(call needs,dev) ## run the notebooks and keep their new outputs
	$(BIN)/python -c 'import dtexp; dtexp.warm_up()'
	$(BIN)/python -m pytest --nbmake --overwrite notebooks

pins: $(call needs,dev) ## update constraints.txt from pyproject.toml; ARGS=--upgrade for the newest versions
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--output-file constraints.txt pyproject.toml $(ARGS)

clean: ## remove the environment and caches, but no results
	rm -rf $(VENV) build dist .mypy_cache .pytest_cache .ruff_cache
	find dtexp experiments tests -name __pycache__ -prune -exec rm -rf {} +

$(BIN)/python:
	$(or $(PYTHON),$(error dtexp needs Python 3.11, 3.12 or 3.13: name one with make PYTHON=...)) -m venv $(VENV) \
		|| { rm -f $@; exit 1; }

$(VENV)/.has-core: pyproject.toml constraints.txt | $(BIN)/python
	@echo 'Installing dtexp in $(VENV)'
	@$(install) .
	@touch $@

$(VENV)/.has-%: $(VENV)/.has-core
	@echo 'Installing the extra: $*'
	@$(install) '.[$*]'
	@touch $@
