/* A reply of the reader program is read back whole, or is refused. */
#include "tests/document/protocol_property.h"
#include "tests/suite.h"

static Buffer sample_reply(void) {
    Document document = {0};
    buffer_add_text(&document.name, "a.zip/é.pdf");
    for (size_t page = 1; page <= 2; page++) {
        document_add_page(&document, 595, 842, 90);
        document_add_image(&document, 2, true);
        document_add_word(&document, "Größe", strlen("Größe"), (Box){0, 0.25F, 0.5F, 1}, 0.5F);
        document_add_word(&document, "€", strlen("€"), (Box){0.5F, 0.25F, 1, 1}, 1);
    }
    document_warn(&document, WARNING_ATTACHMENT_NOT_READ, 2, "é");
    buffer_add_text(&document.invoice, "Total: 7 €");
    document_fail(&document, "no_text", "nichts als Bilder: ü");
    Buffer reply = {0};
    protocol_write_document(&document, &reply);
    document_free(&document);
    return reply;
}

static void only_a_whole_reply_is_read(void **state) {
    (void)state;
    Buffer reply = sample_reply(), again = {0};
    for (size_t length = 0; length <= reply.length + 1; length++) {
        Document document = {0};
        bool is_read = protocol_read_document(reply.data, length, &document);
        assert_int_equal(is_read, length == reply.length);
        if (is_read)
            protocol_write_document(&document, &again);
        document_free(&document);
    }
    assert_int_equal(bytes_compare(again.data, again.length, reply.data, reply.length), 0);
    buffer_free(&reply);
    buffer_free(&again);
}

static void a_changed_reply_is_refused_or_sound(void **state) {
    (void)state;
    enum { SEED = 14, ROUNDS = 20000 };
    GRand *random = g_rand_new_with_seed(SEED);
    size_t accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Buffer reply = sample_reply();
        for (int changes = 1 + round % 3; changes > 0; changes--)
            reply.data[g_rand_int(random) % reply.length] =
                (char)(g_rand_int(random) % (round % 2 ? 256 : 24));
        Document document = {0};
        if (protocol_read_document(reply.data, reply.length, &document)) {
            assert_true(is_sound(&document));
            accepted++;
        }
        document_free(&document);
        buffer_free(&reply);
    }
    assert_in_range(accepted, ROUNDS / 10, ROUNDS * 9 / 10);
    g_rand_free(random);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_whole_reply_is_read),
        cmocka_unit_test(a_changed_reply_is_refused_or_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
