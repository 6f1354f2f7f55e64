#include "tests/decoder/visits.h"

#include <math.h>
#include <stdio.h>

static bool is_cancelled(const visit *guest)
{
    return (guest->last_poll > 0 && guest->polls >= guest->last_poll) ||
           (guest->last_token > 0 && guest->tokens >= guest->last_token);
}

static int poll_visit(void *user)
{
    visit *guest = user;
    expect(guest->rank == 0 && !is_cancelled(guest));
    guest->log->was_polled = true;
    guest->polls++;
    return is_cancelled(guest);
}

static int tell_visit(void *user, const weft_token *token)
{
    visit *guest = user;
    expect(guest->rank == 0 && !is_cancelled(guest));
    guest->log->steps += guest->log->was_polled;
    guest->log->was_polled = false;
    guest->tokens += token->id >= 0;
    const size_t length = strlen(guest->streamed);
    expect(length + strlen(token->text) < sizeof guest->streamed);
    memcpy(guest->streamed + length, token->text, strlen(token->text) + 1);
    return is_cancelled(guest);
}

static const weft_request *next_visit(void *user, int is_idle)
{
    service_log *log = user;
    expect((is_idle != 0) == (log->given == log->done));
    if (log->given == log->count || (!is_idle && log->visits[log->given].round > log->round)) {
        log->round++;
        return NULL;
    }
    visit *guest = &log->visits[log->given++];
    if (log->given - log->done > log->most_in_progress) {
        log->most_in_progress = log->given - log->done;
    }
    log->round = guest->round > log->round ? guest->round : log->round;
    return &guest->request;
}

static void end_visit(void *user, const weft_request *request, weft_status status,
                      weft_result *result)
{
    service_log *log = user;
    visit *guest = request->poll_user;
    expect(guest->rank == 0 && (status == WEFT_OK) == (result != NULL));
    guest->rank = ++log->done;
    guest->status = status;
    guest->result = result;
    (void)snprintf(guest->message, sizeof guest->message, "%s", weft_last_error());
}

service_log serve_visits(weft_decoder *decoder, visit *visits, size_t count)
{
    service_log log = {.visits = visits, .count = count};
    for (visit *guest = visits; guest < visits + count; guest++) {
        *guest =
            (visit){guest->request, guest->round, guest->last_poll, guest->last_token, .log = &log};
        guest->request.size = sizeof guest->request;
        guest->request.poll = poll_visit;
        guest->request.on_token = tell_visit;
        guest->request.poll_user = guest->request.token_user = guest;
    }
    expect_ok(weft_decoder_serve(decoder, next_visit, end_visit, &log));
    expect(log.done == count);
    for (size_t i = 0; i < count; i++) {
        visits[i].log = NULL;
    }
    return log;
}

weft_decoder *open_with_keys(const char *name, const char *const *keys)
{
    weft_options *options = NULL;
    weft_decoder *decoder = NULL;
    enter_folder("WEFT_BUILD_DIR");
    expect(chdir("tests/decoder/exports") == 0);
    expect_ok(weft_decoder_read_options(name, &options));
    for (; keys[0] != NULL; keys += 2) {
        expect_ok(weft_options_set(options, keys[0], keys[1]));
    }
    expect_ok(weft_decoder_open(options, &decoder));
    weft_options_free(options);
    return decoder;
}

weft_result *run_alone(weft_decoder *decoder, weft_request request)
{
    weft_result *result = NULL;
    request.size = sizeof request;
    request.poll = NULL;
    request.on_token = NULL;
    expect_ok(weft_decoder_run(decoder, &request, &result));
    return result;
}

void expect_outcome(visit *served, const weft_result *expected, double tolerance)
{
    const weft_result *found = served->result;
    if (found == NULL) {
        fail_msg("%s", served->message);
        abort();
    }
    assert_int_equal(found->hypothesis_count, expected->hypothesis_count);
    assert_int_equal(found->input_token_count, expected->input_token_count);
    expect(found->duration == expected->duration);
    for (size_t i = 0; i < found->hypothesis_count; i++) {
        const weft_hypothesis *a = found->hypotheses[i];
        const weft_hypothesis *b = expected->hypotheses[i];
        assert_int_equal(a->token_count, b->token_count);
        assert_memory_equal(a->tokens, b->tokens, a->token_count * sizeof(int64_t));
        assert_string_equal(a->text, b->text);
        expect(fabs(a->score - b->score) <= tolerance && a->ending == b->ending);
    }
    if (found->hypothesis_count > 0) {
        assert_string_equal(served->streamed, found->hypotheses[0]->text);
        assert_int_equal(served->tokens, found->hypotheses[0]->token_count);
    }
    weft_result_free(served->result);
    served->result = NULL;
}

void expect_as_alone(weft_decoder *decoder, visit *served)
{
    weft_result *alone = run_alone(decoder, served->request);
    expect_outcome(served, alone, 0);
    weft_result_free(alone);
}

void expect_failed(const visit *served, weft_status status, const char *text)
{
    if (served->status != status || strstr(served->message, text) == NULL) {
        fail_msg("status %d, \"%s\"", served->status, served->message);
    }
}
