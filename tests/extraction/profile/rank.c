/* rank [--folds N] [--profile FILE] < CORPUS: how each right value ranks among its field's
 * candidates, without a model. With folds, each is ranked by a profile that was fitted to the
 * others. Prints a line for each value: document, pointer, its lead over the best rival, and that
 * rival. */
#include "tests/extraction/profile/corpus.h"

static void print_contender(const Sample *sample, Contender contender) {
    const WordList *list = &sample->scored->words;
    TextSpan span = {0, 0};
    if (contender.index == NOWHERE)
        fputs("null", stdout);
    else if (sample->field->value_type == VALUE_OPTION)
        fputs(sample->field->slot->options[contender.index], stdout);
    else if (sample->field->value_type == VALUE_TEXT)
        span = (TextSpan){list->words[contender.index].start, list->words[contender.last].end};
    else
        span = scored_figures(sample->scored, sample->field)->items[contender.index].value->span;
    for (size_t at = span.start; at < span.end; at++)
        putchar((unsigned char)list->text[at] < ' ' ? '|' : list->text[at]);
}

static void rank_sample(const Sample *sample, size_t document) {
    Ranking ranking;
    Contest contest;
    require(ranking_open(&ranking, sample->scored, sample->field->slot->option_count, &arena));
    FeatureSink sink = ranking_sink(&ranking, sample->scored, sample->field);
    ranking_fill(&ranking, sample->scored, &sink);
    contest_hold(sample, &ranking, &contest);
    const Entrant *rival = contest.rival_count ? contest.rivals : NULL;
    if (contest.near_miss_count && (!rival || contest.near_misses->score > rival->score))
        rival = contest.near_misses;
    printf("%zu\t%s\t%s\t", document, sample->field->slot->pointer,
           !contest.right_count ? "-inf"
           : !rival             ? "inf"
                    : arena_printf(&arena, "%.2f", contest.right->score - rival->score));
    if (rival)
        print_contender(sample, rival->contender);
    putchar('\n');
}

static void rank_entry(const Entry *entry, size_t document) {
    Buffer samples = {0};
    for (const FieldPlan *field = entry->plans.items;
         field < entry->plans.items + entry->plans.count; field++)
        if (field->prior || field->learned)
            samples_add(&entry->analysis.scored, field, json_get(entry->line, "data"), &samples);
    for (size_t i = 0; i < samples.length / sizeof(Sample); i++)
        rank_sample((const Sample *)(void *)samples.data + i, document);
    buffer_free(&samples);
}

static ExtractProfile *fit_others(const Entry *entries, size_t count, size_t fold, size_t folds) {
    ExtractExample *examples = arena_alloc(&arena, count, sizeof *examples);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        const Json *text = json_get(entries[i].line, "text");
        Buffer answer = {0};
        json_write(&answer, json_get(entries[i].line, "data"));
        if (i % folds != fold)
            examples[used++] =
                (ExtractExample){text->text, arena_copy(&arena, answer.data, answer.length),
                                 text->length, answer.length};
        buffer_free(&answer);
    }
    ExtractProfile *profile = extract_profile_fit(entries->schema, NULL, examples, used, &error);
    require(profile);
    return profile;
}

int main(int argc, char **argv) {
    size_t count,
        folds = argc == 3 && strcmp(argv[1], "--folds") == 0 ? strtoul(argv[2], NULL, 10) : 0;
    ValueReader *reader = value_reader_open(NULL, &error);
    Entry *entries = read_entries(&count);
    for (size_t fold = 0; fold < folds || fold == 0; fold++) {
        ExtractProfile *own = folds       ? fit_others(entries, count, fold, folds)
                              : argc == 3 ? read_profile(argv[2])
                                          : NULL;
        for (size_t i = fold; i < count; i += folds ? folds : 1) {
            analyse(&entries[i], own ? own : profile_builtin(), reader);
            rank_entry(&entries[i], i);
        }
        extract_profile_free(own);
    }
    value_reader_close(reader);
    free_entries(entries, count);
    return 0;
}
