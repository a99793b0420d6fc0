#pragma once

#include "harness/explore/role_drafts.hpp"

// The process tests that repeat one thing, and look for leaks.
namespace rmqconform::explore {

void start_and_close_often(RoleDrafts& all);
void start_and_fail_often(RoleDrafts& all);
void fail_to_start_often(RoleDrafts& all);
void restart_server_often(RoleDrafts& all);
void resubscribe_often(RoleDrafts& all);
void send_often(RoleDrafts& all);
void deliver_often(RoleDrafts& all);
void refuse_answers_often(RoleDrafts& all);
void poll_often_in_vain(RoleDrafts& all);
void refuse_polls_often(RoleDrafts& all);
void let_polls_time_out(RoleDrafts& all);
void fail_deliveries_often(RoleDrafts& all);
void end_transactions_often(RoleDrafts& all);
void check_transactions_often(RoleDrafts& all);

}  // namespace rmqconform::explore
