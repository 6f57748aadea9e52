-- Threads on every capability race into the same thunks. All get the right values, even if an owner
-- is killed, and noDuplicate# lets each unsafePerformIO run once. That is not counted under eager
-- black-holing, where compiled code can overwrite a claim, on the stock runtime too.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import System.Environment
import System.IO.Unsafe

everywhere :: (Int -> IO a) -> IO [a]
everywhere act = do
  start <- newEmptyMVar
  results <- forM [0 .. 7] $ \c -> do
    v <- newEmptyMVar
    v <$ forkOn c (readMVar start >> act c >>= putMVar v)
  putMVar start ()
  mapM takeMVar results

slowly :: Int -> Int
slowly n = n + length (show [n .. n + 40]) - length (show (reverse [n .. n + 40]))
{-# NOINLINE slowly #-}

-- Each element needs the one before, so owners wait for owners.
chain :: Int -> [Int]
chain seed = take 300 (iterate (\n -> slowly n + 1) seed)
{-# NOINLINE chain #-}

counted :: IORef Int -> Int -> Int
counted runs n = unsafePerformIO $ do
  atomicModifyIORef' runs (\k -> (k + 1, ()))
  when (n `mod` 64 == 0) yield
  pure n
{-# NOINLINE counted #-}

main :: IO ()
main = do
  right <- forM [1 .. 20] $ \seed -> do
    let xs = chain seed
    doomed <- forkOn seed (void (evaluate (last xs)))
    sums <- everywhere $ \c -> do
      when (c == 0) (killThread doomed)
      evaluate (sum (if even c then xs else reverse xs))
    pure (all (== 300 * seed + 44850) sums)
  print (and right)
  runs <- newIORef 0
  sums <- forM [1 .. 20] $ \seed -> do
    shared <- newIORef (map (counted runs) [seed .. seed + 999])
    _ <- readIORef shared >>= evaluate . length
    all (== 1000 * seed + 499500) <$> everywhere (\_ -> readIORef shared >>= evaluate . sum)
  print (and sums)
  args <- getArgs
  when (args == ["count-runs"]) (readIORef runs >>= print)
