-- The same with 512 bits.
{-# LANGUAGE CPP, MagicHash, UnboxedTuples #-}
#include "wide-vectors.hs"
