/* Reads the tables of pdfimages and pdfinfo. */
#include "cli/input/pictures.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A row is: page num type width height ... x-ppi y-ppi size ratio. Its middle varies in length. */
static double area_of_row(const char *row) {
    enum { TYPE = 2, WIDTH, HEIGHT, MIN_CELLS = 9, MAX_CELLS = 20 };
    const char *cells[MAX_CELLS];
    size_t count = 0;
    while (count < MAX_CELLS && *(row += strspn(row, " ")) && *row != '\n') {
        cells[count++] = row;
        row += strcspn(row, " \n");
    }
    if (count < MIN_CELLS || strncmp(cells[TYPE], "mask", 4) == 0 ||
        strncmp(cells[TYPE], "smask", 5) == 0)
        return 0;
    double pixels = strtod(cells[WIDTH], NULL) * strtod(cells[HEIGHT], NULL);
    return pixels / fmax(strtod(cells[count - 4], NULL) * strtod(cells[count - 3], NULL), 1);
}

double pictures_area(const char *listing, size_t page) {
    char start[32];
    snprintf(start, sizeof start, "\n%4zu ", page);
    double area = 0;
    for (const char *row = listing; (row = strstr(row, start));)
        area += fmax(area_of_row(++row), DBL_MIN);
    return area;
}

double page_area(const char *info, size_t page) {
    enum { POINTS_PER_INCH = 72 };
    char start[40], *rest;
    snprintf(start, sizeof start, "\nPage %4zu size:", page);
    const char *row = strstr(info, start);
    if (!row)
        return 0;
    double width = strtod(row + strlen(start), &rest);
    return width * strtod(rest + strspn(rest, " x"), NULL) / (POINTS_PER_INCH * POINTS_PER_INCH);
}
