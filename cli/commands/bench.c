/* `extract bench`. */
#include "cli/commands/commands.h"
#include "cli/common/text.h"
#include "cli/output/output.h"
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
                  "\"decode_bandwidth_share\":%.4g}\n",
                  speed->read_gb_s, speed->int8_gop_s, speed->prefill_peak_share,
                  speed->decode_bandwidth_share);
}

static void write_heading(Buffer *out, const Session *session, const ExtractBench *speed) {
    const ExtractModelInfo *model = extract_model_info(session->model);
    buffer_printf(out, "model   %s (%s, %.2f GB packed), loaded in %.3f s\n", session->model_path,
                  model->family, (double)model->weight_bytes / 1e9, model->load_seconds);
    buffer_printf(out, "device  %s (%s), %d threads, %d for prompts\n", model->device,
                  model->kernels, model->threads, model->threads_batch);
    buffer_printf(out, "limits  %.0f Gop/s in int8, %.1f GB/s of reading\n\n", speed->int8_gop_s,
                  speed->read_gb_s);
    buffer_add_text(
        out, "prompt   gen  batch  prefill tok/s  of peak  decode tok/s  of bandwidth    docs/s\n");
}

static void write_row(Buffer *out, const ExtractBenchOptions *work, const ExtractBench *speed) {
    buffer_printf(out, "%6d %5d %6d %14.2f %7.0f%% %13.2f %12.0f%% %9.3f\n", work->prompt_tokens,
                  work->generated_tokens, work->batch, speed->prefill_tok_s,
                  speed->prefill_peak_share * 100, speed->decode_tok_s,
                  speed->decode_bandwidth_share * 100, speed->docs_s);
}

static Status measure(const Session *session, const ExtractBenchOptions *work, bool is_first) {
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
    if (!options->sweep)
        return measure(session, &asked, true);
    Status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < COUNT_OF(sweep); i++) {
        ExtractBenchOptions work = asked;
        work.prompt_tokens = (asked.prompt_tokens * sweep[i].quarters + 3) / 4;
        work.batch *= sweep[i].batches;
        status = measure(session, &work, i == 0);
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
