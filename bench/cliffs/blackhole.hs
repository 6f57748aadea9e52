-- n threads block on one thunk under evaluation (mode one), or on n thunks that one thread owns (mode many).
import Control.Concurrent
import Control.Exception
import Control.Monad
import Probe
import System.IO.Unsafe
{-# NOINLINE step #-}
step :: Int -> Int
step x = x + 1
main :: IO ()
main = runInUnboundThread $ do
  (n, mode) <- sizeArg
  gate <- newEmptyMVar
  done <- newEmptyMVar
  base <- unsafeInterleaveIO (takeMVar gate)
  let thunks = if mode == "many" then take n (tail (iterate step base)) else replicate n base
  _ <- evaluate (length thunks)
  _ <- forkIO (void (evaluate (last thunks)))
  yield
  phase "block" (forM_ thunks (\t -> forkIO (evaluate t >>= putMVar done)) >> yield)
  phase "wake" (putMVar gate 0 >> replicateM_ n (takeMVar done))
