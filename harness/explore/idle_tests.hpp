// The process tests that look for spinning.
#pragma once

#include "harness/explore/role_drafts.hpp"

namespace rmqconform::explore {

// One process goes through the states in which it has nothing to do.
void stay_idle(RoleDrafts& all);
void idle_without_server(RoleDrafts& all);
void idle_while_closing(RoleDrafts& all);
// It does not resume, since some clients take 30 s to notice that.
void idle_while_paused(RoleDrafts& all);
// The second measure waits for requests that a client repeats only on a timer.
void idle_while_all_is_refused(RoleDrafts& all);
// A remoting client stops pulling while its unfinished messages are over 2,000 apart.
void idle_between_stuck_messages(RoleDrafts& all);

}  // namespace rmqconform::explore
