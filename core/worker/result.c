#include "worker/result.h"

#include "base/bounds.h"
#include "worker/attempt.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>

void failure_encode(const failure *self, mr_buffer *out)
{
    framed_record_begin(out);
    wire_put_number(out, false);
    wire_put_string(out, self->message);
    wire_put_number(out, (uint64_t)self->signal);
    wire_put_number(out, (uint64_t)self->lost_map);
    wire_put_number(out, self->of_machine);
    wire_put_number(out, self->has_record);
    wire_put_number(out, self->ordinal);
    wire_put_number(out, self->offset);
    wire_put_number(out, self->row);
    wire_put_string(out, self->input);
    wire_put_string(out, self->record);
    wire_put_string(out, self->status);
    wire_put_string(out, self->trace);
    wire_put_number(out, (uint64_t)self->file_errno);
    wire_put_number(out, self->is_over_skip_limit);
    wire_put_bytes(out, (const char *)self->suspects, self->suspect_count * sizeof *self->suspects);
    framed_record_end(out);
}

static void take_text(wire *in, char *to, size_t room)
{
    const char *text = wire_string(in);
    (void)snprintf(to, room, "%s", text ? text : "");
}

bool failure_decode(failure *self, wire *in)
{
    if (wire_number(in))
        return true;
    take_text(in, self->message, sizeof self->message);
    self->signal = (int)wire_number(in);
    self->lost_map = (int)wire_number(in);
    self->of_machine = wire_number(in);
    self->has_record = wire_number(in);
    self->ordinal = wire_number(in);
    self->offset = wire_number(in);
    self->row = wire_number(in);
    take_text(in, self->input, sizeof self->input);
    take_text(in, self->record, sizeof self->record);
    take_text(in, self->status, sizeof self->status);
    take_text(in, self->trace, sizeof self->trace);
    self->file_errno = (int)wire_number(in);
    self->is_over_skip_limit = wire_number(in);
    const wire suspects = wire_nested(in);
    self->suspect_count = size_min(wire_left(suspects) / sizeof *self->suspects, MAX_SUSPECTS);
    if (self->suspect_count)
        memcpy(self->suspects, suspects.at, self->suspect_count * sizeof *self->suspects);
    return false;
}

void failure_describe(const failure *self, mr_buffer *out)
{
    mr_buffer_printf(out, "%s", self->message);
    if (!self->signal)
        return;
    const char *short_name = sigabbrev_np(self->signal);
    mr_buffer_printf(out, "%scrashed with SIG%s (%s)", *self->message ? "; then it " : "",
                     short_name ? short_name : "RT", strsignal(self->signal));
}

void failure_from_status(failure *self, int status, const char *folder)
{
    const char *short_name = WIFSIGNALED(status) ? sigabbrev_np(WTERMSIG(status)) : NULL;
    self->file_errno = WIFEXITED(status) && WEXITSTATUS(status) == ATTEMPT_NO_ROOM ? ENOSPC : 0;
    if (WIFSIGNALED(status))
        (void)snprintf(self->message, sizeof self->message, "it was killed by SIG%s",
                       short_name ? short_name : "RT");
    else if (WEXITSTATUS(status) == ATTEMPT_NO_ROOM)
        (void)snprintf(self->message, sizeof self->message,
                       "cannot write in %s: No space left on device; free some space there, or "
                       "choose another --scratch",
                       folder);
    else
        (void)snprintf(self->message, sizeof self->message,
                       "it exited with status %d and left no result", WEXITSTATUS(status));
}

static void put_nested(mr_buffer *out, wire part)
{
    wire_put_bytes(out, part.at, wire_left(part));
}

void result_encode(const result *self, mr_buffer *out)
{
    framed_record_begin(out);
    wire_put_number(out, true);
    wire_put_number(out, self->key);
    put_nested(out, self->counters);
    put_nested(out, self->read);
    put_nested(out, self->files);
    put_nested(out, self->segments);
    put_nested(out, self->stats);
    put_nested(out, self->dependencies);
    framed_record_end(out);
}

bool result_decode(result *self, wire *in)
{
    self->key = wire_number(in);
    self->counters = wire_nested(in);
    self->read = wire_nested(in);
    self->files = wire_nested(in);
    self->segments = wire_nested(in);
    self->stats = wire_nested(in);
    self->dependencies = wire_nested(in);
    return !in->broken;
}

void read_properties_encode(const properties *all, mr_buffer *out)
{
    const property *each;
    for (size_t i = 0; (each = properties_at(all, i)); i++)
        if (each->read && each->origin >= FROM_USER)
            wire_put_string(out, each->name);
}

void read_properties_merge(string_map *all, wire in)
{
    while (wire_more(&in)) {
        const char *key = wire_string(&in);
        if (key)
            string_map_add(all, key, strlen(key));
    }
}
