/* On the socket, a message is a header and then its fields, each with its NUL. The library may not exit, so
 * this uses malloc, and no arena. */
#include "api/protocol.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct header {
    size_t count, size;
};

bool protocol_send(int socket, const char *const *fields, size_t count)
{
    struct header header = {count};
    for (size_t i = 0; i < count; i++)
        header.size += strlen(fields[i]) + 1;
    char *bytes = malloc(sizeof header + header.size);
    if (!bytes)
        return false;
    char *end = mempcpy(bytes, &header, sizeof header);
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, fields[i]) + 1;
    const char *rest = bytes;
    while (rest < end) {
        const ssize_t sent = TEMP_FAILURE_RETRY(send(socket, rest, (size_t)(end - rest), MSG_NOSIGNAL));
        if (sent < 0)
            break;
        rest += sent;
    }
    const bool is_sent = rest == end;
    free(bytes);
    return is_sent;
}

static bool receive_bytes(int socket, char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t received = TEMP_FAILURE_RETRY(recv(socket, bytes + done, size - done, 0));
        if (received <= 0)
            return false;
        done += (size_t)received;
    }
    return true;
}

struct protocol_message *protocol_receive(int socket)
{
    struct header header = {0};
    if (!receive_bytes(socket, (char *)&header, sizeof header))
        return NULL;
    struct protocol_message *message = malloc(sizeof *message + header.count * sizeof(char *) + header.size);
    char *text = message ? (char *)&message->fields[header.count] : NULL;
    if (!message || !receive_bytes(socket, text, header.size)) {
        free(message);
        return NULL;
    }
    message->count = header.count;
    for (size_t i = 0; i < header.count; i++, text += strlen(text) + 1)
        message->fields[i] = text;
    return message;
}
