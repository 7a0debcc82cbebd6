/* Ctrl-C cancels the query in the database and is audited, where ending the process would do neither. */
#include <signal.h>
#include <stdatomic.h>

#include "cli/cli.h"

static atomic_bool interrupted;

static void note_interrupt(int signal_number G_GNUC_UNUSED)
{
    interrupted = true;
}

static bool was_interrupted(void *data G_GNUC_UNUSED)
{
    return interrupted;
}

const qg_observer *qg_cli_interruptible(void)
{
    static const qg_observer observer = {.is_cancelled = was_interrupted};
    interrupted = false;
    /* The handler works once, so a second Ctrl-C ends the process. */
    sigaction(SIGINT,
              &(struct sigaction){.sa_handler = note_interrupt, .sa_flags = (int)SA_RESETHAND | SA_RESTART},
              NULL);
    return &observer;
}
