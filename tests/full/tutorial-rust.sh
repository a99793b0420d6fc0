#!/usr/bin/env bash
# The first-message tutorial, with the rocketmq-admin-cli crate. Its first build takes minutes, and is kept.
# shellcheck source=tests/support/tutorial.sh
source "$(dirname "$0")/../support/tutorial.sh"

version=1.0.0
installed=${XDG_CACHE_HOME:-$HOME/.cache}/rmqconform/rocketmq-admin-cli-$version

# The crate needs RocksDB only to export a broker's files. Linking the system's saves compiling it. Debian 12's
# lacks one function, which no command here calls.
install_the_crate() {
  "$project/scripts/setup" full
  CARGO_PROFILE_DEV_DEBUG=false ROCKSDB_LIB_DIR=/usr/lib \
    RUSTFLAGS='-C link-arg=-Wl,--defsym=rocksdb_write_buffer_manager_destroy=0' \
    exits 0 cargo install "rocketmq-admin-cli@$version" --locked --debug --root "$installed"
}

admin() {
  local -A area=([clusterList]=cluster [updateTopic]=topic [topicRoute]=topic [updateSubGroup]=consumer
    [consumerProgress]=consumer)
  HOME=$PWD "$installed/bin/rocketmq-admin-cli" "${area[$1]}" "$@"
}

test_the_tutorial_with_the_rust_admin_tool() {
  [[ -x $installed/bin/rocketmq-admin-cli ]] || install_the_crate
  follow_the_tutorial
}

run_tests
