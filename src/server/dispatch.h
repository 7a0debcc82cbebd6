/* Takes each exchange through its steps, each in its lane. */
#pragma once

#include "server/service.h"

/* The workers' handler. `service` is the qg_service. */
bool qg_dispatch(void *service, qg_connection *connection);

/* Tends the requests that wait their turn, and ends those whose client or time has gone. */
void qg_dispatch_sweep(qg_service *service);
