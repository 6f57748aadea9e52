-- Keeps 1,000 objects from each of three eras, and twice as many from the last.
import Control.Exception
import Control.Monad
import GHC.Profiling
import GHC.Profiling.Eras
import System.Mem

data Kept = Kept !Int !Kept | End

{-# NOINLINE hoard #-}
hoard :: Int -> Kept -> Kept
hoard 0 kept = kept
hoard n kept = hoard (n - 1) (Kept n kept)

main :: IO ()
main = do
  kept <- foldM (\older n -> incrementUserEra 1 >> evaluate (hoard n older)) End [1000, 1000, 2000]
  requestHeapCensus >> performMajorGC
  getUserEra >>= print
  void (evaluate (hoard 1 kept))
