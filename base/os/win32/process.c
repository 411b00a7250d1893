/* Starts a child process and talks to it. The child has no console, so Ctrl-C does not reach it,
 * and it is in a job that ends it when this process ends. */
#include "base/os/process.h"

#include <inttypes.h>

#include "base/os/clock.h"
#include "base/os/win32/api.h"
#include "base/os/win32/process_child.h"

enum { CANCEL_CHECK_MILLISECONDS = 20, PIPE_BYTES = 1 << 16, MAX_TRANSFER = 1 << 20 };

struct Process {
    HANDLE job, child, pipe, event;
};

static bool find_beside(HMODULE module, const char *name, Buffer *path) {
    WidePath wide;
    char own[PATH_MAX];
    if (!GetModuleFileNameW(module, wide.text, PATH_MAX) || !api_narrow_path(wide.text, own))
        return false;
    buffer_truncate(path, 0);
    return buffer_printf(path, "%.*s%s.exe", (int)(basename(own) - own), own, name) &&
           access(path->data, F_OK) == 0;
}

bool process_find_program(const char *name, Buffer *path) {
    return find_beside((HMODULE)__ImageBase, name, path) || find_beside(NULL, name, path);
}

/* Returns the child's end. Only a named pipe can be read with a time limit; it has one instance,
 * so nobody else can connect. */
static HANDLE open_pipe(Process *process) {
    uint64_t random = 0;
    char name[64];
    BCryptGenRandom(NULL, (UCHAR *)&random, sizeof random, BCRYPT_USE_SYSTEM_PREFERRED_RNG);
    snprintf(name, sizeof name, "\\\\.\\pipe\\extract-%016" PRIx64, random);
    process->pipe = CreateNamedPipeA(
        name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BYTES, PIPE_BYTES, 0, NULL);
    if (process->pipe == INVALID_HANDLE_VALUE)
        return INVALID_HANDLE_VALUE;
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    return CreateFileA(name, GENERIC_READ | GENERIC_WRITE, 0, &inherited, OPEN_EXISTING, 0, NULL);
}

static bool open_job(Process *process) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                                       JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION};
    process->job = CreateJobObjectW(NULL, NULL);
    return process->job && SetInformationJobObject(process->job, JobObjectExtendedLimitInformation,
                                                   &limits, sizeof limits);
}

static bool spawn(Process *process, const WidePath *program, HANDLE channel) {
    void *attributes[32];
    SIZE_T size = sizeof attributes;
    STARTUPINFOEXW startup = {
        .StartupInfo = {sizeof startup, .dwFlags = STARTF_USESTDHANDLES, .hStdInput = channel},
        .lpAttributeList = (void *)attributes};
    if (!InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size))
        return false;
    wchar_t command_line[] = CHILD_COMMAND_LINE;
    PROCESS_INFORMATION started = {0};
    bool is_started =
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  (void *)&channel, sizeof channel, NULL, NULL) &&
        CreateProcessW(program->text, command_line, NULL, NULL, TRUE,
                       DETACHED_PROCESS | EXTENDED_STARTUPINFO_PRESENT, NULL, NULL,
                       &startup.StartupInfo, &started);
    DeleteProcThreadAttributeList(startup.lpAttributeList);
    if (!is_started)
        return false;
    process->child = started.hProcess;
    CloseHandle(started.hThread);
    return AssignProcessToJobObject(process->job, process->child);
}

Process *process_start(const char *path, Error *error) {
    WidePath program;
    Process *process = api_widen_path(path, &program) ? calloc(1, sizeof *process) : NULL;
    if (!process) {
        error_set(error, "cannot start %s: %s", path, strerror(errno));
        return NULL;
    }
    HANDLE channel = open_pipe(process);
    bool is_started = channel != INVALID_HANDLE_VALUE &&
                      (process->event = CreateEventW(NULL, TRUE, FALSE, NULL)) &&
                      open_job(process) && spawn(process, &program, channel);
    if (!is_started)
        error_set(error, "cannot start %s: %s", path, api_problem());
    CloseHandle(channel);
    if (is_started)
        return process;
    process_stop(process);
    return NULL;
}

/* Waits for one read or write, and gives it up if the wait ends first. */
static ProcessStatus finish(Process *process, OVERLAPPED *operation, ProcessWait wait,
                            DWORD *done) {
    ProcessStatus status = PROCESS_OK;
    while (status == PROCESS_OK &&
           WaitForSingleObject(process->event, CANCEL_CHECK_MILLISECONDS) == WAIT_TIMEOUT)
        status = atomic_load(wait.is_cancelled)     ? PROCESS_CANCELLED
                 : clock_seconds() >= wait.deadline ? PROCESS_TIMED_OUT
                                                    : PROCESS_OK;
    if (status != PROCESS_OK)
        CancelIoEx(process->pipe, operation);
    return GetOverlappedResult(process->pipe, operation, done, TRUE) || status != PROCESS_OK
               ? status
               : PROCESS_ENDED;
}

static ProcessStatus transfer(Process *process, bool sends, char *bytes, size_t length,
                              ProcessWait wait) {
    for (DWORD done = 0; length > 0; bytes += done, length -= done) {
        if (atomic_load(wait.is_cancelled))
            return PROCESS_CANCELLED;
        OVERLAPPED operation = {.hEvent = process->event};
        DWORD count = length < MAX_TRANSFER ? (DWORD)length : MAX_TRANSFER;
        bool is_begun = (sends ? WriteFile(process->pipe, bytes, count, NULL, &operation)
                               : ReadFile(process->pipe, bytes, count, NULL, &operation)) ||
                        GetLastError() == ERROR_IO_PENDING;
        ProcessStatus status = is_begun ? finish(process, &operation, wait, &done) : PROCESS_ENDED;
        if (status != PROCESS_OK)
            return status;
    }
    return PROCESS_OK;
}

ProcessStatus process_send(Process *process, const void *bytes, size_t length, ProcessWait wait) {
    return transfer(process, true, (char *)bytes, length, wait);
}

ProcessStatus process_receive(Process *process, void *bytes, size_t length, ProcessWait wait) {
    return transfer(process, false, bytes, length, wait);
}

bool process_is_idle(Process *process) {
    DWORD waiting = 0;
    return PeekNamedPipe(process->pipe, NULL, 0, NULL, &waiting, NULL) && waiting == 0;
}

void process_stop(Process *process) {
    if (!process)
        return;
    if (process->child && TerminateProcess(process->child, EXIT_FAILURE))
        WaitForSingleObject(process->child, INFINITE);
    const HANDLE handles[] = {process->child, process->job, process->pipe, process->event};
    for (size_t i = 0; i < ARRAYSIZE(handles); i++)
        if (handles[i])
            CloseHandle(handles[i]);
    free(process);
}
