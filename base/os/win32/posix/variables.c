/* Environment variables in UTF-8. They are read from the process and not from the C library's copy,
 * so that the DLL sees what its host has set. */
#include "base/os/win32/api.h"
#include "base/os/win32/thread.h"

typedef struct Value {
    struct Value *next;
    char *text;
} Value;

/* Takes over the text, and returns an equal one that stays. */
static char *intern(char *text) {
    static Mutex mutex = MUTEX_INIT;
    static Value *values;
    mutex_lock(&mutex);
    Value *value = values;
    while (value && strcmp(value->text, text) != 0)
        value = value->next;
    if (!value && (value = malloc(sizeof *value))) {
        *value = (Value){values, text};
        values = value;
    } else {
        free(text);
    }
    mutex_unlock(&mutex);
    return value ? value->text : NULL;
}

char *getenv(const char *name) {
    enum { MAX_NAME = 256, MAX_VALUE = 32768 };
    wchar_t wide_name[MAX_NAME], wide[MAX_VALUE];
    if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, MAX_NAME) ||
        GetEnvironmentVariableW(wide_name, wide, MAX_VALUE) - 1 >= MAX_VALUE - 1)
        return NULL;
    char *text = api_narrow(wide);
    return text ? intern(text) : NULL;
}
