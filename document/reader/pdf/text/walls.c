/* Keeps the upright rules sorted from left to right. */
#include "document/reader/pdf/text/walls.h"

#include <stdlib.h>

#include "base/search.h"

typedef struct {
    float x, top, bottom;
} Wall;

static int compare_walls(const void *left, const void *right) {
    const Wall *a = left, *b = right;
    return (a->x > b->x) - (a->x < b->x);
}

void walls_find(fz_context *context, Buffer *walls, const Content *content, const Frame *frame) {
    buffer_truncate(walls, 0);
    for (size_t i = 0; i < COUNT(content->rules, Rule); i++) {
        const Rule *rule = &ITEMS(content->rules, Rule)[i];
        fz_point from = fz_transform_point(rule->from, frame->from_page);
        fz_point to = fz_transform_point(rule->to, frame->from_page);
        Wall wall = {from.x, fz_min(from.y, to.y), fz_max(from.y, to.y)};
        if (fabsf(from.x - to.x) < 0.5f)
            buffer_add(walls, &wall, sizeof wall);
    }
    require_buffer(context, walls);
    if (walls->length > 0)
        qsort(walls->data, COUNT(*walls, Wall), sizeof(Wall), compare_walls);
}

float wall_between(const Buffer *all, float from, float to, float baseline, float size) {
    const Wall *walls = ITEMS(*all, Wall);
    size_t count = COUNT(*all, Wall), first = PARTITION_POINT(i, count, walls[i].x < from);
    float y = baseline - 0.2f * size;
    for (size_t i = first; i < count && walls[i].x <= to; i++)
        if (walls[i].top <= y && walls[i].bottom >= y)
            return walls[i].x;
    return NAN;
}
