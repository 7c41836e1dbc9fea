.PHONY: faults store-fixture

# tests/faults and every file with a `fuzzed` test at full length; `make test` runs them briefly.
# A failure repeats with its SEED.
SEED ?= $(shell date +%s)
FUZZED = $(shell grep -rl --include='test_*.py' --exclude-dir=faults @fuzzed tests)
faults: env
	FAULTS_LONG=1 FAULTS_SEED=$(SEED) $(BIN)/pytest -n 2 tests/faults $(FUZZED) $(ARGS)

# Writes tests/faults/stores/v<N>.db.gz for today's schema. Never for a version that was released.
store-fixture: env
	PYTHONPATH=tests $(BIN)/python -P tests/faults/stores/fill.py
