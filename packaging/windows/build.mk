# The Makefile, turned to MinGW-w64. `make windows` runs it with B=build/windows.
#
# A file in a win32/ folder takes the place of Linux's, or of one whose library Windows lacks.
SKIPPED_FOLDER := linux
SKIPPED_FILES := cli/serve/% cli/commands/serve.c \
    $(addprefix document/reader/container/,compound.c mbox.c message.c mime.c outlook.c \
        signed_data.c uuencode.c) \
    $(addprefix document/reader/markup/,css.c css_declarations.c data_url.c html.c html_tree.c) \
    $(filter-out %/signature.c,$(wildcard document/reader/image/*.c))
CFLAGS ?= -O2
include Makefile

LIBRARIES := $(B)/libraries
WINDOWS_CC ?= x86_64-w64-mingw32-gcc-win32
CC = $(WINDOWS_CC)
libraries gpu-compilers: CC = cc
AR = x86_64-w64-mingw32-ar
READER_INCLUDES =
LANGUAGE = $(WINDOWS_LANGUAGE) -isystem $(LIBRARIES)/include
# GCC does not align the stack beyond 16 bytes on Win64, yet spills AVX registers as if it did.
ALL_CFLAGS = $(LANGUAGE) -Wall -Wextra $(WERROR) -ffp-contract=off \
    -Wa,-muse-unaligned-vector-move $(CFLAGS)

# MuPDF renamed that error in 1.24.
$(B)/document/reader/%.o: LANGUAGE += -DFZ_DLL_CLIENT -DFZ_ERROR_MEMORY=FZ_ERROR_SYSTEM

imports = $(patsubst %,$(LIBRARIES)/lib/%.lib,icuuc icuin $(1))
CORE_DLLS := $(call imports,pcre2-8 xml2)
READER_DLLS := $(call imports,mupdfcpp64 glib-2.0 xml2 archive)
# The C library is the UCRT, which the DLLs use too. Debian's MinGW would take msvcrt.
LINK = $(CC) -s $(LDFLAGS) -Wl,--stack,8388608,--disable-auto-import -nodefaultlibs
SYSTEM_LIBS := -Wl,--start-group -lmingw32 -lmingwex -lgcc -lgcc_eh -lucrt -Wl,--end-group \
    -lbcrypt -lws2_32 -ldxguid -ladvapi32 -lshell32 -lkernel32

$(LIBRARIES)/include/glibconfig.h: packaging/windows/install-libraries
	@$< $(LIBRARIES)

$(call objects,$(ROOMS)): | $(LIBRARIES)/include/glibconfig.h

$(B)/extract.exe: $(call objects,cli) $(B)/libextract.a
	$(LINK) $^ $(CORE_DLLS) $(SYSTEM_LIBS) -o $@

$(B)/extract-reader.exe: $(READER_MAIN) $(B)/libreader.a
	$(LINK) $^ $(READER_DLLS) $(SYSTEM_LIBS) -o $@

$(B)/libextract.def: $(B)/libextract.a
	(echo 'LIBRARY libextract.dll'; echo EXPORTS; \
	    x86_64-w64-mingw32-nm $< | sed -n 's/.* T \(extract_.*\)/\1/p') > $@

$(B)/libextract.dll: $(B)/libextract.def $(B)/libextract.a
	$(LINK) -shared -Wl,--out-implib,$@.a $^ $(CORE_DLLS) $(SYSTEM_LIBS) -o $@

zip: $(addprefix $(B)/,extract.exe extract-reader.exe libextract.dll package/extract.h)
	@packaging/windows/zip.sh $(B) $(LIBRARIES) extract-$(VERSION)-windows

# What tests/windows/under_wine.py needs. A function that the stand-in lacks does nothing.
$(B)/tests/drivers.dll: $(B)/tests/windows/win32/drivers.o kernels/gpu/ze/loader.h
	x86_64-w64-mingw32-nm -j --defined-only $< | grep -E '^(ze|Create)' > $@.own
	(echo EXPORTS; cat $@.own; sed -n 's/^ *X(\([A-Za-z]*\)).*/ze\1/p' $(word 2,$^) | \
	    grep -vxFf $@.own | sed 's/$$/=succeed/') > $@.def
	$(LINK) -shared $@.def $< $(SYSTEM_LIBS) -o $@
$(B)/tests/windows/win32/drivers.o: ALL_CFLAGS += -Wno-unused-parameter

$(B)/powershell/powershell/pwsh.exe:
	@packaging/windows/conda-install $(B)/powershell --no-deps powershell=7.5

test-tools: $(B)/tests/drivers.dll $(B)/powershell/powershell/pwsh.exe

.PHONY: zip test-tools
