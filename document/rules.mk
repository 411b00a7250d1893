# The reader program, which alone links the libraries of the file formats.
READER_PACKAGES := gmime-3.0 libarchive libxml-2.0 gumbo libgsf-1 tesseract lept libtiff-4 libexif \
    json-c icu-uc icu-i18n libxxhash
READER_INCLUDES := $(patsubst -I%,-isystem %, \
    $(shell pkg-config --cflags-only-I $(READER_PACKAGES) 2>/dev/null))
# MuPDF is a static library whose pkg-config file leaves out some of what it needs.
MUPDF_LIBS = -lmupdf -lmupdf-third -lmujs -lgumbo -lopenjp2 -ljbig2dec -ljpeg -lharfbuzz -lfreetype -lz
MUPDF_PACKAGES := gumbo libopenjp2 jbig2dec libjpeg harfbuzz freetype2 zlib
READER_LIBS = $(MUPDF_LIBS) $(shell pkg-config --libs $(READER_PACKAGES)) -lm
READER_MAIN := $(B)/document/reader/main.o
ROOMS += document

$(B)/document/reader/%.o $(B)/document/layout/%.o $(B)/tests/document/%.o $(B)/tests/fuzz/fuzz_protocol.o: LANGUAGE += $(READER_INCLUDES)
lint-tidy: LANGUAGE += $(READER_INCLUDES)

$(B)/libreader.a: $(filter-out $(READER_MAIN),$(call objects,document base))
	$(RM) $@ && $(AR) rcs $@ $^

$(B)/extract-reader: $(READER_MAIN) $(B)/libreader.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(READER_LIBS) -o $@

$(B)/tests/document/%: $(B)/tests/document/%.o $(B)/libreader.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(READER_LIBS) -lcmocka -o $@

READER_FUZZERS := $(addprefix $(B)/tests/fuzz/fuzz_,css number_format container protocol)
$(READER_FUZZERS): %: %.o $(B)/libreader.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(READER_LIBS) -o $@

# The library looks for the reader beside itself, and beside the program that it is part of.
READER_LINKS := $(addsuffix /extract-reader,$(B)/package $(B)/tests/cli $(B)/tests/document)
$(READER_LINKS): $(B)/extract-reader
	@mkdir -p $(@D)
	ln -sfr $< $@

all: $(B)/extract-reader $(B)/package/extract-reader
programs: $(READER_LINKS)
