#!/bin/sh
# zip.sh BUILD LIBRARIES NAME: packs the programs, the library, the DLLs that they import and the
# manual as BUILD/NAME.zip, which holds the folder NAME.
set -eu
build=$1 libraries=$2 to=$1/$3

# Copies each of the libraries' DLLs that the file imports. The C library is part of Windows.
add_imports() {
    for name in $(x86_64-w64-mingw32-objdump -p "$1" | sed -n 's/^\tDLL Name: //p' | grep -v ^api-ms); do
        found=$(find "$libraries/bin" -iname "$name")
        if [ -n "$found" ] && [ ! -e "$to/${found##*/}" ]; then
            cp "$found" "$to"
            add_imports "$found"
        fi
    done
}

rm -rf "$to" "$to.zip"
mkdir -p "$to/docs"
cp "$build/extract.exe" "$build/extract-reader.exe" "$build/libextract.dll" \
    "$build/libextract.dll.a" "$build/libextract.def" "$build/package/extract.h" \
    "$libraries/bin/libcurl.dll" README.md "$to"
for file in "$to"/*.exe "$to"/*.dll; do
    add_imports "$file"
done
cp docs/*.md "$to/docs"
cp -r "$libraries/licences" "$to"
(cd "$build" && zip -q -r -1 "$3.zip" "$3")
echo "$to.zip"
