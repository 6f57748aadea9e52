-- n threads recurse to a depth (the mode, default 200 frames = 3 kB), return, and block.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Probe
import System.Mem

{-# NOINLINE descend #-}
descend :: IO () -> Int -> IO Int
descend bottom 0 = 0 <$ bottom
descend bottom d = descend bottom (d - 1) >>= \r -> pure $! r * 3 + d

main :: IO ()
main = runInUnboundThread $ do
  (n, mode) <- sizeArg
  let depth = if null mode then 200 else read mode
  deep <- newEmptyMVar
  shallow <- newEmptyMVar
  phase "spawn" (replicateM_ n (forkIO (descend (readMVar deep) depth >> readMVar shallow)) >> yield)
  performMajorGC
  rssMB >>= \r -> report "deep_rss_mb" r >> report "kb_per_thread" (r * 1024 / fromIntegral n)
  phase "churn" (churn 500)
  putMVar deep () >> yield >> performMajorGC >> performMajorGC
  rssMB >>= report "returned_rss_mb"
  putMVar shallow ()
