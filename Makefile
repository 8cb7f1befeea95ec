BUILD ?= build
PACKAGES := simgrid libconfig jansson
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wcast-qual -Wwrite-strings -Wformat=2 -Wundef -Wvla -Wno-missing-field-initializers
COMPILE = $(CC) -std=c11 -D_GNU_SOURCE -I. -ffp-contract=off $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LIBRARIES = $(shell pkg-config --libs $(PACKAGES)) -lm

objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find $(1) -name '*.c' 2>/dev/null)))
LIBRARY_OBJECTS := $(call objects,sim mapping)
TEST_OBJECTS := $(call objects,tests)

test: $(BUILD)/marsim-tests
	$<

$(BUILD)/marsim-tests: $(TEST_OBJECTS) $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $(shell pkg-config --libs check)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

-include $(LIBRARY_OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d)
