/* Maps declared charsets to ICU's names, after the WHATWG Encoding Standard. */
#include "document/reader/markup/charset.h"

#include <glib.h>
#include <unicode/ucnv.h>

static const struct {
    const char *label, *encoding;
} CHARSETS[] = {
    {"", NULL},
    {"us-ascii", NULL},
    {"ascii", NULL},
    {"unknown-8bit", NULL},
    {"iso-8859-1", "windows-1252"},
    {"latin1", "windows-1252"},
    {"iso-8859-8-i", "iso-8859-8"},
    {"iso-8859-9", "windows-1254"},
    {"tis-620", "windows-874"},
    {"gb2312", "gb18030"},
    {"gbk", "gb18030"},
    {"euc-kr", "windows-949"},
    {"ks_c_5601-1987", "windows-949"},
};

const char *charset_encoding(const char *label, const char *otherwise) {
    for (size_t i = 0; label && i < G_N_ELEMENTS(CHARSETS); i++)
        if (ucnv_compareNames(label, CHARSETS[i].label) == 0)
            return CHARSETS[i].encoding ? CHARSETS[i].encoding : otherwise;
    return label ? label : otherwise;
}
