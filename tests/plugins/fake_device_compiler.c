/* Compiles partitions of Add, Mul and Neg to one loop over the elements. */
#include "tests/plugins/fake_device.h"

#include <stdbool.h>
#include <string.h>

#define MOST_REGISTERS 64

/* Registers hold the partition's inputs, and then each instruction's result. */
typedef struct compiled {
    size_t register_count;
    int64_t ids[MOST_REGISTERS];
    char operations[MOST_REGISTERS];
    size_t operands[MOST_REGISTERS][2];
    size_t results[MOST_REGISTERS];
} compiled;

static const char *claims(const weft_setup *setup)
{
    const char *op = host->node_op(setup->node);
    bool binary = strcmp(op, "Add") == 0 || strcmp(op, "Mul") == 0;
    if (!binary && strcmp(op, "Neg") != 0) {
        return "not compiled";
    }
    if (host->input_count(setup->node) != (binary ? 2 : 1) ||
        host->output_count(setup->node) != 1) {
        return "wrong number of inputs or outputs";
    }
    bool floats = host->input_type(setup->node, 0) == WEFT_FLOAT32 &&
                  host->input_type(setup->node, binary ? 1 : 0) == WEFT_FLOAT32;
    return floats ? NULL : "float32 only";
}

static size_t register_of(const compiled *code, int64_t id)
{
    size_t index = 0;
    while (index + 1 < code->register_count && code->ids[index] != id) {
        index++;
    }
    return index;
}

static weft_status compile(weft_setup *setup)
{
    compiled *code = host->allocate(1, sizeof *code);
    setup->state = code;
    if (code == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    size_t inputs = host->input_count(setup->node);
    if (inputs > MOST_REGISTERS || host->partition_node(setup->node, MOST_REGISTERS - inputs)) {
        return host->fail(WEFT_ERROR_UNSUPPORTED, "the partition is too large");
    }
    for (size_t i = 0; i < inputs; i++) {
        code->ids[code->register_count++] = host->input_id(setup->node, i);
    }
    const weft_node *node = NULL;
    for (size_t i = 0; (node = host->partition_node(setup->node, i)) != NULL; i++) {
        size_t target = code->register_count;
        code->operations[target] = host->node_op(node)[0];
        for (size_t j = 0; j < host->input_count(node); j++) {
            code->operands[target][j] = register_of(code, host->input_id(node, j));
        }
        code->ids[code->register_count++] = host->output_id(node, 0);
    }
    for (size_t i = 0; i < host->output_count(setup->node); i++) {
        code->results[i] = register_of(code, host->output_id(setup->node, i));
    }
    return WEFT_OK;
}

/* For each register, the input whose shape it has. */
static weft_status find_shapes(const weft_call *call, const weft_tensor **shapes)
{
    const compiled *code = call->state;
    for (size_t i = 0; i < code->register_count; i++) {
        if (i < call->input_count) {
            shapes[i] = call->inputs[i];
            continue;
        }
        const weft_tensor *a = shapes[code->operands[i][0]];
        const weft_tensor *b = code->operations[i] == 'N' ? a : shapes[code->operands[i][1]];
        const weft_tensor *shorter = a->rank < b->rank ? a : b;
        shapes[i] = a->rank < b->rank ? b : a;
        if (memcmp(shorter->dims, shapes[i]->dims + shapes[i]->rank - shorter->rank,
                   (size_t)shorter->rank * sizeof(int64_t)) != 0) {
            return host->fail(WEFT_ERROR_UNSUPPORTED, "only leading axes are broadcast");
        }
    }
    return WEFT_OK;
}

static weft_status reshape(weft_call *call)
{
    const compiled *code = call->state;
    const weft_tensor *shapes[MOST_REGISTERS];
    weft_status status = find_shapes(call, shapes);
    for (size_t i = 0; status == WEFT_OK && i < call->output_count; i++) {
        const weft_tensor *shape = shapes[code->results[i]];
        call->outputs[i]->rank = shape->rank;
        memcpy(call->outputs[i]->dims, shape->dims, sizeof shape->dims);
    }
    call->scratch_size = MOST_REGISTERS * sizeof(float);
    return status;
}

static float evaluate(const weft_call *call, size_t element, size_t result)
{
    const compiled *code = call->state;
    float *registers = device_address(call->scratch);
    for (size_t i = 0; i < call->input_count; i++) {
        const float *in = device_address(call->inputs[i]->data);
        size_t count = call->inputs[i]->count;
        registers[i] = count > 0 ? in[element % count] : 0;
    }
    for (size_t i = call->input_count; i <= result; i++) {
        float a = registers[code->operands[i][0]];
        float b = registers[code->operands[i][1]];
        if (code->operations[i] == 'N') {
            registers[i] = -a;
        } else {
            registers[i] = code->operations[i] == 'A' ? a + b : a * b;
        }
    }
    return registers[result];
}

static weft_status run(weft_call *call)
{
    const compiled *code = call->state;
    for (size_t i = 0; i < call->output_count; i++) {
        float *out = device_address(call->outputs[i]->data);
        for (size_t element = 0; element < call->outputs[i]->count; element++) {
            out[element] = evaluate(call, element, code->results[i]);
        }
    }
    return WEFT_OK;
}

static void destroy(void *state)
{
    host->free(state);
}

static const weft_kernel partition = {
    .size = sizeof partition,
    .prepare = compile,
    .reshape = reshape,
    .run = run,
    .destroy = destroy,
};

const weft_compiler fake_compiler = {sizeof fake_compiler, claims, &partition};
