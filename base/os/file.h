/* Open files, by descriptor. A call that fails sets errno. */
#ifndef BASE_OS_FILE_H
#define BASE_OS_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    OPEN_READ,   /* never waits, as opening a named pipe would */
    OPEN_PEEK,   /* the same, and reading leaves the time of access as it is */
    OPEN_UPDATE, /* reads and writes; a missing file is made, private to the user */
} OpenMode;

typedef struct {
    bool is_regular, is_folder;
    uint64_t bytes;
    int64_t accessed, modified; /* in seconds since 1970 */
    int64_t modified_nanoseconds;
    /* The last change to its bytes or attributes, which no program can set back; or 0. */
    int64_t changed;
    uint64_t inode; /* or 0 */
} FileInfo;

/* Both return -1 on failure. No child process inherits the file. */
int file_open(const char *path, OpenMode mode);
/* Makes a new private file, and replaces the "XXXXXX" that ends `path` with the rest of its name.
 */
int file_create_unique(char *path);
/* An empty file without a name, that no disk holds. -1 where the system has none. */
int file_create_in_memory(void);
/* Accepts -1. False if what was written may be lost. */
bool file_close(int file);

/* Both zero `info` on failure. Links are followed. */
bool file_info(int file, FileInfo *info);
bool file_info_by_path(const char *path, FileInfo *info);

/* The count of bytes read, which may be fewer; 0 at the end of the file, and -1 on failure. */
ptrdiff_t file_read_at(int file, void *bytes, size_t count, uint64_t offset);
/* Whether all were written. */
bool file_write_at(int file, const void *bytes, size_t count, uint64_t offset);
bool file_truncate(int file, uint64_t bytes);
/* Reserves room on the disk, so that writing through a mapping cannot find it full. */
bool file_allocate(int file, uint64_t bytes);
bool file_sync(int file);
/* Waits for an advisory lock, which closing the file releases. */
bool file_lock(int file, bool is_exclusive);

/* Whether a read of a pipe or terminal would not have to wait. */
bool file_has_input(int file);
/* After EAGAIN, waits until the read or write can be repeated. */
void file_await(int file, bool is_output);

void file_set_accessed_now(int file);
void file_set_modified(int file, int64_t seconds);

/* Direct reads bypass the page cache. Their offsets, counts and memory are aligned to this. */
enum { DIRECT_READ_ALIGNMENT = 4096 };
/* Makes later reads direct, and tries one into `block`. Where the file system refuses, it returns
 * false and only turns off reading ahead. */
bool file_use_direct_reads(int file, void *block);
/* Drops a range from the page cache. */
void file_evict(int file, uint64_t offset, uint64_t bytes);

#endif
