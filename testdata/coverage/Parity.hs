-- The second module of the coverage program.
module Parity (parity) where

parity :: Int -> String
parity n
  | even n = "even"
  | otherwise = "odd"
{-# NOINLINE parity #-}
