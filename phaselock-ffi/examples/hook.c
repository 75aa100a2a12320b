/* Answers one hook payload: hook PROJECT HOST [EVENT] < payload.json
 *
 *   cc hook.c $(pkg-config --cflags --libs phaselock) -o hook
 */
#include <stdio.h>
#include <stdlib.h>

#include <phaselock.h>

static uint8_t *read_all(FILE *file, size_t *length) {
    size_t capacity = 4096;
    uint8_t *bytes = NULL;
    *length = 0;
    for (;; capacity *= 2) {
        uint8_t *larger = realloc(bytes, capacity);
        if (larger == NULL) {
            free(bytes);
            return NULL;
        }
        bytes = larger;
        *length += fread(bytes + *length, 1, capacity - *length, file);
        if (*length < capacity) {
            return bytes;
        }
    }
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4) {
        fprintf(stderr, "usage: %s PROJECT HOST [EVENT] < payload.json\n", argv[0]);
        return 2;
    }
    size_t length;
    uint8_t *payload = read_all(stdin, &length);
    PhaselockEngine *engine = NULL;
    PhaselockReply *reply = NULL;
    const char *event = argc == 4 ? argv[3] : "";
    if (phaselock_engine_new(argv[1], "{}", &engine) == PHASELOCK_STATUS_OK &&
        phaselock_engine_hook(engine, argv[2], event, payload, length, &reply) == PHASELOCK_STATUS_OK) {
        fputs(phaselock_reply_stdout(reply), stdout);
        fputs(phaselock_reply_stderr(reply), stderr);
    } else {
        fprintf(stderr, "%s\n", phaselock_last_error());
    }
    int exit_code = phaselock_reply_exit_code(reply);
    phaselock_reply_free(reply);
    phaselock_engine_free(engine);
    free(payload);
    return exit_code;
}
