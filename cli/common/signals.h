/* Removes unfinished files and exits on Ctrl-C, SIGTERM, a hang-up or a closed pipe. */
#ifndef CLI_COMMON_SIGNALS_H
#define CLI_COMMON_SIGNALS_H

/* The program still dies of the signal, which is how a shell loop knows to stop. */
void signals_catch(void);

/* Sets the message to print on a signal, or NULL. The text must stay until it is replaced. */
void signals_set_message(const char *line);
/* Adds a file to remove on a signal. The text must stay until signals_keep is given the same
 * pointer. */
void signals_remove(const char *path);
void signals_keep(const char *path);

#endif
