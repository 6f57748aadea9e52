-- Two hundred tests, half of which fork. "counters 150" has a race.
module Cases (cases) where

import Control.Concurrent
import Control.Monad

cases :: [(String, [(String, IO Bool)])]
cases =
  [ ("sums", [("of \"1\" to " ++ show n, pure (sum [1 .. n] == n * (n + 1) `div` 2)) | n <- [1 .. 100 :: Int]])
  , ("counters", [(show n, if n == 150 then counts 1 racy else counts 200 sound) | n <- [101 .. 200 :: Int]]) ]
  where
    sound total = modifyMVar_ total (\n -> pure $! n + 1)
    racy total = readMVar total >>= void . swapMVar total . (+ 1)

counts :: Int -> (MVar Int -> IO ()) -> IO Bool
counts times add = do
  total <- newMVar 0
  done <- newEmptyMVar
  replicateM_ 2 (forkIO (replicateM_ times (add total) >> putMVar done ()))
  replicateM_ 2 (takeMVar done)
  (== 2 * times) <$> readMVar total
