/* Keeps two runs off one output file. The lock is held on the file of the output's journal. */
#ifndef CLI_OUTPUT_FILE_LOCK_H
#define CLI_OUTPUT_FILE_LOCK_H

/* Creates the file if need be, and opens it to read and append. Gives a descriptor, or -1 and
 * errno, which is EWOULDBLOCK if another run holds the lock. */
int lock_take(const char *path);
/* Also removes the file if it is empty. */
void lock_release(int file, const char *path);

#endif
