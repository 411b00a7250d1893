#!/bin/sh
# deb.sh FOLDER VERSION: packs FOLDER/root into a Debian package beside FOLDER.
#
# Debian's own package `extract` is another program, and an upgrade would put it in place of ours.
set -eu
umask 022
cd "$1"

programs="root/usr/bin/extract root/usr/libexec/extract/extract-reader"
# shellcheck disable=SC2086
strip --strip-unneeded $programs root/usr/lib/*/libextract.so.*
strip --strip-debug root/usr/lib/*/libextract.a
gzip -9n root/usr/share/man/man1/extract.1

# dpkg-shlibdeps insists on a source package.
mkdir -p debian root/DEBIAN
touch debian/control
# shellcheck disable=SC2086
linked=$(dpkg-shlibdeps -O $programs)

echo 'activate-noawait ldconfig' >root/DEBIAN/triggers
cat >root/DEBIAN/control <<END
Package: extract-json
Version: $2
Architecture: $(dpkg --print-architecture)
Maintainer: The extract project
Installed-Size: $(du -sk root/usr | cut -f1)
Depends: ${linked#*=}, libcurl4, libmicrohttpd12, ca-certificates, tesseract-ocr-eng
Conflicts: extract
Section: text
Priority: optional
Description: turns documents into JSON that fits a schema, offline
 The program extract, and the library libextract with its header. Both start
 extract-reader, which contains MuPDF and is under the GNU AGPL, version 3;
 see credits.md.
END
dpkg-deb --root-owner-group --build root ..
