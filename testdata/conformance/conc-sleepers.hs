-- Thousands of sleepers: none wakes early, killed ones never wake, deadlines keep their order,
-- and a sleeper wakes beside a thread that never blocks.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import GHC.Clock
import System.Mem
import System.Timeout

{-# NOINLINE burn #-}
burn :: Integer -> Integer
burn n = if n < 0 then n else burn (n + 1)

main :: IO ()
main = do
  done <- newEmptyMVar
  woke <- newIORef (0 :: Int)
  doomed <- forM [1 .. 1500 :: Int] $ \i -> do
    let us = i * 7919 `rem` 50000
    _ <- forkIO $ do
      t0 <- getMonotonicTimeNSec
      threadDelay us
      t1 <- getMonotonicTimeNSec
      putMVar done (t1 - t0 >= fromIntegral us * 1000)
    forkIO (threadDelay (600000000 + us) >> modifyIORef woke (+ 1))
  yield >> performMajorGC
  mapM_ killThread ([t | (i, t) <- zip [0 :: Int ..] doomed, odd i] ++ reverse doomed)
  replicateM 1500 (takeMVar done) >>= print . and
  readIORef woke >>= print

  order <- newChan
  forM_ [3, 1, 4, 0, 2] $ \k -> forkIO (threadDelay (k * 250000) >> writeChan order k)
  replicateM 5 (readChan order) >>= print

  mapM_ threadDelay [0, -1, 1]
  timeout 20000 (threadDelay 4000000000000) >>= print
  timeout 20000 (evaluate (burn 0)) >>= print
