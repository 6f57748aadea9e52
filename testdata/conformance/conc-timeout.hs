-- timeout interrupts blocking and computing (so the timer must preempt), and nests.
import Control.Concurrent
import Control.Exception
import Control.Monad
import GHC.Clock
import GHC.Conc
import System.Timeout

{-# NOINLINE burn #-}
burn :: Integer -> Integer
burn n = if n < 0 then n else burn (n + 1)

main :: IO ()
main = do
  m <- newEmptyMVar :: IO (MVar ())
  timeout 20000 (takeMVar m) >>= print
  timeout 20000 (evaluate (burn 0)) >>= print
  timeout 20000 (atomically retry :: IO ()) >>= print
  timeout 50000000 (timeout 10000 (threadDelay 90000000)) >>= print
  timeout 10000 (timeout 50000000 (threadDelay 90000000)) >>= print
  timeout 50000000 (pure 'x') >>= print
  timeout 50000 (threadDelay maxBound) >>= print
  t0 <- getMonotonicTime
  threadDelay 50000
  t1 <- getMonotonicTime
  print (t1 - t0 >= 0.05)
  v <- registerDelay 10000
  atomically (readTVar v >>= \b -> unless b retry)
  replicateM_ 500 (timeout 50 (yield >> pure ()))   -- no exception may escape late
  threadDelay 20000
  tryPutMVar m () >>= print
