{-# LANGUAGE MagicHash #-}
-- | What the self-test gives to GHCi. It sets a breakpoint in halve.
module Interpreted where

import Foreign.C
import GHC.Exts

halve :: Int -> Int
halve n =
  n `div` 2

mixed :: (Double -> CInt -> Double) -> (Int, Double, String)
mixed scale = (I# (total 100#), scale 1.5 3, case 'o' of 'a' -> "no"; 'o' -> "ok"; _ -> "neither")
  where
    total :: Int# -> Int#
    total 0# = 0#
    total k = k +# total (k -# 1#)
