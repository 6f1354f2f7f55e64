/*
 * A program as it was written against the first release. Do not change it.
 *
 * client MODEL DECODER TEXT runs a model of one float32 [2,3] input on the frozen provider, maps
 * its graph, and decodes the text. It prints what it gets.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <weft/decoder.h>
#include <weft/edit.h>
#include <weft/weft.h>

static void check(weft_status status)
{
    if (status != WEFT_OK) {
        printf("error %d: %s\n", (int)status, weft_last_error());
        exit(EXIT_FAILURE);
    }
}

static void print_event(void *user, const weft_event *event)
{
    (void)user;
    printf("ran %s on %s\n", event->op, event->provider);
}

static void print_output(const weft_port *port, const weft_value *output)
{
    const void *data = weft_value_data(output);
    printf("%s %s:", port->name, weft_type_name(port->type));
    for (size_t i = 0; i < weft_value_count(output); i++) {
        printf(" %g", weft_value_type(output) == WEFT_FLOAT32 ? ((const float *)data)[i]
                                                              : (double)((const int64_t *)data)[i]);
    }
    putchar('\n');
}

static void run_model(const char *path)
{
    static const float elements[] = {1, 2, 3, -4, -5, -6};
    static const int64_t dims[] = {2, 3};
    weft_options *options = NULL;
    weft_session *session = NULL;
    weft_value *x = NULL;
    weft_run *run = NULL;
    check(weft_options_open(NULL, &options));
    check(weft_options_set(options, "providers", "frozen, cpu-blas"));
    check(weft_options_set(options, "frozen.sign", "minus"));
    check(weft_session_open(path, options, &session));
    check(weft_value_create(WEFT_FLOAT32, 2, dims, elements, &x));
    check(weft_run_create(session, &run));
    check(weft_run_bind_input(run, 0, x));
    weft_run_observe(run, print_event, NULL);
    check(weft_run_execute(run));
    const weft_signature *signature = weft_session_signature(session);
    for (size_t i = 0; i < signature->output_count; i++) {
        print_output(signature->outputs[i], weft_run_output(run, i));
    }
    weft_run_free(run);
    weft_value_release(x);
    weft_session_free(session);
    weft_options_free(options);
}

static void map_model(const char *path)
{
    weft_model *model = NULL;
    weft_graph_map *map = NULL;
    check(weft_model_open(path, &model));
    check(weft_model_map_graph(model, &map));
    for (size_t i = 0; i < map->value_count; i++) {
        const weft_graph_links *links = map->values[i];
        if (links->producer_count > 0) {
            printf("%s comes from %s\n", links->name, map->nodes[links->producers[0]]->op);
        }
    }
    weft_graph_map_free(map);
    weft_model_free(model);
}

static void decode(const char *path, const char *text)
{
    weft_options *options = NULL;
    weft_decoder *decoder = NULL;
    weft_result *result = NULL;

    /* A library that read past the request would find no zeros. */
    struct {
        weft_request request;
        unsigned char after[256];
    } asked = {{.size = sizeof(weft_request), .text = text, .beams = 3, .n_best = 2}, {0}};
    memset(asked.after, 0xA5, sizeof asked.after);
#ifdef SETS_LATER_FIELD
    asked.request.later = &asked;
#endif

    check(weft_decoder_read_options(path, &options));
    check(weft_decoder_open(options, &decoder));
    check(weft_decoder_run(decoder, &asked.request, &result));
    printf("%zu hypotheses, the best of %zu tokens: %s\n", result->hypothesis_count,
           result->hypotheses[0]->token_count, result->hypotheses[0]->text);
    weft_result_free(result);
    weft_decoder_free(decoder);
    weft_options_free(options);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        return EXIT_FAILURE;
    }
    run_model(argv[1]);
    map_model(argv[1]);
    decode(argv[2], argv[3]);
    return EXIT_SUCCESS;
}
