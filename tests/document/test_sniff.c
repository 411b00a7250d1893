/* Which bytes need the reader program. */
#include <string.h>

#include "document/sniff.h"
#include "tests/suite.h"

#define NEEDS_READER(text) sniff_needs_reader(text, sizeof(text) - 1)

static void plain_text_needs_no_reader(void **state) {
    (void)state;
    assert_false(NEEDS_READER(""));
    assert_false(NEEDS_READER("Total\t12.00\r\n\f"));
    assert_false(NEEDS_READER("From: Ada\nDate: 3 May\nReceived: 5 May\n\nTotal 12.00\n"));
    assert_false(NEEDS_READER("From 9:00 we are open\nDate: 3 May\n"));
    assert_false(NEEDS_READER("BMW service, 1 < 2, caf\xe9"));
    assert_false(NEEDS_READER("\xff\xfeT\0o\0"));
}

static void other_formats_need_it(void **state) {
    (void)state;
    assert_true(NEEDS_READER("junk\n%PDF-1.4\n"));
    assert_true(NEEDS_READER("\x89PNG\r\n\x1a\n\0\0\0\r"));
    assert_true(NEEDS_READER("\xff\xd8\xff\xe0\0\x10JFIF"));
    assert_true(NEEDS_READER("PK\3\4"));
    assert_true(NEEDS_READER("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"));
    assert_true(NEEDS_READER("{\\rtf1 Total}"));
    assert_true(NEEDS_READER("\xef\xbb\xbf\n <html>"));
    assert_true(NEEDS_READER("\xff\xfe<\0?\0x\0m\0l\0"));
    assert_true(NEEDS_READER("From: a@b.example\nMIME-Version: 1.0\n\n"));
    assert_true(NEEDS_READER("From a Mon Mar  3 09:00:00 2025\nFrom: a\nSubject: b\n\n"));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(plain_text_needs_no_reader),
                                       cmocka_unit_test(other_formats_need_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
