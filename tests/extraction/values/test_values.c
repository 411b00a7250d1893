/* Tests the finders of dates, numbers and currencies. */
#include <string.h>
#include <time.h>
#include <unicode/udat.h>
#include <unicode/unum.h>
#include <unicode/ustring.h>

#include "base/buffer.h"
#include "base/json.h"
#include "extraction/values/values.h"
#include "tests/suite.h"

/* What is found is written "[text] likely|likely ~unlikely", then "$" for money, "%" for a
 * percentage and "?" if doubtful, with "; " between values. */
typedef struct {
    const char *text, *found, *locale;
} Case;

typedef enum { DATES, NUMBERS, CURRENCIES } Kind;

static ValueReader *open_reader(const char *locale) {
    Error error;
    ValueReader *reader = value_reader_open(locale, &error);
    if (!reader)
        fail_msg("%s", error.message);
    return reader;
}

static ValueList find(const ValueReader *reader, const char *text, Kind kind, Arena *arena) {
    Values values;
    Error error;
    assert_true(values_find(reader, text, strlen(text), arena, &values, &error));
    return kind == DATES ? values.dates : kind == NUMBERS ? values.numbers : values.currencies;
}

static void describe(const char *text, const Value *value, bool with_unlikely, Buffer *out) {
    buffer_printf(out, "%s[%.*s]", out->length ? "; " : "",
                  (int)(value->span.end - value->span.start), text + value->span.start);
    for (size_t i = 0; i < (with_unlikely ? value->count : value->likely); i++)
        buffer_printf(out, "%s%s",
                      i == 0              ? " "
                      : i < value->likely ? "|"
                                          : " ~",
                      value->readings[i]);
    buffer_printf(out, "%s%s%s", value->money ? " $" : "", value->percent ? " %" : "",
                  value->doubtful ? " ?" : "");
}

static void check(const Case *cases, size_t count, Kind kind) {
    ValueReader *plain = open_reader(NULL);
    int wrong = 0;
    for (const Case *test = cases; test < cases + count; test++) {
        ValueReader *local = test->locale ? open_reader(test->locale) : NULL;
        Arena arena = {0};
        Buffer found = {0};
        buffer_add_text(&found, "");
        ValueList list = find(local ? local : plain, test->text, kind, &arena);
        for (size_t i = 0; i < list.count; i++)
            describe(test->text, &list.items[i], kind != CURRENCIES, &found);
        if (strcmp(found.data, test->found) != 0) {
            print_error("%s\n    gave %s\n    not  %s\n", test->text, found.data, test->found);
            wrong++;
        }
        buffer_free(&found);
        arena_free(&arena);
        value_reader_close(local);
    }
    value_reader_close(plain);
    assert_int_equal(wrong, 0);
}

static void dates_in_digits(void **state) {
    (void)state;
    static const Case CASES[] = {
        {"on 2025-03-04T10:00", "[2025-03-04] 2025-03-04", NULL},
        {"2025/3/4, 2025.03.05.", "[2025/3/4] 2025-03-04; [2025.03.05] 2025-03-05", NULL},
        {"Date:19/02/2025 10:41", "[19/02/2025] 2025-02-19", NULL},
        {"11-18-2024", "[11-18-2024] 2024-11-18", NULL},
        {"24. 3. 2025", "[24. 3. 2025] 2025-03-24", NULL},
        {"25/10/24", "[25/10/24] 2024-10-25 ~2025-10-24", NULL},
        {"31.12.99", "[31.12.99] 1999-12-31", NULL},
        {"２０２５／０３／１４", "[２０２５／０３／１４] 2025-03-14", NULL},
        {"١٤/٠٣/٢٠٢٥", "[١٤/٠٣/٢٠٢٥] 2025-03-14", NULL},
        {"2025‑03‑14", "[2025‑03‑14] 2025-03-14", NULL},
        {"2025-03-01-2025-03-31", "[2025-03-01] 2025-03-01; [2025-03-31] 2025-03-31", NULL},
        {"29/02/2024 29/02/2025 29/02/1900 31/04/2025", "[29/02/2024] 2024-02-29", NULL},
        {"ref 20250314", "[20250314] 2025-03-14 ?", NULL},
        {"Date: 20250314", "[20250314] 2025-03-14", NULL},
        {"Date: 14032025, no. 15032025", "[14032025] 2025-03-14", NULL},
        {"14 03 2025", "[14 03 2025] 2025-03-14 ?", NULL},
        {"01.23.45.67.89 v1.2.3 10.11.12.13 A20250314 1/2 12.50 3 - 4 - 25", "", NULL},
    };
    check(CASES, COUNT(CASES), DATES);
}

static void dates_in_words(void **state) {
    (void)state;
    static const Case CASES[] = {
        {"31st January 2025", "[31st January 2025] 2025-01-31", NULL},
        {"the 3rd day of March, 2012.", "[3rd day of March, 2012] 2012-03-03", NULL},
        {"January 31st, 2025", "[January 31st, 2025] 2025-01-31", NULL},
        {"March the 3rd,\r\n2012", "[March the 3rd,\r\n2012] 2012-03-03", NULL},
        {"Sept. 5, 2025", "[Sept. 5, 2025] 2025-09-05", NULL},
        {"22-Jan-25 05MAR2018", "[22-Jan-25] 2025-01-22; [05MAR2018] 2018-03-05", NULL},
        {"4 Jul '25", "[4 Jul '25] 2025-07-04", NULL},
        {"le 1er août 2025", "[1er août 2025] 2025-08-01", NULL},
        {"1 AOUT 2025", "[1 AOUT 2025] 2025-08-01", NULL},
        {"3. Ma\u0308rz 2025", "[3. Ma\u0308rz 2025] 2025-03-03", NULL},
        {"2. Jänner 2025", "[2. Jänner 2025] 2025-01-02", NULL},
        {"1º de março de 2025", "[1º de março de 2025] 2025-03-01", NULL},
        {"2025. március 14.", "[2025. március 14] 2025-03-14", NULL},
        {"5 listopada 2025", "[5 listopada 2025] 2025-11-05", NULL},
        {"5. listopada 2025", "[5. listopada 2025] 2025-10-05", "hr"},
        {"発行日2025年7月9日", "[2025年7月9日] 2025-07-09", NULL},
        {"令和7年7月9日", "[令和7年7月9日] 2025-07-09", NULL},
        {"2025년 7월 9일", "[2025년 7월 9일] 2025-07-09", NULL},
        {"14 March 15, 2025", "[March 15, 2025] 2025-03-15", NULL},
        {"14 Mar 2025,95.00", "[14 Mar 2025] 2025-03-14", NULL},
        {"Jan 13 1980.00; 6 Jan 10:30; 6 May 25.00; March 2025; 30 February 2025", "", NULL},
    };
    check(CASES, COUNT(CASES), DATES);
}

static void order_of_day_and_month(void **state) {
    (void)state;
    static const Case CASES[] = {
        {"03/04/2025", "[03/04/2025] 2025-04-03|2025-03-04", NULL},
        {"04/04/2025", "[04/04/2025] 2025-04-04", NULL},
        {"03/04/2025", "[03/04/2025] 2025-03-04 ~2025-04-03", "en_US.UTF-8"},
        {"03/04/2025", "[03/04/2025] 2025-04-03 ~2025-03-04", "en-gb"},
        {"03/04/2025", "[03/04/2025] 2025-04-03 ~2025-03-04", "en-BR"},
        {"03/04/2025", "[03/04/2025] 2025-04-03|2025-03-04", "ja"},
        {"25/03/04", "[25/03/04] 2025-03-04 ~2004-03-25", "ja"},
        {"13/04/2025", "[13/04/2025] 2025-04-13", "en-US"},
        {"3/4/2025 4/13/2025", "[3/4/2025] 2025-03-04 ~2025-04-03; [4/13/2025] 2025-04-13", NULL},
        {"3/4/2025 4/13/2025", "[3/4/2025] 2025-04-03|2025-03-04; [4/13/2025] 2025-04-13", "fr"},
        {"3/4/2025 13/4/2025", "[3/4/2025] 2025-04-03 ~2025-03-04; [13/4/2025] 2025-04-13", "fr"},
        {"3/4/2025 4/13/2025 13/4/2025",
         "[3/4/2025] 2025-04-03|2025-03-04; [4/13/2025] 2025-04-13; [13/4/2025] 2025-04-13", NULL},
        {"3/4/2025 4 March 2025", "[3/4/2025] 2025-03-04 ~2025-04-03; [4 March 2025] 2025-03-04",
         NULL},
        {"03.04.2025 12.50", "[03.04.2025] 2025-04-03|2025-03-04", NULL},
        {"03.04.2025 12,50 €", "[03.04.2025] 2025-04-03 ~2025-03-04", NULL},
    };
    check(CASES, COUNT(CASES), DATES);
}

static void grouping(void **state) {
    (void)state;
    static const Case CASES[] = {
        {"1,200.50", "[1,200.50] 1200.50 $", NULL},
        {"1.234.567,8", "[1.234.567,8] 1234567.8", NULL},
        {"1'234.50 1’234", "[1'234.50] 1234.50 $; [1’234] 1234", NULL},
        {"₹2,77,200.00", "[2,77,200.00] 277200.00 $", NULL},
        {"9007199254740993.", "[9007199254740993] 9007199254740993", NULL},
        {"0.125 0,125 1234,567", "[0.125] 0.125; [0,125] 0.125; [1234,567] 1234.567", NULL},
        {"$.50 No.5 ...7", "[.50] 0.50 $; [5] 5; [7] 7", NULL},
        {"Rs.500", "[500] 500 $", NULL},
        {"合計９２，４００円", "[９２，４００] 92400 ~92.400 $", "ja"},
        {"١٬٢٣٤٫٥٠", "[١٬٢٣٤٫٥٠] 1234.50 $", NULL},
        {"2 150.00", "[2 150.00] 2150.00 $; [2] 2 ?; [150.00] 150.00 $ ?", NULL},
        {"1\u202f034,56\u00a0€", "[1\u202f034,56] 1034.56 $; [1] 1 ?", NULL},
        {"3 1 800,00", "[3] 3; [1 800,00] 1800.00 $; [1] 1 ?; [800,00] 800.00 $ ?", NULL},
        {"2 100 200",
         "[2 100 200] 2100200; [2 100] 2100 ?; [2] 2 ?; [100 200] 100200 ?; [100] 100 ?; "
         "[200] 200 ?",
         NULL},
        {"2  150.00\t300", "[2] 2; [150.00] 150.00 $; [300] 300", NULL},
        {"2025-10-01,950.00,76.00", "[950.00] 950.00 $; [76.00] 76.00 $", NULL},
        {"1.2.3 and 12345678901234567890123456789012345678901", "", NULL},
        {"1.234", "[1.234] 1.234|1234", NULL},
        {"1,234", "[1,234] 1234|1.234", NULL},
        {"1.234", "[1.234] 1234 ~1.234", "de"},
        {"1.234", "[1.234] 1.234 ~1234", "de-CH"},
        {"1,250 or $5.00", "[1,250] 1250 ~1.250; [5.00] 5.00 $", "de"},
        {"1.250 or 1.234,50", "[1.250] 1250 ~1.250; [1.234,50] 1234.50 $", "en-US"},
        {"1.250 at 10.30", "[1.250] 1250 ~1.250; [10.30] 10.30 $", "de"},
        {"1.234 or 5,00", "[1.234] 1234 ~1.234; [5,00] 5.00 $", NULL},
        {"1.234 or 5.00", "[1.234] 1.234 ~1234; [5.00] 5.00 $", NULL},
        {"1.234; 5.00; 6,00", "[1.234] 1.234|1234; [5.00] 5.00 $; [6,00] 6.00 $", NULL},
    };
    check(CASES, COUNT(CASES), NUMBERS);
}

static void signs_and_surroundings(void **state) {
    (void)state;
    static const Case CASES[] = {
        {"Total -45.00", "[-45.00] -45.00 ~45.00 $", NULL},
        {"− 45", "[− 45] -45 ~45", NULL},
        {"-$45", "[-$45] -45 ~45 $", NULL},
        {"-R$   45", "[-R$   45] -45 ~45 $", NULL},
        {"EUR-45", "[-45] -45 ~45 $", NULL},
        {"1'234.50-\n", "[1'234.50-] -1234.50 ~1234.50 $", NULL},
        {"(45.00)", "[(45.00)] -45.00 ~45.00 $", NULL},
        {"($45)", "[($45)] -45 ~45 $", NULL},
        {"$ (45)", "[(45)] -45 ~45 $", NULL},
        {"(45,00 €)", "[(45,00 €)] -45.00 ~45.00 $", NULL},
        {"102.00 CR", "[102.00 CR] -102.00 ~102.00 $", NULL},
        {"▲500円", "[▲500] -500 ~500 $", NULL},
        {"-0.00", "[-0.00] 0.00 $", NULL},
        {"45,- or 46.–", "[45,-] 45 $; [46.–] 46 $", NULL},
        {"Total - 45.00", "[45.00] 45.00 ~-45.00 $", NULL},
        {"Total-----45.00", "[45.00] 45.00 $", NULL},
        {"(3)", "[3] 3 ~-3", NULL},
        {"(USD 320.00)", "[320.00] 320.00 ~-320.00 $", NULL},
        {"ten dollars ($10)", "[10] 10 ~-10 $", NULL},
        {"$5-$10", "[5] 5 $; [10] 10 $", NULL},
        {"5€-10€", "[5] 5 $; [10] 10 $", NULL},
        {"10-20", "[10] 10 ?; [20] 20 ?", NULL},
        {"VAT 19.00 %, 12kg", "[19.00] 19.00 %; [12] 12", NULL},
        {"PO-209 A7 10:30 0041", "[209] 209 ?; [7] 7 ?; [10] 10 ?; [30] 30 ?; [0041] 41 ?", NULL},
    };
    check(CASES, COUNT(CASES), NUMBERS);
}

static void marks_and_conventions(void **state) {
    (void)state;
    static const Case CASES[] = {
        {"TOTAL 18€50", "[18€50] 18.50 $", NULL},
        {"-1.018€05", "[-1.018€05] -1018.05 ~1018.05 $", NULL},
        {"2€10.00 5€10€", "[2] 2 $; [10.00] 10.00 $; [5] 5 $; [10] 10 $", NULL},
        {"Summe EUR   ,75", "[,75] 0.75 $", NULL},
        {"-,75 €", "[-,75] -0.75 ~0.75 $", NULL},
        {"a,,75\n5 ,10 ,15 ", "[75] 75; [5] 5; [,10] 0.10 $; [15] 15", NULL},
        {"KWD 1.250", "[1.250] 1.250 ~1250 $", NULL},
        {"Fee 2.500\nTotal 12.500 BHD", "[2.500] 2.500 ~2500 $; [12.500] 12.500 ~12500 $", "de"},
        {"KWD 1,250", "[1,250] 1250|1.250 $", NULL},
        {"Rp 60.125", "[60.125] 60125 ~60.125 $", NULL},
        {"16,500\n13.000\n29,500",
         "[16,500] 16500 ~16.500 $; [13.000] 13000 ~13.000 $; [29,500] 29500 ~29.500 $", NULL},
        {"1.500 mg 2.500 mg 12.000 mg",
         "[1.500] 1.500|1500; [2.500] 2.500|2500; [12.000] 12.000|12000", NULL},
        {"0.250\n1.500\n12.000\n13.500\n0.750",
         "[0.250] 0.250; [1.500] 1.500|1500; [12.000] 12.000|12000; [13.500] 13.500|13500; [0.750] "
         "0.750",
         NULL},
    };
    check(CASES, COUNT(CASES), NUMBERS);
}

static void scales(void **state) {
    (void)state;
    static const Case CASES[] = {
        {"$2.5 million", "[2.5 million] 2500000 ~2.5 $", NULL},
        {"1,2 Mio. €", "[1,2 Mio.] 1200000 ~1.2 $", NULL},
        {"3,75 milliards", "[3,75 milliards] 3750000000 ~3.75 $", NULL},
        {"2 mil millones", "[2 mil millones] 2000000000 ~2 $", NULL},
        {"1,2345 тыс.", "[1,2345 тыс] 1234.5 ~1.2345 $", NULL},
        {"($0.05 billion)", "[($0.05 billion)] -50000000 ~-0.05 ~50000000 $", NULL},
        {"£5m, €10k, 7 M€", "[5m] 5000000 ~5 $; [10k] 10000 ~10 $; [7 M] 7000000 ~7 $", NULL},
        {"250 TEUR", "[250 TEUR] 250000 ~250 $", NULL},
        {"350万円", "[350万] 3500000 ~350 $", NULL},
        {"Rs 2.5 Cr", "[2.5 Cr] 25000000 ~2.5 $", NULL},
        {"Rs 12,500.00 Cr", "[12,500.00 Cr] -12500.00 ~12500.00 $", NULL},
        {"5 m, 10k run, $4.99 B, 5 mil", "[5] 5; [10] 10; [4.99] 4.99 $; [5] 5", NULL},
        {"100 Thousand Oaks Blvd, 12 Mia Lane", "[100] 100; [12] 12", NULL},
        {"25千克 100兆 2 mille-feuille 34 Mia", "[25] 25; [100] 100; [2] 2; [34] 34", NULL},
        {"3千億円, 1.2 lakh crore",
         "[3千億] 300000000000 ~3 $; [1.2 lakh crore] 1200000000000 ~1.2 $", NULL},
        {"₹1,25,000 Cr", "[1,25,000 Cr] -125000 ~125000 $", NULL},
        {"Tel (000) 12\nTotal  135", "[000] 0 ?; [12] 12; [135] 135", NULL},
        {"(in thousands)\nPer share:\n  Basic  2\nMargin (%)  3\nTax  4\n   5",
         "[2] 2; [3] 3; [4] 4000 ~4 $; [5] 5", NULL},
        {"0 million", "[0 million] 0 $", NULL},
        {"(in thousands)\n   2024\nSales   $ 48,215.5\nLoss   (310)\nMargin   12 %\nPer share   3",
         "[2024] 2024; [48,215.5] 48215500 ~48215.5 $; [(310)] -310000 ~-310 ~310000 $; [12] 12 %; "
         "[3] 3",
         NULL},
        {"in Mio. €\nUmsatz\t12,5\fSeite  2", "[12,5] 12500000 ~12.5 $; [2] 2", NULL},
        {"Note  £m\nSales  7\nWe have 9 shops", "[7] 7000000 ~7 $; [9] 9", NULL},
        {"Sold in thousands of shops\nSales  7", "[7] 7", NULL},
    };
    check(CASES, COUNT(CASES), NUMBERS);
}

static void other_years(void **state) {
    (void)state;
    static const Case CASES[] = {
        {"15/03/2568", "[15/03/2568] 2025-03-15", NULL},
        {"29/02/2567", "[29/02/2567] 2024-02-29", NULL},
        {"15 มีนาคม พ.ศ. 2568", "[15 มีนาคม พ.ศ. 2568] 2025-03-15", NULL},
        {"15 มี.ค. 68, 15 ม.ค. 68", "[15 มี.ค. 68] 2025-03-15; [15 ม.ค. 68] 2025-01-15", NULL},
        {"日期:113/05/20", "[113/05/20] 2024-05-20", NULL},
        {"113年5月20日", "[113年5月20日] 2024-05-20", NULL},
        {"113.05.20", "[113.05.20] 2024-05-20", "zh-TW"},
        {"Part 113/05/20", "", NULL},
        {"18 Dec 2024\nDue: 15 January",
         "[18 Dec 2024] 2024-12-18; [15 January] 2025-01-15 ~2024-01-15 ?", NULL},
        {"Dec 30  Rent\n3 Jan 2025", "[Dec 30] 2024-12-30 ~2025-12-30 ?; [3 Jan 2025] 2025-01-03",
         NULL},
        {"2025-01-03, 5 July", "[2025-01-03] 2025-01-03; [5 July] 2024-07-05|2025-07-05 ?", NULL},
        {"2025-01-03\nDue 5 July", "[2025-01-03] 2025-01-03; [5 July] 2025-07-05 ~2024-07-05 ?",
         NULL},
        {"2025-01-03, 2 set, 3 may go", "[2025-01-03] 2025-01-03", NULL},
        {"15 January", "", NULL},
    };
    check(CASES, COUNT(CASES), DATES);
}

static void currencies(void **state) {
    (void)state;
    static const Case CASES[] = {
        {"Total GBP; 5€; 7 eur", "[GBP] GBP; [€] EUR; [eur] EUR", NULL},
        {"US$5, R$ 5, HK$5", "[US$] USD; [R$] BRL; [HK$] HKD", NULL},
        {"$5", "[$] USD|CAD|AUD|NZD|SGD|HKD|TWD|MXN|ARS|CLP|COP|UYU", NULL},
        {"$5", "[$] AUD", "en-AU"},
        {"$5 in Canadian dollars", "[$] CAD; [Canadian dollars] CAD", "en-AU"},
        {"¥5", "[¥] JPY|CNY", NULL},
        {"¥5, 5円", "[¥] JPY; [円] JPY", NULL},
        {"45,- Kč, 5 zł", "[Kč] CZK; [zł] PLN", NULL},
        {"kr. 45", "[kr.] DKK", "da-DK"},
        {"Total (RM): 5.00", "[RM] MYR", NULL},
        {"in Schweizer Franken", "[Schweizer Franken] CHF", "de"},
        {"PEN 2.00", "[PEN] PEN ?", NULL},
        {"ALL GOODS; try 5; 500 ft; Europe; cad; ABC 5", "", NULL},
    };
    check(CASES, COUNT(CASES), CURRENCIES);
}

static void unknown_locales_are_refused(void **state) {
    (void)state;
    static const char *const NAMES[] = {"",   "german", "en-UK", "xx",     "C",
                                        "us", "de DE",  "de-",   "und-DE", "root"};
    for (size_t i = 0; i < COUNT(NAMES); i++) {
        Error error;
        assert_null(value_reader_open(NAMES[i], &error));
        assert_non_null(strstr(error.message, "unknown locale"));
    }
}

static void expect_first(const ValueReader *reader, const UChar *written, Kind kind,
                         const char *expected) {
    char text[256];
    UErrorCode status = U_ZERO_ERROR;
    u_strToUTF8(text, sizeof text, NULL, written, -1, &status);
    Arena arena = {0};
    ValueList list = find(reader, text, kind, &arena);
    if (list.count == 0 || list.items->likely != 1 || strcmp(*list.items->readings, expected) != 0)
        fail_msg("%s was not read as %s", text, expected);
    arena_free(&arena);
}

/* ICU's formatters know nothing of our parsers. */
static void reads_back_what_icu_writes(void **state) {
    (void)state;
    static const char *const LOCALES[] = {
        "en_US", "en_GB", "en_IN", "de_DE", "de_AT", "de_CH", "fr_FR", "fr_CA", "es_ES",
        "es_MX", "it_IT", "pt_BR", "pt_PT", "nl_NL", "sv_SE", "da_DK", "nb_NO", "fi_FI",
        "pl_PL", "cs_CZ", "hu_HU", "ro_RO", "ca_ES", "el_GR", "tr_TR", "ru_RU", "uk_UA",
        "hr_HR", "id_ID", "ja_JP", "zh_CN", "ko_KR", "hi_IN", "ar_EG"};
    for (size_t i = 0; i < COUNT(LOCALES); i++) {
        ValueReader *reader = open_reader(LOCALES[i]);
        UErrorCode status = U_ZERO_ERROR;
        UChar text[64];
        for (int style = UDAT_FULL; style <= UDAT_SHORT; style++) {
            UDateFormat *format =
                udat_open(UDAT_NONE, style, LOCALES[i], u"UTC", -1, NULL, 0, &status);
            for (int month = 1; month <= 12; month++) {
                struct tm day = {.tm_year = 125, .tm_mon = month - 1, .tm_mday = 7};
                char expected[16];
                udat_format(format, (double)timegm(&day) * 1000, text, 64, NULL, &status);
                strftime(expected, sizeof expected, "%F", &day);
                expect_first(reader, text, DATES, expected);
            }
            udat_close(format);
        }
        UNumberFormat *format = unum_open(UNUM_DECIMAL, NULL, 0, LOCALES[i], NULL, &status);
        static const char *const AMOUNTS[] = {"-1234567.89", "12345", "0.125", "12.345"};
        for (size_t j = 0; j < COUNT(AMOUNTS); j++) {
            unum_formatDecimal(format, AMOUNTS[j], -1, text, 64, NULL, &status);
            expect_first(reader, text, NUMBERS, AMOUNTS[j]);
        }
        unum_close(format);
        assert_true(U_SUCCESS(status));
        value_reader_close(reader);
    }
}

static void check_well_formed(ValueList list, Kind kind, size_t length, Arena *arena) {
    for (size_t i = 0; i < list.count; i++) {
        const Value *value = &list.items[i];
        assert_true(value->span.start < value->span.end && value->span.end <= length);
        assert_true(i == 0 || list.items[i - 1].span.start <= value->span.start);
        assert_in_range(value->likely, 1, value->count);
        for (size_t j = 0; kind == NUMBERS && j < value->count; j++) {
            Error error;
            assert_non_null(
                json_read(arena, value->readings[j], strlen(value->readings[j]), &error));
        }
    }
}

static void any_text_gives_well_formed_values(void **state) {
    (void)state;
    static const char *const PARTS[] = {
        "0",    "1",  "12",      "123",  "000", "2025", ".",   ",",  "'",    "-",      "/",
        " ",    " ",  "\n",      "(",    ")",   "$",    "EUR", "CR", "May",  "%",      "年",
        "月",   "日", "\u200e",  "\xE2", "٣",   "st",   "of",  ":",  "−",    "\u0301", "Rs",
        "\xFF", "€",  "million", "m",    "万",  "½",    "in",  "  ", "2568", "113",    "KWD"};
    ValueReader *reader = open_reader(NULL);
    uint32_t random = 1;
    for (int round = 0; round < 20000; round++) {
        Buffer text = {0};
        for (int i = 0; i <= round % 16; i++) {
            random = random * 1664525 + 1013904223;
            buffer_add_text(&text, PARTS[(random >> 16) % COUNT(PARTS)]);
        }
        Arena arena = {0};
        Values values;
        Error error;
        assert_true(values_find(reader, text.data, text.length, &arena, &values, &error));
        check_well_formed(values.dates, DATES, text.length, &arena);
        check_well_formed(values.numbers, NUMBERS, text.length, &arena);
        check_well_formed(values.partial_dates, DATES, text.length, &arena);
        check_well_formed(values.currencies, CURRENCIES, text.length, &arena);
        arena_free(&arena);
        buffer_free(&text);
    }
    value_reader_close(reader);
}

static void long_runs_give_few_values(void **state) {
    (void)state;
    enum { REPEATS = 20000 };
    static const char *const UNITS[] = {"123 ", "1,", "1.", "9", "$", "1 May "};
    ValueReader *reader = open_reader(NULL);
    for (size_t i = 0; i < COUNT(UNITS); i++) {
        Buffer text = {0};
        Arena arena = {0};
        for (int j = 0; j < REPEATS; j++)
            buffer_add_text(&text, UNITS[i]);
        assert_true(find(reader, text.data, NUMBERS, &arena).count <= 5 * REPEATS);
        arena_free(&arena);
        buffer_free(&text);
    }
    value_reader_close(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_in_digits),
        cmocka_unit_test(dates_in_words),
        cmocka_unit_test(order_of_day_and_month),
        cmocka_unit_test(grouping),
        cmocka_unit_test(signs_and_surroundings),
        cmocka_unit_test(marks_and_conventions),
        cmocka_unit_test(scales),
        cmocka_unit_test(other_years),
        cmocka_unit_test(currencies),
        cmocka_unit_test(unknown_locales_are_refused),
        cmocka_unit_test(reads_back_what_icu_writes),
        cmocka_unit_test(any_text_gives_well_formed_values),
        cmocka_unit_test(long_runs_give_few_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
