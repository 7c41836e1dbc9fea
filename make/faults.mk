.PHONY: faults store-fixture

# The tests of tests/faults at full length, which `make test` runs briefly. A failure repeats with its SEED.
SEED ?= $(shell date +%s)
faults: env
	FAULTS_LONG=1 FAULTS_SEED=$(SEED) $(BIN)/pytest -n 2 tests/faults $(ARGS)

# Writes tests/faults/stores/v<N>.db.gz for today's schema. Never for a version that was released.
store-fixture: env
	PYTHONPATH=tests $(BIN)/python -P tests/faults/stores/fill.py
