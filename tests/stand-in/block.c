/*
 * Each warp runs as far as it can before the next starts, and each lane likewise, so a missing
 * barrier shows. Threads follow one another on one stack. Only one that has to wait keeps its
 * fibre.
 */
#include "tests/stand-in/block.h"

#include "tests/stand-in/fibre.h"
#include "tests/stand-in/stand_in.h"

#define WARP_SIZE 32U
#define UNDEFINED_VALUE 0x7fff7fff7fff7fffU

typedef enum thread_state {
    READY,
    AT_BARRIER,
    IN_SHUFFLE,
    IN_BALLOT,
    ENDED
} thread_state;

typedef struct thread {
    thread_state state;
    uint3 position;
    fibre *stack; /* once it has had to wait */
    int line;     /* of its barrier */
    unsigned int mask;
    unsigned int source;
    uint64_t given;
    uint64_t result;
} thread;

static struct {
    const stand_in_grid *grid;
    const void *arguments;
    bool backwards;
    unsigned int warp_count;
    unsigned int warps_done; /* since the last barrier */
    unsigned int lanes_done;
    unsigned int waiting;
    thread *running;
    thread threads[MOST_THREADS];
} block;

static fibre outside;
static fibre *current;
static fibre *idle_fibres;

/* ---- Meetings ---- */

static void wake(thread *waiter, uint64_t result)
{
    waiter->result = result;
    waiter->state = READY;
    block.waiting--;
}

/* Ends the shuffle or ballot that `first` is in, if all of its lanes have come or ended. */
static bool end_exchange(thread *warp, const thread *first)
{
    unsigned int present = 0;
    unsigned int votes = 0;
    for (unsigned int left = first->mask; left != 0; left &= left - 1) {
        unsigned int lane = (unsigned int)__builtin_ctz(left);
        if (warp[lane].state == first->state && warp[lane].mask == first->mask) {
            present |= 1U << lane;
            votes |= (unsigned int)(warp[lane].given & 1) << lane;
        } else if (warp[lane].state != ENDED) {
            return false;
        }
    }
    bool is_ballot = first->state == IN_BALLOT;
    for (unsigned int left = present; left != 0; left &= left - 1) {
        thread *lane = &warp[__builtin_ctz(left)];
        bool has_source = (present >> lane->source & 1) != 0;
        wake(lane, is_ballot ? votes : has_source ? warp[lane->source].given : UNDEFINED_VALUE);
    }
    return present != 0;
}

static bool end_exchanges(thread *warp)
{
    bool ended = false;
    for (unsigned int lane = 0; block.waiting > 0 && lane < WARP_SIZE; lane++) {
        if (warp[lane].state == IN_SHUFFLE || warp[lane].state == IN_BALLOT) {
            ended |= end_exchange(warp, &warp[lane]);
        }
    }
    return ended;
}

/* No thread can go on by itself. */
static void end_barrier(void)
{
    thread *end = block.threads + block.warp_count * WARP_SIZE;
    uint64_t votes = 0;
    int line = 0;
    for (const thread *each = block.threads; each < end; each++) {
        if (each->state == ENDED) {
            continue;
        }
        if (each->state != AT_BARRIER) {
            stand_in_misuse("a warp waits for a lane that does not come, and would hang");
        } else if (line != 0 && each->line != line) {
            stand_in_misuse("a block waits at two barriers, on lines %d and %d", line, each->line);
        }
        line = each->line;
        votes += each->given;
    }
    for (thread *each = block.threads; each < end; each++) {
        if (each->state != ENDED) {
            wake(each, votes);
        }
    }
}

/* ---- Taking turns ---- */

static unsigned int in_order(unsigned int done, unsigned int count)
{
    return block.backwards ? count - 1 - done : done;
}

/* Makes the next thread that can go on the running one, or none if the block has ended. */
static void choose_thread(void)
{
    for (;;) {
        thread *warp = block.threads + in_order(block.warps_done, block.warp_count) * WARP_SIZE;
        while (block.lanes_done < WARP_SIZE) {
            unsigned int lane = in_order(block.lanes_done++, WARP_SIZE);
            if (warp[lane].state == READY) {
                block.running = &warp[lane];
                stand_in_running.thread = warp[lane].position;
                stand_in_running.lane = lane;
                return;
            }
        }
        block.lanes_done = 0;
        if (end_exchanges(warp) || ++block.warps_done < block.warp_count) {
            continue;
        }
        if (block.waiting == 0) {
            block.running = NULL;
            return;
        }
        block.warps_done = 0;
        end_barrier();
    }
}

static void switch_to(fibre *next)
{
    fibre *previous = current;
    current = next;
    if (next != previous) {
        fibre_switch(previous, next);
    }
}

/* The body of every fibre. */
static void run_threads(void)
{
    for (;;) {
        block.grid->call(block.grid->kernel, block.arguments);
        block.running->state = ENDED;
        choose_thread();
        if (block.running == NULL || block.running->stack != NULL) {
            current->next_idle = idle_fibres;
            idle_fibres = current;
            switch_to(block.running != NULL ? block.running->stack : &outside);
        }
    }
}

static fibre *take_fibre(void)
{
    fibre *taken = idle_fibres != NULL ? idle_fibres : fibre_create(run_threads);
    idle_fibres = taken->next_idle;
    return taken;
}

static uint64_t wait_as(thread_state state, uint64_t given)
{
    thread *self = block.running;
    self->state = state;
    self->given = given;
    self->stack = current;
    block.waiting++;
    choose_thread();
    switch_to(block.running->stack != NULL ? block.running->stack : take_fibre());
    return self->result;
}

unsigned int stand_in_barrier(int line, bool vote)
{
    block.running->line = line;
    return (unsigned int)wait_as(AT_BARRIER, vote);
}

static uint64_t exchange(thread_state kind, unsigned int mask, uint64_t value, unsigned int source)
{
    if ((mask >> stand_in_running.lane & 1) == 0) {
        stand_in_misuse("lane %u is not in its own mask, %#x", stand_in_running.lane, mask);
        return UNDEFINED_VALUE;
    }
    block.running->mask = mask;
    block.running->source = source;
    return wait_as(kind, value);
}

uint64_t stand_in_shuffle(unsigned int mask, uint64_t value, unsigned int source)
{
    return exchange(IN_SHUFFLE, mask, value, source);
}

unsigned int stand_in_ballot(unsigned int mask, bool vote)
{
    return (unsigned int)exchange(IN_BALLOT, mask, vote, 0);
}

void run_block(const stand_in_grid *grid, const void *arguments, bool backwards)
{
    unsigned int count = 0;
    for (unsigned int z = 0; z < grid->threads.z; z++) {
        for (unsigned int y = 0; y < grid->threads.y; y++) {
            for (unsigned int x = 0; x < grid->threads.x; x++) {
                block.threads[count++] = (thread){.state = READY, .position = {x, y, z}};
            }
        }
    }
    for (; count % WARP_SIZE != 0; count++) {
        block.threads[count].state = ENDED;
    }
    block.grid = grid;
    block.arguments = arguments;
    block.backwards = backwards;
    block.warp_count = count / WARP_SIZE;
    block.warps_done = 0;
    block.lanes_done = 0;
    choose_thread();
    current = &outside;
    switch_to(take_fibre());
}
