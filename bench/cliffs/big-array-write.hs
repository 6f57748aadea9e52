-- One write per minor GC into an old array of n elements (mode: array or smallarray).
{-# LANGUAGE MagicHash, UnboxedTuples #-}
import Control.Monad
import GHC.Exts
import GHC.IO (IO (..))
import Probe
import System.Mem
main :: IO ()
main = do
  (I# n, mode) <- sizeArg
  write <- if mode == "smallarray"
    then IO (\s -> case newSmallArray# n 0 s of (# t, a #) -> (# t, \x -> IO (\u -> (# writeSmallArray# a 0# x u, () #)) #))
    else IO (\s -> case newArray# n 0 s of (# t, a #) -> (# t, \x -> IO (\u -> (# writeArray# a 0# x u, () #)) #))
  performMajorGC >> performMajorGC
  phase "churn" (forM_ [1 .. 500 :: Int] (\i -> write i >> churn 1))
