{-# LANGUAGE GHCForeignImportPrim, MagicHash, UnboxedSums, UnboxedTuples, UnliftedFFITypes #-}
-- GHC 9.0 compiles a module like this to object code; from 9.2 on it is bytecode.
module Tuples where

import GHC.Exts
import GHC.Int
import GHC.Word

spread :: Int -> (# Int, Double#, Int#, Float#, String, Int, Int, Int#, Int, Double#, Int #)
spread n@(I# i) = (# n, 2.5##, i +# 1#, 0.25#, show n, n + 1, n + 2, 7#, n + 3, -1.0##, n + 4 #)

gather :: Int -> String
gather n = case spread n of
  (# a, b, c, d, e, f, g, h, i, j, k #) -> show (a, D# b, I# c, F# d, e, f, g, I# h, i, D# j, k)

deep :: Int -> (# Int, Double#, Int, Int, Int, Int, Int, Int, Int #)
deep 0 = (# 0, 0.0##, 1, 2, 3, 4, 5, 6, 7 #)
deep n = case deep (n - 1) of (# a, b, c, d, e, f, g, h, i #) -> (# a + 1, b +## 0.5##, d, e, f, g, h, i, c #)

depth :: Int -> String
depth n = case deep n of (# a, b, c, _, _, _, _, _, i #) -> show (a, D# b, c, i)

choose :: Bool -> (# Int | Double# #)
choose True = (# 3 | #)
choose False = (# | 1.5## #)

chosen :: Bool -> String
chosen b = case choose b of (# n | #) -> show n; (# | d #) -> show (D# d)

-- Compiled code returns these.
fromCompiled :: Double -> Int -> String
fromCompiled (D# d) (I# n) = case decodeDouble_2Int# d of
  (# a, b, c, e #) -> case quotRemInt# n 7# of (# q, r #) -> show (I# a, W# b, W# c, I# e, I# q, I# r)

foreign import prim "stg_decodeFloatzuIntzh" decode :: Float# -> (# Int#, Int# #)

viaPrimop :: Float -> (Int, Int)
viaPrimop (F# f) = case decode f of (# m, e #) -> (I# m, I# e)

narrow :: Int8 -> Word16 -> Int32 -> Word64 -> [Int]
narrow a b c d =
  [ case a of -128 -> 0; -1 -> 1; 127 -> 2; _ -> 3,
    case b of 0 -> 0; 300 -> 1; 65535 -> 2; _ -> 3,
    case c of -70000 -> 0; 5 -> 1; 70000 -> 2; _ -> 3,
    case d of 1 -> 0; 18446744073709551615 -> 1; 5 -> 2; _ -> 3
  ]
