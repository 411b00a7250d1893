/* What a fitted profile holds of its documents. */
#include <stdlib.h>
#include <string.h>

#include "extraction/extract.h"
#include "tests/suite.h"

static void has_words_but_no_digits(void **state) {
    (void)state;
    static const char SCHEMA[] =
        "{\"type\":\"object\",\"properties\":{\"a\":{\"type\":\"string\"}}}";
    static const char TEXT[] = "Shop\nHolder: Voss 4711 ٤٧١١ ７\nThanks";
    static const char ANSWER[] = "{\"a\":\"Voss 4711 ٤٧١١ ７\"}";
    const ExtractExample one = {TEXT, ANSWER, sizeof TEXT - 1, sizeof ANSWER - 1};
    ExtractError error;
    ExtractSchema *schema = extract_schema_compile(SCHEMA, sizeof SCHEMA - 1, 0, &error);
    ExtractProfile *profile =
        extract_profile_fit(schema, NULL, (ExtractExample[]){one, one, one}, 3, &error);
    assert_non_null(profile);
    char *json = extract_profile_json(profile, &error);
    assert_non_null(strstr(json, "= voss"));
    assert_null(strstr(json, "4711"));
    assert_null(strstr(json, "٧"));
    assert_null(strstr(json, "７"));
    free(json);
    extract_profile_free(profile);
    extract_schema_free(schema);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(has_words_but_no_digits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
