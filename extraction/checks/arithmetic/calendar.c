/* Years start in March here, so that a leap day is the last of its year. */
#include "extraction/checks/arithmetic/calendar.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SECONDS_PER_DAY = 86400, DATE_LENGTH = 10, TIME_LENGTH = 9, ZONE_LENGTH = 6 };

/* Month 13 is the next January. */
static int64_t first_day(int64_t year, int64_t month) {
    year -= month < 3;
    return 365 * year + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5;
}

/* In the shape, 0 stands for a digit and ? for any byte. */
static bool has_shape(const char *text, const char *shape) {
    for (; *shape && *text; shape++, text++)
        if (*shape == '0' ? *text < '0' || *text > '9' : *shape != '?' && *shape != *text)
            return false;
    return !*shape;
}

static int64_t pair(const char *digits) {
    return (digits[0] - '0') * 10 + digits[1] - '0';
}

static int64_t minutes(const char *clock) {
    return pair(clock) * 60 + pair(clock + 3);
}

/* In seconds from the start of its day in UTC. */
static bool read_time(const char *text, const char *end, Fixed *seconds) {
    if (!has_shape(text, "?00:00:00"))
        return false;
    const char *fraction = text + TIME_LENGTH;
    const char *zone = fraction + (*fraction == '.' ? 1 + strspn(fraction + 1, "0123456789") : 0);
    int64_t ahead = has_shape(zone, "+00:00")   ? minutes(zone + 1)
                    : has_shape(zone, "-00:00") ? -minutes(zone + 1)
                                                : 0;
    *seconds = fixed_add(fixed_from_integer((minutes(text + 1) - ahead) * 60 + pair(text + 7)),
                         fixed_from_text(fraction, (size_t)(zone - fraction)));
    return end - zone == (*zone == 'Z' || *zone == 'z' ? 1 : ZONE_LENGTH);
}

bool calendar_read(const char *text, size_t length, bool by_day, Fixed *days) {
    Fixed seconds = {0};
    if (!has_shape(text, "0000-00-00") ||
        (length > DATE_LENGTH && !read_time(text + DATE_LENGTH, text + length, &seconds)))
        return false;
    int64_t year = pair(text) * 100 + pair(text + 2), month = pair(text + 5), day = pair(text + 8);
    int64_t first = first_day(year, month);
    if (year < 1 || month < 1 || month > 12 || day < 1 || day > first_day(year, month + 1) - first)
        return false;
    seconds = fixed_add(fixed_from_integer((first + day - 1) * SECONDS_PER_DAY),
                        by_day ? (Fixed){0} : seconds);
    *days = fixed_divide(seconds, fixed_from_integer(SECONDS_PER_DAY));
    return true;
}

bool calendar_write(Fixed days, char text[FIXED_TEXT_SIZE]) {
    double seconds = round(fixed_to_double(days) * SECONDS_PER_DAY);
    if (seconds < (double)first_day(1, 1) * SECONDS_PER_DAY ||
        seconds >= (double)first_day(10000, 1) * SECONDS_PER_DAY)
        return false;
    int day = (int)((int64_t)seconds / SECONDS_PER_DAY), year = day / 365 + 1, month = 12;
    int time = (int)((int64_t)seconds % SECONDS_PER_DAY);
    while (first_day(year, 1) > day)
        year--;
    while (first_day(year, month) > day)
        month--;
    snprintf(text, FIXED_TEXT_SIZE, "%04d-%02d-%02dT%02d:%02d:%02dZ", year, month,
             day - (int)first_day(year, month) + 1, time / 3600, time / 60 % 60, time % 60);
    if (time == 0)
        text[DATE_LENGTH] = '\0';
    return true;
}
