/* The part of POSIX and of glibc that the sources call, where Windows's C library lacks it or does
 * otherwise. The build puts this before every file; posix/ has the code.
 *
 * Paths are UTF-8 of any length. Files are binary, no child inherits them, and they can be renamed
 * or removed while they are open. Permissions are the folder's, so modes count for nothing. */
#ifndef BASE_OS_WIN32_POSIX_H
#define BASE_OS_WIN32_POSIX_H

/* The library's own declarations come first, so that the names can then be taken over. */
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

/* The compiler would check a format(printf, ...) by Microsoft's rules, which lack %zu. */
#define printf gnu_printf
#define gnu_printf(...) __mingw_printf(__VA_ARGS__)

/* Files: posix/files.c */

#undef PATH_MAX
#define PATH_MAX 4096
#define NAME_MAX 765 /* 255 units of UTF-16 */
#define ACCESSPERMS 0777
#define S_ISLNK(mode) 0
#define O_CLOEXEC 0
#define O_NOATIME 0
#define O_NOFOLLOW 0
#define O_NONBLOCK 0
#define UTIME_NOW (-1)
#define UTIME_OMIT (-2)

enum { LOCK_SH = 1, LOCK_EX = 2, LOCK_NB = 4 };
enum { F_DUPFD_CLOEXEC = 1, F_SETFL };
enum { FALLOC_FL_KEEP_SIZE = 1 };

typedef unsigned uid_t, gid_t;

#undef stat
#undef fstat
#undef ftruncate
#define stat posix_stat
#define fstat posix_fstat
#define lstat posix_stat
#define open posix_open
#define read posix_read
#define write posix_write
#define isatty posix_isatty
#define ftruncate posix_ftruncate
#define fdatasync fsync
#define st_mtime st_mtim.tv_sec

struct stat {
    unsigned long long st_dev, st_ino;
    mode_t st_mode;
    unsigned st_nlink;
    uid_t st_uid;
    gid_t st_gid;
    off_t st_size;
    struct timespec st_atim, st_mtim, st_ctim;
};

int open(const char *path, int flags, ...);
int mkostemp(char *path, int flags);
int stat(const char *path, struct stat *status);
int fstat(int file, struct stat *status);
int isatty(int file);
ssize_t read(int file, void *bytes, size_t count);
ssize_t write(int file, const void *bytes, size_t count);
ssize_t pread(int file, void *bytes, size_t count, off_t offset);
ssize_t pwrite(int file, const void *bytes, size_t count, off_t offset);
int ftruncate(int file, off_t length);
int fallocate(int file, int mode, off_t offset, off_t length);
int posix_fallocate(int file, off_t offset, off_t length);
int fsync(int file);
int flock(int file, int operation);
int futimens(int file, const struct timespec times[2]);

/* F_SETFL is called only to let pwrite go back, which here it always can. */
static inline int fcntl(int file, int command, int argument) {
    (void)argument;
    return command == F_DUPFD_CLOEXEC ? dup(file) : 0;
}

static inline int fchmod(int file, mode_t mode) {
    (void)file, (void)mode;
    return 0;
}

static inline int fchown(int file, uid_t user, gid_t group) {
    (void)file, (void)user, (void)group;
    return 0;
}

/* Names: posix/names.c */

#define access posix_access
#define mkdir posix_mkdir
#define rename posix_rename
#define unlink posix_unlink

int access(const char *path, int mode);
int mkdir(const char *path, mode_t mode);
int rename(const char *from, const char *to);
int unlink(const char *path);
/* With slashes. `resolved` has PATH_MAX bytes. */
char *realpath(const char *path, char *resolved);
/* Links are followed, but neither read nor made: that takes a privilege. */
ssize_t readlink(const char *path, char *target, size_t size);
int symlink(const char *target, const char *path);

/* Streams: posix/streams.c */

#undef fseeko
#define fopen posix_fopen
#define fseeko posix_fseeko
#define fprintf posix_fprintf

FILE *fopen(const char *path, const char *mode);
int fseeko(FILE *stream, off_t offset, int whence);
/* In one write. MinGW's gives stderr a byte at a time, which tears characters and lines. */
int fprintf(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));
ssize_t getline(char **line, size_t *capacity, FILE *stream);

/* Strings and sorting: posix/strings.c */

#define strerror posix_strerror
#define qsort posix_qsort
#define tdestroy posix_tdestroy

char *strerror(int number);
char *basename(const char *path);
void *memmem(const void *bytes, size_t length, const void *part, size_t part_length);
void *memrchr(const void *bytes, int byte, size_t length);
char *stpcpy(char *to, const char *from);
char *strcasestr(const char *text, const char *part);
char *strchrnul(const char *text, int byte);
char *strndup(const char *text, size_t most);
char *strsep(char **rest, const char *separators);
int strverscmp(const char *a, const char *b);
/* Equal items keep their order, as glibc's do. */
void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
void qsort_r(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context);
void tdestroy(void *root, void (*free_key)(void *key));

/* Time, the locale and the environment: posix/time.c, posix/locale.c and posix/variables.c */

#define clock_gettime posix_clock_gettime
#define nanosleep posix_nanosleep
#define strftime posix_strftime
#define getenv posix_getenv
#define strtod_l _strtod_l
#define strftime_l(text, size, format, time, locale) strftime(text, size, format, time)
#define LC_ALL_MASK LC_ALL
#define LC_CTYPE_MASK LC_CTYPE

typedef _locale_t locale_t;

int clock_gettime(clockid_t clock, struct timespec *now);
int nanosleep(const struct timespec *time, struct timespec *left);
/* Always in the C locale. */
size_t strftime(char *text, size_t size, const char *format, const struct tm *time);
/* For "C" and "C.UTF-8". */
locale_t newlocale(int category, const char *name, locale_t base);
/* Gives the thread a locale of its own, with UTF-8 as its encoding; or for NULL, with none. */
locale_t uselocale(locale_t locale);
void freelocale(locale_t locale);
char *getenv(const char *name);

#endif
