set -e
counters() { grep -E 'bytes (allocated in|copied|maximum res)' "$1"; awk '/CYCLES/ { print $2, $5 }' "$1"; }
/usr/bin/time -f %M -o plain "$PROG" +RTS -sfirst
"$PROG" +RTS -ssecond --no-fast-paths
grep CYCLES first
test "$(counters first)" = "$(counters second)"

"$PROG" +RTS -swhole --major-gc=whole
test "$(grep -c CYCLES whole)" = 0

# A soft limit is kept if it can be, and does no harm if it cannot.
/usr/bin/time -f %M -o soft "$PROG" +RTS --soft-heap-limit=72m
echo "$(cat plain) KB, and $(cat soft) under the limit"
test "$(cat plain)" -gt 120000
test "$(cat soft)" -lt 90000
"$PROG" +RTS --soft-heap-limit=8m
