#!/bin/sh
# manual.sh PROGRAM: prints the man page, made of each command's --help so that the two agree.
set -eu
program=$1

# Help is a usage line, prose, and headed lists whose items have two spaces before their text.
convert() {
    "$program" "$@" --help | sed 's/\\/\\e/g; s/-/\\-/g' | sed "s/'/\\\\(aq/g" | awk -v command="$*" '
        /^Usage: / {
            print command ? ".SH EXTRACT " toupper(command) : ".SH SYNOPSIS"
            print ".B " substr($0, 8)
            print command ? ".PP" : ".SH DESCRIPTION"
            next
        }
        /^[A-Z].*:$/ {
            heading = substr($0, 1, length($0) - 1)
            skip = heading ~ /^Other commands/ || (command && heading == "Help")
            own = heading ~ /^(Environment|Exit status|Example)$/
            if (!skip) print own ? ".SH " toupper(heading) : ".SS " heading
            next
        }
        skip || !NF { next }
        /^  / && match(substr($0, 3), /  +/) {
            print ".TP\n.B " substr($0, 3, RSTART - 1) "\n\\&" substr($0, 2 + RSTART + RLENGTH)
            next
        }
        { print "\\&" $0 }'
}

cat <<END
.TH EXTRACT 1 "" "$("$program" --version)" "User Commands"
.SH NAME
extract \\- turn documents into JSON that fits a schema, offline
END
convert
for command in $("$program" --help | awk '/^  extract [a-z]/ { print $2 }'); do
    convert "$command"
done
cat <<END
.SH SEE ALSO
The full manual is in the folder
.I share/doc/extract
of the installation. Start with
.IR tutorial.md .
END
