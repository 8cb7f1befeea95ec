/* Ctrl-C for work that has something to show when it is cut short. */
#pragma once

#include <signal.h>

/* From now on the first SIGINT or SIGTERM only sets the flag that is returned; a later one ends the
 * process. */
const volatile sig_atomic_t *interrupt_catch(void);

/* From here on a signal ends the program at once, unless one has been caught already. */
void interrupt_release(void);
