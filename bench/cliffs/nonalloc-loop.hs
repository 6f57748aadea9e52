-- A non-allocating loop of n million steps. Mode timeout: under a 10 ms timeout.
-- Mode gc (with -N2): on the other capability while this one needs a GC.
{-# LANGUAGE BangPatterns #-}
import Control.Concurrent
import Control.Exception
import Data.Bits
import Probe
import System.Timeout
{-# NOINLINE spin #-}
spin :: Int -> Int -> Int
spin !h 0 = h
spin !h k = spin ((h `xor` k) * 31) (k - 1)
main :: IO ()
main = do
  (n, mode) <- sizeArg
  let loop = evaluate (spin 1 (n * 1000000))
  if mode == "gc"
    then do
      done <- newEmptyMVar
      _ <- forkOn 0 $ phase "alloc10mb" (forkOn 1 (() <$ loop) >> threadDelay 2000 >> churn 10) >>= putMVar done
      takeMVar done
    else () <$ phase "timeout10ms" (timeout 10000 loop)
