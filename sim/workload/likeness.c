/* A layer is spelled out in words, with all that nest.c reads of it, and numbered by a table of those. */
#include "sim/workload/likeness.h"

#include <string.h>

struct spelling {
    LIST(int64_t) words;
    struct arena scratch;
};

static void spell(struct spelling *spelling, const int64_t *words, int count)
{
    while (spelling->words.capacity < spelling->words.count + count)
        spelling->words.items =
            list_reserve(&spelling->scratch, spelling->words.items, spelling->words.capacity,
                         &spelling->words.capacity, sizeof *words);
    for (int i = 0; i < count; i++)
        spelling->words.items[spelling->words.count++] = words[i];
}

#define SPELL(spelling, ...) spell(spelling, (int64_t[]){__VA_ARGS__}, LENGTH(((int64_t[]){__VA_ARGS__})))

static void spell_operand(struct spelling *spelling, const struct tensor *tensor,
                          const struct operand *operand)
{
    SPELL(spelling, tensor->kind, tensor->bytes, tensor->shape.rank, operand->shape.rank);
    spell(spelling, tensor->shape.sizes, tensor->shape.rank);
    for (int a = 0; a < operand->shape.rank; a++) {
        const struct axis *axis = &operand->axes[a];
        SPELL(spelling, operand->shape.sizes[a], axis->offset, axis->width, axis->term_count);
        for (const struct term *term = axis->terms; term < axis->terms + axis->term_count; term++)
            SPELL(spelling, term->dimension, term->stride, term->divisor, term->multiplier);
    }
}

static void spell_layer(struct spelling *spelling, const struct workload *workload, const struct layer *layer)
{
    int64_t forward_bits = 0;
    memcpy(&forward_bits, &layer->forward_s, sizeof forward_bits);
    SPELL(spelling, layer->work, layer->macs, forward_bits, layer->channel_dimension, layer->dimension_count,
          layer->inputs.count);
    for (const struct dimension *d = layer->dimensions; d < layer->dimensions + layer->dimension_count; d++)
        SPELL(spelling, d->size, d->kind, d->role, d->picks);
    EACH (input, layer->inputs) {
        const struct operand *first_reading = layer->inputs.items;
        while (first_reading->tensor != input->tensor)
            first_reading++;
        SPELL(spelling, first_reading - layer->inputs.items);
        spell_operand(spelling, &workload->tensors.items[input->tensor], input);
    }
    spell_operand(spelling, &workload->tensors.items[layer->output.tensor], &layer->output);
}

const int *workload_likeness(const struct workload *workload, struct arena *arena)
{
    int *numbers = NEW_ARRAY(arena, int, workload->layers.count);
    struct spelling spelling = {0};
    struct table known = {0};
    for (int l = 0; l < workload->layers.count; l++) {
        spelling.words.count = 0;
        spell_layer(&spelling, workload, &workload->layers.items[l]);
        const size_t size = (size_t)spelling.words.count * sizeof *spelling.words.items;
        numbers[l] = table_number(&known, &spelling.scratch, spelling.words.items, size);
    }
    arena_free(&spelling.scratch);
    return numbers;
}

/* Bytes are compared so that no field can be forgotten; padding that differs only costs a second asking. */
bool works_equal(const struct work *a, const struct work *b)
{
    return memcmp((const unsigned char *)a, (const unsigned char *)b, sizeof *a) == 0;
}
