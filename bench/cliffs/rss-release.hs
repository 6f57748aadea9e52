-- Hold n list cells (40 bytes each), time one major GC, drop them, and watch the resident size.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Foreign.StablePtr
import Probe
import System.Mem
main :: IO ()
main = do
  (n, _) <- sizeArg
  let xs = [1 .. n]
  p <- newStablePtr xs
  _ <- phase "build" (evaluate (sum xs))
  phase "major" performMajorGC
  report "live_mb" (fromIntegral n * 40 / 1048576)
  rssMB >>= report "peak_mb"
  freeStablePtr p
  churn 500
  rssMB >>= report "after_churn_mb"
  replicateM_ 3 performMajorGC >> threadDelay 500000
  rssMB >>= report "after_3_major_mb"
  lazyFreeMB >>= report "lazyfree_mb"
