for mode in cells pinned large huge threads churn sizes; do
  "$PROG" $mode +RTS -M64m || exit 1
done
