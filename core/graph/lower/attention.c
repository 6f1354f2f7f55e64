/*
 * The attention operators, and rotary positions. Each is written in the form that the fusions look
 * for, and so ends up on the same kernels as a model's own nodes.
 */
#include <math.h>

#include "core/graph/lower/rules.h"

#define HEADS_OF(x) "Transpose(Reshape(" x ", [0, 0, %lld, -1]), perm=[0, 2, 1, 3])"
#define MERGED(x) "Reshape(Transpose(" x ", perm=[0, 2, 1, 3]), [0, 0, -1])"

/* The choices of qk_matmul_output_mode. */
enum {
    SHOWS_PRODUCT,
    SHOWS_MASKED,
    SHOWS_CAPPED,
    SHOWS_WEIGHTS
};

/* ---- What all share: q, k and v are [batch, heads, positions, size] ---- */

static void join_past(lowering *to)
{
    if (has(to, "past_key") != has(to, "past_value")) {
        refuse(to, "it has only one of past_key and past_value");
    }
    emit(to, "offset = 0");
    if (has(to, "past_key")) {
        emit(to, "offset = Dim(past_key, 2);"
                 "k = Concat(past_key, k, axis=2); v = Concat(past_value, v, axis=2)");
    }
    emit(to,
         "present_key = k; present_value = v; length = Dim(k, 2); places = Range(0, length, 1)");
}

/* `keep` says which scores count, and `allowed` narrows that. */
static void narrow_keep(lowering *to)
{
    emit(to, has(to, "keep") ? "keep = And(keep, allowed)" : "keep = allowed");
}

static void hide_future(lowering *to)
{
    emit(to,
         "allowed = LessOrEqual(places, Unsqueeze(Range(offset, Add(offset, Dim(q, 2)), 1), [1]))");
    narrow_keep(to);
}

/* Takes any `bias` and `keep`. A scale of 0 stands for the usual one. */
static void attend(lowering *to, double scale, long long shown)
{
    emit(to, "scores = MatMul(q, Transpose(k, perm=[0, 1, 3, 2]))");
    if (scale != 0) {
        emit(to, "scores = Mul(scores, %f)", scale);
    } else {
        emit(to, "scores = Div(scores, Sqrt(Cast(Dim(q, 3), to=%lld)))", (long long)to->real);
    }
    emit(to, "shown = scores");
    if (has(to, "bias")) {
        emit(to, "scores = Add(scores, bias)");
    }
    if (has(to, "keep")) {
        emit(to, "scores = Where(keep, scores, %f)", -HUGE_VAL);
    }
    if (shown >= SHOWS_MASKED) {
        emit(to, "shown = scores");
    }
    const double cap = real(to, "softcap", 0);
    if (cap > 0) {
        emit(to, "scores = Mul(Tanh(Div(scores, %f)), %f)", cap, cap);
    }
    emit(to, "weights = Softmax(scores, axis=-1); y = MatMul(weights, v)");
    if (shown >= SHOWS_CAPPED) {
        emit(to, "shown = %s", shown == SHOWS_CAPPED ? "scores" : "weights");
    }
}

/* ---- The standard operator ---- */

/* The Transpose moves nothing. It checks the rank, and so proves it to the fusion. */
static void split_heads(lowering *to, const char *name, const char *heads)
{
    if (integer(to, heads, 0) > 0) {
        emit(to, "%s = If(is_flat, " HEADS_OF("%s") ", %s)", name, name, integer(to, heads, 0),
             name);
    }
    emit(to, "%s = Transpose(%s, perm=[0, 1, 2, 3])", name, name);
}

static void repeat_heads(lowering *to, const char *name)
{
    emit(to,
         "%s = Reshape(Expand(Unsqueeze(%s, [2]), [Div(Dim(q, 1), Dim(%s, 1)), 1, 1]),"
         "             [0, Dim(q, 1), length, Dim(%s, 3)])",
         name, name, name, name);
}

/* A mask that is shorter than the keys hides the rest, unless it has one column for them all. */
static void read_mask(lowering *to)
{
    const bool is_bool = type_of(to, "mask") == WEFT_BOOL;
    if (!is_bool) {
        emit(to, "mask = Cast(mask, to=%lld); hidden = %f", (long long)to->real, -HUGE_VAL);
    }
    if (to->node->opset >= 24) {
        emit(to, "lack = Sub(length, Dim(mask, -1));"
                 "mask = If(And(Greater(lack, 0), Greater(Dim(mask, -1), 1)),"
                 "          Pad(mask, [0, lack], hidden, [-1]), mask)");
    }
    emit(to, "%s = mask", is_bool ? "keep" : "bias");
}

static void lower_attention(lowering *to)
{
    const long long heads = integer(to, "q_num_heads", 0);
    const bool has_other_values = type_of(to, "v") != to->real;
    emit(to, "is_flat = HasRank(q, 3)");
    split_heads(to, "q", "q_num_heads");
    split_heads(to, "k", "kv_num_heads");
    split_heads(to, "v", "kv_num_heads");
    join_past(to);
    if (has_other_values) {
        emit(to, "v = CastLike(v, q)");
    }
    if (heads <= 0 || heads != integer(to, "kv_num_heads", 0)) {
        repeat_heads(to, "k");
        repeat_heads(to, "v");
    }
    if (has(to, "mask")) {
        read_mask(to);
    }
    if (integer(to, "is_causal", 0) != 0) {
        hide_future(to);
    }
    if (has(to, "lengths")) {
        emit(to, "allowed = Less(places, Reshape(lengths, [-1, 1, 1, 1]))");
        narrow_keep(to);
    }
    attend(to, real(to, "scale", 0), integer(to, "qk_matmul_output_mode", SHOWS_PRODUCT));
    if (heads > 0) {
        emit(to, "y = If(is_flat, " MERGED("y") ", y)");
    }
}

/* ---- Those of com.microsoft ---- */

/* A list has each row's length, and may go on with each row's start. Otherwise 0 hides a key. */
static void read_padding(lowering *to)
{
    emit(to,
         "mask = Cast(mask, to=%lld); rows = Dim(q, 0);"
         "allowed = If(HasRank(mask, 1),"
         "    And(Less(places, Reshape(Slice(mask, [0], [rows]), [-1, 1, 1, 1])),"
         "        GreaterOrEqual(places, If(Equal(Size(mask), Mul(rows, 2)),"
         "                                  Reshape(Slice(mask, [rows], [Size(mask)]), [-1, 1, 1, "
         "1]),"
         "                                  0))),"
         "    Greater(Reshape(mask, [0, 1, -1, Dim(mask, -1)]), 0));"
         "padding = Where(allowed, 0., %f)",
         (long long)WEFT_INT64, real(to, "mask_filter_value", -10000));
    emit(to, has(to, "bias") ? "bias = Add(bias, padding)" : "bias = padding");
}

static void attend_as_microsoft(lowering *to)
{
    if (integer(to, "do_rotary", 0) != 0 || integer(to, "past_present_share_buffer", 0) != 0) {
        refuse(to, "do_rotary and past_present_share_buffer are not supported");
    }
    join_past(to);
    if (has(to, "mask")) {
        read_padding(to);
    }
    if (integer(to, "unidirectional", 0) != 0) {
        hide_future(to);
    }
    attend(to, real(to, "scale", 0), SHOWS_MASKED);
    emit(to, "y = " MERGED("y"));
}

static void attend_to_projection(lowering *to)
{
    const long long heads = positive(to, "num_heads");
    if (has(to, "offsets")) {
        emit(to, "all = Add(all, offsets)");
    }
    if (has_attribute(to, "qkv_hidden_sizes")) {
        emit(to, "q, k, v = Split(all, @qkv_hidden_sizes, axis=-1)");
        emit(to, "q = " HEADS_OF("q") "; k = " HEADS_OF("k") "; v = " HEADS_OF("v"), heads, heads,
             heads);
    } else {
        emit(to, "q, k, v = Split(" HEADS_OF("all") ", axis=1)", 3 * heads);
    }
    if (has(to, "past")) {
        emit(to, "past_key = Gather(past, 0); past_value = Gather(past, 1)");
    }
    attend_as_microsoft(to);
    if (gives(to, 1)) {
        emit(to, "present = Concat(Unsqueeze(k, [0]), Unsqueeze(v, [0]), axis=0)");
    }
}

static void lower_self_attention(lowering *to)
{
    emit(to, "all = MatMul(x, projection)");
    attend_to_projection(to);
}

static void lower_quantized_attention(lowering *to)
{
    to->real = type_of(to, "offsets");
    emit(to, "all = ms.MatMulIntegerToFloat(x, projection, x_scale, scale, x_zero, zero)");
    attend_to_projection(to);
}

/* Keys and values that come with their heads apart have had their bias already. */
static void project_heads(lowering *to, const char *name, const char *offset, long long heads)
{
    if (has(to, offset)) {
        emit(to, "%s = If(HasRank(%s, 4), %s, Add(%s, %s))", name, name, name, name, offset);
    }
    emit(to, "%s = Transpose(If(HasRank(%s, 4), %s, " HEADS_OF("%s") "), perm=[0, 1, 2, 3])", name,
         name, name, name, heads);
}

static void lower_multi_head_attention(lowering *to)
{
    const long long heads = positive(to, "num_heads");
    if (!has(to, "k")) {
        emit(to, "k = Reshape(Slice(q, [1], [3], [3]), [0, 0, 0, 2, -1]);"
                 "q = Reshape(Gather(q, 0, axis=3), [0, 0, -1])");
    }
    if (!has(to, "v")) {
        emit(to, "v = Reshape(Gather(k, 1, axis=3), [0, 0, -1]);"
                 "k = Reshape(Gather(k, 0, axis=3), [0, 0, -1])");
    }
    if (has(to, "offsets")) {
        emit(to, "width = Dim(q, 2); q_offset, k_offset, v_offset ="
                 "    Split(offsets, [width, width, Sub(Size(offsets), Mul(width, 2))])");
    }
    project_heads(to, "q", "q_offset", heads);
    project_heads(to, "k", "k_offset", heads);
    project_heads(to, "v", "v_offset", heads);
    attend_as_microsoft(to);
}

/* ---- Rotary positions ---- */

/* `turned` is [batch, positions, heads, size], and the tables [batch, positions, 1, size / 2]. */
static void rotate(lowering *to)
{
    if (integer(to, "interleaved", 0) != 0) {
        emit(to, "turned = Reshape(turned, [0, 0, 0, -1, 2]);"
                 "cos = Unsqueeze(cos, [-1]); sin = Unsqueeze(sin, [-1])");
    } else {
        emit(to, "cos = Concat(cos, cos, axis=-1); sin = Concat(sin, sin, axis=-1)");
    }
    emit(to, "front, back = Split(turned, axis=-1);"
             "turned = Add(Mul(turned, cos), Mul(Concat(Neg(back), front, axis=-1), sin));"
             "turned = Reshape(turned, [0, 0, 0, -1])");
}

static void lower_rotary_embedding(lowering *to)
{
    const long long heads = integer(to, "num_heads", 0);
    const long long size = integer(to, "rotary_embedding_dim", 0);
    if (has(to, "positions")) {
        emit(to, "cos = Gather(cos, positions); sin = Gather(sin, positions)");
    }
    emit(to,
         "cos = Unsqueeze(cos, [2]); sin = Unsqueeze(sin, [2]); is_flat = HasRank(x, 3);"
         "whole = If(is_flat, Reshape(x, [0, 0, %lld, -1]), Transpose(x, perm=[0, 2, 1, 3]));"
         "turned = whole",
         heads > 0 ? heads : -1);
    if (size > 0) {
        emit(to, "turned, rest = Split(whole, [%lld, Sub(Dim(whole, 3), %lld)], axis=3)", size,
             size);
    }
    rotate(to);
    if (size > 0) {
        emit(to, "turned = Concat(turned, rest, axis=3)");
    }
    emit(to, "y = If(is_flat, Reshape(turned, Shape(x)), Transpose(turned, perm=[0, 2, 1, 3]))");
}

const lowering_rule attention_rules[] = {
    {"Attention", "q k v mask? past_key? past_value? lengths?", "y present_key present_value shown",
     .lower = lower_attention},
    {"RotaryEmbedding", "x cos sin positions?", "y", .lower = lower_rotary_embedding},
    {MICROSOFT_DOMAIN ".Attention", "x projection offsets? mask? past? bias?", "y present",
     .lower = lower_self_attention},
    {MICROSOFT_DOMAIN ".QAttention", "x projection offsets x_scale scale mask? x_zero? zero? past?",
     "y present", .lower = lower_quantized_attention},
    {MICROSOFT_DOMAIN ".MultiHeadAttention", "q k? v? offsets? mask? bias? past_key? past_value?",
     "y present_key present_value shown", .lower = lower_multi_head_attention},
    {0},
};
