/* Which inputs a member can take, alone and together. */
#include <inttypes.h>

#include "decoder/status.h"
#include "decoder/step/load.h"

static weft_status check_ids(const char *path, id_list list, size_t positions, size_t words)
{
    if (positions > 0 && list.count > positions) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "the input has %zu tokens, but %s has only %zu positions", list.count,
                         path, positions);
    }
    for (size_t i = 0; i < list.count && words > 0; i++) {
        if (list.ids[i] < 0 || (uint64_t)list.ids[i] >= words) {
            return weft_fail(WEFT_ERROR_ARGUMENT,
                             "id %" PRId64 " is not in %s, which has %zu tokens", list.ids[i], path,
                             words);
        }
    }
    return WEFT_OK;
}

weft_status member_check_words(const step_member *member, id_list words)
{
    return check_ids(member->facts.path, words, 0, member->limits.words);
}

weft_status member_check(const step_member *member, const member_input *input, id_list prompt)
{
    const model_limits *limits = &member->limits;
    const char *encoder = member->paths[MODEL_ENCODER];
    if (encoder != NULL) {
        bool wants_features = member->facts.takes_features;
        if (wants_features != (input->features != NULL)) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "%s takes %s", encoder,
                             wants_features ? "audio or features, not text" : "text, not features");
        }
        TRY(check_ids(encoder, input->source, limits->source_positions, limits->source_words));
    }
    return check_ids(member->facts.path, prompt, limits->positions, limits->words);
}

bool member_can_share(const step_member *member, size_t count, const member_input *inputs,
                      const id_list *prompts, size_t most_steps)
{
    bool same_sources = true;
    bool same_prompts = true;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        same_sources &= inputs[i].source.count == inputs[0].source.count;
        same_prompts &= prompts[i].count == prompts[0].count;
        longest = prompts[i].count > longest ? prompts[i].count : longest;
    }
    /* Padding takes no positions, but a stored causal mask must have room for it. */
    size_t positions = member->limits.positions;
    bool has_room = positions == 0 || (longest <= positions && most_steps <= positions - longest);
    return count <= 1 || (member->facts.batches &&
                          (same_sources || member->pads_sources || !member->facts.has_encoder) &&
                          (same_prompts || (member->pads_prompts && has_room)));
}
