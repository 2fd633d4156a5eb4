# shellcheck shell=bash
# `./dev test`: each suite, and the builds that it needs.

SUITES=(native wasm api page firefox release install)
# Every crate that has native tests. The page has none, and would have to be compiled once more.
TESTED=(--workspace --exclude fanin-web --exclude fanin-modules --exclude fanin-bindgen --exclude 'fanin-part-*')

test_native() {
  cargo test --locked --quiet "${TESTED[@]}"
  cargo run --locked --quiet --manifest-path tests/sqllogic/Cargo.toml --target-dir "$TARGET" -- "$FANIN" ../shared/sqllogictest
}

test_wasm() {
  build_step compile contract
  node --test tests/wasm/contract.test.js
}

test_api() { node --test --test-concurrency=2 tests/api/*.test.js; }

test_page() { npx playwright test -c tests/browser --project chromium; }

test_firefox() { npx playwright test -c tests/browser --project firefox; }

test_release() { npx playwright test -c tests/browser --project release; }

test_install() {
  make_packages dev target/test-packages
  cargo package --locked --allow-dirty --no-verify --quiet
  FANIN_PACKAGES=$PWD/target/test-packages CARGO_TARGET_DIR=$(cd "$TARGET" && pwd) \
    node --test --test-concurrency=2 tests/install/*.test.js
}

# in_background COMMAND...: runs it in whatever time the tests leave idle, and sets $! to wait for.
in_background() {
  (renice -n 19 -p "$(sh -c 'echo $PPID')" >/dev/null; "$@") &
}

test_suites() {
  (($#)) || set -- "${SUITES[@]}"
  local suite asked=" $* " site=''
  for suite in "$@"; do
    [[ " ${SUITES[*]} " == *" $suite "* ]] || fail "there is no suite \"$suite\"; see ./dev help"
  done
  plan $(($# + 2))
  step "Checking the tools"
  need_rust; need_postgres
  [[ $* == native ]] || need_node
  # A failure leaves no compiler running.
  trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
  step "Compiling the command, while the browsers are installed"
  cargo build --locked --quiet --bin fanin &
  local command=$!
  [[ $* == native ]] || need_chromium
  [[ $asked != *" firefox "* ]] || need_firefox
  wait $command
  FANIN=$(cd "$TARGET/debug" && pwd)/fanin

  # One site serves every suite: the released one if any suite needs that, and otherwise the quick one.
  if [[ $asked =~ \ (release|install)\  ]]; then
    export FANIN_BUILD=.
    in_background build_release_site
    site=$!
  elif [[ $asked =~ \ (api|page|firefox)\  ]]; then
    export FANIN_BUILD=$PLAYGROUND
    in_background build_quick_site
    site=$!
  fi
  for suite in "$@"; do
    step "Testing: $suite"
    if [[ -n $site && ! $suite =~ native|wasm ]]; then
      wait $site
      site=
    fi
    "test_$suite"
  done
}
