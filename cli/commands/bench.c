/* `extract bench`. */
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/common/text.h"
#include "cli/output/output.h"
#include "cli/report/energy.h"
#include "cli/session.h"

static void write_json(Buffer *out, const Session *session, const ExtractBenchOptions *work,
                       const ExtractBench *speed) {
    const ExtractModelInfo *model = extract_model_info(session->model);
    buffer_add_text(out, "{\"version\":\"" EXTRACT_VERSION "\",\"model\":");
    text_write_json(out, session->model_path);
    buffer_printf(out,
                  ",\"family\":\"%s\",\"device\":\"%s\",\"kernels\":\"%s\",\"threads\":%d,"
                  "\"threads_batch\":%d,\"weight_bytes\":%zu,",
                  model->family, model->device, model->kernels, model->threads,
                  model->threads_batch, model->weight_bytes);
    buffer_printf(out, "\"prompt\":%d,\"gen\":%d,\"batch\":%d,", work->prompt_tokens,
                  work->generated_tokens, work->batch);
    buffer_printf(out,
                  "\"load_s\":%.6g,\"prefill_tok_s\":%.6g,\"decode_tok_s\":%.6g,\"docs_s\":%.6g,",
                  model->load_seconds, speed->prefill_tok_s, speed->decode_tok_s, speed->docs_s);
    buffer_printf(out,
                  "\"read_gb_s\":%.6g,\"int8_gop_s\":%.6g,\"prefill_peak_share\":%.4g,"
                  "\"decode_bandwidth_share\":%.4g",
                  speed->read_gb_s, speed->int8_gop_s, speed->prefill_peak_share,
                  speed->decode_bandwidth_share);
    energy_write_json(out, &speed->energy);
    buffer_add_text(out, "}\n");
}

static void write_heading(Buffer *out, const Session *session, const ExtractBench *speed) {
    const ExtractModelInfo *model = extract_model_info(session->model);
    buffer_printf(out, "model   %s (%s, %.2f GB packed), loaded in %.3f s\n", session->model_path,
                  model->family, (double)model->weight_bytes / 1e9, model->load_seconds);
    buffer_printf(out, "device  %s (%s), %d threads, %d for prompts\n", model->device,
                  model->kernels, model->threads, model->threads_batch);
    buffer_printf(out, "limits  %.0f Gop/s in int8, %.1f GB/s of reading\n", speed->int8_gop_s,
                  speed->read_gb_s);
    buffer_add_text(out, "energy  ");
    energy_write_text(out, &speed->energy);
    buffer_add_text(out, "\nprompt   gen  batch  prefill tok/s  of peak  decode tok/s  of "
                         "bandwidth    docs/s     J/doc\n");
}

static void write_row(Buffer *out, const ExtractBenchOptions *work, const ExtractBench *speed) {
    buffer_printf(out, "%6d %5d %6d %14.2f %7.0f%% %13.2f %12.0f%% %9.3f", work->prompt_tokens,
                  work->generated_tokens, work->batch, speed->prefill_tok_s,
                  speed->prefill_peak_share * 100, speed->decode_tok_s,
                  speed->decode_bandwidth_share * 100, speed->docs_s);
    if (speed->energy.part_count > 0)
        buffer_printf(out, " %9.2f\n", speed->energy.joules);
    else
        buffer_printf(out, " %9s\n", "-");
}

/* The heading says what the first row's energy covers. A later row may cover more, or less. */
static void note_other_energy(const ExtractEnergy *energy, const Error *earlier) {
    if (strcmp(energy->problem.message, earlier->message) == 0)
        return;
    Buffer text = {0};
    energy_write_text(&text, energy);
    note("the next row's energy: %.*s", (int)text.length - 1, must_data(&text));
    buffer_free(&text);
}

/* `energy_problem` is that of the row before, and becomes this row's. */
static Status measure(const Session *session, const ExtractBenchOptions *work, bool is_first,
                      Error *energy_problem) {
    Error error;
    progress_show("measuring");
    const ExtractBench *speed = extract_bench(session->model, work, &error);
    if (!speed)
        return stop(STATUS_SYSTEM, &error);
    Buffer report = {0};
    if (session->options->json) {
        write_json(&report, session, work, speed);
    } else {
        if (is_first)
            write_heading(&report, session, speed);
        else
            note_other_energy(&speed->energy, energy_problem);
        *energy_problem = speed->energy.problem;
        write_row(&report, work, speed);
    }
    return output_print(&report);
}

static Status measure_all(const Session *session) {
    static const struct {
        int quarters, batches;
    } sweep[] = {{1, 1}, {4, 1}, {16, 1}, {1, 4}, {1, 16}};
    const Options *options = session->options;
    const ExtractBenchOptions asked = {
        .prompt_tokens = options->prompt_tokens ? options->prompt_tokens : 512,
        .generated_tokens = options->generated_tokens ? options->generated_tokens : 64,
        .batch = options->batch ? options->batch : 1,
        .repeats = options->repeat,
    };
    Error energy_problem;
    if (!options->sweep)
        return measure(session, &asked, true, &energy_problem);
    Status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < COUNT_OF(sweep); i++) {
        ExtractBenchOptions work = asked;
        work.prompt_tokens = (asked.prompt_tokens * sweep[i].quarters + 3) / 4;
        work.batch *= sweep[i].batches;
        status = measure(session, &work, i == 0, &energy_problem);
    }
    return status;
}

Status command_bench(const Options *options) {
    Session session = {.options = options};
    Status status = session_load_model(&session);
    if (status == STATUS_OK)
        status = measure_all(&session);
    session_close(&session);
    return status;
}
