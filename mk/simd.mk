# A file named *_simd.c is built once for each vector level: see grader/device/exec/lanes.h.
# Sanitized builds keep their own optimisation level, since they would take minutes at -O3.
# Full debugging information would nearly double the time to compile them.
SIMD_FLAGS = $(if $(SANITIZE),,-O3) -fno-math-errno -fno-trapping-math -fno-stack-protector \
	$(if $(filter -g,$(CFLAGS)),-g1)
AVX2_FLAGS := -mavx2 -mfma -mf16c -mbmi -mbmi2 -mlzcnt -mpopcnt
AVX512_FLAGS := $(AVX2_FLAGS) -mavx512f -mavx512bw -mavx512cd -mavx512dq -mavx512vl -mprefer-vector-width=512

define compile_simd
	@mkdir -p $(@D)
	@echo "  CC $< ($(1))"
	@$(COMPILE) $(SIMD_FLAGS) -DSIMD_SUFFIX=$(1) $(2) -c $< -o $@
endef

$(BUILD)/objects/%_simd.o: %_simd.c
	$(call compile_simd,portable)

$(BUILD)/objects/%_simd.avx2.o: %_simd.c
	$(call compile_simd,avx2,$(AVX2_FLAGS))

$(BUILD)/objects/%_simd.avx512.o: %_simd.c
	$(call compile_simd,avx512,$(AVX512_FLAGS))

ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
$(BUILD)/libdevice.a: $(foreach level,avx2 avx512,$(patsubst %.c,$(BUILD)/objects/%.$(level).o,$(filter %_simd.c,$(DEVICE_SOURCES))))
endif
