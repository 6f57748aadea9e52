{-# LANGUAGE MagicHash #-}
-- | What the self-test gives to GHCi. It sets a breakpoint on line 12.
module Interpreted where

import Foreign.C
import GHC.Exts

foreign import ccall safe "ldexp" scale :: Double -> CInt -> Double

halve :: Int -> Int
halve n =
  n `div` 2

mixed :: (Int, Double, String)
mixed = (I# (total 100#), scale 1.5 3, case 'o' of 'a' -> "no"; 'o' -> "ok"; _ -> "neither")
  where
    total :: Int# -> Int#
    total 0# = 0#
    total k = k +# total (k -# 1#)
