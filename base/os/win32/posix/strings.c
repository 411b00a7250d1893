/* glibc's functions on strings. Nothing here calls Windows, so the tests compare it with glibc. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

char *basename(const char *path) {
    size_t start = strlen(path);
    while (start > 0 && path[start - 1] != '/' && path[start - 1] != '\\')
        start--;
    return (char *)path + start;
}

void *memmem(const void *bytes, size_t length, const void *part, size_t part_length) {
    if (part_length == 0 || part_length > length)
        return part_length == 0 ? (void *)bytes : NULL;
    const char *end = (const char *)bytes + length - part_length + 1;
    for (const char *at = bytes; (at = memchr(at, *(const char *)part, (size_t)(end - at))); at++)
        if (memcmp(at, part, part_length) == 0)
            return (void *)at;
    return NULL;
}

void *memrchr(const void *bytes, int byte, size_t length) {
    while (length-- > 0)
        if (((const unsigned char *)bytes)[length] == (unsigned char)byte)
            return (char *)bytes + length;
    return NULL;
}

char *stpcpy(char *to, const char *from) {
    size_t length = strlen(from);
    return (char *)memcpy(to, from, length + 1) + length;
}

char *strcasestr(const char *text, const char *part) {
    for (size_t length = strlen(part); strncasecmp(text, part, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

char *strchrnul(const char *text, int byte) {
    return (char *)text + strcspn(text, (char[]){(char)byte, '\0'});
}

char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *strsep(char **rest, const char *separators) {
    char *word = *rest, *end = word ? strpbrk(word, separators) : NULL;
    if (end)
        *end = '\0';
    *rest = end ? end + 1 : NULL;
    return word;
}

/* For numbers without leading zeros. */
int strverscmp(const char *a, const char *b) {
    static const char DIGITS[] = "0123456789";
    size_t at = 0;
    while (a[at] && a[at] == b[at])
        at++;
    size_t a_digits = strspn(a + at, DIGITS), b_digits = strspn(b + at, DIGITS);
    bool in_numbers =
        (a_digits > 0 && b_digits > 0) || (at > 0 && isdigit((unsigned char)a[at - 1]));
    if (in_numbers && a_digits != b_digits)
        return a_digits < b_digits ? -1 : 1;
    return strcmp(a + at, b + at);
}

static int folded(char byte, int flags) {
    return flags & FNM_CASEFOLD ? tolower((unsigned char)byte) : (unsigned char)byte;
}

/* Moves past one element of the pattern, and tells whether the byte fits it. */
static bool take_element(const char **pattern, char byte, int flags) {
    const char *at = (*pattern)++, *end = *at == '[' ? strchr(at, ']') : NULL;
    int wanted = folded(byte, flags);
    if (!end)
        return folded(*at, flags) == wanted;
    *pattern = end + 1;
    for (at++; at < end; at++) {
        const char *first = at;
        at += at + 2 < end && at[1] == '-' ? 2 : 0;
        if (folded(*first, flags) <= wanted && wanted <= folded(*at, flags))
            return true;
    }
    return false;
}

int fnmatch(const char *pattern, const char *text, int flags) {
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?') {
            pattern++;
            do
                text++;
            while ((*text & 0xC0) == 0x80);
        } else if (*pattern && take_element(&pattern, *text, flags)) {
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return 1;
        }
    }
    return pattern[strspn(pattern, "*")] != '\0';
}
