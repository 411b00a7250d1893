/* A program's arguments, console and end on Windows. */
#include "base/os/program.h"

#include <dirent.h>
#include <fnmatch.h>

#include "base/buffer.h"
#include "base/os/path.h"
#include "base/os/win32/api.h"

#include <shellapi.h>

static void (*volatile on_stop)(bool is_closed_pipe);
static UINT old_code_page; /* 0 if it was not changed */

static void restore_console(void) {
    if (old_code_page)
        SetConsoleOutputCP(old_code_page);
}

/* Unlike ExitProcess, this does not wait for the DLLs. */
static void end_now(UINT status) {
    restore_console();
    TerminateProcess(GetCurrentProcess(), status);
}

static BOOL WINAPI stop(DWORD event) {
    (void)event;
    if (on_stop)
        on_stop(false);
    end_now(STATUS_CONTROL_C_EXIT);
    return TRUE;
}

/* Makes the console show UTF-8, and follow the escapes that redraw the progress line. */
static void prepare_console(void) {
    for (int file = STDOUT_FILENO; file <= STDERR_FILENO; file++) {
        DWORD mode;
        if (!GetConsoleMode(api_handle(file), &mode))
            continue;
        SetConsoleMode(api_handle(file), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        old_code_page = old_code_page ? old_code_page : GetConsoleOutputCP();
        SetConsoleOutputCP(CP_UTF8);
    }
    atexit(restore_console);
    SetConsoleCtrlHandler(stop, TRUE);
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* Neither cmd nor PowerShell expands `inbox\*.pdf` for a program. Appends a `char *` for each file
 * that fits, and tells whether any did. No name on Windows holds * or ?, but one may hold [. */
static bool add_matches(const char *word, Buffer *words) {
    const char *name = basename(word);
    if (!strpbrk(name, "*?"))
        return false;
    Buffer folder = {0}, pattern = {0};
    buffer_printf(&folder, "%.*s.", (int)(name - word), word);
    for (const char *at = name; *at; at++)
        buffer_printf(&pattern, *at == '[' ? "[%c]" : "%c", *at);
    struct dirent **entries = NULL;
    int count = folder.failed || pattern.failed ? 0 : scandir(folder.data, &entries, NULL, by_name);
    size_t before = words->length;
    for (int i = 0; i < count; i++) {
        const char *found = entries[i]->d_name;
        if (!entries[i]->is_hidden && *found != '.' &&
            fnmatch(pattern.data, found, FNM_CASEFOLD) == 0) {
            char *path = NULL;
            words->failed |= asprintf(&path, "%.*s%s", (int)(name - word), word, found) < 0;
            buffer_add(words, (void *)&path, sizeof path);
        }
        free(entries[i]);
    }
    if (count > 0)
        free(entries);
    buffer_free(&folder);
    buffer_free(&pattern);
    return words->length > before;
}

void program_start(int *count, char ***words) {
    static Buffer list;                   /* char * */
    SetErrorMode(SEM_FAILCRITICALERRORS); /* no dialog waits for a click in a scheduled task */
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        _setmode(file, O_BINARY);
    _set_fmode(O_BINARY);
    prepare_console();
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), count);
    for (int i = 0; wide && i < *count; i++) {
        char *word = api_narrow(wide[i]);
        list.failed |= !word;
        if (word && !(i > 0 && add_matches(word, &list)))
            buffer_add(&list, (void *)&word, sizeof word);
        else
            free(word);
    }
    *count = (int)(list.length / sizeof(char *));
    if (!wide || !buffer_add(&list, (void *)&(char *){NULL}, sizeof(char *)))
        abort();
    *words = (char **)list.data;
    LocalFree((void *)wide);
}

/* A closed pipe is no event here, but a write that fails. */
void program_catch_stop(void (*clean_up)(bool is_closed_pipe)) {
    on_stop = clean_up;
}

/* ExitProcess ends all other threads before it unloads the DLLs, so none could keep the time. The
 * program therefore ends at once, and the system takes back what a driver held. */
void program_exit_within(unsigned seconds, int status) {
    (void)seconds;
    end_now((UINT)status);
}
