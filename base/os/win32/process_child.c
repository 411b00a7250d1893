/* The child's side of process.h: its limits, and its channel to the parent. */
#include "base/os/win32/process_child.h"

#include "base/os/process.h"
#include "base/os/win32/api.h"

/* A job of its own, inside the parent's. */
static void limit_resources(size_t max_memory_bytes) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation = {.LimitFlags = JOB_OBJECT_LIMIT_PROCESS_MEMORY |
                                                JOB_OBJECT_LIMIT_ACTIVE_PROCESS,
                                  .ActiveProcessLimit = 1},
        .ProcessMemoryLimit = max_memory_bytes};
    HANDLE job = CreateJobObjectW(NULL, NULL);
    if (job &&
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        AssignProcessToJobObject(job, GetCurrentProcess());
}

/* A process of low integrity cannot write to the user's files. */
static void lower_integrity(void) {
    SID low = {SID_REVISION, 1, {SECURITY_MANDATORY_LABEL_AUTHORITY}, {SECURITY_MANDATORY_LOW_RID}};
    TOKEN_MANDATORY_LABEL label = {{&low, SE_GROUP_INTEGRITY}};
    HANDLE token;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_DEFAULT, &token))
        return;
    SetTokenInformation(token, TokenIntegrityLevel, &label, sizeof label + sizeof low);
    CloseHandle(token);
}

bool process_confine(size_t max_memory_bytes) {
    if (wcscmp(GetCommandLineW(), CHILD_COMMAND_LINE) != 0)
        return false;
    _setmode(STDIN_FILENO, O_BINARY);
    limit_resources(max_memory_bytes);
    lower_integrity();
    return true;
}

static bool transfer(bool sends, char *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t count = sends ? write(STDIN_FILENO, bytes + done, length - done)
                              : read(STDIN_FILENO, bytes + done, length - done);
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool process_receive_from_parent(void *bytes, size_t length) {
    return transfer(false, bytes, length);
}

bool process_send_to_parent(const void *bytes, size_t length) {
    return transfer(true, (char *)bytes, length);
}

void process_check_leaks(void) {}
