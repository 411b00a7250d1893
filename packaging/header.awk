# Writes extract.h as one file: each of its parts, less the guard and the includes, replaces the
# line that includes it.
/^\/\* The installed header/ { next }
/^#include "/ {
    part = substr($2, 2, length($2) - 2)
    for (count = 0; (getline line < part) > 0; count++)
        if (count > 0 && line !~ /^#(ifndef|define .*_H$|include|endif)/ && (line != "" || last != ""))
            print (last = line)
    next
}
{ print (last = $0) }
