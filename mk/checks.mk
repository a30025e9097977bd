# The demo, tests and linters. Those that a newcomer runs first install what is missing.
.PHONY: demo test test-slow test-gpu test-sanitized bench format lint tidy

C_FILES = $(shell find grader tests bench -name '*.[ch]' -not -path 'tests/fixtures/*' -not -path 'tests/samples/*')
SHELL_FILES = .ci/run $(wildcard scripts/* grader/*/*.sh) platforms/gradescope/setup.sh platforms/gradescope/run_autograder
EXPLAIN_SCRIPTS = $(wildcard grader/explain/page/*.js)
ESLINT = NODE_PATH=/usr/share/nodejs eslint -f unix
FILES ?= $(filter %.c,$(C_FILES))
PYTEST = $(PYTHON) -m pytest -q -n $(CORES)
SUBMAKE = $(MAKE) --no-print-directory -j$(CORES)
DEMO = XDG_STATE_HOME="$(abspath $(BUILD))/demo" $(BUILD)/warpgrade check --exercise warp_starts

demo:
	@scripts/setup build
	@$(SUBMAKE) all
	@printf '\nA right answer:\n\n'
	@$(DEMO) solutions/warp_starts.cu
	@printf '\nA wrong one:\n\n'
	@$(DEMO) tests/samples/warp_starts/wrong/no_sync.cu; test $$? = 1
	@printf '\nYour turn: $(BUILD)/warpgrade start warp_starts\n'

test:
	@scripts/setup test
	@$(SUBMAKE) all unit-tests
	@$(PYTEST) -m 'not slow and not gpu'

test-slow:
	@scripts/setup test
	@$(SUBMAKE) all unit-tests
	@$(PYTEST) -rs -m 'slow and not gpu'

test-gpu: all
	@$(PYTEST) -rs -m gpu

test-sanitized:
	@$(SUBMAKE) BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g' \
		SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all' unit-tests
	@UNIT_TEST_FOLDER=$(BUILD)/sanitized/tests $(PYTEST) -m 'not slow' tests/test_units.py

bench:
	@scripts/setup build
	@$(SUBMAKE) all
	@$(PYTHON) bench/check.py
	@$(PYTHON) bench/batch.py
	@$(PYTHON) bench/projects.py
	@$(PYTHON) bench/course.py
	@$(PYTHON) bench/executor.py
	@$(PYTHON) bench/executor_families.py
	@$(PYTHON) bench/estimate.py

format:
	@scripts/setup lint
	@clang-format -i $(C_FILES)
	@build/tools/bin/ruff format --no-cache --quiet .

lint:
	@scripts/setup lint
	@clang-format --dry-run -Werror $(C_FILES)
	scripts/check-layout
	shellcheck $(SHELL_FILES)
	$(ESLINT) $(filter-out $(EXPLAIN_SCRIPTS),$(shell find grader -name '*.js'))
	@# The page joins these into one script.
	cat $(EXPLAIN_SCRIPTS) | $(ESLINT) --stdin
	build/tools/bin/ruff check --no-cache .
	build/tools/bin/ruff format --no-cache --check .
	mypy --strict --cache-dir $(BUILD)/mypy bench
	@$(SUBMAKE) WERROR=1 all unit-tests
	@# An archive lets two files define one name, and the linker then takes either.
	@! nm -g --defined-only $(ALL_ARCHIVES) | awk 'NF == 3 {print $$3}' | sort | uniq -d | grep .
	@$(MAKE) --no-print-directory tidy TIDY_JOBS=$(CORES)

tidy: $(GENERATED)
	@printf '%s\n' $(FILES) | xargs -P $(or $(TIDY_JOBS),1) -I{} clang-tidy --quiet {} -- $(LANGUAGE) \
		-fno-caret-diagnostics
