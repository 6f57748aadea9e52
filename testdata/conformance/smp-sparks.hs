{-# LANGUAGE MagicHash, UnboxedTuples #-}
-- Four threads make 4,000 sparks in all, of which some are needed, some dropped and some already
-- evaluated. None is left at the end, so the statistics must account for each.
import Control.Concurrent
import Control.Exception
import Control.Monad
import GHC.Exts
import GHC.IO
import System.Mem

spark :: a -> IO ()
spark x = IO (\s -> case spark# x s of (# s', _ #) -> (# s', () #))
{-# NOINLINE spark #-}

slowly :: Int -> Int
slowly n = n + length (show [n .. n + 40]) - length (show (reverse [n .. n + 40]))
{-# NOINLINE slowly #-}

batch :: Int -> IO Int
batch base = do
  let needed = map slowly [base + 1 .. base + 100]
  mapM_ spark needed
  mapM_ (spark . slowly) [1 - base .. 50 - base]
  mapM_ (evaluate >=> spark) (take 50 needed)
  evaluate (sum needed)

main :: IO ()
main = do
  results <- forM [0 .. 3] $ \c -> do
    v <- newEmptyMVar
    v <$ forkOn c (mapM (\i -> batch (500 * c + 100 * i)) [0 .. 4] >>= putMVar v . sum)
  mapM takeMVar results >>= print . sum
  performMajorGC
