-- 128-bit vectors through unknown calls, stack chunks, keepAlive# and collections.
{-# LANGUAGE BangPatterns, MagicHash, UnboxedTuples #-}
import GHC.Exts

data V = V DoubleX2#

type Six = (# DoubleX2#, DoubleX2#, DoubleX2#, DoubleX2#, DoubleX2#, DoubleX2# #)

lanes :: DoubleX2# -> (Double, Double)
lanes v = case unpackDoubleX2# v of (# a, b #) -> (D# a, D# b)

{-# NOINLINE deep #-}
deep :: Int -> DoubleX2# -> DoubleX2#
deep 0 v = v
deep n v = plusDoubleX2# (deep (n - 1) v) v

{-# NOINLINE unknown #-}
unknown :: (DoubleX2# -> V) -> DoubleX2# -> V
unknown f v = f v

{-# NOINLINE unknownMixed #-}
unknownMixed :: (Int -> DoubleX2# -> Double# -> DoubleX2# -> V) -> Int -> DoubleX2# -> V
unknownMixed f n v = f n v 1.0## v

{-# NOINLINE twice #-}
twice :: DoubleX2# -> V
twice v = V (plusDoubleX2# v v)

{-# NOINLINE mixed #-}
mixed :: Int -> DoubleX2# -> Double# -> DoubleX2# -> V
mixed !_ a d b = V (plusDoubleX2# (plusDoubleX2# a (broadcastDoubleX2# d)) b)

{-# NOINLINE six #-}
six :: Int -> DoubleX2# -> Six
six 0 a = (# a, a, a, a, a, a #)
six n a = case six (n - 1) a of (# p, q, r, s, t, u #) -> (# u, p, q, r, s, plusDoubleX2# t a #)

{-# NOINLINE kept #-}
kept :: Int -> DoubleX2# -> DoubleX2#
kept n v = keepAlive# n realWorld# (\_ -> deep n v)

total :: (Int -> DoubleX2# -> V) -> Double
total f = sum [case f n (packDoubleX2# (# int2Double# i, 1.0## #)) of V v -> uncurry (+) (lanes v) | n@(I# i) <- [1 .. 200000]]

main :: IO ()
main = do
  let !one = packDoubleX2# (# 1.0##, 2.0## #)
  print (lanes (deep 300000 one))
  print (total (\_ -> unknown twice), total (unknownMixed mixed))
  case six 200000 one of (# a, b, c, d, e, f #) -> print [lanes a, lanes b, lanes c, lanes d, lanes e, lanes f]
  print (lanes (kept 1000 one))
