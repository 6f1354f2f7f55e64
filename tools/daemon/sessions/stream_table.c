#include "tools/daemon/sessions/stream_table.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <microhttpd.h>

#include "tools/daemon/clock.h"
#include "tools/daemon/http/exchange.h"

void held_stream_drop(held_stream *held)
{
    weft_stream_free(held->stream);
    model_release(held->owner);
    *held = (held_stream){0};
}

/* ---- Slots. All of these need the lock ---- */

static int compare_ids(const void *one, const void *other)
{
    return strcmp(((const stream_slot *)one)->id, ((const stream_slot *)other)->id);
}

static void free_slot(void *unused)
{
    held_stream_drop(&((stream_slot *)unused)->held);
    free(unused);
}

static void remove_slot(stream_table *self, stream_slot *slot)
{
    (void)tdelete(slot, &self->slots, compare_ids);
    self->count--;
    free_slot(slot);
}

static weft_status add_slot(stream_table *self, exchange *request, const char *id,
                            stream_slot **added)
{
    if (self->count >= request->setup->limits.streams) {
        return exchange_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                               "model \"%s\" has %zu streams open already (max_streams)",
                               request->listed->name, (size_t)self->count);
    }
    size_t id_size = strlen(id) + 1;
    stream_slot *slot = calloc(1, sizeof *slot + id_size);
    if (slot == NULL) {
        return out_of_memory();
    }
    slot->id = memcpy(slot + 1, id, id_size);
    TAILQ_INIT(&slot->turns);
    if (tsearch(slot, &self->slots, compare_ids) == NULL) {
        free(slot);
        return out_of_memory();
    }
    self->count++;
    *added = slot;
    return WEFT_OK;
}

static void expire_slots(stream_table *self, double idle_seconds)
{
    double cutoff = seconds_now() - idle_seconds;
    stream_slot *slot = TAILQ_FIRST(&self->idle);
    while (slot != NULL && slot->idle_since < cutoff) {
        stream_slot *next = TAILQ_NEXT(slot, idle_link);
        TAILQ_REMOVE(&self->idle, slot, idle_link);
        remove_slot(self, slot);
        self->expired++;
        slot = next;
    }
}

/* ---- Turns. So do these ---- */

static weft_status unknown_stream(exchange *request, const char *id)
{
    return exchange_refuse(request, MHD_HTTP_NOT_FOUND,
                           "sequence %s is not open: it has ended, expired or never had a "
                           "sequence_start",
                           id);
}

static void end_turn(stream_table *self, stream_turn *turn)
{
    stream_slot *slot = turn->slot;
    TAILQ_REMOVE(&slot->turns, turn, link);
    if (!TAILQ_EMPTY(&slot->turns)) {
        pthread_cond_broadcast(&self->turn_ended);
    } else if (slot->held.stream == NULL) {
        remove_slot(self, slot);
    } else {
        slot->idle_since = seconds_now();
        TAILQ_INSERT_TAIL(&self->idle, slot, idle_link);
    }
}

static weft_status queue_up(stream_table *self, exchange *request, const char *id, bool is_start,
                            stream_turn *turn)
{
    stream_slot **found = tfind(&(stream_slot){.id = id}, &self->slots, compare_ids);
    turn->slot = found != NULL ? *found : NULL;
    if (found == NULL) {
        TRY(is_start ? add_slot(self, request, id, &turn->slot) : unknown_stream(request, id));
    } else if (TAILQ_EMPTY(&turn->slot->turns)) {
        TAILQ_REMOVE(&self->idle, turn->slot, idle_link);
    }
    TAILQ_INSERT_TAIL(&turn->slot->turns, turn, link);
    return WEFT_OK;
}

static weft_status await_turn(stream_table *self, exchange *request, bool is_start,
                              const stream_turn *turn)
{
    const stream_slot *slot = turn->slot;
    while (TAILQ_FIRST(&slot->turns) != turn) {
        TRY(exchange_wait(request, &self->turn_ended, &self->lock));
    }
    return is_start || slot->held.stream != NULL ? WEFT_OK : unknown_stream(request, slot->id);
}

/* ---- The table ---- */

void stream_table_init(stream_table *self)
{
    *self =
        (stream_table){.lock = PTHREAD_MUTEX_INITIALIZER, .turn_ended = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&self->idle);
}

void stream_table_free(stream_table *self)
{
    tdestroy(self->slots, free_slot);
    pthread_cond_destroy(&self->turn_ended);
    pthread_mutex_destroy(&self->lock);
}

weft_status stream_table_enter(stream_table *self, exchange *request, const char *id, bool is_start,
                               stream_turn *turn)
{
    pthread_mutex_lock(&self->lock);
    expire_slots(self, request->setup->limits.stream_idle_seconds);
    weft_status status = queue_up(self, request, id, is_start, turn);
    if (status == WEFT_OK) {
        status = await_turn(self, request, is_start, turn);
        if (status != WEFT_OK) {
            end_turn(self, turn);
        }
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

void stream_table_leave(stream_table *self, stream_turn *turn)
{
    pthread_mutex_lock(&self->lock);
    end_turn(self, turn);
    pthread_mutex_unlock(&self->lock);
}

void stream_table_expire(stream_table *self, double idle_seconds)
{
    pthread_mutex_lock(&self->lock);
    expire_slots(self, idle_seconds);
    pthread_mutex_unlock(&self->lock);
}
