# `make fuzz` runs each tests/fuzz/NAME_fuzz.c under libFuzzer for FUZZ_SECONDS; FUZZ=NAME picks one.
# Inputs in tests/fuzz/NAME/ seed it, and `make test` replays them. Copy an input that crashed into that folder.
.PHONY: fuzz fuzzers

FUZZ_SECONDS ?= 60
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ ?= $(FUZZ_NAMES)
FUZZ_BUILD := $(BUILD)/fuzz

# Clang, unlike GCC, objects to adding 0 to the null pointer of an empty list.
fuzz:
	@scripts/setup packages clang libclang-rt-dev
	@$(MAKE) --no-print-directory -j$(CORES) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='-O1 -g' \
		SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=pointer-overflow -fno-sanitize-recover=all' fuzzers
	@for name in $(FUZZ); do \
		echo "  FUZZ $$name"; \
		mkdir -p $(FUZZ_BUILD)/corpus/$$name; \
		$(FUZZ_BUILD)/$${name}_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
			-artifact_prefix=$(FUZZ_BUILD)/$$name- $$(ls tests/fuzz/$$name.dict 2>/dev/null | sed 's/^/-dict=/') \
			$(FUZZ_BUILD)/corpus/$$name $$(ls -d tests/fuzz/$$name 2>/dev/null) || exit; \
	done

fuzzers: $(FUZZ:%=$(BUILD)/%_fuzz)

$(BUILD)/%_fuzz: $(BUILD)/objects/tests/fuzz/%_fuzz.o $(ALL_ARCHIVES)
	$(call link,-fsanitize=fuzzer)

unit-tests: $(FUZZ_NAMES:%=$(BUILD)/tests/%_replay)

$(BUILD)/tests/%_replay: $(BUILD)/objects/tests/fuzz/%_fuzz.o $(BUILD)/objects/tests/fuzz/replay.o $(ALL_ARCHIVES)
	$(call link)
