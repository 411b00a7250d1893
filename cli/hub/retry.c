/* Reads a reply's Retry-After (RFC 9110) and RateLimit headers, and waits as they ask. */
#include "cli/hub/retry.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/status.h"

/* MAX_WAIT_SECONDS is two of the hub's five-minute windows. */
enum { MAX_FAILURES = 2, MAX_RATE_LIMITS = 6, MAX_WAIT_SECONDS = 600, MAX_LINE_BYTES = 512 };
enum { TOO_MANY_REQUESTS = 429 };

/* NULL if the line is another header. */
static char *value_of(char *line, const char *name) {
    size_t length = strlen(name);
    if (strncasecmp(line, name, length) != 0 || line[length] != ':')
        return NULL;
    return line + length + 1 + strspn(line + length + 1, " \t");
}

/* 0 if the text is no date. */
static time_t parse_date(const Curl *curl, const char *text) {
    time_t date = curl->getdate(text, NULL);
    return date > 0 ? date : 0;
}

static void add_delay(RetryAdvice *advice, const char *digits) {
    unsigned long seconds = strtoul(digits, NULL, 10);
    advice->delay = seconds > advice->delay ? seconds : advice->delay;
    advice->has_delay = true;
}

/* The digits of `;NAME=55` in one item of a list, or NULL. */
static const char *parameter(const char *item, char name) {
    for (const char *at = strchr(item, ';'); at; at = strchr(at, ';')) {
        at += strspn(at, "; ");
        if (at[0] == name && at[1] == '=' && isdigit((unsigned char)at[2]))
            return at + 2;
    }
    return NULL;
}

/* `"api";r=0;t=55` says that no requests remain for 55 s. The hub sends it with every reply, so
 * only a quota that is used up counts. */
static void read_quotas(RetryAdvice *advice, char *list) {
    for (const char *item = strsep(&list, ","); item; item = strsep(&list, ",")) {
        const char *remaining = parameter(item, 'r'), *reset = parameter(item, 't');
        if (remaining && reset && strtoul(remaining, NULL, 10) == 0)
            add_delay(advice, reset);
    }
}

void retry_read_header(RetryAdvice *advice, const Curl *curl, const char *line, size_t length) {
    char text[MAX_LINE_BYTES];
    snprintf(text, sizeof text, "%.*s", (int)(length < sizeof text ? length : sizeof text), line);
    char *retry_after = value_of(text, "Retry-After"), *quotas = value_of(text, "RateLimit");
    const char *date = value_of(text, "Date");
    if (strncmp(text, "HTTP/", 5) == 0)
        *advice = (RetryAdvice){.status = strtol(text + strcspn(text, " "), NULL, 10)};
    else if (date)
        advice->date = parse_date(curl, date);
    else if (retry_after && isdigit((unsigned char)*retry_after))
        add_delay(advice, retry_after);
    else if (retry_after)
        advice->retry_at = parse_date(curl, retry_after);
    else if (quotas && advice->status == TOO_MANY_REQUESTS)
        read_quotas(advice, quotas);
}

/* A date is compared with the server's own clock, as this machine's may be wrong. */
static unsigned long advised_delay(const RetryAdvice *advice) {
    time_t now = advice->date ? advice->date : time(NULL);
    unsigned long until = advice->retry_at > now ? (unsigned long)(advice->retry_at - now) : 0;
    return until > advice->delay ? until : advice->delay;
}

bool retry_wait(Retries *retries, const RetryAdvice *advice, Error *error) {
    bool advised = advice->status >= 400 && (advice->has_delay || advice->retry_at);
    if (!advised && advice->status != TOO_MANY_REQUESTS) {
        if (retries->failures >= MAX_FAILURES)
            return false;
        sleep(2 * retries->failures++);
        return true;
    }
    if (retries->rate_limits >= MAX_RATE_LIMITS)
        return false;
    unsigned long seconds = advised ? advised_delay(advice) : 1UL << retries->rate_limits;
    /* The hub rounds its delays down, so a refusal can come with a delay of 0. */
    if (seconds == 0 && retries->rate_limits > 0)
        seconds = 1;
    if (seconds > MAX_WAIT_SECONDS - retries->seconds_waited)
        return fail(error, "the hub answered HTTP %ld and asks for a wait of %lu s; try again then",
                    advice->status, seconds);
    progress_clear();
    note("the hub answered HTTP %ld; trying again in %lu s", advice->status, seconds);
    sleep((unsigned)seconds);
    retries->rate_limits++;
    retries->seconds_waited += seconds;
    return true;
}
