#include "tests/formats/samples.h"

#include <glob.h>

#include "sim/io/file.h"

#define FOLDER TEST_ROOT "/tests/formats/1/"

const char *sample_text(const char *name)
{
    struct file_text text;
    struct error error = {0};
    ASSERT_OK(file_read_text(arena_printf(test_arena(), "%s%s", FOLDER, name), &text, test_arena(), &error),
              error);
    return text.bytes;
}

void samples_copy(void)
{
    glob_t found;
    ck_assert_int_eq(glob(FOLDER "*.*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = strrchr(found.gl_pathv[i], '/') + 1;
        test_file(name, sample_text(name));
    }
    globfree(&found);
}
