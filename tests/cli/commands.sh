#!/usr/bin/env bash
# All commands but run and new. $2 is ON if the build has the CUDA backend.
source "$(dirname "$0")/common.sh"

matches "$("$ringlet" --version)" 'ringlet *.*.*'
matches "$("$ringlet" --help)" '*doctor*new*check*generate*run*cache*inspect*'
refused 2 'Subcommands'
refused 2 frobnicate frobnicate
refused 2 --backend run "$here/shop.hpp" --backend gpu
refused 2 'a port is a number from 0 to 65535' run "$here/shop.hpp" --listen 65536
refused 2 'a port is a number from 0 to 65535' run "$here/shop.hpp" --listen localhost
refused 2 'give the port alone for loopback' run "$here/shop.hpp" --listen :9100
refused 2 'an IPv6 address goes in brackets' run "$here/shop.hpp" --listen ::1:9100
refused 2 'leave out the scheme' run "$here/shop.hpp" --listen http://localhost:9100
refused 1 'absent.hpp is no file' run absent.hpp
refused 1 'none/saved cannot be written' run "$here/shop.hpp" --checkpoint none/saved
echo text > mine
refused 1 'would overwrite the header' run mine --checkpoint ./mine
refused 1 'would overwrite --restore' run "$here/shop.hpp" --restore mine --metrics mine
refused 1 'would overwrite --checkpoint' run "$here/shop.hpp" --checkpoint new --trace new
refused 1 'would overwrite the output' run "$here/shop.hpp" --metrics out
ln -s mine link
refused 1 'give --restore mine' run "$here/shop.hpp" --checkpoint mine
refused 1 'give --restore link' run "$here/shop.hpp" --checkpoint link --restore other
matches "$(cat mine)" text
refused 1 'it is no checkpoint' inspect "$here/shop.hpp"
refused 1 'cannot name a project' new 'a"b'
mkdir -p taken/file
refused 1 'taken exists' new taken
printf '#include <ringlet/actor.hpp>\nstruct A { void on(int) {} };\nRINGLET_ACTOR(A, double);\n' > wrong.hpp
refused 1 'wrong.hpp:3' check wrong.hpp
printf '#include <ringlet/actor.hpp>\nvoid far(int);\nstruct A { void on(int n) { far(n); } };\nRINGLET_ACTOR(A, int);\n' > wrong.hpp
refused 1 'use far(int), and do not define it' check wrong.hpp

"$ringlet" inspect "$here/../checkpoint/version-1-three-nodes.checkpoint" > description
matches "$(cat description)" 'checkpoint *, format 1, * bytes, from 3 nodes*actor *group of *timers: *'

"$ringlet" doctor > report
grep -q '^ok  *round trip .* us at the median, on .* CPU thread' report
grep -q '^ok  *C++ compiler' report
if [ -n "${RINGLET_REQUIRE_GPU:-}" ]; then grep -A1 '^ok  *GPU 0' report | grep '^ok  *round trip'; fi
"$ringlet" doctor --peers > report
grep -q '^ok .* by default: in order and whole, at [0-9]* M messages a second' report
if [ -n "${RINGLET_REQUIRE_GPU:-}" ]; then grep '^ok  *GPU.* peer_access = false: in order' report; fi

# With a byte order mark and Windows's line ends.
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' "$here/../../examples/counter/counter.hpp"; } > counter.hpp
"$ringlet" cache clear > /dev/null 2>&1 || test "$2" != ON
"$ringlet" check counter.hpp > checked
diff <(head -n 4 checked) - <<'TEXT'
actor Counter, 24 bytes
  Watch, 16 bytes
  Add, 8 bytes
  Total, 0 bytes -> long, 8 bytes
TEXT
if [ "$2" != ON ]; then exit; fi

matches "$(tail -n 3 checked)" 'kernel for sm_*registers * for each thread*shared memory * bytes static*'
matches "$("$ringlet" generate counter.hpp)" '*DEFINE_TYPE(*::Counter)*__global__*'
matches "$("$ringlet" cache)" "$folder/cache: ? entries, * MiB"
matches "$("$ringlet" cache clear)" "$folder/cache: removed ? entries, * MiB"
matches "$("$ringlet" cache show)" "$folder/cache: 0 entries, 0.0 MiB"
CUDA_VISIBLE_DEVICES='' "$ringlet" doctor > report
matches "$(cat report)" '*missing *driver*Actors run on the CPU*'
