# `make` builds and installs nothing. `make demo` and `make test` first install what is missing.
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3
CORES := $(shell nproc)

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(if $(WERROR),-Werror)
# Contraction is off because the CPU device decides for itself which multiplies and adds are fused.
LANGUAGE := -std=c11 -D_GNU_SOURCE -DPCRE2_CODE_UNIT_WIDTH=8 -Igrader -I$(BUILD)/generated -ffp-contract=off
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) -fPIC -fvisibility=hidden -MMD -MP
# FORTIFY needs the optimiser, and hides accesses from the sanitizers.
HARDENING = -fstack-protector-strong -fstack-clash-protection \
	$(if $(SANITIZE),,$(if $(filter-out -O0,$(filter -O%,$(CFLAGS))),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
LINK = $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -Wl,--as-needed -Wl,-z,relro,-z,now
LIBRARIES ?= -lyaml -lpcre2-8 -ljansson -lseccomp -larchive -lnettle -lutf8proc -lcsv -luchardet
SYSTEM_LIBRARIES := -liberty -lm -ldl -pthread

sources_in = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects_of = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))

# Each program links only its own folders and those that all share, in the order of scripts/check-layout.
SHARED_SOURCES := $(call sources_in,$(addprefix grader/,base model protocol profile cxx sandbox))
GRADER_MAIN := grader/cli/main.c
GRADER_SOURCES := $(filter-out $(GRADER_MAIN), \
	$(call sources_in,$(addprefix grader/,rubric intake compile run check grade report explain batch course cli)))
DEVICE_MAIN := grader/device/server/main.c
DEVICE_SOURCES := $(filter-out $(DEVICE_MAIN),$(call sources_in,grader/device))
ALL_ARCHIVES := $(BUILD)/libgrader.a $(BUILD)/libdevice.a $(BUILD)/libshared.a
COMMANDS := $(basename $(notdir $(call sources_in,grader/cli/commands)))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))

LIBRARY_FOLDER := $(BUILD)/lib/warpgrade
PRODUCT := $(BUILD)/warpgrade $(addprefix $(LIBRARY_FOLDER)/,warpgrade-device libwarpgrade-standin.so libwarpgrade-recorder.so)

.PHONY: all unit-tests clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PRODUCT)

unit-tests: $(UNIT_TESTS)

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) -c $< -o $@

# Each list is rewritten only when it changes, so that adding or removing a file rebuilds what it must.
update = @mkdir -p $(@D); printf '%s\n' $(1) | cmp -s - $@ || printf '%s\n' $(1) > $@

$(BUILD)/generated/commands.inc: FORCE
	$(call update,$(foreach name,$(COMMANDS),'COMMAND($(name))'))

$(BUILD)/generated/sources.list: FORCE
	$(call update,$(SHARED_SOURCES) $(GRADER_SOURCES) $(DEVICE_SOURCES))

# It follows from the source alone, so that machines which build one commit can share a batch.
BUILD_ID = $(shell find grader -type f ! -name '.*' | LC_ALL=C sort | xargs sha256sum | sha256sum | cut -c1-16)

$(BUILD)/generated/build_id.c: FORCE
	$(call update,'#include "base/install.h"' 'const char *install_build_id(void) { return "$(BUILD_ID)"; }')

GENERATED := $(BUILD)/generated/commands.inc
$(call objects_of,grader/cli/commands.c): $(BUILD)/generated/commands.inc

# The device is confined, and its speed matters more.
$(call objects_of,$(SHARED_SOURCES) $(GRADER_SOURCES) $(GRADER_MAIN)): COMPILE += $(HARDENING)

$(BUILD)/libshared.a: $(call objects_of,$(SHARED_SOURCES) $(BUILD)/generated/build_id.c)
$(BUILD)/libgrader.a: $(call objects_of,$(GRADER_SOURCES))
$(BUILD)/libdevice.a: $(call objects_of,$(DEVICE_SOURCES))
$(ALL_ARCHIVES): $(BUILD)/generated/sources.list
	@rm -f $@
	@$(AR) qcsT $@ $(filter %.o,$^)

define link
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(LINK) $(filter %.o %.a,$^) $(1) $(LIBRARIES) $(SYSTEM_LIBRARIES) -o $@
endef

$(BUILD)/warpgrade: $(call objects_of,$(GRADER_MAIN)) $(BUILD)/libgrader.a $(BUILD)/libshared.a
	$(call link,-pie)

$(LIBRARY_FOLDER)/warpgrade-device: $(call objects_of,$(DEVICE_MAIN)) $(BUILD)/libdevice.a $(BUILD)/libshared.a
	$(call link)

$(BUILD)/tests/%: $(BUILD)/objects/tests/unit/%.o $(ALL_ARCHIVES)
	$(call link,-lcmocka)

# These two live in the student's process, so they need nothing but libc and export only what they mark.
.SECONDEXPANSION:
$(LIBRARY_FOLDER)/libwarpgrade-%.so: $$(call objects_of,$$(call sources_in,grader/runtime/$$* grader/runtime/common)) \
		$(BUILD)/libshared.a
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(LINK) -shared -Wl,-soname,$(@F) -Wl,-z,defs -Wl,--exclude-libs,ALL $^ $(SYSTEM_LIBRARIES) -o $@

clean:
	rm -rf $(BUILD)

include $(wildcard mk/*.mk)
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
