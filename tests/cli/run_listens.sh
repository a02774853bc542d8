#!/usr/bin/env bash
# ringlet run --listen serves the metrics and the health of its system.
source "$(dirname "$0")/common.sh"

# Prints the status, the content type and the body.
get() {
  python3 - "$port" "$1" <<'PYTHON'
import http.client, sys
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]), timeout=60)
connection.request("GET", sys.argv[2])
response = connection.getresponse()
print(response.status, response.getheader("Content-Type"), response.read().decode(), sep="\n", end="")
PYTHON
}
# Gets the path $1 into the file `got`, until that has the text $2.
await_page() {
  for _ in $(seq 300); do
    get "$1" > got
    if grep -qF -- "$2" got; then return; fi
    sleep 0.1
  done
  cat got && return 1
}

mkfifo input
"$ringlet" run "$here/troubles.hpp" --capacity 4 --listen 0 < input > output 2> err &
exec 3> input
await err 'ringlet: listening on http://127.0.0.1:'
port=$(sed -n 's/^ringlet: listening on .*://p' err)
matches "$(get /health)" $'200\napplication/json\n{"condition":"running","problem":"","lost":0}'
matches "$(get /absent)" '404*'

printf '{"actor":"Counter","key":0,"message":"Add","body":[%s]}\n' 1 2 3 >&3
await_page /metrics 'ringlet_actor_handled_total{node="0",actor="troubles::Counter"} 3'
matches "$(cat got)" $'200\ntext/plain; version=0.0.4; charset=utf-8\n# HELP*'"backend=\"$RINGLET_BACKEND\"*"

mkdir second
(
  cd second
  refused 1 "cannot listen on 127.0.0.1:$port: Address already in use" run "$here/troubles.hpp" --listen "$port"
  refused 1 "cannot listen on localhost:$port: Address already in use" run "$here/troubles.hpp" --listen "localhost:$port"
)

echo "{\"actor\":\"Counter\",\"key\":0,\"message\":\"Shout\",\"body\":[\"$(printf '%9000s' '')\"]}" >&3
await_page /health degraded
matches "$(cat got)" $'503\napplication/json\n{"condition":"degraded","problem":"*broadcast*","lost":4}'

# A client that sends nothing does not hold up the end, and the next run can have the port at once.
exec 5<> "/dev/tcp/127.0.0.1/$port" 3>&-
ends_with 1
exec 5>&-
"$ringlet" run "$here/troubles.hpp" --listen "127.0.0.1:$port" < /dev/null 2> err
matches "$(cat err)" "ringlet: listening on http://127.0.0.1:$port"
