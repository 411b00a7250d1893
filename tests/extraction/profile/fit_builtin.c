/* fit_builtin WORDS.json < CORPUS: prints that profile with fitted weights for its kinds and roles.
 */
#include "tests/extraction/profile/corpus.h"

static bool is_among(const Atom *atom, const char *const *names) {
    while (*names && atom->hash != atom_of(*names, strlen(*names)).hash)
        names++;
    return *names;
}

/* Of a field without a role, nothing is known but its name and how texts start and end. */
static bool is_of_name(const Atom *atoms, size_t count) {
    static const char *const NAMES[] = {"$name", "$about", NULL};
    return is_among(&atoms[count - 1], NAMES) || (count > 1 && is_among(&atoms[1], NAMES));
}

static bool is_of_edge(const Atom *atoms, size_t count) {
    static const char *const EDGES[] = {"start", "end",  "cross", "before", "after",
                                        "first", "last", "in",    NULL};
    static const char *const CONTEXT[] = {"repeats", NULL};
    return is_of_name(atoms, count) ||
           (is_among(atoms, EDGES) && !is_among(&atoms[1], CONTEXT) &&
            atoms[count - 1].text[0] != '$' &&
            (atoms[count - 1].text[0] != '@' || atoms[count - 1].length == 1));
}

static void fit_scorer(const Scorer *scorer, bool is_role, const Entry *entries, size_t count,
                       Buffer *out) {
    Buffer found = {0};
    for (const Entry *entry = entries; entry < entries + count; entry++)
        for (size_t i = 0; i < entry->plans.count; i++)
            if (entry->plans.items[i].prior == scorer)
                samples_add(&entry->analysis.scored, &entry->plans.items[i],
                            json_get(entry->line, "data"), &found);
    Sample *samples = (void *)found.data;
    bool is_option = strcmp(scorer->name, "option") == 0,
         is_text = strcmp(scorer->name, "text") == 0;
    size_t kept = 0, missed;
    for (size_t i = 0; i < found.length / sizeof *samples; i++)
        if (is_role || is_option || samples[i].value->type != JSON_NULL)
            samples[kept++] = samples[i];
    /* Made-up documents are more alike than real ones, so they count for less. */
    Training training = {.variance = is_option ? 3 : 0.15,
                         .least = 0.05,
                         .rounds = 6,
                         .keeps = is_role || is_option ? NULL
                                  : is_text            ? is_of_edge
                                                       : is_of_name};
    require(train(samples, kept, training, out, &missed));
    fprintf(stderr, "%s: %zu values, and %zu that are no candidates\n", scorer->name, kept - missed,
            missed);
    buffer_free(&found);
}

static void fit_scorers(const Json *object, Scorers scorers, const Entry *entries, size_t count,
                        Buffer *out) {
    for (size_t i = 0; i < scorers.count; i++) {
        buffer_printf(out, "%s\"%s\":{", i ? "," : "{", scorers.items[i].name);
        for (const Json *member = object->items[i].items; strcmp(member->key, "weights") != 0;
             member++) {
            buffer_printf(out, "\"%s\":", member->key);
            json_write(out, member);
            buffer_add_text(out, ",");
        }
        buffer_add_text(out, "\"weights\":");
        fit_scorer(&scorers.items[i], strcmp(object->key, "roles") == 0, entries, count, out);
        buffer_add_text(out, "}");
    }
    require(buffer_add_text(out, "}"));
}

int main(int argc, char **argv) {
    require(argc == 2 || fail(&error, "usage: fit_builtin WORDS.json < CORPUS"));
    ExtractProfile *words = read_profile(argv[1]);
    ValueReader *reader = value_reader_open(NULL, &error);
    size_t count;
    Entry *entries = read_entries(&count);
    for (size_t i = 0; i < count; i++)
        analyse(&entries[i], words, reader);
    Buffer kinds = {0}, roles = {0};
    fit_scorers(json_get(words->json, "kinds"), words->kinds, entries, count, &kinds);
    fit_scorers(json_get(words->json, "roles"), words->roles, entries, count, &roles);
    ExtractProfile *half = profile_with(words, "kinds", kinds.data, &error);
    ExtractProfile *whole = half ? profile_with(half, "roles", roles.data, &error) : NULL;
    char *text = whole ? extract_profile_json(whole, &error) : NULL;
    require(text && fputs(text, stdout) >= 0);
    return 0;
}
