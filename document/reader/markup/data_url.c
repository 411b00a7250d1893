/* Decodes data: URLs (RFC 2397), and reads what they hold. */
#include "document/reader/markup/data_url.h"

#include <string.h>

#include "document/reader/reader.h"

typedef struct {
    char *name, *media_type;
    GBytes *content; /* NULL if it cannot be decoded */
    bool is_picture;
} DataUrl;

static void clear_url(void *element) {
    DataUrl *url = element;
    g_free(url->name);
    g_free(url->media_type);
    if (url->content)
        g_bytes_unref(url->content);
}

GArray *data_urls_new(void) {
    GArray *files = g_array_new(false, false, sizeof(DataUrl));
    g_array_set_clear_func(files, clear_url);
    return files;
}

static const char *target_of(const xmlNode *element) {
    if (xml_is_any(element, " img iframe embed "))
        return xml_attribute(element, "src");
    if (xml_is(element, "object"))
        return xml_attribute(element, "data");
    return xml_is_any(element, " a image ") ? xml_attribute(element, "href") : NULL;
}

static GBytes *decode(const char *text, bool is_base64) {
    if (!is_base64)
        return g_uri_unescape_bytes(text, -1, NULL, NULL);
    g_autofree char *unescaped = g_uri_unescape_string(text, NULL);
    const char *digits = unescaped ? unescaped : text;
    size_t count = 0, length = 0;
    for (const char *at = digits; *at; at++)
        count += g_ascii_isalnum(*at) || strchr("+/=", *at);
    /* GLib drops a last group that lacks its padding. */
    g_autofree char *whole = g_strconcat(digits,
                                         count % 4 == 2   ? "=="
                                         : count % 4 == 3 ? "="
                                                          : "",
                                         NULL);
    guchar *bytes = g_base64_decode(whole, &length);
    return g_bytes_new_take(bytes, length);
}

void data_urls_collect(GArray *files, const xmlNode *element) {
    const char *target = target_of(element), *name = xml_attribute(element, "download");
    target = target ? target + strspn(target, " \t\r\n") : "";
    const char *comma = strchr(target, ',');
    if (g_ascii_strncasecmp(target, "data:", strlen("data:")) != 0 || !comma || !comma[1])
        return;
    target += strlen("data:");
    char *type = g_ascii_strdown(target, comma - target);
    bool is_picture = xml_is_any(element, " img image ");
    DataUrl url = {g_strdup(name && *name ? name
                            : is_picture  ? "picture"
                                          : "attachment"),
                   type, decode(comma + 1, strstr(type, ";base64")), is_picture};
    g_strdelimit(url.name, "/\\", '_');
    g_array_append_val(files, url);
}

void data_urls_read(const GArray *files, Reader *reader, Document *page, Placement pictures) {
    for (guint i = 0; i < files->len; i++) {
        const DataUrl *url = &g_array_index(files, DataUrl, i);
        Bytes bytes = {0};
        if (url->is_picture && strstr(url->media_type, "svg"))
            continue;
        if (!url->content) {
            document_warn(page, WARNING_ATTACHMENT_NOT_READ, 0, "a data: URL in it is damaged");
            continue;
        }
        bytes.data = g_bytes_get_data(url->content, &bytes.length);
        enclosure_read(reader, page,
                       (Enclosure){url->name, url->media_type, NULL,
                                   url->is_picture ? pictures : PLACED_BESIDE, bytes});
    }
}
