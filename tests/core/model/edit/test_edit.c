/* edit.h from C: lifetimes, and failures at every step. */
#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>

#include <weft/edit.h>

#include "core/base/error.h"
#include "core/base/memory.h"
#include "tests/core/allocations.h"

#define FIRST "tests/fixtures/editing/first.onnx"
#define LATER "tests/fixtures/editing/later.onnx"

static char folder[4096];
static char saved_path[sizeof folder + 16];

static long renames_left = -1; /* counts down to the one that fails */
static bool has_links = true;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__typeof__(rename) __real_rename, __wrap_rename;
__typeof__(link) __real_link, __wrap_link;

int __wrap_rename(const char *from, const char *to)
{
    errno = EIO;
    return --renames_left == 0 ? -1 : __real_rename(from, to);
}

int __wrap_link(const char *from, const char *to)
{
    errno = EPERM;
    return has_links ? __real_link(from, to) : -1;
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Returns how many files there were. */
static int empty_folder(void)
{
    DIR *listing = opendir(folder);
    expect(listing != NULL);
    int count = 0;
    for (struct dirent *entry = readdir(listing); entry != NULL; entry = readdir(listing)) {
        count += unlinkat(dirfd(listing), entry->d_name, 0) == 0;
    }
    closedir(listing);
    return count;
}

static int set_up(void **state)
{
    (void)state;
    (void)snprintf(folder, sizeof folder, "%s/edit-XXXXXX", getenv("WEFT_BUILD_DIR"));
    expect(mkdtemp(folder) != NULL);
    (void)snprintf(saved_path, sizeof saved_path, "%s/m.onnx", folder);
    enter_folder("WEFT_SOURCE_DIR");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    empty_folder();
    return rmdir(folder);
}

typedef struct serialised {
    void *bytes;
    size_t size;
} serialised;

static serialised serialise(weft_model *model)
{
    serialised result;
    expect_ok(weft_model_save_bytes(model, &result.bytes, &result.size));
    return result;
}

static bool has_bytes(weft_model *model, serialised expected)
{
    serialised found = serialise(model);
    bool same = found.size == expected.size && memcmp(found.bytes, expected.bytes, found.size) == 0;
    free(found.bytes);
    return same;
}

static weft_model *opened(const char *path)
{
    weft_model *model = NULL;
    expect_ok(weft_model_open(path, &model));
    return model;
}

static void expect_decoder_output(weft_session *session, uint8_t use_cache, float y0, float y1)
{
    weft_value *inputs[3] = {0};
    weft_value *outputs[2] = {0};
    expect_ok(weft_value_create(WEFT_FLOAT32, 1, (int64_t[]){2}, (float[]){1, 10}, &inputs[0]));
    expect_ok(weft_value_create(WEFT_FLOAT32, 1, (int64_t[]){2}, (float[]){5, 7}, &inputs[1]));
    expect_ok(weft_value_create(WEFT_BOOL, 1, (int64_t[]){1}, &use_cache, &inputs[2]));
    expect_ok(weft_session_run(session, inputs, 3, outputs, 2));
    const float *y = weft_value_data(outputs[0]);
    expect(y[0] == y0 && y[1] == y1);
    expect(weft_value_count(outputs[1]) == (use_cache ? 0 : 2));
    for (size_t i = 0; i < 3; i++) {
        weft_value_release(inputs[i]);
        weft_value_release(i < 2 ? outputs[i] : NULL);
    }
}

static void a_merged_model_outlives_its_halves_and_leaves_them_alone(void **state)
{
    (void)state;
    weft_model *first = opened(FIRST);
    weft_model *later = opened(LATER);
    serialised before = serialise(first);
    weft_model *merged = NULL;
    expect_error(weft_model_merge_decoders(first, later, NULL, WEFT_MERGE_STRICT, &merged),
                 WEFT_ERROR_MODEL, "output \"kept\"");
    expect_error(weft_model_merge_decoders(first, later, NULL, 2, &merged), WEFT_ERROR_ARGUMENT,
                 "options");
    expect_ok(weft_model_merge_decoders(first, later, NULL, 0, &merged));
    expect_ok(weft_model_slices_int32(merged, NULL));
    expect_ok(weft_model_externalize(merged, NULL, 1, NULL));
    expect(has_bytes(first, before));
    free(before.bytes);
    weft_model_free(first);
    weft_model_free(later);

    serialised result = serialise(merged);
    weft_model_free(merged);
    weft_session *session = NULL;
    expect_ok(weft_session_open_bytes(result.bytes, result.size, NULL, &session));
    free(result.bytes);
    expect_decoder_output(session, 0, 4, 33);
    expect_decoder_output(session, 1, -3, 23);
    weft_session_free(session);
}

static void edits_count_what_they_change(void **state)
{
    (void)state;
    weft_model *model = opened(FIRST);
    serialised bytes = serialise(model);
    weft_model_free(model);
    expect_ok(weft_model_open_bytes(bytes.bytes, bytes.size, &model));
    free(bytes.bytes);

    size_t count = 0;
    expect(weft_model_dedupe(model, &count) == WEFT_OK && count == 1);
    expect(weft_model_dedupe(model, &count) == WEFT_OK && count == 0);
    expect(weft_model_slices_int32(model, &count) == WEFT_OK && count == 1);
    expect(weft_model_slices_int32(model, &count) == WEFT_OK && count == 0);
    expect(weft_model_externalize(model, "w.bin", 8, &count) == WEFT_OK && count == 2);
    expect(weft_model_embed(model, &count) == WEFT_OK && count == 2);
    expect(weft_model_convert(model, WEFT_BFLOAT16, 0, NULL, &count) == WEFT_OK && count == 1);
    expect(weft_model_convert(model, WEFT_BFLOAT16, 0, NULL, &count) == WEFT_OK && count == 0);
    expect_error(weft_model_convert(model, WEFT_INT8, 0, NULL, NULL), WEFT_ERROR_ARGUMENT, "int8");
    expect_error(weft_model_convert(model, WEFT_FLOAT16, 2, NULL, NULL), WEFT_ERROR_ARGUMENT,
                 "options");
    weft_model_free(model);
}

static void a_value_map_outlives_its_model(void **state)
{
    (void)state;
    weft_model *model = opened(FIRST);
    weft_graph_map *map = NULL;
    expect_ok(weft_model_map_graph(model, &map));
    weft_model_free(model);
    expect(map->node_count == 4 && map->value_count == 9);
    const weft_graph_links *x = map->values[0];
    expect(strcmp(x->name, "x") == 0 && x->producer_count == 0 && x->consumer_count == 3);
    expect(strcmp(map->nodes[x->consumers[1]]->op, "Slice") == 0 && map->nodes[0]->opset == 18);
    weft_graph_map_free(map);
}

static void a_model_can_be_saved_over_its_own_files_again_and_again(void **state)
{
    (void)state;
    weft_model *model = opened(FIRST);
    expect_ok(weft_model_externalize(model, NULL, 1, NULL));
    expect_ok(weft_model_save(model, saved_path));
    serialised expected = serialise(model);
    weft_model_free(model);

    model = opened(saved_path);
    for (int turn = 0; turn < 4; turn++) {
        expect_ok(turn % 2 == 0 ? weft_model_embed(model, NULL)
                                : weft_model_externalize(model, NULL, 1, NULL));
        expect_ok(weft_model_save(model, saved_path));
        weft_model *found = opened(saved_path);
        expect(has_bytes(found, expected));
        weft_model_free(found);
    }
    weft_model_free(model);
    free(expected.bytes);
    expect(empty_folder() == 2);
}

/* Each state on the way is one that a crash could leave, too. */
static void a_model_and_its_data_stay_a_pair_whichever_rename_fails(void **state)
{
    (void)state;
    weft_model *old = opened(FIRST);
    weft_model *fresh = opened(FIRST);
    expect_ok(weft_model_dedupe(fresh, NULL));
    expect_ok(weft_model_externalize(old, NULL, 1, NULL));
    expect_ok(weft_model_externalize(fresh, NULL, 1, NULL));
    serialised old_bytes = serialise(old);
    serialised new_bytes = serialise(fresh);
    for (int attempt = 0; attempt < 8; attempt++) {
        long failing = 1 + attempt % 4;
        has_links = attempt < 4;
        expect_ok(weft_model_save(old, saved_path));
        renames_left = failing;
        weft_status status = weft_model_save(fresh, saved_path);
        renames_left = -1;
        expect(status == (failing <= 3 ? WEFT_ERROR_IO : WEFT_OK));

        weft_model *found = opened(saved_path);
        expect(has_bytes(found, failing == 1 ? old_bytes : new_bytes));
        weft_model_free(found);
        expect(empty_folder() == (failing == 2 || failing == 3 ? 3 : 2));
    }
    free(old_bytes.bytes);
    free(new_bytes.bytes);
    weft_model_free(old);
    weft_model_free(fresh);
}

static weft_status use_everything(weft_model *models[3], weft_graph_map **map, serialised *result)
{
    TRY(weft_model_open(FIRST, &models[0]));
    TRY(weft_model_open(saved_path, &models[1]));
    TRY(weft_model_merge_decoders(models[0], models[1], "flag", 0, &models[2]));
    TRY(weft_model_slices_int32(models[2], NULL));
    TRY(weft_model_dedupe(models[2], NULL));
    TRY(weft_model_convert(models[2], WEFT_FLOAT16, WEFT_CONVERT_KEEP_IO,
                           (const char *[]){"Add", NULL}, NULL));
    TRY(weft_model_externalize(models[2], NULL, 1, NULL));
    TRY(weft_model_map_graph(models[2], map));
    TRY(weft_model_save_bytes(models[2], &result->bytes, &result->size));
    return weft_model_save(models[2], saved_path);
}

/* The merged model, or no bytes if memory ran out. */
static serialised edit_everything(weft_model *later)
{
    allocations_may_fail(false);
    expect_ok(weft_model_save(later, saved_path));
    allocations_may_fail(true);
    weft_model *models[3] = {0};
    weft_graph_map *map = NULL;
    serialised result = {0};
    (void)went_through(use_everything(models, &map, &result));
    for (size_t i = 0; i < 3; i++) {
        weft_model_free(models[i]);
    }
    weft_graph_map_free(map);
    allocations_may_fail(false);
    expect(empty_folder() == 2);
    return result;
}

static void every_failed_allocation_is_reported(void **state)
{
    (void)state;
    weft_model *later = opened(LATER);
    expect_ok(weft_model_externalize(later, NULL, 1, NULL));
    serialised usual = edit_everything(later);
    expect(usual.bytes != NULL);
    while (fail_next_allocation(EACH_OF_A_LOAD)) {
        serialised found = edit_everything(later);
        expect(found.bytes == NULL ||
               (found.size == usual.size && memcmp(found.bytes, usual.bytes, found.size) == 0));
        free(found.bytes);
    }
    free(usual.bytes);
    weft_model_free(later);
}

static void edit_if_it_opens(serialised content, weft_model *partner)
{
    weft_model *model = NULL;
    if (weft_model_open_bytes(content.bytes, content.size, &model) != WEFT_OK) {
        return;
    }
    for (int turn = 0; turn < 2; turn++) {
        weft_model *merged = NULL;
        if (weft_model_merge_decoders(turn ? model : partner, model, NULL, 0, &merged) == WEFT_OK) {
            free(serialise(merged).bytes);
        }
        weft_model_free(merged);
    }
    weft_graph_map *map = NULL;
    expect_ok(weft_model_map_graph(model, &map));
    weft_graph_map_free(map);
    expect_ok(weft_model_slices_int32(model, NULL));
    expect_ok(weft_model_dedupe(model, NULL));
    weft_status converted =
        weft_model_convert(model, WEFT_FLOAT16, WEFT_CONVERT_KEEP_IO, NULL, NULL);
    expect(converted == WEFT_OK || converted == WEFT_ERROR_MODEL);
    expect_ok(weft_model_externalize(model, NULL, 0, NULL));
    serialised result = serialise(model);
    weft_model_free(model);
    expect_ok(weft_model_open_bytes(result.bytes, result.size, &model));
    weft_model_free(model);
    free(result.bytes);
}

static void ignore_log(void *user, weft_log_level level, const char *message)
{
    (void)user;
    (void)level;
    (void)message;
}

static void every_flipped_bit_is_edited_or_refused(void **state)
{
    (void)state;
    weft_set_log(WEFT_LOG_WARNING, ignore_log, NULL);
    const char *const paths[] = {FIRST, "tests/fixtures/loading/tangled.onnx"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        weft_model *model = opened(paths[i]);
        serialised content = serialise(model);
        for (size_t bit = 0; bit < 8 * content.size; bit++) {
            ((uint8_t *)content.bytes)[bit / 8] ^= 1U << bit % 8;
            edit_if_it_opens(content, model);
            ((uint8_t *)content.bytes)[bit / 8] ^= 1U << bit % 8;
        }
        free(content.bytes);
        weft_model_free(model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_merged_model_outlives_its_halves_and_leaves_them_alone),
        cmocka_unit_test(edits_count_what_they_change),
        cmocka_unit_test(a_value_map_outlives_its_model),
        cmocka_unit_test(a_model_can_be_saved_over_its_own_files_again_and_again),
        cmocka_unit_test(a_model_and_its_data_stay_a_pair_whichever_rename_fails),
        cmocka_unit_test(every_failed_allocation_is_reported),
        cmocka_unit_test(every_flipped_bit_is_edited_or_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
