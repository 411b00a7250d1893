# The public library, the man page, the wheel's programs, `make install` and `make deb`.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
OBJCOPY ?= objcopy
VERSION := $(shell sed -n 's/^.define EXTRACT_VERSION "\(.*\)"/\1/p' base/public.h)
SONAME := libextract.so.1
LIBRARY_LDLIBS = $(shell pkg-config --libs $(LIBRARY_PACKAGES) $(XML_PACKAGE)) -lm -pthread

all programs: $(B)/package/libextract.a $(B)/package/$(SONAME) $(B)/package/extract.1 $(B)/package/extract.h

$(B)/package/extract.h: extraction/extract.h $(wildcard */public.h) packaging/header.awk
	@mkdir -p $(@D)
	awk -f packaging/header.awk $< > $@

# One object in which only the public names are global, so that no other can clash with a caller's.
$(B)/package/libextract.o: $(B)/libextract.a
	@mkdir -p $(@D)
	$(LD) -r --whole-archive $< -o $@.all
	$(OBJCOPY) --wildcard --keep-global-symbol='extract_*' $@.all $@ && $(RM) $@.all

$(B)/package/libextract.a: $(B)/package/libextract.o
	$(RM) $@ && $(AR) rcs $@ $^

$(B)/package/$(SONAME): $(B)/package/libextract.o
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) $^ $(LIBRARY_LDLIBS) -o $@

$(B)/package/extract.1: $(B)/extract packaging/manual.sh
	@mkdir -p $(@D)
	packaging/manual.sh $< > $@.new && mv $@.new $@

# What python/hatch_build.py puts into the wheel.
$(B)/wheel/%: $(B)/%
	install -D -s $< $@
$(B)/wheel/%: $(B)/package/%
	install -D -s $< $@

TO = $(DESTDIR)$(PREFIX)
TO_LIB = $(DESTDIR)$(LIBDIR)
install: all
	install -D $(B)/extract '$(TO)/bin/extract'
	install -D -t '$(TO)/libexec/extract' $(B)/extract-reader
	install -D -m 644 -t '$(TO)/include' $(B)/package/extract.h
	install -D -m 644 -t '$(TO_LIB)' $(B)/package/libextract.a $(B)/package/$(SONAME)
	ln -sf $(SONAME) '$(TO_LIB)/libextract.so'
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
	    -e 's|@LIBS@|$(LIBRARY_LDLIBS)|' packaging/extract.pc.in | \
	    install -D -m 644 /dev/stdin '$(TO_LIB)/pkgconfig/extract.pc'
	install -D -m 644 -t '$(TO)/share/man/man1' $(B)/package/extract.1
	install -D -m 644 packaging/completion.bash '$(TO)/share/bash-completion/completions/extract'
	install -D -m 644 -t '$(TO)/share/doc/extract' docs/*.md docs/openapi.json

uninstall:
	$(RM) '$(TO)/bin/extract' '$(TO)/libexec/extract/extract-reader' \
	    '$(TO)/include/extract.h' '$(TO)/share/man/man1/extract.1' \
	    '$(TO)/share/bash-completion/completions/extract' '$(TO_LIB)/pkgconfig/extract.pc' \
	    '$(TO_LIB)/libextract.a' '$(TO_LIB)/libextract.so' '$(TO_LIB)/$(SONAME)' \
	    $(patsubst docs/%,'$(TO)/share/doc/extract/%',$(wildcard docs/*.md) docs/openapi.json)

deb:
	@.ci/install build deb
	@$(RM) -r $(B)/deb
	@$(MAKE) $(IN_PARALLEL) -s install DESTDIR=$(B)/deb/root PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	@packaging/deb.sh $(B)/deb $(VERSION)

.PHONY: install uninstall deb
