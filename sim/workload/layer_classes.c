/* Gives each layer a signature, a list of all that nest.c reads of it, and numbers the distinct
 * signatures. */
#include "sim/workload/layer_classes.h"

#include <string.h>

struct signature {
    LIST(int64_t) words;
    struct arena scratch;
};

static void add_words(struct signature *signature, const int64_t *words, int count)
{
    while (signature->words.capacity < signature->words.count + count)
        signature->words.items =
            list_reserve(&signature->scratch, signature->words.items, signature->words.capacity,
                         &signature->words.capacity, sizeof *words);
    for (int i = 0; i < count; i++)
        signature->words.items[signature->words.count++] = words[i];
}

#define ADD(signature, ...) add_words(signature, (int64_t[]){__VA_ARGS__}, LENGTH(((int64_t[]){__VA_ARGS__})))

static void add_operand(struct signature *signature, const struct tensor *tensor,
                        const struct operand *operand)
{
    ADD(signature, tensor->kind, tensor->bytes, tensor->shape.rank, operand->shape.rank);
    add_words(signature, tensor->shape.sizes, tensor->shape.rank);
    for (int a = 0; a < operand->shape.rank; a++) {
        const struct axis *axis = &operand->axes[a];
        ADD(signature, operand->shape.sizes[a], axis->offset, axis->width, axis->term_count);
        for (const struct term *term = axis->terms; term < axis->terms + axis->term_count; term++)
            ADD(signature, term->dimension, term->stride, term->divisor, term->multiplier);
    }
}

static void add_layer(struct signature *signature, const struct workload *workload, const struct layer *layer)
{
    int64_t forward_bits = 0;
    memcpy(&forward_bits, &layer->forward_s, sizeof forward_bits);
    ADD(signature, layer->work, layer->macs, forward_bits, layer->channel_dimension, layer->dimension_count,
        layer->inputs.count, (intptr_t)layer->product_dtype);
    for (const struct dimension *d = layer->dimensions; d < layer->dimensions + layer->dimension_count; d++)
        ADD(signature, d->size, d->kind, d->role, d->picks);
    EACH (input, layer->inputs) {
        const struct operand *first_reading = layer->inputs.items;
        while (first_reading->tensor != input->tensor)
            first_reading++;
        ADD(signature, first_reading - layer->inputs.items);
        add_operand(signature, &workload->tensors.items[input->tensor], input);
    }
    add_operand(signature, &workload->tensors.items[layer->output.tensor], &layer->output);
}

const int *workload_layer_classes(const struct workload *workload, struct arena *arena)
{
    int *numbers = NEW_ARRAY(arena, int, workload->layers.count);
    struct signature signature = {0};
    struct table known = {0};
    for (int l = 0; l < workload->layers.count; l++) {
        signature.words.count = 0;
        add_layer(&signature, workload, &workload->layers.items[l]);
        const size_t size = (size_t)signature.words.count * sizeof *signature.words.items;
        numbers[l] = table_number(&known, &signature.scratch, signature.words.items, size);
    }
    arena_free(&signature.scratch);
    return numbers;
}

/* Bytes are compared so that no field can be forgotten. Unequal padding only makes a caller time both. */
bool works_equal(const struct work *a, const struct work *b)
{
    return memcmp((const unsigned char *)a, (const unsigned char *)b, sizeof *a) == 0;
}
