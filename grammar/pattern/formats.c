/* The string formats, transcribed from the grammars of the RFCs that JSON Schema names. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/ip_address.h"
#include "grammar/pattern/pattern.h"

#define HEX "[0-9A-Fa-f]"

/* RFC 3339. Year 0000 is left out, as most date libraries refuse it. Of leap seconds the regex
 * has only UTC's: the other offsets would take an automaton of some ten thousand states. */
#define FOURTH "(?:0[48]|[2468][048]|[13579][26])"
#define DATE                                                                                       \
    "(?:(?!0000)\\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"   \
    "|(?:0[13578]|1[02])-31)|(?:\\d\\d" FOURTH "|" FOURTH "00)-02-29)"
#define HOUR_MINUTE "(?:[01]\\d|2[0-3]):[0-5]\\d"
#define TIME                                                                                       \
    "(?:" HOUR_MINUTE ":[0-5]\\d(?:\\.\\d+)?(?:[Zz]|[+-]" HOUR_MINUTE ")"                          \
    "|23:59:60(?:\\.\\d+)?(?:[Zz]|[+-]00:00))"
#define DURATION_TIME "T(?:\\d+H(?:\\d+M(?:\\d+S)?)?|\\d+M(?:\\d+S)?|\\d+S)"
#define DURATION                                                                                   \
    "P(?:(?:\\d+Y(?:\\d+M(?:\\d+D)?)?|\\d+M(?:\\d+D)?|\\d+D)(?:" DURATION_TIME ")?"                \
    "|" DURATION_TIME "|\\d+W)"

/* RFC 3986. */
#define OCTET "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)"
#define IPV4 OCTET "(?:\\." OCTET "){3}"
#define H16 HEX "{1,4}"
#define H16S(counts) "(?:" H16 ":){" counts "}"
#define BEFORE_GAP(max) "(?:" H16S("0," max) H16 ")?::"
/* clang-format off */
#define IPV6                                                                                       \
    "(?:(?:" H16S("6") "|::" H16S("5") "|" BEFORE_GAP("0") H16S("4") "|" BEFORE_GAP("1") H16S("3") \
    "|" BEFORE_GAP("2") H16S("2") "|" BEFORE_GAP("3") H16S("1") "|" BEFORE_GAP("4") ")"            \
    "(?:" H16 ":" H16 "|" IPV4 ")|" BEFORE_GAP("5") H16 "|" BEFORE_GAP("6") ")"
#define URI_CHARACTER(more) "(?:[\\w.~!$&'()*+,;=" more "-]|%" HEX HEX ")"
#define IP_LITERAL "\\[(?:" IPV6 "|[Vv]" HEX "+\\.[\\w.~!$&'()*+,;=:-]+)\\]"
#define AUTHORITY "(?:" URI_CHARACTER(":") "*@)?(?:" IP_LITERAL "|" URI_CHARACTER("") "*)(?::\\d*)?"
#define PATH URI_CHARACTER(":@/") "*"
#define SCHEME "[A-Za-z][A-Za-z0-9+.-]*:"
#define AFTER_SCHEME                                                                               \
    "(?://" AUTHORITY "(?:/" PATH ")?|(?!//)" PATH ")"                                             \
    "(?:\\?" URI_CHARACTER(":@/?") "*)?(?:#" URI_CHARACTER(":@/?") "*)?"
/* clang-format on */

/* RFC 1123 and RFC 5321. */
#define LABEL(counts) "[A-Za-z0-9](?:[A-Za-z0-9-]{" counts "}[A-Za-z0-9])?"
#define DOMAIN(counts) LABEL(counts) "(?:\\." LABEL(counts) ")*"
#define ATOM "[\\w!#$%&'*+/=?^`{|}~-]+"
#define LOCAL_PART "(?:" ATOM "(?:\\." ATOM ")*|\"(?:[ !#-\\[\\]-~]|\\\\[ -~])*\")"
#define EMAIL LOCAL_PART "@(?:" DOMAIN("0,") "|\\[(?:" IPV4 "|IPv6:" IPV6 ")\\])"

#define UUID(version, variant)                                                                     \
    HEX "{8}-" HEX "{4}-" version HEX "{3}-" variant HEX "{3}-" HEX "{12}"
#define BASE64 "(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"

enum { DATE_LENGTH = 10, MINUTES_A_DAY = 24 * 60 };

/* Whether the text starts with the mask, in which 9 stands for any digit. */
static bool starts_with_mask(const char *text, const char *mask) {
    for (; *mask; text++, mask++) {
        if (*mask == '9' ? !isdigit((unsigned char)*text) : *text != *mask)
            return false;
    }
    return true;
}

static int two_digits(const char *text) {
    return (text[0] - '0') * 10 + (text[1] - '0');
}

static bool is_date(const char *text, size_t length) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (length != DATE_LENGTH || !starts_with_mask(text, "9999-99-99"))
        return false;
    int year = two_digits(text) * 100 + two_digits(text + 2);
    int month = two_digits(text + 5), day = two_digits(text + 8);
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return year >= 1 && month >= 1 && month <= 12 && day >= 1 &&
           day <= days[month - 1] + (month == 2 && leap);
}

/* The minutes of "HH:MM", or -1. */
static int read_minutes(const char *text) {
    if (!starts_with_mask(text, "99:99") || two_digits(text) > 23 || two_digits(text + 3) > 59)
        return -1;
    return two_digits(text) * 60 + two_digits(text + 3);
}

static bool is_time(const char *text, size_t length) {
    int minutes = read_minutes(text);
    if (minutes < 0 || !starts_with_mask(text + 5, ":99"))
        return false;
    const char *zone = text + 8, *end = text + length;
    if (starts_with_mask(zone, ".9"))
        zone += 1 + strspn(zone + 1, "0123456789");
    if (end - zone == 6 && (*zone == '+' || *zone == '-') && read_minutes(zone + 1) >= 0)
        minutes += MINUTES_A_DAY + (*zone == '+' ? -1 : 1) * read_minutes(zone + 1);
    else if (end - zone != 1 || toupper((unsigned char)*zone) != 'Z')
        return false;
    bool may_leap = minutes % MINUTES_A_DAY == MINUTES_A_DAY - 1;
    return two_digits(text + 6) <= 59 + may_leap;
}

static bool is_date_time(const char *text, size_t length) {
    return length > DATE_LENGTH && is_date(text, DATE_LENGTH) &&
           toupper((unsigned char)text[DATE_LENGTH]) == 'T' &&
           is_time(text + DATE_LENGTH + 1, length - DATE_LENGTH - 1);
}

static const Format formats[] = {
    {"date", "^" DATE "$", .check = is_date},
    {"time", "^" TIME "$", .check = is_time},
    {"date-time", "^" DATE "[Tt]" TIME "$", .check = is_date_time},
    {"duration", .regex = "^" DURATION "$"},
    {"email", .regex = "^" EMAIL "$"},
    {"hostname", "^" DOMAIN("0,61") "$", .max_length = 253},
    {"ipv4", "^" IPV4 "$", .check = is_ipv4_address},
    {"ipv6", "^" IPV6 "$", .check = is_ipv6_address},
    {"uri", .regex = "^" SCHEME AFTER_SCHEME "$"},
    {"url", .regex = "^" SCHEME AFTER_SCHEME "$"},
    {"uri-reference", .regex = "^(?:" SCHEME "|(?![^/?#]*:))" AFTER_SCHEME "$"},
    {"uuid", .regex = "^" UUID(HEX, HEX) "$"},
    {"uuid4", .regex = "^" UUID("4", "[89ABab]") "$"},
    {"json-pointer", .regex = "^(?:/(?:[^~/]|~[01])*)*$"},
    {"byte", .regex = "^" BASE64 "$"},
    {"base64", .regex = "^" BASE64 "$"},
};

const Format *format_find(const char *name) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    }
    return NULL;
}
