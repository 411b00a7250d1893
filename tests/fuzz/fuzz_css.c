/* libFuzzer target: a style sheet, which is also tried as a style attribute and a list of classes.
 * An important declaration in the attribute wins over any sheet. */
#include <stdlib.h>
#include <string.h>

#include "document/reader/markup/css.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    StyleSheet *sheet = css_new();
    css_add_rules(sheet, text);
    css_media_applies(text);
    CssElement parent = css_element(NULL, "p", "a", "a b");
    CssElement child = css_element(&parent, "b", text, text);
    css_style(sheet, &child, text);
    if (css_style(sheet, &parent, "display:flex!important").values[CSS_DISPLAY] != DISPLAY_FLEX)
        abort();
    css_free(sheet);
    free(text);
    return 0;
}
