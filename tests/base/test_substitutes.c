/* Compares what stands in for libraries and for glibc on Windows with the originals, on seeded
 * random input. The Makefile puts "own_" before their names. */
#include <csv.h>
#include <fnmatch.h>
#include <json-c/json_object.h>
#include <json-c/json_tokener.h>
#include <nettle/base16.h>
#include <nettle/base64.h>
#include <search.h>
#include <string.h>

#include "base/buffer.h"
#include "tests/suite.h"

enum { ROUNDS = 20000, MAX_TEXT = 24 };

/* clang-format off */
#define CSV_CALLS(X) X(csv_init) X(csv_free) X(csv_error) X(csv_set_opts) X(csv_set_delim) \
    X(csv_parse) X(csv_fini) X(csv_write)
#define JSON_CALLS(X) X(json_object_put) X(json_object_new_string_len) X(json_object_get_string) \
    X(json_object_get_string_len) X(json_object_to_json_string_length) X(json_tokener_new_ex) \
    X(json_tokener_free) X(json_tokener_parse_ex)
#define NETTLE_CALLS(X) X(nettle_base16_encode_update) X(nettle_base64_encode_raw) \
    X(nettle_base64_decode_init) X(nettle_base64_decode_update) X(nettle_base64_decode_final)
#define GLIBC_CALLS(X) X(memmem) X(memrchr) X(strcasestr) X(strchrnul) X(strsep) X(strverscmp) \
    X(fnmatch) X(qsort)
/* clang-format on */
#define DECLARE_OWN(name) __typeof__(name) own_##name;
CSV_CALLS(DECLARE_OWN)
JSON_CALLS(DECLARE_OWN)
NETTLE_CALLS(DECLARE_OWN)
GLIBC_CALLS(DECLARE_OWN)

static size_t below(size_t end) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 33) % end;
}

static size_t random_text(char text[MAX_TEXT + 1], const char *alphabet, size_t most) {
    size_t length = below(most + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[below(strlen(alphabet))];
    text[length] = '\0';
    return length;
}

static void log_cell(void *text, size_t length, void *log) {
    buffer_printf(log, "<%.*s>", (int)length, length ? (char *)text : "");
}

static void log_row(int byte, void *log) {
    buffer_printf(log, "(row %d)", byte);
}

/* As cli/input/text/table.c does, it takes a stray quote without the strict rules. */
#define LOG_CSV(own, text, length, delimiter, options, log)                                        \
    do {                                                                                           \
        struct csv_parser parser;                                                                  \
        own##csv_init(&parser, options);                                                           \
        own##csv_set_delim(&parser, delimiter);                                                    \
        size_t at = 0;                                                                             \
        while ((at += own##csv_parse(&parser, (text) + at, (length)-at, log_cell, log_row, log)) < \
               (length)) {                                                                         \
            buffer_printf(log, "(error %d at %zu, %d)", own##csv_error(&parser), at,               \
                          parser.quoted);                                                          \
            if (parser.quoted)                                                                     \
                break;                                                                             \
            own##csv_set_opts(&parser, 0);                                                         \
            at += own##csv_parse(&parser, (text) + at, 1, log_cell, log_row, log);                 \
            own##csv_set_opts(&parser, options);                                                   \
        }                                                                                          \
        buffer_printf(log, "%d",                                                                   \
                      at < (length) ? 0 : own##csv_fini(&parser, log_cell, log_row, log));         \
        own##csv_free(&parser);                                                                    \
    } while (0)

static void csv_is_read_and_written_as_by_libcsv(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        char text[MAX_TEXT + 1], ours[2 * MAX_TEXT + 3] = "", theirs[sizeof ours] = "";
        size_t length = random_text(text, "aa\"\"\",; \t\r\n", 12);
        unsigned char delimiter = ",;\t"[below(3)];
        unsigned char options = below(2) ? CSV_STRICT | CSV_STRICT_FINI : 0;
        Buffer own_log = {0}, log = {0};
        buffer_add_text(&own_log, text);
        buffer_add_text(&log, text);
        LOG_CSV(own_, text, length, delimiter, options, &own_log);
        LOG_CSV(, text, length, delimiter, options, &log);
        assert_string_equal(own_log.data, log.data);
        buffer_free(&own_log);
        buffer_free(&log);
        assert_int_equal(own_csv_write(ours, sizeof ours, text, length),
                         csv_write(theirs, sizeof theirs, text, length));
        assert_string_equal(ours, theirs);
    }
}

static void strings_are_read_and_written_as_by_json_c(void **state) {
    (void)state;
    static const char *const PIECES[] = {
        "a",   "é",   "/",   "\x7F",    "\\\"",    "\\\\",    "\\/",     "\\b",           "\\f",
        "\\n", "\\r", "\\t", "\\u0000", "\\u001F", "\\u00e9", "\\u20AC", "\\ud83d\\uDE00"};
    for (int round = 0; round < ROUNDS / 10; round++) {
        Buffer text = {0};
        buffer_add_text(&text, "\"");
        for (size_t count = below(6); count > 0; count--)
            buffer_add_text(&text, PIECES[below(COUNT(PIECES))]);
        buffer_add_text(&text, "\"");
        json_tokener *tokener = own_json_tokener_new_ex(1);
        json_object *ours = own_json_tokener_parse_ex(tokener, text.data, (int)text.length);
        json_object *theirs = json_tokener_parse(text.data);
        size_t own_length, length = (size_t)json_object_get_string_len(theirs);
        assert_int_equal(own_json_object_get_string_len(ours), length);
        assert_memory_equal(own_json_object_get_string(ours), json_object_get_string(theirs),
                            length + 1);
        assert_string_equal(
            own_json_object_to_json_string_length(ours, JSON_C_TO_STRING_NOSLASHESCAPE,
                                                  &own_length),
            json_object_to_json_string_length(theirs, JSON_C_TO_STRING_NOSLASHESCAPE, &length));
        assert_int_equal(own_length, length);
        own_json_object_put(ours);
        json_object_put(theirs);
        own_json_tokener_free(tokener);
        buffer_free(&text);
    }
}

static void base64_is_read_and_written_as_by_nettle(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        char text[MAX_TEXT + 1], ours[4 * MAX_TEXT] = "", theirs[sizeof ours] = "";
        size_t length = random_text(text, "AAQQgw/+9z==\n\xE9", 9), own_count, count;
        struct base64_decode_ctx own, real;
        own_nettle_base64_decode_init(&own);
        base64_decode_init(&real);
        bool is_read = base64_decode_update(&real, &count, (uint8_t *)theirs, length, text) &&
                       base64_decode_final(&real);
        assert_int_equal(
            own_nettle_base64_decode_update(&own, &own_count, (uint8_t *)ours, length, text) &&
                own_nettle_base64_decode_final(&own),
            is_read);
        assert_true(!is_read || (own_count == count && memcmp(ours, theirs, count) == 0));
        memset(ours, 0, sizeof ours);
        memset(theirs, 0, sizeof theirs);
        own_nettle_base64_encode_raw(ours, length, (uint8_t *)text);
        base64_encode_raw(theirs, length, (uint8_t *)text);
        own_nettle_base16_encode_update(ours + strlen(ours), length, (uint8_t *)text);
        base16_encode_update(theirs + strlen(theirs), length, (uint8_t *)text);
        assert_string_equal(ours, theirs);
    }
}

static int sign(int number) {
    return (number > 0) - (number < 0);
}

static void texts_are_searched_as_by_glibc(void **state) {
    (void)state;
    static const char *const ELEMENTS[] = {"a", "B", "1", "*", "?", "[a1]", "[0-9]", "[[]"};
    for (int round = 0; round < ROUNDS; round++) {
        char text[MAX_TEXT + 1], part[MAX_TEXT + 1], copy[MAX_TEXT + 1];
        size_t length = random_text(text, "aAb12[", 6), part_length = random_text(part, "aB12", 3);
        assert_ptr_equal(own_memmem(text, length, part, part_length),
                         memmem(text, length, part, part_length));
        assert_ptr_equal(own_memrchr(text, *part, length), memrchr(text, *part, length));
        assert_ptr_equal(own_strcasestr(text, part), strcasestr(text, part));
        assert_ptr_equal(own_strchrnul(text, *part), strchrnul(text, *part));
        assert_int_equal(sign(own_strverscmp(text, part)), sign(strverscmp(text, part)));
        Buffer pattern = {0};
        for (size_t count = 1 + below(4); count > 0; count--)
            buffer_add_text(&pattern, ELEMENTS[below(COUNT(ELEMENTS))]);
        int flags = below(2) ? FNM_CASEFOLD : 0;
        assert_int_equal(own_fnmatch(pattern.data, text, flags),
                         fnmatch(pattern.data, text, flags));
        buffer_free(&pattern);
        char *own_rest = memcpy(copy, text, length + 1), *rest = text;
        while (rest)
            assert_string_equal(own_strsep(&own_rest, part), strsep(&rest, part));
        assert_null(own_strsep(&own_rest, part));
    }
}

typedef struct {
    size_t key, place;
} Item;

static int by_key(const void *a, const void *b) {
    return (int)((const Item *)a)->key - (int)((const Item *)b)->key;
}

static void sorting_keeps_the_order_of_equal_items(void **state) {
    (void)state;
    Item items[300];
    for (size_t count = 0; count <= COUNT(items); count++) {
        for (size_t i = 0; i < count; i++)
            items[i] = (Item){below(10), i};
        own_qsort(items, count, sizeof *items, by_key);
        for (size_t i = 1; i < count; i++)
            assert_true(items[i - 1].key < items[i].key ||
                        (items[i - 1].key == items[i].key && items[i - 1].place < items[i].place));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_is_read_and_written_as_by_libcsv),
        cmocka_unit_test(strings_are_read_and_written_as_by_json_c),
        cmocka_unit_test(base64_is_read_and_written_as_by_nettle),
        cmocka_unit_test(texts_are_searched_as_by_glibc),
        cmocka_unit_test(sorting_keeps_the_order_of_equal_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
