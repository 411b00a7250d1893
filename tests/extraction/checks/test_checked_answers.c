/* Checks see the evidence and the confidence of a sampled answer. */
#include "tests/extraction/scripted_case.h"

#define BILL                                                                                       \
    "{\"type\":\"object\",\"x-checks\":[\"total = net + tax\"],\"properties\":{\"net\":{" NUMBER   \
    "},\"tax\":{\"type\":[\"number\",\"null\"]},\"total\":{" NUMBER                                \
    "}},\"required\":[\"net\",\"tax\",\"total\"]}"
#define WITHOUT_TAX(total)                                                                         \
    { "{\"net\": 10.00, \"tax\": null, \"total\": " total "}", 1 }

static const Case CASES[] = {
    {"a null is filled from its line",
     BILL,
     "Ne\u00ADt 10.00\nVAT 2.00\nTotal 12.00",
     {WITHOUT_TAX("12.00")},
     "{\"net\":10.00,\"tax\":2.00,\"total\":12.00} /tax overruled",
     .places = "1:7 2:5 3:7"},
    {"a plain answer stays",
     BILL,
     "Net 10.00\nVAT 2.00\nTotal 12.00",
     {WITHOUT_TAX("12.00")},
     "{\"net\":10.00,\"tax\":null,\"total\":12.00} /total check_failed",
     .plain = true},
    {"a bill that does not add up stays",
     BILL,
     "Net 10.00\nTotal 12.00\nPaid 10.00\nDue 2.00",
     {WITHOUT_TAX("12.00")},
     .expected = "{\"net\":10.00,\"tax\":null,\"total\":12.00} /total check_failed"},
};

int main(void) {
    struct CMUnitTest tests[COUNT(CASES)];
    list_cases(tests, CASES, COUNT(CASES));
    return cmocka_run_group_tests(tests, open_vocabulary, close_vocabulary);
}
