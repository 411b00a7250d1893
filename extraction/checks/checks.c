/* Runs the checks over a result. */
#include "extraction/checks/checks.h"

bool checks_compile(const Grammar *grammar, const char *const *texts, size_t count, Checks **checks,
                    Error *error) {
    (void)grammar, (void)texts;
    *checks = NULL;
    return count == 0 || fail(error, "this version has no checks; leave them out");
}

void checks_free(Checks *checks) {
    (void)checks;
}

bool checks_apply(const Checks *checks, CheckInput input, Arena *arena, ExtractResult *result,
                  Error *error) {
    (void)checks, (void)input, (void)arena, (void)result, (void)error;
    return true;
}
