/* What tests/fixtures/loading/tangled.onnx becomes: whole, damaged, and short of memory. */
#include "tests/core/allocations.h"

#include "core/model/mapping.h"
#include "core/model/model.h"

#define FIXTURE "tests/fixtures/loading/tangled.onnx"

static mapping *fixture;
static model *tangled;

static int set_up(void **state)
{
    (void)state;
    enter_folder("WEFT_SOURCE_DIR");
    expect_ok(mapping_add(&fixture, FIXTURE));
    expect_ok(model_load_file(FIXTURE, &tangled));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    model_free(tangled);
    mapping_free_all(fixture);
    return 0;
}

static weft_node *find(const graph *scope, const char *op)
{
    weft_node *node = scope->first;
    while (node != NULL && !node_is(node, op)) {
        node = node->next;
    }
    expect(node != NULL);
    return node;
}

static const attribute *attribute_of(const weft_node *node, const char *name, attribute_kind kind)
{
    const attribute *found = node_attribute(node, name, kind);
    expect(found != NULL);
    return found;
}

static graph *branch(const graph *scope, const char *name)
{
    return attribute_of(find(scope, "If"), name, ATTRIBUTE_GRAPH)->body;
}

static void nodes_come_in_running_order_without_constants(void **state)
{
    (void)state;
    static const char *const ops[] = {"Add", "Clip", "Cast", "If", "Attributes"};
    const weft_node *node = tangled->top->first;
    for (size_t i = 0; i < COUNT_OF(ops); i++, node = node->next) {
        expect(node != NULL && node_is(node, ops[i]) && node->opset == 18);
    }
    assert_null(node);
}

static void names_resolve_to_the_innermost_definition(void **state)
{
    (void)state;
    const graph *top = tangled->top;
    const graph *outer = branch(top, "then_branch");
    const graph *inner = branch(outer, "then_branch");
    assert_ptr_equal(inner->holder, find(outer, "If"));
    assert_ptr_equal(find(inner, "Cast")->inputs[0], find(top, "Cast")->outputs[0]);
    assert_ptr_equal(inner->outputs[0]->producer, find(inner, "Mul"));
    assert_ptr_equal(outer->outputs[0]->producer, find(outer, "If"));
    assert_ptr_equal(top->outputs[0]->producer, find(top, "If"));
    assert_ptr_equal(branch(outer, "else_branch")->outputs[0], top->inputs[0]);
    assert_ptr_equal(find(inner, "Mul")->inputs[1]->owner, top);
}

static void what_is_left_out_is_null_and_not_counted_at_the_end(void **state)
{
    (void)state;
    const weft_node *clip = find(tangled->top, "Clip");
    const weft_node *last = tangled->top->last;
    expect(clip->input_count == 3 && node_input(clip, 1) == NULL && node_input(clip, 3) == NULL);
    expect(last->input_count == 1 && last->output_count == 2 && last->outputs[0] == NULL);
    assert_string_equal(node_label(last).text, "node \"unused\" (Attributes)");
}

static void declarations_give_types_and_the_signature(void **state)
{
    (void)state;
    assert_int_equal(find(tangled->top, "Cast")->outputs[0]->type, WEFT_INT32);
    assert_int_equal(find(tangled->top, "Add")->outputs[0]->type, WEFT_UNDEFINED);
    assert_int_equal(tangled->top->outputs[1]->type, WEFT_FLOAT32);

    region memory = {0};
    weft_signature copy;
    expect_ok(signature_copy(&memory, &tangled->signature, &copy));
    expect(copy.input_count == 3 && copy.output_count == 2 && copy.opset == 18);
    assert_string_equal(copy.producer, "weft-tests 1");
    const weft_port *x = copy.inputs[0];
    expect(x->rank == 2 && x->dims[0] == -1 && x->dims[1] == 3 && x->dim_names[1] == NULL);
    assert_string_equal(x->dim_names[0], "batch");
    expect(copy.inputs[1]->rank == 0 && !x->has_default && copy.inputs[2]->has_default);
    expect(tangled->top->inputs[2]->fallback != NULL && tangled->top->inputs[2]->weights == NULL);
    region_free(&memory);
}

static void attributes_keep_their_values(void **state)
{
    (void)state;
    const weft_node *node = tangled->top->last;
    const attribute *ints = attribute_of(node, "ints", ATTRIBUTE_INTS);
    const attribute *texts = attribute_of(node, "texts", ATTRIBUTE_STRINGS);
    const constant *tensor = attribute_of(node, "tensor", ATTRIBUTE_TENSOR)->tensor;
    expect(ints->count == 2 && ints->ints[0] == -1 && ints->ints[1] == 2);
    expect(texts->count == 2 && strcmp(texts->strings[0], "a") == 0 && texts->strings[1][0] == 0);
    expect(attribute_of(node, "floats", ATTRIBUTE_FLOATS)->floats[0] == 0.5F);
    expect(*(const int64_t *)tensor->tensor.data == 7);
    assert_string_equal(attribute_of(node, "text", ATTRIBUTE_STRING)->strings[0], "word");
    assert_int_equal(node_int(find(tangled->top, "Cast"), "to", 0), WEFT_INT32);
    assert_int_equal(node_int(node, "ints", 99), 99);
}

static void a_constant_loads_aligned_and_hashes_by_content(void **state)
{
    (void)state;
    static const float elements[] = {2, 4, 8};
    static const int64_t dims[] = {3, 1};
    const graph *inner = branch(branch(tangled->top, "then_branch"), "then_branch");
    digest mapped = constant_digest(find(inner, "Mul")->inputs[1]->weights);

    for (size_t offset = 0; offset < sizeof(float); offset++) {
        char bytes[sizeof elements + sizeof(float)];
        memcpy(bytes + offset, elements, sizeof elements);
        constant weights = {.stored = bytes + offset};
        size_t rank = 1 + offset % 2;
        expect_ok(tensor_init(&weights.tensor, WEFT_FLOAT32, rank, dims));
        for (int round = 0; round < 2; round++) {
            expect_ok(constant_load(&weights));
            assert_int_equal((uintptr_t)weights.tensor.data % sizeof(float), 0);
            assert_memory_equal(weights.tensor.data, elements, sizeof elements);
            constant_unload(&weights);
        }
        assert_int_equal(constant_digest(&weights).low == mapped.low, rank == 1);
    }
}

/* From a heap block of just that size, so that a sanitizer sees any read past it. */
static weft_status load_damaged(size_t size, size_t position, uint8_t mask)
{
    uint8_t *bytes = malloc(size);
    expect(bytes != NULL);
    memcpy(bytes, fixture->content.bytes, size);
    bytes[position] ^= mask;
    model *loaded = NULL;
    weft_status status = model_load_memory(bytes, size, &loaded);
    expect((status == WEFT_OK) == (loaded != NULL));
    model_free(loaded);
    free(bytes);
    return status;
}

static void every_truncation_is_called_one(void **state)
{
    (void)state;
    for (size_t size = 1; size < fixture->content.size; size++) {
        expect_error(load_damaged(size, 0, 0), WEFT_ERROR_MODEL, "truncated");
    }
}

static void every_flipped_bit_loads_or_is_refused(void **state)
{
    (void)state;
    for (size_t position = 0; position < fixture->content.size; position++) {
        for (int bit = 0; bit < 8; bit++) {
            weft_status status = load_damaged(fixture->content.size, position, 1U << bit);
            expect(status == WEFT_OK || status == WEFT_ERROR_MODEL ||
                   status == WEFT_ERROR_UNSUPPORTED);
        }
    }
}

static void every_failed_allocation_is_reported(void **state)
{
    (void)state;
    while (fail_next_allocation(EACH_ALLOCATION)) {
        model *loaded = NULL;
        expect(went_through(model_load_file(FIXTURE, &loaded)) != allocation_has_failed());
        model_free(loaded);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_come_in_running_order_without_constants),
        cmocka_unit_test(names_resolve_to_the_innermost_definition),
        cmocka_unit_test(what_is_left_out_is_null_and_not_counted_at_the_end),
        cmocka_unit_test(declarations_give_types_and_the_signature),
        cmocka_unit_test(attributes_keep_their_values),
        cmocka_unit_test(a_constant_loads_aligned_and_hashes_by_content),
        cmocka_unit_test(every_truncation_is_called_one),
        cmocka_unit_test(every_flipped_bit_loads_or_is_refused),
        cmocka_unit_test(every_failed_allocation_is_reported),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
