/* The operators that the core writes as others, where no provider takes them. */
#ifndef CORE_GRAPH_LOWER_RULES_H
#define CORE_GRAPH_LOWER_RULES_H

#include "core/graph/lower/script.h"
#include "core/graph/match.h"

#define ML_DOMAIN "ai.onnx.ml"

typedef struct lowering_rule {
    const char *op;              /* as in a fusion's term */
    const char *inputs;          /* their names, with "?" after those that may be left out */
    const char *outputs;         /* which the rule must assign, if the node has them */
    void (*lower)(lowering *to); /* it may emit nothing, and then the node stays as it is */
    int32_t last_opset;          /* 0 for no limit */
} lowering_rule;

/* Each table ends with a rule that has no operator. */
extern const lowering_rule attention_rules[];
extern const lowering_rule fused_rules[];
extern const lowering_rule geometry_rules[];
extern const lowering_rule older_rules[];
extern const lowering_rule random_rules[];
extern const lowering_rule signal_rules[];
extern const lowering_rule statistics_rules[];

/* ---- What a rule asks of its node ---- */

/* Whether the name has a value: an input that is given, or a result. */
bool has(const lowering *to, const char *name);

/* Whether the node has its index-th output. */
bool gives(const lowering *to, size_t index);

/* WEFT_UNDEFINED unless the name is an input's. */
weft_type type_of(const lowering *to, const char *name);

bool has_attribute(const lowering *to, const char *name);
long long integer(const lowering *to, const char *name, long long fallback);
double real(const lowering *to, const char *name, double fallback);

/* Refuses the node unless the attribute is given, and from 1 to INT32_MAX. */
long long positive(lowering *to, const char *name);

/* Its place in `choices`, which ends with NULL and begins with the default. Others are refused. */
size_t choice(lowering *to, const char *name, const char *const *choices);

#define CHOICE(to, name, ...) choice(to, name, (const char *const[]){__VA_ARGS__, NULL})

#endif
