"$PROG" +RTS -s 2>report && grep "Turns that the clock ended" report
