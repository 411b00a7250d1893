# make        builds build/extract and build/extract-reader
# make demo   installs what is missing, pulls a model and scores a few sample invoices
# make test   installs what is missing and runs the tests
# make install  installs the program, library and manual under PREFIX; make deb packs them
# make windows  builds the zip for Windows; make windows-test runs it under Wine
# make nightly  evaluates every set in datasets/ against its baseline
# make fuzz   runs each libFuzzer target in tests/fuzz/ for FUZZ_SECONDS; needs clang
# make schema-benchmark SCHEMAS=DIR  runs public schema collections through the grammar
# make search-benchmark MODEL=FILE  times the search of a whole row of logits under the grammar
# make kill-test  kills a job of 100,000 documents twenty times, and resumes it
# make client-test  runs instructor, pydantic-ai, LangChain and schemathesis against the server
# make gpu-isa  checks the GPU kernels' machine code with Intel's offline compiler
# make profile  fits the built-in profile to datasets/ and golden/
# make lint   checks the format and runs the static analysers
#
# B=DIR builds elsewhere. SANITIZE=1 adds ASan and UBSan, and builds in build/sanitize. WERROR= lets
# warnings pass.
B ?= $(if $(SANITIZE),build/sanitize,build)
LIBRARY_PACKAGES := json-c libpcre2-8 icu-uc icu-i18n libxxhash
PACKAGES := $(LIBRARY_PACKAGES) nettle
# One file of the library reads XML.
XML_PACKAGE := libxml-2.0
# These are opened at run time, so only their headers are needed.
OPENED_PACKAGES := libcurl libmicrohttpd
CFLAGS ?= -O2 -g
WERROR ?= -Werror
INCLUDES := $(shell pkg-config --cflags $(PACKAGES) $(OPENED_PACKAGES) 2>/dev/null)
LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -pthread -fopenmp-simd $(INCLUDES)
# Contraction is off so that a row's arithmetic is what the source says, whatever is inlined.
ALL_CFLAGS = $(LANGUAGE) -Wall -Wextra $(WERROR) -ffp-contract=off \
    -fPIC -fno-semantic-interposition $(CFLAGS)
LDLIBS = -Wl,--build-id $(shell pkg-config --libs $(PACKAGES) $(XML_PACKAGE)) -lcsv -lm
ifdef SANITIZE
ALL_CFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all
# With a trap in place of each of UBSan's reports, the unrolled kernels compile a third faster.
# They run three times as fast with their sums in registers, so ASan alone checks their pointers.
$(B)/kernels/x86/%.o: ALL_CFLAGS += -O2 -fsanitize-undefined-trap-on-error \
    -fno-sanitize=alignment,bounds,null,object-size,pointer-overflow \
    -fno-sanitize-address-use-after-scope $(if $(findstring clang,$(CC)),,$(FEWER_PASSES))
# These of GCC's passes take a third of the time there.
FEWER_PASSES := -fno-gcse -fno-schedule-insns2 -fno-tree-pre -fno-expensive-optimizations \
    -fira-region=one -fno-thread-jumps -fno-code-hoisting
endif

# packaging/windows/build.mk skips others.
SKIPPED_FOLDER ?= win32
sources = $(filter-out $(SKIPPED_FILES), \
    $(sort $(shell find $(1) -name $(SKIPPED_FOLDER) -prune -o -name '*.c' -print)))
objects = $(patsubst %.c,$(B)/%.o,$(call sources,$(1)))
ROOMS := base cli engine extraction grammar kernels tests
CORES := $(shell nproc)
# For the targets that first install packages, and so must start the build afresh.
IN_PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(CORES))

all: $(B)/extract

$(B)/libextract.a: $(call objects,base $(wildcard document/*.c) engine extraction grammar kernels)
	$(RM) $@ && $(AR) rcs $@ $^

$(B)/extract: $(call objects,cli) $(B)/libextract.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

# Each C file under tests/ is a program: test_*.c are cmocka suites, the rest serve Python tests.
$(B)/tests/%: $(B)/tests/%.o $(B)/libextract.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -lcmocka -o $@

# The program with a scripted engine: of two definitions the linker keeps the first.
$(B)/tests/cli/scripted_extract $(B)/tests/cli/serve/scripted_chat: %: %.o $(call objects,cli) $(B)/libextract.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -Wl,--allow-multiple-definition $^ $(LDLIBS) -o $@

$(B)/tests/fuzz/fuzz_request: %: %.o $(filter-out %/cli/main.o,$(call objects,cli)) $(B)/libextract.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

ALLOCATORS := malloc calloc realloc strdup vasprintf __vasprintf_chk realpath scandir mmap munmap \
    pthread_create arena_alloc arena_copy
$(B)/tests/extraction/test_out_of_memory: LDLIBS += $(ALLOCATORS:%=-Wl,--wrap=%)
$(B)/tests/base/test_json_memory: LDFLAGS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
$(B)/tests/base/test_json_memory: LDLIBS = -l:libjson-c.a -lm

$(B)/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(B)/engine/files/openvino/graph.o: LANGUAGE += $(READER_INCLUDES)
$(B)/cli/serve/page/page.o: cli/serve/page/page.html cli/serve/page/page.js docs/openapi.json
$(B)/cli/output/html/page.o: cli/output/html/assets/page.css
$(B)/cli/output/html/editor.o: $(wildcard cli/output/html/assets/*)

include extraction/profile/rules.mk
include packaging/rules.mk
include document/rules.mk
include packaging/windows/rules.mk

libraries:
	@(pkg-config --exists $(PACKAGES) $(OPENED_PACKAGES) $(READER_PACKAGES) $(MUPDF_PACKAGES) && \
	    $(CC) $(CFLAGS) -E -include csv.h -include mupdf/fitz/version.h -include mujs.h \
	    - </dev/null) >/dev/null 2>&1 || { \
	    echo "The build needs a C compiler, pkg-config and the headers of these libraries:"; \
	    echo "    $(PACKAGES) $(OPENED_PACKAGES) libcsv"; \
	    echo "    $(filter-out $(PACKAGES),$(READER_PACKAGES))"; \
	    echo "    mupdf mujs $(MUPDF_PACKAGES)"; \
	    echo "On Debian or Ubuntu, 'make packages' installs them. See docs/install.md."; \
	    exit 1; } >&2

packages:
	@.ci/install build

NO_MAIN := $(B)/tests/fuzz/% $(addprefix $(B)/tests/gpu/,clock/% driver/% drm/% nvidia/%)
programs: $(B)/extract $(basename $(filter-out $(NO_MAIN),$(call objects,tests)))

# Corpora are kept in CORPUS, and so is any input that fails. Instrumented loops do not vectorise.
FUZZERS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600
CORPUS ?= build/fuzz/corpus
fuzz:
	@$(MAKE) --no-print-directory -s B=build/fuzz CC=clang SANITIZE=1 LDFLAGS=-fsanitize=fuzzer \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link -Wno-pass-failed' \
	    $(FUZZERS:%=build/fuzz/tests/fuzz/fuzz_%)
	@python3 tests/tools/seed_schemas.py $(CORPUS)
	@for name in $(FUZZERS); do mkdir -p $(CORPUS)/$$name && build/fuzz/tests/fuzz/fuzz_$$name \
	    -max_total_time=$(FUZZ_SECONDS) -timeout=25 -artifact_prefix=$(CORPUS)/$$name- \
	    $(CORPUS)/$$name || exit 1; done

# Instrumented, each unrolled kernel takes clang minutes.
build/fuzz/kernels/x86/%.o: ALL_CFLAGS += -fno-sanitize=all -Wno-unused-command-line-argument

schema-benchmark: $(B)/tests/grammar/judge
	@python3 tests/tools/schema_benchmark.py $< $(SCHEMAS) $(OPTIONS)

search-benchmark: $(B)/tests/extraction/search_time
	@$< $(MODEL) < tests/cases/cases.jsonl

kill-test: all
	@python3 tests/tools/kill_and_resume.py $(B)/extract $(OPTIONS)

demo: packages
	@$(MAKE) $(IN_PARALLEL) -s all
	@datasets/demo.sh $(B)/extract

# NIGHTLY is the folder for baselines and reports; OPTIONS go to `extract eval`.
NIGHTLY ?= .nightly
nightly: all
	@datasets/nightly.sh $(B)/extract $(NIGHTLY) $(OPTIONS)

# Python serves the tests and the linters alone. $(1) names both the packages and the requirements.
VENV ?= build/venv
define prepare
@.ci/install build $(1)
@.ci/install-python $(VENV) $(1)
endef

test:
	$(call prepare,test)
	@tests/gpu/install-tools $(GPU_TOOLS) $(VENV)/bin/pip
	@$(if $(SANITIZE),,.ci/install-browser build/browser || true)
	@$(MAKE) $(IN_PARALLEL) -s programs
	@$(VENV)/bin/python tests/tools/run_tests.py $(B)

client-test: all $(B)/tests/cli/serve/scripted_chat
	@.ci/install-python build/client-venv clients
	@EXTRACT_BUILD=$(B) build/client-venv/bin/python -m pytest -q tests/cli/serve/real_clients.py

LINTERS := lint-format lint-ruff lint-mypy lint-tidy lint-windows
lint:
	$(call prepare,test)
	$(call prepare,lint)
	@$(MAKE) --no-print-directory -k $(LINTERS)

# Releases of clang-format disagree, and both Debian 12 and Ubuntu 24.04 have this one.
CLANG_FORMAT ?= clang-format-14
lint-format:
	find $(ROOMS) -name '*.[ch]' | xargs $(CLANG_FORMAT) --dry-run --Werror

lint-ruff:
	$(VENV)/bin/ruff check . && $(VENV)/bin/ruff format --check .

lint-mypy:
	$(VENV)/bin/mypy

# Headers and templates are checked through the files that include them. FILES narrows the run.
FILES = $(call sources,$(ROOMS))
lint-tidy:
	@echo clang-tidy
	@ls -S $(FILES) | xargs -P $(CORES) -I{} \
	    clang-tidy --quiet {} -- $(LANGUAGE) -fno-caret-diagnostics

clean:
	$(RM) -r $(B)

include kernels/gpu/rules.mk tests/gpu/rules.mk
-include $(patsubst %.o,%.d,$(call objects,$(ROOMS)))
.PHONY: all libraries packages programs fuzz schema-benchmark search-benchmark kill-test client-test demo nightly test lint $(LINTERS) clean
.SECONDARY:
.DELETE_ON_ERROR:
