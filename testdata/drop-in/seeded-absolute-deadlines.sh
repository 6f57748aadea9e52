"$PROG" && "$PROG" +RTS --seed=1
