/* Reads records through zlib. Each is a varint length and a protobuf message, and only one is held at a
 * time. */
#include "sim/tasks/chakra/records.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "sim/base/number.h"

enum { MOST_RECORD_BYTES = 16 << 20, MOST_LENGTH_BITS = 28 };

struct source {
    gzFile file;
    struct arena *scratch;
    char *buffer;
    int64_t room;
    int64_t number; /* the number of the record being read */
};

bool record_fail_as_damaged(int64_t number, struct error *error)
{
    if (number == 1)
        return FAIL(
            error, ERROR_INPUT,
            "it does not open as a Chakra trace does; convert it with chakra_converter, or copy it again");
    return FAIL(error, ERROR_INPUT, "record %lld is damaged, or is no Chakra node; copy the file again",
                (long long)number);
}

static bool fail_to_read(const struct source *source, struct error *error)
{
    int cause = Z_OK;
    gzerror(source->file, &cause);
    if (cause != Z_OK && cause != Z_BUF_ERROR)
        return FAIL(error, ERROR_INPUT, "cannot read record %lld: %s; copy the file again",
                    (long long)source->number,
                    cause == Z_ERRNO ? strerror(errno) : "the gzip data are damaged");
    return FAIL(error, ERROR_INPUT, "the trace is cut off in record %lld; copy the whole file again",
                (long long)source->number);
}

/* `byte` is the first byte of the record's length, which the caller has already read. */
static bool read_record(struct source *source, int byte, struct slice *record, struct error *error)
{
    int size = 0;
    for (int shift = 0;; shift += 7, byte = gzgetc(source->file)) {
        if (byte < 0)
            return fail_to_read(source, error);
        if (shift == MOST_LENGTH_BITS)
            return record_fail_as_damaged(source->number, error);
        size |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    if (size > MOST_RECORD_BYTES)
        return FAIL(error, ERROR_INPUT, "record %lld has over %d MiB; check that this is a Chakra trace",
                    (long long)source->number, MOST_RECORD_BYTES >> 20);
    if (size > source->room) {
        source->room = max_int64(size, 2 * source->room);
        source->buffer = NEW_ARRAY(source->scratch, char, source->room);
    }
    *record = (struct slice){source->buffer, (size_t)size};
    return gzread(source->file, source->buffer, (unsigned)size) == size || fail_to_read(source, error);
}

static bool visit_records(struct source *source, struct record_visitor visitor, struct error *error)
{
    for (int byte = 0; (byte = gzgetc(source->file)) >= 0; source->number++) {
        struct slice record = {0};
        if (!read_record(source, byte, &record, error) ||
            !visitor.visit(visitor.context, record, source->number, error))
            return false;
    }
    int cause = Z_OK;
    gzerror(source->file, &cause);
    return (cause == Z_OK && source->number > 1) || fail_to_read(source, error);
}

bool records_read(const char *path, struct record_visitor visitor, struct arena *scratch, struct error *error)
{
    struct source source = {gzopen(path, "rbe"), scratch, .number = 1};
    if (!source.file)
        return FAIL(error, ERROR_INPUT, "cannot read it: %s; check the path", strerror(errno));
    const bool done = visit_records(&source, visitor, error);
    gzclose(source.file);
    return done;
}
