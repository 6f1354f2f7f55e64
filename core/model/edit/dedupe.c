/* weft_model_dedupe(). Of each set one is kept, in the innermost graph that all its readers see. */
#include "core/model/edit/dedupe.h"

#include <string.h>

#include "core/model/edit/elements.h"

typedef struct set_member {
    symbol *constant;
    struct set_member *next;
} set_member;

/* Each member's symbol has the set as its note. */
typedef struct equal_set {
    digest content;
    set_member *first;
    set_member **end;
    struct equal_set *next;
} equal_set;

typedef struct deduper {
    name_map names;
    dedupe_rules rules;
    table by_content;
    equal_set *sets;
    equal_set **end;
    size_t removed;
} deduper;

/* The outermost graph around a scope that can hold initializers, as a function's body cannot. */
static graph_scope *outermost(graph_scope *scope)
{
    while (scope->parent != NULL && scope->parent->function == NULL) {
        scope = scope->parent;
    }
    return scope;
}

static graph_scope *common_scope(graph_scope *a, graph_scope *b)
{
    while (a != b) {
        if (a->depth > b->depth) {
            a = a->parent;
        } else {
            b = b->parent;
        }
    }
    return a;
}

/* ---- Finding the sets ---- */

static weft_status add_set(deduper *job, digest content, equal_set **set)
{
    *set = region_new(&job->names.memory, 1, sizeof **set);
    if (*set == NULL) {
        return OUT_OF_MEMORY;
    }
    **set = (equal_set){.content = content, .end = &(*set)->first};
    *job->end = *set;
    job->end = &(*set)->next;
    return table_put(&job->by_content, &(*set)->content, sizeof content, *set);
}

static weft_status classify(deduper *job, symbol *constant)
{
    weft_model *model = job->names.model;
    const graph_scope *root = outermost(constant->home);
    digest content = {0};
    bool comparable = false;
    digest_add(&content, &root, sizeof root);
    TRY(elements_digest(model, symbol_tensor(constant), &content, &comparable));

    equal_set *set = comparable ? table_get(&job->by_content, &content, sizeof content) : NULL;
    bool equal = false;
    if (set != NULL) {
        TRY(elements_equal(model, symbol_tensor(set->first->constant), symbol_tensor(constant),
                           &equal));
    }
    if (!equal) {
        TRY(add_set(job, content, &set));
    }
    set_member *member = region_new(&job->names.memory, 1, sizeof *member);
    if (member == NULL) {
        return OUT_OF_MEMORY;
    }
    member->constant = constant;
    constant->note = set;
    *set->end = member;
    set->end = &member->next;
    return WEFT_OK;
}

/* ---- Joining a set ---- */

/* Whether the name also means something that will not become `keeper`. */
static bool is_ambiguous(const name_map *names, const symbol *keeper)
{
    for (const symbol *each = names_defined(names, keeper->name); each != NULL;
         each = each->namesake) {
        bool joins = each == keeper || (each->note == keeper->note && !each->is_pinned);
        if (!joins && strcmp(each->name, keeper->name) == 0) {
            return true;
        }
    }
    return false;
}

/* A member that has to stay anyway serves best, and otherwise the one that lies furthest out. */
static symbol *choose_keeper(const name_map *names, const equal_set *set, graph_scope *common)
{
    symbol *keeper = NULL;
    for (const set_member *member = set->first; member != NULL; member = member->next) {
        symbol *each = member->constant;
        if (!each->is_pinned) {
            keeper = keeper == NULL || each->home->depth < keeper->home->depth ? each : keeper;
        } else if (each->initializer != NULL && common_scope(each->home, common) == each->home &&
                   !is_ambiguous(names, each)) {
            return each;
        }
    }
    return keeper;
}

static weft_status join_set(deduper *job, const equal_set *set)
{
    graph_scope *common = NULL;
    size_t movable = 0;
    for (const set_member *member = set->first; member != NULL; member = member->next) {
        if (!member->constant->is_pinned) {
            graph_scope *home = member->constant->home;
            common = movable++ > 0 ? common_scope(common, home) : home;
        }
    }
    if (common == NULL) {
        return WEFT_OK;
    }
    if (job->rules.to_top && (movable > 1 || set->first->constant->initializer != NULL)) {
        common = outermost(common);
    }
    symbol *keeper = choose_keeper(&job->names, set, common);
    if (!keeper->is_pinned) {
        /* A Constant node might come after the readers that it gains; an initializer cannot. */
        bool moves = keeper->home != common || (keeper->producer != NULL && movable > 1);
        if ((moves || movable > 1) && is_ambiguous(&job->names, keeper)) {
            TRY(symbol_rename(&job->names, keeper));
        }
        TRY(moves ? symbol_hoist(&job->names, keeper, common) : WEFT_OK);
    }
    for (const set_member *member = set->first; member != NULL; member = member->next) {
        if (member->constant != keeper && !member->constant->is_pinned) {
            symbol_replace(member->constant, keeper);
            job->removed++;
        }
    }
    return WEFT_OK;
}

static weft_status join_all(deduper *job, weft_model *model)
{
    TRY(names_open(&job->names, model));
    for (symbol *each = job->names.symbols; each != NULL; each = each->next) {
        if (symbol_tensor(each) != NULL && each->home->function == NULL &&
            !symbol_is_fed(&job->names, each) && job->rules.takes(each)) {
            TRY(classify(job, each));
        }
    }
    for (const equal_set *set = job->sets; set != NULL; set = set->next) {
        TRY(join_set(job, set));
    }
    return WEFT_OK;
}

weft_status dedupe_constants(weft_model *model, dedupe_rules rules, size_t *count)
{
    deduper job = {.rules = rules, .end = &job.sets};
    weft_status status = join_all(&job, model);
    table_free(&job.by_content);
    names_close(&job.names);
    report_count(count, job.removed);
    return status;
}

static bool is_initializer(const symbol *constant)
{
    return constant->initializer != NULL;
}

weft_status weft_model_dedupe(weft_model *model, size_t *count)
{
    return dedupe_constants(model, (dedupe_rules){.takes = is_initializer}, count);
}
