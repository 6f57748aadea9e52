"$PROG" +RTS -K1m
