# The targets for Windows that this machine's own Makefile has. build.mk does the cross build.
FOR_WINDOWS = $(MAKE) $(IN_PARALLEL) -s -f packaging/windows/build.mk B=$(B)/windows

# How the sources are read for Windows. MinGW's printf is used, since it rounds as glibc's does, and
# longjmp does not unwind, since GCC's frames do not always allow that.
WINDOWS_LANGUAGE := -std=gnu11 -D_GNU_SOURCE -D_UCRT -D_WIN32_WINNT=0x0A00 -DWIN32_LEAN_AND_MEAN \
    -DNOGDI -DNOMINMAX -D_FILE_OFFSET_BITS=64 -D_POSIX_THREAD_SAFE_FUNCTIONS=200112L \
    -D__USE_MINGW_ANSI_STDIO=1 -D__USE_MINGW_SETJMP_NON_SEH -fopenmp-simd \
    -I. -Ibase/os/win32/include -include base/os/win32/posix.h

windows:
	@.ci/install build windows
	@$(FOR_WINDOWS) zip

windows-test: windows all
	$(call prepare,test)
	@.ci/install wine
	@$(FOR_WINDOWS) test-tools
	@EXTRACT_BUILD=$(B) $(VENV)/bin/python -m pytest -q tests/windows/under_wine.py

# pictures.c needs MuPDF 1.24's headers, which only `make windows` has.
WINDOWS_FILES = $(filter-out %/pictures.c,$(shell find $(filter-out tests,$(ROOMS)) -path '*/win32/*.c'))
lint-windows:
	@echo clang-tidy for Windows
	@ls -S $(WINDOWS_FILES) | xargs -P $(CORES) -I{} clang-tidy --quiet {} -- \
	    --target=x86_64-w64-mingw32 -isystem /usr/share/mingw-w64/include $(WINDOWS_LANGUAGE) \
	    -idirafter /usr/include -w -fno-caret-diagnostics

# Built for this machine, with "own_" before each name that they define.
SUBSTITUTES := $(addprefix $(B)/base/os/win32/,posix/sorting.o posix/strings.o \
    substitutes/json_c.o substitutes/libcsv.o substitutes/nettle_base.o)
$(B)/tests/base/test_substitutes: $(B)/tests/base/substitutes.o
$(B)/tests/base/substitutes.o: $(SUBSTITUTES)
	@mkdir -p $(@D)
	$(LD) -r $^ -o $@
	$(OBJCOPY) $$(nm -gj --defined-only $@ | sed 's/.*/--redefine-sym=&=own_&/') $@
$(B)/tests/base/test_substitutes: LDLIBS += $(B)/libextract.a
$(SUBSTITUTES): ALL_CFLAGS += -fno-builtin -Wno-nonnull-compare

.PHONY: windows windows-test lint-windows
