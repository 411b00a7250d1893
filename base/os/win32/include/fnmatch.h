/* The part of fnmatch.h that the sources use. */
#ifndef BASE_OS_WIN32_FNMATCH_H
#define BASE_OS_WIN32_FNMATCH_H

enum { FNM_CASEFOLD = 1 };

/* Knows *, ? and [...] with ranges, over bytes. */
int fnmatch(const char *pattern, const char *text, int flags);

#endif
