# make            builds build/marsim
# make deps       installs what is missing (the only target that installs packages); combines, as `make deps run`
# make run        searches a mapping of ResNet-34 on the f1 platform
# make install    copies the program, its data and its manual to DESTDIR and PREFIX; `make uninstall` undoes it
# make dist       packs the source into build/; `make deb` builds a Debian package there
# make test       runs the tests; CK_RUN_SUITE=arena runs those of one file
# make test-browser opens pages of --html in headless Chromium and Firefox; FILES picks some of tests/browser
# make test-python tests the Python package and the examples; `make lint-python` runs flake8 and mypy
# make check-data DATA=DIR  compares with other tools' figures for public files; see docs/reference/accuracy.md
# make results    reruns the experiments into results/ (half an hour of CPU; needs gnuplot); with DATA, those on profiles too
# make results-NAME  reruns one study, results/NAME/run.sh (seconds)
# make sanitize   runs the tests under ASan and UBSan
# make fuzz       fuzzes each of READERS (all) for SECONDS (600); needs clang; see docs/internals/source.md
# make bench      times marsim against its targets, with ROWS, REPEATS and ASTRA_SIM; see docs/reference/performance.md
# make coverage   runs the tests, and fails unless they reach 90% of the lines of sim/, of mapping/ and of study/
# make bench-NAME runs the benchmark tests/bench/NAME.c, with ARGUMENTS
# make lint       checks format, includes, and the rules of clang-tidy, ShellCheck and ESLint; `make format` mends the first
# WERROR=1 makes warnings errors. DATA_DIR holds platforms/, workloads/ and results/ for a program that is not installed.

BUILD ?= build
PREFIX ?= /usr/local
DATA_DIR ?= $(CURDIR)
SYSTEM_PYTHON ?= /usr/bin/python3
export SYSTEM_PYTHON
CFLAGS ?= -O2 -g
PACKAGES := cminpack simgrid libconfig jansson libutf8proc yaml-0.1 zlib
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wcast-qual -Wwrite-strings -Wformat=2 -Wundef -Wvla -Wno-missing-field-initializers \
	$(if $(filter 1,$(WERROR)),-Werror)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# pkg-config is called only from recipes, as `deps` may be about to install it.
LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -ffp-contract=off $(WARNINGS) $(CPPFLAGS)
# nanopb has no file for pkg-config, and from Debian 13 on its headers are in a folder of their own.
INCLUDES = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES))) \
	$(addprefix -isystem ,$(wildcard /usr/include/nanopb))
LIBRARIES = $(shell pkg-config --libs $(PACKAGES)) -lcsv -lprotobuf-nanopb -lm
STUDY_FLAGS = -DMARSIM_DATA_DIR='"$(DATA_DIR)"'
TEST_FLAGS = -DTEST_PROGRAM='"$(abspath $(BUILD))/marsim"' -DTEST_ROOT='"$(CURDIR)"' \
	$(shell pkg-config --cflags check)
# Workers leave by _exit, so they write out their coverage counters themselves.
COVERAGE = $(if $(filter --coverage -fprofile-arcs,$(CC) $(CFLAGS) $(LDFLAGS)),-u __gcov_dump)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) $(COVERAGE) -o $@ $(filter %.o %.a,$^) $(LIBRARIES) $(LDLIBS)

files = $(sort $(foreach entry,$(wildcard $(addsuffix /*,$(1))),$(filter $(2),$(entry)) $(call files,$(entry),$(2))))
objects = $(patsubst %.c,$(BUILD)/%.o,$(call files,$(1),%.c))
FOLDERS := sim mapping study api cli tests
SOURCES := $(call files,$(FOLDERS),%.c)
HEADERS := $(call files,$(FOLDERS),%.h)
ARCHIVES := $(BUILD)/libmarsim-study.a $(BUILD)/libmarsim-mapping.a $(BUILD)/libmarsim-sim.a
CLI_OBJECTS := $(filter-out $(BUILD)/cli/main.o,$(call objects,cli)) $(BUILD)/api/protocol.o
LIBRARY := $(BUILD)/lib/libmarsim.so.0
PAGES := replay sweep
PAGE_OBJECTS := $(PAGES:%=$(BUILD)/%_template.o)
PROGRAM := $(if $(wildcard cli/main.c),$(BUILD)/marsim)
TIDY_TARGETS := $(addprefix tidy/,$(SOURCES))
SHARD_TARGETS := $(addprefix test-shard-,1 2 3 4 5 6)
STUDY_TARGETS := $(patsubst results/%/run.sh,results-%,$(wildcard results/*/run.sh))

.PHONY: all deps run results have-results test test-browser have-browser sanitize coverage lint format clean have-build have-test have-lint always $(TIDY_TARGETS) $(STUDY_TARGETS) $(SHARD_TARGETS)
.DELETE_ON_ERROR:

all: $(PROGRAM) $(ARCHIVES) $(LIBRARY) $(addprefix $(BUILD)/,marsim.1 marsim.bash marsim.pc _commands.py)

run: $(BUILD)/marsim
	$< search -p f1 -w resnet34

.PHONY: install uninstall dist deb have-deb
install: all
	@sh packaging/install add '$(BUILD)' '$(DESTDIR)' '$(PREFIX)'

uninstall:
	@sh packaging/install remove '$(BUILD)' '$(DESTDIR)' '$(PREFIX)'

VERSION = $(shell sed -n 's/.*define MARSIM_VERSION "\(.*\)"/\1/p' study/version.h)
RELEASE = marsim-$(VERSION)
dist:
	@mkdir -p $(BUILD)
	@tar -czf $(BUILD)/$(RELEASE).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--transform 's,^,$(RELEASE)/,S' Makefile LICENSE *.md .ci .clang-format .clang-tidy .gitignore \
		eslint.config.js package.json package-lock.json pyproject.toml .flake8 \
		$(FOLDERS) docs packaging platforms results workloads
	@echo "Wrote $(BUILD)/$(RELEASE).tar.gz"

# The package is built from the tarball, by a make that inherits none of this one's variables.
deb: dist | have-deb
	@grep -q '^marsim ($(VERSION))' packaging/debian/changelog || \
		{ echo 'packaging/debian/changelog lacks version $(VERSION); add an entry' >&2; exit 1; }
	rm -rf $(BUILD)/$(RELEASE)
	tar -xzf $(BUILD)/$(RELEASE).tar.gz -C $(BUILD)
	cd $(BUILD)/$(RELEASE) && cp -r packaging/debian . && cp LICENSE debian/copyright && \
		env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u DESTDIR dpkg-buildpackage --build=binary --no-sign
	rm -rf $(BUILD)/$(RELEASE)

test: $(BUILD)/marsim-tests all
	$<

$(SHARD_TARGETS): test-shard-%: $(BUILD)/marsim-tests all
	TEST_SHARD=$*/$(words $(SHARD_TARGETS)) $<

test-browser: $(BUILD)/marsim node_modules/.package-lock.json | have-browser
	MARSIM='$(abspath $<)' node --test $(or $(FILES),tests/browser/*.test.js)

node_modules/.package-lock.json: package-lock.json | have-scripts
	npm ci --ignore-scripts --no-audit --no-fund

# The Python package is checked as it is installed, since only then does it have its functions.
.PHONY: stage test-python lint-python have-python
STAGE = $(abspath $(BUILD))/stage
stage: all
	@rm -rf '$(STAGE)'
	@PYTHON_DIR=python sh packaging/install add '$(BUILD)' '' '$(STAGE)' > /dev/null

test-python: stage | have-python
	PYTHONPATH='$(STAGE)/python' $(SYSTEM_PYTHON) -B -m pytest -p no:cacheprovider tests/python $(ARGUMENTS)

lint-python: stage | have-python
	$(SYSTEM_PYTHON) -m flake8 api packaging tests '$(STAGE)/python/marsim/_commands.py'
	$(SYSTEM_PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy '$(STAGE)/python/marsim' api/examples/*.py packaging/*.py \
		tests/bench/*.py

.PHONY: bench-library
bench-library: stage
	PYTHONPATH='$(STAGE)/python' $(SYSTEM_PYTHON) -B tests/bench/library.py

.PHONY: check-data have-data
check-data: $(BUILD)/marsim | have-data
	@sh tests/data/check $< '$(DATA)'

.PHONY: bench
bench: $(BUILD)/bench-targets $(BUILD)/bench-floor $(BUILD)/marsim
	@mkdir -p $(BUILD)/bench
	@cd $(BUILD)/bench && ROWS='$(ROWS)' REPEATS='$(REPEATS)' ASTRA_SIM='$(abspath $(ASTRA_SIM))' \
		../bench-targets ../bench-floor

bench-%: $(BUILD)/bench-%
	$< $(ARGUMENTS)

results: $(BUILD)/marsim $(STUDY_TARGETS) | have-results
	$< reproduce results/all.cfg -o results
	$(if $(DATA),$< reproduce results/efftra-profiles.cfg --data '$(DATA)/profiles' -o results)

$(STUDY_TARGETS): results-%: $(BUILD)/marsim | have-results
	cd results/$* && MARSIM='$(abspath $<)' sh run.sh

sanitize: | have-test
	$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g $(SANITIZERS)' $(SHARD_TARGETS)

coverage: | have-test
	$(MAKE) BUILD=$(BUILD)/coverage CFLAGS='-O1 --coverage' $(SHARD_TARGETS)
	sh .ci/coverage $(BUILD)/coverage

.PHONY: fuzz have-fuzz
fuzz: | have-fuzz
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -gline-tables-only $(SANITIZERS) -fsanitize=fuzzer-no-link' \
		$(BUILD)/fuzz/marsim-fuzz
	@sh tests/fuzz/run $(BUILD)/fuzz/marsim-fuzz '$(or $(SECONDS),600)' '$(READERS)'

.PHONY: lint-scripts have-scripts
lint-scripts: node_modules/.package-lock.json
	node_modules/.bin/eslint --max-warnings 0 study tests eslint.config.js

lint: lint-scripts | have-lint
	@clang-format --dry-run -Werror $(SOURCES) $(HEADERS)
	sh .ci/check-includes
	shellcheck .ci/* packaging/debian/prerm tests/data/* $(patsubst %,results/%/run.sh,budget depth-first design-mix headset)
	@$(MAKE) --no-print-directory -k -Otarget $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) $(TIDY_TARGETS)

# The analyser walks a fifth of its usual paths a function, which keeps the whole tree to minutes.
$(TIDY_TARGETS): tidy/%:
	@clang-tidy --quiet $* -- $(LANGUAGE) -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=45000 \
		$(INCLUDES) $(STUDY_FLAGS) $(TEST_FLAGS) -idirafter api

format: | have-lint
	@clang-format -i $(SOURCES) $(HEADERS)

clean:
	rm -rf $(BUILD)

# The linters are large, so they come only with `make deps lint` or `make deps format`; gnuplot likewise
# with `make deps results`, and the browsers with `make deps test-browser`.
deps:
	@CC='$(CC)' sh packaging/dependencies install $(if $(filter lint format,$(MAKECMDGOALS)),lint,test)
	@$(if $(filter lint lint-scripts,$(MAKECMDGOALS)),CC='$(CC)' sh packaging/dependencies install scripts)
	@$(if $(filter test-python lint-python,$(MAKECMDGOALS)),CC='$(CC)' sh packaging/dependencies install python)
	@$(if $(filter results,$(MAKECMDGOALS)),CC='$(CC)' sh packaging/dependencies install results)
	@$(if $(filter test-browser,$(MAKECMDGOALS)),CC='$(CC)' sh packaging/dependencies install browser)
	@$(if $(filter check-data,$(MAKECMDGOALS)),CC='$(CC)' sh packaging/dependencies install data)
	@$(if $(filter fuzz,$(MAKECMDGOALS)),CC='$(CC)' sh packaging/dependencies install fuzz)
	@$(if $(filter deb,$(MAKECMDGOALS)),CC='$(CC)' sh packaging/dependencies install deb)

# Everything that needs a tool waits for one of these, and they wait for `deps` if it was asked for.
have-build have-test have-lint have-results have-browser have-data have-deb have-fuzz have-scripts have-python: have-%: $(filter deps,$(MAKECMDGOALS))
	@CC='$(CC)' sh packaging/dependencies check $*

$(BUILD)/marsim: $(BUILD)/cli/main.o $(CLI_OBJECTS) $(ARCHIVES)
	@echo "link $@"
	@$(LINK)

# The library runs the program as ../bin/marsim, here as in an installed tree.
$(LIBRARY): $(patsubst %.c,$(BUILD)/%.o,$(wildcard api/*.c)) api/exports.map | $(BUILD)/marsim
	@echo "link $@"
	@mkdir -p $(@D) $(BUILD)/bin && ln -sf ../marsim $(BUILD)/bin/marsim
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) -Wl,--version-script,api/exports.map -o $@ \
		$(filter %.o,$^) $(shell pkg-config --libs jansson)

$(BUILD)/marsim.pc: api/marsim.pc.in study/version.h | $(BUILD)/flags
	@sed 's/@VERSION@/$(VERSION)/' $< > $@

$(BUILD)/_commands.py: $(BUILD)/marsim
	@$< help --python > $@

$(BUILD)/marsim.1: $(BUILD)/marsim
	@$< help --man > $@

$(BUILD)/marsim.bash: $(BUILD)/marsim
	@$< help --completion > $@

$(BUILD)/marsim-tests: $(filter-out $(BUILD)/tests/bench/% $(BUILD)/tests/fuzz/main.o,$(call objects,tests)) $(CLI_OBJECTS) $(ARCHIVES) $(LIBRARY)
	@echo "link $@"
	@$(LINK) $(LIBRARY) '-Wl,-rpath,$$ORIGIN/lib' $(shell pkg-config --libs check)

$(BUILD)/marsim-fuzz: $(filter-out %_test.o,$(call objects,tests/fuzz)) $(CLI_OBJECTS) $(ARCHIVES)
	@echo "link $@"
	@$(LINK) -fsanitize=fuzzer

.PRECIOUS: $(BUILD)/bench-%
$(BUILD)/bench-%: $(BUILD)/tests/bench/%.o $(ARCHIVES)
	@$(LINK)

$(BUILD)/bench-search: $(BUILD)/tests/bench/search.o $(BUILD)/tests/mapping/search/small_problem.o $(ARCHIVES)
	@$(LINK)

$(BUILD)/bench-allocation: $(BUILD)/tests/bench/allocation.o $(BUILD)/tests/study/allocation/small_choice.o $(ARCHIVES)
	@$(LINK)

$(BUILD)/bench-dominance: $(BUILD)/tests/bench/dominance.o $(BUILD)/tests/mapping/search/best/dominance.o $(ARCHIVES)
	@$(LINK)

$(BUILD)/bench-targets: $(call objects,tests/bench/targets) $(BUILD)/tests/support/chakra_writer.o $(ARCHIVES)
	@$(LINK)

$(BUILD)/bench-folding: $(BUILD)/tests/bench/folding.o $(BUILD)/tests/sim/engine/contention.o $(ARCHIVES)
	@$(LINK)

$(BUILD)/libmarsim-sim.a: $(call objects,sim)
$(BUILD)/libmarsim-mapping.a: $(call objects,mapping)
$(BUILD)/libmarsim-study.a: $(call objects,study) $(PAGE_OBJECTS)
$(ARCHIVES): $(BUILD)/sources
	@rm -f $@
	@$(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/api/%.o: FOLDER_FLAGS = -fPIC
$(BUILD)/study/%.o: FOLDER_FLAGS = $(STUDY_FLAGS)
$(BUILD)/tests/%.o: FOLDER_FLAGS = $(TEST_FLAGS)
$(call objects,tests): | have-test
$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(CC) $(LANGUAGE) $(INCLUDES) $(FOLDER_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# A page of --html as a C array. Each line `/* embed FILE */` gives way to that file, less its imports.
.PRECIOUS: $(BUILD)/%_template.c
$(BUILD)/%_template.c: study/report/html/%.html $(call files,study/report/html,%.css %.js) | $(BUILD)/flags
	@awk '$$2 != "embed" { print; next } system("sed /^import/d $(<D)/" $$3) { exit 1 }' $< > $@.html
	@{ echo 'const char $*_template[] = {'; od -An -v -to1 $@.html | sed "s/[0-7][0-7]*/'\\\\&',/g"; echo '0};'; } > $@

$(PAGE_OBJECTS): %.o: %.c $(BUILD)/flags
	@$(CC) $(CFLAGS) -c -o $@ $<

# These two change only when their text does, so that new flags recompile and a deleted source relinks.
$(BUILD)/flags: RECORD = $(CC) $(LANGUAGE) $(CFLAGS) $(LDFLAGS) $(DATA_DIR) $(CURDIR)
$(BUILD)/sources: RECORD = $(SOURCES)
$(BUILD)/flags $(BUILD)/sources: always | have-build
	@mkdir -p $(@D)
	@record='$(subst ','\'',$(RECORD))'; echo "$$record" | cmp -s - $@ || echo "$$record" > $@

-include $(patsubst %.c,$(BUILD)/%.d,$(SOURCES))
