# Styles, scripts and CUDA headers become lists of bytes: a C file includes "report/html.css.inc" for grader/report/html.css.
EMBEDDED := $(patsubst grader/%,$(BUILD)/generated/%.inc,$(shell find grader -name '*.css' -o -name '*.js' -o -name '*.cuh' -o -name '*.sh'))

$(EMBEDDED): $(BUILD)/generated/%.inc: grader/%
	@mkdir -p $(@D)
	@od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@

# After the first build, each object's own list of headers says which of them it depends on.
$(call objects_of,$(GRADER_SOURCES)) tidy: | $(EMBEDDED)
