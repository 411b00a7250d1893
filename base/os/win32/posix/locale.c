/* Locales, and the texts of dates and errors. */
#include <stdbool.h>

enum { MAX_FORMAT_BYTES = 512 };

locale_t newlocale(int category, const char *name, locale_t base) {
    (void)name, (void)base;
    return _create_locale(category, "C");
}

locale_t uselocale(locale_t locale) {
    _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    setlocale(LC_CTYPE, locale ? ".utf8" : "C");
    return NULL;
}

void freelocale(locale_t locale) {
    _free_locale(locale);
}

/* glibc's "%-d" is "%#d" here. */
size_t strftime(char *text, size_t size, const char *format, const struct tm *time) {
    char own[MAX_FORMAT_BYTES];
    locale_t plain = newlocale(LC_ALL, "C", NULL);
    bool fits = (size_t)snprintf(own, sizeof own, "%s", format) < sizeof own;
    for (char *at = own; (at = strchr(at, '%')) && at[1]; at += 2)
        at[1] = at[1] == '-' ? '#' : at[1];
    size_t length = plain && fits ? _strftime_l(text, size, own, time, plain) : 0;
    freelocale(plain);
    return length;
}

char *strerror(int number) {
    if (number == EBUSY)
        return "Another program has the file open";
    if (number == ENOMEM)
        return "Cannot allocate memory";
#undef strerror
    return strerror(number);
}
