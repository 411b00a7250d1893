/* Which values are asked for again, and which answer then stands. */
#include "tests/extraction/scripted_case.h"

#define KEYS(rest)                                                                                 \
    "{\"type\":\"object\",\"properties\":{\"a\":{" STRING "},\"b\":{" STRING "},\"c\":{" STRING    \
    "},\"d\":{" STRING "}},\"required\":[\"a\",\"b\",\"c\",\"d\"]" rest "}"
#define ALL(a, b, c, d, probability)                                                               \
    { "{\"a\": \"" a "\", \"b\": \"" b "\", \"c\": \"" c "\", \"d\": \"" d "\"}", probability }
#define RESULT(a, b, c, d) "{\"a\":\"" a "\",\"b\":\"" b "\",\"c\":\"" c "\",\"d\":\"" d "\"}"
#define TEXT "oak\nelm\nfir\nash\nyew"

#define SUMS "{" ITEM("\"a\":{" NUMBER "},\"b\":{" NUMBER "}", "\"a\",\"b\"") "}"
#define COMPUTED(probability)                                                                      \
    {                                                                                              \
        {"{\"a\": 40, \"b\": 57}", probability}, {                                                 \
            "{\"a\": 40, \"b\": 17}", 1 - (probability)                                            \
        }                                                                                          \
    }

static const Case CASES[] = {
    {"a sum that the model is sure of does not give way to a guess", SUMS, "Goods 40\nPost 17",
     COMPUTED(0.99), "{\"a\":40,\"b\":57} /b not_in_document",
     .second_looks = {{SAYS("b", "57", 0.7), SAYS("b", "17", 0.3)}}},
    {"and to a surer answer only with a warning", SUMS, "Goods 40\nPost 17", COMPUTED(0.95),
     "{\"a\":40,\"b\":17} /b overruled", .second_looks = {{SAYS("b", "17", 1)}}},
    {"a surer answer replaces a doubtful one, with its evidence",
     KEYS(""),
     TEXT,
     {ALL("oak", "elm", "fir", "rope", 0.51), ALL("oak", "elm", "fir", "cord", 0.49)},
     RESULT("oak", "elm", "fir", "yew"),
     .last_span = "yew",
     .second_looks = {{SAYS("d", "\"yew\"", 1)}}},
    {"one that the document lacks does not",
     KEYS(""),
     TEXT,
     {ALL("oak", "elm", "fir", "rope", 0.51), ALL("oak", "elm", "fir", "cord", 0.49)},
     RESULT("oak", "elm", "fir", "rope") " /d not_in_document",
     .second_looks = {{SAYS("d", "\"wire\"", 1)}}},
    {"nor one that the schema refuses among the others",
     KEYS(",\"not\":{\"properties\":{\"d\":{\"const\":\"yew\"}}}"),
     TEXT,
     {ALL("oak", "elm", "fir", "rope", 0.51), ALL("oak", "elm", "fir", "cord", 0.49)},
     RESULT("oak", "elm", "fir", "rope") " /d not_in_document",
     .second_looks = {{SAYS("d", "\"yew\"", 1)}}},
    {"a value that the model is fairly sure of gets none",
     KEYS(""),
     TEXT,
     {ALL("oak", "elm", "fir", "ash", 0.6), ALL("oak", "elm", "fir", "yew", 0.4)},
     RESULT("oak", "elm", "fir", "ash"),
     .second_looks = {{SAYS("d", "\"yew\"", 1)}}},
    {"nor does the first",
     KEYS(""),
     TEXT,
     {ALL("rope", "elm", "fir", "ash", 0.51), ALL("cord", "elm", "fir", "ash", 0.49)},
     RESULT("rope", "elm", "fir", "ash") " /a not_in_document",
     .second_looks = {{SAYS("a", "\"oak\"", 1)}}},
    {"the least certain comes first",
     KEYS(""),
     TEXT,
     {ALL("oak", "rope", "fir", "wire", 0.27), ALL("oak", "rope", "fir", "line", 0.26),
      ALL("oak", "cord", "fir", "ash", 0.47)},
     RESULT("oak", "elm", "fir", "yew"),
     .second_looks = {{SAYS("d", "\"yew\"", 1)}, {SAYS("b", "\"elm\"", 1)}}},
};

int main(void) {
    struct CMUnitTest tests[COUNT(CASES)];
    list_cases(tests, CASES, COUNT(CASES));
    return cmocka_run_group_tests(tests, open_vocabulary, close_vocabulary);
}
