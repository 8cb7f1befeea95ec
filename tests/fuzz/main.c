/* libFuzzer's entry points. It leaves flags with two dashes to us: --reader=NAME and --scratch=FOLDER. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/mutation.h"
#include "tests/fuzz/readers.h"

int LLVMFuzzerInitialize(const int *count, char **const *words);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

/* libFuzzer hands no state from one call to the next. */
static const struct fuzz_reader *reader;
static struct fuzz_ground ground;
static struct arena arena;

static const char *flag_value(char *const *words, int count, const char *flag)
{
    for (int i = 1; i < count; i++) {
        const char *word = words[i];
        if (text_skip(&word, flag))
            return word;
    }
    return "";
}

int LLVMFuzzerInitialize(const int *count, char **const *words)
{
    const char *name = flag_value(*words, *count, "--reader=");
    const char *folder = flag_value(*words, *count, "--scratch=");
    for (int i = 0; i < FUZZ_READER_COUNT; i++)
        if (strcmp(fuzz_readers[i].name, name) == 0)
            reader = &fuzz_readers[i];
    struct error error = {ERROR_INPUT,
                          "write --reader=NAME, a folder of tests/fuzz/seeds, and --scratch=FOLDER"};
    if (reader && *folder && fuzz_prepare(folder, &ground, &arena, &error))
        return 0;
    fprintf(stderr, "%s\n", error_message(&error).text);
    exit((int)error.kind);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct error error;
    if (fuzz_read(reader, &ground, (const char *)bytes, size, &error) != FUZZ_FAULT)
        return 0;
    fprintf(stderr, "a failure of kind %d is no refusal: \"%s\"\n", error.kind, error_message(&error).text);
    abort();
}

/* Half of the changes are libFuzzer's own. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    struct random random = random_seeded(seed);
    if (size == 0 || random_chance(&random, 0.5))
        return LLVMFuzzerMutate(bytes, size, room);
    struct arena scratch = {0};
    const char *text = memcpy(NEW_ARRAY(&scratch, char, (int64_t)size + 1), bytes, size);
    const struct file_text mutant = fuzz_mutated((struct file_text){text, (int64_t)size}, &random, &scratch);
    size = (size_t)mutant.size < room ? (size_t)mutant.size : room;
    memcpy(bytes, mutant.bytes, size);
    arena_free(&scratch);
    return size;
}
