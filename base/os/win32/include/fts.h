/* The part of fts.h that the sources use: a walk below one root that follows links, in the order
 * of strcmp. It leaves out what Explorer hides, such as Thumbs.db and Word's lock files. */
#ifndef BASE_OS_WIN32_FTS_H
#define BASE_OS_WIN32_FTS_H

enum { FTS_LOGICAL = 1, FTS_NOCHDIR = 2, FTS_SKIP = 4 };
enum { FTS_D = 1, FTS_DC, FTS_DEFAULT, FTS_DNR, FTS_ERR, FTS_F, FTS_NS, FTS_SLNONE };

typedef struct FTS FTS;

typedef struct {
    char *fts_path, *fts_name;
    int fts_info, fts_errno, fts_level;
    struct stat *fts_statp;
} FTSENT;

FTS *fts_open(char *const *roots, int options, int (*compare)(const FTSENT **, const FTSENT **));
FTSENT *fts_read(FTS *walk);
int fts_set(FTS *walk, FTSENT *entry, int instruction);
int fts_close(FTS *walk);

#endif
